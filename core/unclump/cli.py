"""The command line. Each command imports what it needs, so that help appears at once."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import click

from unclump import __version__
from unclump.errors import UnclumpError
from unclump.progress import Progress, silent

if TYPE_CHECKING:
    from unclump.regions.camera import Camera
    from unclump.regions.model import Model

F = TypeVar("F", bound=Callable[..., Any])
_PATH = click.Path(path_type=Path)
_PIXELS = click.FloatRange(2, 100_000)


def _options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


_images = click.argument("images", nargs=-1, required=True, type=_PATH)
_dots = _options(
    click.option(
        "--dots", type=_PATH, required=True, metavar="DIR", help="Holds STEM.csv for each image: x,y[,class]."
    ),
    click.option(
        "--areas", type=_PATH, metavar="DIR", help="Holds STEM.csv of the fully dotted areas: x,y,width,height."
    ),
)
_model = _options(
    click.option("--model", type=_PATH, metavar="FILE", help="A model from `unclump train`."),
    click.option("--diameter", type=_PIXELS, metavar="PX", help="Use the untrained model, for objects this wide."),
    click.option(
        "--bias",
        type=click.FloatRange(-10, 10),
        default=0.0,
        help="Above 0 finds more objects, below 0 fewer. Try 0.2.",
    ),
)
_scene = _options(
    click.option("--video", is_flag=True, help="The images are frames from one fixed camera."),
    click.option("--roi", type=_PATH, metavar="MASK", help="An image that is above 0 where objects count."),
    click.option(
        "--perspective", type=_PATH, metavar="MAP", help="An image of an object's relative size at each pixel."
    ),
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="unclump")
def cli() -> None:
    """Find, count and outline objects that touch and overlap.

    \b
    Examples:
      unclump                                       open the window
      unclump demo                                  try it on simulated cells
      unclump count photos --diameter 20 -o first   a first count, with no training
      unclump train dotted --dots dots -o cells.unclump
      unclump count photos --model cells.unclump -o results
    """


@cli.command()
@_images
@_dots
@click.option("--fully-dotted", is_flag=True, help="Train even if an image seems to be dotted only in part.")
@click.option(
    "--diameter", type=_PIXELS, metavar="PX", help="A typical object's width.  [default: measured at the dots]"
)
@click.option(
    "--surface",
    type=click.Choice(["learned", "raw"]),
    default="learned",
    show_default=True,
    help="raw is the method of Arteta et al. 2013, with no network.",
)
@_scene
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The same seed gives the same model."
)
@click.option("-o", "--out", type=_PATH, required=True, metavar="FILE", help="The model to write.")
def train(
    images: tuple[Path, ...],
    dots: Path,
    areas: Path | None,
    fully_dotted: bool,
    diameter: float | None,
    surface: Literal["learned", "raw"],
    seed: int,
    out: Path,
    **scene: Any,
) -> None:
    """Learn a model from dotted images.

    IMAGES are TIFF, PNG or JPEG files, or folders of them. Ctrl+C stops early, and keeps the model so far
    unless that would replace a file.

    \b
    Examples:
      unclump train a.tif b.tif --dots dots -o nuclei.unclump
      unclump train survey --dots dots --areas areas -o birds.unclump
      unclump train frames --dots dots --video --roi path.png -o people.unclump
    """
    from unclump import api
    from unclump.io.models import check_model_path, save_model
    from unclump.regions.training import PartlyDotted

    check_model_path(out)
    examples = api.load_examples(images, dots, areas)
    early: list[Model] = []
    try:
        with _progress_bar() as progress:
            model = api.train(
                examples,
                diameter=diameter,
                surface=surface,
                camera=_camera(**scene),
                fully_dotted=fully_dotted,
                seed=seed,
                progress=progress,
                on_model=early.append,
            )
    except PartlyDotted as error:
        raise UnclumpError(f"{error}; mark the dotted areas with --areas, or say --fully-dotted") from error
    except KeyboardInterrupt:
        if early and not out.exists():
            save_model(early[-1], out)
            click.echo(f"Saved the model so far as {out}", err=True)
        raise
    save_model(model, out)
    _describe(model, measured=diameter is None)
    click.echo(f"Saved {out}")


@cli.command()
@_images
@_model
@_scene
@click.option("--overlays/--no-overlays", default=True, help="Draw a picture of each result.  [default: draw]")
@click.option("-o", "--out", type=_PATH, required=True, metavar="DIR", help="The folder for the results.")
def count(
    images: tuple[Path, ...],
    model: Path | None,
    diameter: float | None,
    bias: float,
    overlays: bool,
    out: Path,
    **scene: Any,
) -> None:
    """Find, count and draw the objects in images and folders.

    Writes counts.csv, and for each image objects/NAME.json and overlays/NAME.jpg.

    \b
    Examples:
      unclump count photos --model nuclei.unclump -o results
      unclump count plate.jpg --diameter 60 -o first-look
    """
    from unclump.batch import count_files, total_of

    loaded = _load(model, diameter, bias)
    with _progress_bar() as progress:
        rows = count_files(
            images, out, loaded, diameter=diameter, camera=_camera(**scene), overlays=overlays, progress=progress
        )
    failed = [row for row in rows if row.error]
    if len(failed) < len(rows):
        state = "" if loaded and loaded.trained else " by the untrained model"
        click.echo(f"{total_of(rows)}{state}; see {out}")
    if failed:
        more = f" (and {len(failed) - 1} more; see {out / 'counts.csv'})" if failed[1:] else ""
        raise UnclumpError(failed[0].error + more)


@cli.command()
@_images
@_dots
@_model
@click.option(
    "--radius",
    type=click.FloatRange(0, min_open=True),
    metavar="PX",
    help="How near a match must be.  [default: half the diameter]",
)
@_scene
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def evaluate(
    images: tuple[Path, ...],
    dots: Path,
    areas: Path | None,
    model: Path | None,
    diameter: float | None,
    bias: float,
    radius: float | None,
    as_json: bool,
    **scene: Any,
) -> None:
    """Score a model against dotted images that it did not learn from.

    Count error and bias are means per image. Precision, recall and F1 match detections to dots one to one,
    within an object's radius, scaled by the perspective.

    \b
    Example:
      unclump evaluate unseen --dots dots --model nuclei.unclump
    """
    import json

    from unclump import api

    loaded, examples = _load(model, diameter, bias), api.load_examples(images, dots, areas)
    chosen = api.choose_model([example.image for example in examples], loaded, diameter, _camera(**scene))
    with _progress_bar() as progress:
        scores = api.evaluate(examples, chosen, radius=radius, progress=progress)
    names = ("images", "true", "found", "count_error", "bias", "precision", "recall", "f1")
    rows = {kind: {name: getattr(score, name) for name in names} for kind, score in scores.items()}
    if as_json:
        state = "trained" if chosen.trained else "untrained"
        click.echo(json.dumps({"model": state, **rows.pop(None), "classes": rows}, indent=2))
        return
    width = max(len(kind or "all") for kind in rows)
    click.echo(" " * width + "".join(f"{name.replace('_', ' '):>13}" for name in names))
    for kind, row in rows.items():
        click.echo(f"{kind or 'all':{width}}" + "".join(f"{v:13{'.3f' * isinstance(v, float)}}" for v in row.values()))
    if not chosen.trained:
        click.echo("These are the figures of the untrained model.")


@cli.command()
@click.option(
    "-o",
    "--out",
    type=_PATH,
    default="unclump-demo",
    show_default=True,
    metavar="DIR",
    help="The folder for the picture.",
)
def demo(out: Path) -> None:
    """Train on one simulated slide, then count and draw another.

    \b
    Example:
      unclump demo -o my-demo
    """
    from unclump.demo import run

    with _progress_bar() as progress:
        outcome = run(out, progress)
    _describe(outcome.model, measured=True)
    score = outcome.score
    click.echo(f"Counted {score.found} cells on a new slide that holds {score.true} (F1 {score.f1:.2f})")
    click.echo(f"Drew {outcome.overlay}")


def _describe(model: Model, measured: bool) -> None:
    from unclump.display import check_summary

    click.echo(f"Diameter: {model.diameter:g} px{', measured at the dots' * measured}")
    click.echo(f"Learned from {model.dots:,} dots. {check_summary(model.held_out)}")


def _load(path: Path | None, diameter: float | None, bias: float) -> Model | None:
    from unclump.io.models import load_model

    if (path is None) == (diameter is None):
        raise UnclumpError("give either --model FILE or, for a first count with no training, --diameter PX")
    if path is None:
        if bias:
            raise UnclumpError("--bias needs a trained --model")
        return None
    model = load_model(path)
    return replace(model, bias=model.bias + bias)


def _camera(video: bool, roi: Path | None, perspective: Path | None) -> Camera:
    from unclump.io.images import read_plane
    from unclump.regions.camera import Camera

    return Camera(video, *(None if path is None else read_plane(path) for path in (roi, perspective)))


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from tqdm import tqdm

    with tqdm(total=1.0, bar_format="{desc:22} {percentage:3.0f}% |{bar:30}| {remaining} left", leave=False) as bar:

        def report(task: str, share: float) -> None:
            bar.set_description_str(task, refresh=task != bar.desc)
            bar.update(share - bar.n)

        yield report


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        return int(cli.main(arguments, "unclump", standalone_mode=False) or 0)
    except UnclumpError as error:
        click.echo(f"Error: {error}", err=True)
        return 1
    except click.ClickException as error:
        click.echo(f"Error: {error.format_message()} See unclump --help.", err=True)
        return error.exit_code
    except click.Abort:
        click.echo("Stopped.", err=True)
        return 130
