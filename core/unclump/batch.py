"""Counting many image files into a folder of results."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from unclump.api import Paths, choose_model, named_images
from unclump.errors import UnclumpError
from unclump.io.files import check_writable
from unclump.io.images import open_image
from unclump.io.results import write_objects, write_overlay
from unclump.io.tables import write_table
from unclump.progress import Progress, each, silent
from unclump.regions.camera import Camera
from unclump.regions.detection import detect
from unclump.regions.model import Model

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
    files, out = named_images(images), Path(out)
    check_writable(out / "counts.csv")
    shared = None
    if model is not None or diameter is None or (camera and camera.video):
        shared = choose_model(list(files.values()), model, diameter, camera)

    def work(name: str) -> Row:
        objects, overlay = out / "objects" / f"{name}.json", out / "overlays" / f"{name}.jpg"
        try:
            image = open_image(files[name])
            found = detect(image, shared or choose_model([image], None, diameter, camera))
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

    rows = _in_parallel(work, list(files), progress)
    _write_counts(out / "counts.csv", rows, shared)
    return rows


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


def _write_counts(path: Path, rows: list[Row], model: Model | None) -> None:
    classes = model.class_names if model and len(model.class_names) > 1 else ()
    state = "trained" if model and model.trained else "untrained"
    write_table(
        path,
        ["image", "count", *(f"count_{name}" for name in classes), "model", "error"],
        (
            {"image": row.image, "count": row.count, "model": state, "error": row.error}
            | {f"count_{name}": number for name, number in (row.counts or {}).items()}
            for row in rows
        ),
    )
