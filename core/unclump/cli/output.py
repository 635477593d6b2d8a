"""What commands print."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
lazy from tqdm import tqdm

from unclump.cli.errors import worded
from unclump.errors import UnclumpError
from unclump.progress import Progress, on_compiling, silent
lazy from unclump.display import check_summary
lazy from unclump.engines.regions.model import Model
lazy from unclump.io.exports.results import Row


def describe(model: Model, measured: bool) -> None:
    length = f" ({model.diameter * side:.3g} um)" if (side := model.preprocessor.pixel_size_um) else ""
    click.echo(f"Diameter: {model.diameter:g} px{length}{', measured at the dots' * measured}")
    click.echo(f"Learned from {model.dots:,} dots. {check_summary(model.held_out)}")


def report(rows: list[Row], out: Path, remark: str = "") -> None:
    """A batch's total, and then its first failure as an error."""
    failed = [row for row in rows if row.error]
    if len(failed) < len(rows):
        click.echo(f"{_total_of(rows)}{remark}; see {out}")
    if flagged := [row for row in rows if row.flag]:
        more = f" (and {len(flagged) - 1} more; see the column flag)" if flagged[1:] else ""
        click.echo(f"Check {flagged[0].image}, which is {flagged[0].flag}{more}")
    if kept := [row.image for row in rows if row.kept]:
        others = f" and {len(set(kept)) - 1:,} more" * (len(set(kept)) > 1)
        click.echo(f"Kept the earlier results of {kept[0]}{others}, whose files have gone; --overwrite drops them")
    if failed:
        more = f" (and {len(failed) - 1} more; see {out / 'counts.csv'})" if failed[1:] else ""
        raise UnclumpError(worded(failed[0].failure or UnclumpError(failed[0].error)) + more)


def _total_of(rows: list[Row]) -> str:
    counts, framed = [row.count for row in rows if row.count is not None], {row.frame is not None for row in rows}
    kind = " and ".join(word for is_frame, word in ((False, "images"), (True, "frames")) if is_frame in framed)
    return f"Counted {sum(counts):,} objects in {len(counts):,} of {len(rows):,} {kind}"


@contextmanager
def batch_progress() -> Iterator[Progress]:
    try:
        with progress_bar() as progress:
            yield progress
    except KeyboardInterrupt:
        click.echo("What is done is kept, and the same command resumes.", err=True)
        raise


@contextmanager
def progress_bar(drawn: bool = True) -> Iterator[Progress]:
    on_compiling[:] = [
        lambda: click.echo("\rPreparing the engine, which takes half a minute on the first run.", err=True)
    ]
    if not (drawn and sys.stderr.isatty()):
        yield silent
        return
    with tqdm(total=1.0, bar_format="{desc:22} {percentage:3.0f}% |{bar:30}| {remaining} left", leave=False) as bar:

        def advance(task: str, share: float) -> None:
            bar.set_description_str(task, refresh=task != bar.desc)
            bar.update(share - bar.n)

        yield advance
