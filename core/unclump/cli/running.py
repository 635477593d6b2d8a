"""The command that repeats a run of the window."""

from pathlib import Path
from typing import Any

import click

from unclump.cli.options import PATH, output_options
from unclump.cli.output import batch_progress, report
lazy from unclump.project.running import run_project


@click.command()
@click.argument("project", type=PATH)
@output_options
def run(project: Path, out: Path, **options: Any) -> None:
    """Write the results of a project that the window saved.

    They are what the window exports: with its areas, calibration, corrections and checked images.

    \b
    Example:
      unclump run marrow.unclump-project --export xlsx -o results
    """
    with batch_progress() as progress:
        rows = run_project(project, out, progress=progress, **options)
    report(rows, out)
