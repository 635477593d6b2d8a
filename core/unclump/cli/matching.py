"""The command of the contour engine."""

from pathlib import Path
from typing import Any

import click

from unclump.cli.options import (
    PIXELS,
    images_options,
    results_options,
    search_options,
    template_options,
)
from unclump.cli.output import batch_progress, report
lazy from unclump.api.batches import match_files


@click.command()
@images_options
@template_options(required=True)
@click.option("--diameter", type=PIXELS, metavar="PX", help="The objects' width, if that is not the template's.")
@search_options
@results_options
def match(images: tuple[Path, ...], templates: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Find every copy of a drawn shape, and complete its hidden parts.

    A template comes from the window, ImageJ, labelme, QuPath or COCO, or is an SVG drawing or a silhouette.
    Writes what count does, and resumes where it stopped in the same way.

    \b
    Examples:
      unclump match bins --template clip.json -o results
      unclump match tray.png --template nut.json --template bolt.json --scale 0.9 1.1 -o sorted
      unclump match sem --template sphere.roi --template-image sem/a.tif --unit nm -o sizes
    """
    with batch_progress() as progress:
        rows = match_files(images, out, templates, progress=progress, **options)
    report(rows, out)
