"""The command of the contour engine."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from unclump.cli.options import (
    images_options,
    results_options,
    search_options,
    template_options,
)
from unclump.cli.output import progress_bar, report


@click.command()
@images_options
@template_options(required=True)
@search_options
@results_options
def match(images: tuple[Path, ...], templates: tuple[Path, ...], overlays: bool, out: Path, **search: Any) -> None:
    """Find every copy of a drawn shape, and complete its hidden parts.

    A template is {"outline": [[x, y], ...], "image": PATH}; the window saves them. Writes counts.csv, and
    for each image objects/NAME.json and overlays/NAME.jpg.

    \b
    Examples:
      unclump match bins --template clip.json -o results
      unclump match tray.png --template nut.json --template bolt.json --scale 0.9 1.1 -o sorted
    """
    from unclump.batch import match_files

    with progress_bar() as progress:
        rows = match_files(images, out, templates, overlays=overlays, progress=progress, **search)
    report(rows, out)
