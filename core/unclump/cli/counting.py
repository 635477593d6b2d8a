"""The commands of the region engine."""

from pathlib import Path
from typing import Any, Literal

import click

from unclump.cli.options import (
    PATH,
    PIXELS,
    areas_options,
    camera_from,
    check_model_options,
    dots_options,
    images_options,
    model_options,
    outlines_options,
    reading_options,
    results_options,
    scene_options,
)
from unclump.cli.output import batch_progress, describe, progress_bar, report
from unclump.images.reading import AS_STORED, Reading
lazy from unclump.api import training
lazy from unclump.api.batches import count_files
lazy from unclump.engines.regions.model import Model
lazy from unclump.examples import Example
lazy from unclump.io.annotations.examples import load_examples
lazy from unclump.io.folders import find_images
lazy from unclump.io.stored.model import check_model_path, load_model, save_model


@click.command()
@images_options
@dots_options
@outlines_options("A file of outlines, or a folder of them: of every object or, beside --dots, of a few.")
@click.option("--from", "earlier", type=PATH, metavar="MODEL", help="Go on from this model, and keep what it knows.")
@areas_options
@click.option("--fully-dotted", is_flag=True, help="Train even if an image seems to be dotted only in part.")
@click.option(
    "--diameter", type=PIXELS, metavar="PX", help="A typical object's width.  [default: measured at the dots]"
)
@click.option(
    "--surface",
    type=click.Choice(["learned", "raw"]),
    default="learned",
    show_default=True,
    help="raw is the method of Arteta et al. 2013, with no network.",
)
@scene_options
@reading_options
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The same seed gives the same model."
)
@click.option("-o", "--out", type=PATH, required=True, metavar="FILE", help="The model to write.")
def train(
    images: tuple[Path, ...],
    dots: Path | None,
    outlines: Path | None,
    earlier: Path | None,
    areas: Path | None,
    fully_dotted: bool,
    diameter: float | None,
    surface: Literal["learned", "raw"],
    reading: Reading,
    seed: int,
    out: Path,
    **scene: Any,
) -> None:
    """Learn a model from dotted or outlined images.

    IMAGES are image or video files, or folders of them. The dots may come from a spreadsheet, ImageJ, napari,
    QuPath, labelme, DotDotGoose or a mask. Ctrl+C stops early, and keeps the model so far unless that would
    replace a file.

    \b
    Examples:
      unclump train a.tif b.tif --dots dots -o nuclei.unclump
      unclump train survey --dots dots --areas areas -o birds.unclump
      unclump train more --outlines masks --from nuclei.unclump -o better.unclump
      unclump train frames --dots dots --video --roi path.png -o people.unclump
    """
    check_model_path(out)
    if not (truth := dots or outlines):
        raise click.UsageError("give --dots, --outlines or both")
    start = load_model(earlier) if earlier else None
    usual = start.default_reading if start else AS_STORED
    examples = load_examples(images, dots, areas, outlines=outlines, reading=reading, default_reading=usual)
    early: list[Model] = []
    try:
        with progress_bar() as progress:
            model = training.train(
                examples,
                start=start,
                diameter=diameter,
                surface=surface,
                camera=camera_from(**scene),
                fully_dotted=fully_dotted,
                seed=seed,
                progress=progress,
                on_model=early.append,
            )
    except KeyboardInterrupt:
        if early and not out.exists():
            save_model(early[-1], out)
            click.echo(f"Saved the model so far as {out}", err=True)
        raise
    save_model(model, out)
    describe(model, measured=diameter is None and not start)
    if truth.is_file() and (unused := _without_dots(images, examples)):
        more = f" and {len(unused) - 1:,} more" * (len(unused) > 1)
        click.echo(
            f"{truth} has no {'dots' if dots else 'outlines'} on {unused[0]}{more}, so nothing was learned there"
        )
    click.echo(f"Saved {out}")


def _without_dots(images: tuple[Path, ...], examples: list[Example]) -> list[str]:
    """The names of the images that gave no example."""
    used = {example.image.path for example in examples}
    return [name for name, path in find_images(images).items() if path not in used]


@click.command()
@images_options
@model_options
@scene_options
@results_options
def count(
    images: tuple[Path, ...],
    model: Path | None,
    diameter: float | None,
    bias: float,
    video: bool,
    roi: Path | None,
    perspective: Path | None,
    out: Path,
    **options: Any,
) -> None:
    """Find, count, measure and draw the objects in images, videos and folders.

    Writes counts.csv, objects.csv, and for each image objects/NAME.json and overlays/NAME.jpg. The same command
    again resumes where it stopped.

    \b
    Examples:
      unclump count photos --model nuclei.unclump --export xlsx -o results
      unclump count plate.jpg --diameter 60 -o first-look
      unclump count stacks --model nuclei.unclump --channels 2 --stack max --min-size 3um -o results
    """
    check_model_options(model, diameter, bias)
    camera = camera_from(video, roi, perspective)
    with batch_progress() as progress:
        rows = count_files(
            images, out, model, diameter=diameter, bias=bias, camera=camera, progress=progress, **options
        )
    report(rows, out, "" if model else " by the untrained model")
