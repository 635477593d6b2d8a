"""The command line. Each command imports what it needs, so that help appears at once."""

from pathlib import Path

import click

from unclump.cli.counting import count, train
from unclump.cli.errors import worded
from unclump.cli.inspecting import inspect
from unclump.cli.matching import match
from unclump.cli.options import PATH
from unclump.cli.output import describe, progress_bar
from unclump.cli.running import run
from unclump.cli.scoring import evaluate
from unclump.errors import UnclumpError
from unclump.version import __version__
lazy from unclump import demo as examples


@click.group(
    commands=[train, count, match, run, evaluate, inspect],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="unclump")
def cli() -> None:
    """Find, count and outline objects that touch and overlap.

    \b
    Examples:
      unclump                                       open the window
      unclump demo                                  try it on the built-in examples
      unclump count photos --diameter 20 -o first   a first count, with no training
      unclump train dotted --dots dots -o cells.unclump
      unclump count photos --model cells.unclump -o results
      unclump match bins --template clip.json -o results
      unclump inspect stack.tif                     how a file is read
    """


@cli.command()
@click.option(
    "-o",
    "--out",
    type=PATH,
    default="unclump-demo",
    show_default=True,
    metavar="DIR",
    help="The folder for the pictures.",
)
def demo(out: Path) -> None:
    """Count simulated cells from dots, and find coins and piled tools from an outline.

    \b
    Example:
      unclump demo -o my-demo
    """
    with progress_bar() as progress:
        model, counted = examples.count_cells(out, progress)
    describe(model, measured=True)
    click.echo(counted)
    for example in (examples.match_coins, examples.match_pile):
        with progress_bar() as progress:
            matched = example(out, progress)
        click.echo(matched)


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        return int(cli.main(arguments, "unclump", standalone_mode=False) or 0)
    except UnclumpError as error:
        click.echo(f"Error: {worded(error)}", err=True)
        return 1
    except click.ClickException as error:
        click.echo(f"Error: {error.format_message()} See unclump --help.", err=True)
        return error.exit_code
    except click.Abort:
        click.echo("Stopped.", err=True)
        return 130
