"""Counting or matching many image files into a folder of results."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unclump.api import Paths, choose_model, matcher_for, named_images
from unclump.detections import Detections
from unclump.errors import UnclumpError
from unclump.image import Image
from unclump.io.files import check_writable
from unclump.io.images import open_image
from unclump.io.results import write_objects, write_overlay
from unclump.io.tables import write_table
from unclump.progress import Progress, each, part, silent
from unclump.regions.camera import Camera
from unclump.regions.detection import detect
from unclump.regions.model import Model

if TYPE_CHECKING:
    from unclump.api import Templates

_MOST_WORKERS = 4  # each holds an image in memory


@dataclass(frozen=True)
class Row:
    """One image's line of counts.csv. An image that failed has an error, and no count."""

    image: str
    counts: dict[str, int] | None = None
    error: str = ""

    @property
    def count(self) -> int | None:
        return None if self.counts is None else sum(self.counts.values())


def count_files(
    images: Paths,
    out: str | Path,
    model: Model | None = None,
    *,
    diameter: float | None = None,
    camera: Camera | None = None,
    overlays: bool = True,
    progress: Progress = silent,
) -> list[Row]:
    """Count image files and folders, and write counts.csv, objects/ and overlays/ in `out`.

    A file that cannot be counted gets a row that says why, and the others go on.
    """
    files, shared = named_images(images), None
    check_writable(Path(out) / "counts.csv")
    if model is not None or diameter is None or (camera and camera.video):
        shared = choose_model(list(files.values()), model, diameter, camera)

    def find(image: Image) -> Detections:
        return detect(image, shared or choose_model([image], None, diameter, camera))

    rows = _write_each(files, Path(out), find, overlays, part(progress, "Counting", 0, 1))
    _write_counts(
        Path(out), rows, shared.class_names if shared else (), "trained" if shared and shared.trained else "untrained"
    )
    return rows


def match_files(
    images: Paths,
    out: str | Path,
    templates: Templates,
    *,
    overlays: bool = True,
    progress: Progress = silent,
    **options: Any,
) -> list[Row]:
    """Find templates in image files and folders, and write what `count_files` does. The options are `matcher_for`'s."""
    files, matcher = named_images(images), matcher_for(templates, **options)
    check_writable(Path(out) / "counts.csv")
    matcher.studies()  # a template that cannot be used fails the batch, not each image
    rows = _write_each(files, Path(out), matcher.match, overlays, part(progress, "Matching", 0, 1))
    _write_counts(Path(out), rows, matcher.class_names, "template")
    return rows


def _write_each(
    files: dict[str, Path], out: Path, find: Callable[[Image], Detections], overlays: bool, progress: Progress
) -> list[Row]:
    def work(name: str) -> Row:
        objects, overlay = out / "objects" / f"{name}.json", out / "overlays" / f"{name}.jpg"
        try:
            image = open_image(files[name])
            found = find(image)
        except UnclumpError as error:
            objects.unlink(missing_ok=True)  # an earlier run's result would pass for this one's
            overlay.unlink(missing_ok=True)
            return Row(name, error=str(error))
        write_objects(objects, found)
        if overlays:
            write_overlay(overlay, image, found)
        else:
            overlay.unlink(missing_ok=True)
        return Row(name, found.counts)

    return _in_parallel(work, list(files), progress)


def total_of(rows: list[Row]) -> str:
    """What a batch counted, in words."""
    counts = [row.count for row in rows if row.count is not None]
    return f"Counted {sum(counts):,} objects in {len(counts):,} of {len(rows):,} images"


def _in_parallel(work: Callable[[str], Row], names: list[str], progress: Progress) -> list[Row]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ThreadPoolExecutor(min(cores, _MOST_WORKERS))
    try:
        return [job.result() for job in each([pool.submit(work, name) for name in names], "Counting", progress)]
    finally:
        pool.shutdown(cancel_futures=True)


def _write_counts(out: Path, rows: list[Row], class_names: tuple[str, ...], source: str) -> None:
    classes = class_names if len(class_names) > 1 else ()
    write_table(
        out / "counts.csv",
        ["image", "count", *(f"count_{name}" for name in classes), "model", "error"],
        (
            {"image": row.image, "count": row.count, "model": source, "error": row.error}
            | {f"count_{name}": number for name, number in (row.counts or {}).items()}
            for row in rows
        ),
    )
