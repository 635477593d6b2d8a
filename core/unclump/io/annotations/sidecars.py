"""The dots, outlines or areas that go with each of a set of images, and the examples that they make."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from unclump.data.dots import Dots, Example
from unclump.data.rings import plain_rings
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.readers import open_source
from unclump.images.reading import AS_STORED, Reading
from unclump.io.annotations import readers
from unclump.io.annotations.dots import areas_on, dots_of, frames_of
from unclump.io.annotations.marks import Annotations, Mark, Wanted
from unclump.io.folders import Paths, files_for, find_images


class Sidecars:
    """One file for all the images, or a folder with a file for each."""

    def __init__(self, place: str | Path, wanted: Wanted, images: Mapping[str, Path]) -> None:
        self.place, self.wanted, self._images = Path(place), wanted, images
        self.shared = None if self.place.is_dir() else readers.read_annotations(place, wanted)
        self.files = (
            dict.fromkeys(images, self.place) if self.shared else files_for(images, place, readers.suffixes_for(wanted))
        )
        self._for_all = self.shared and len(self.shared.by_image) < 2 and (wanted == "areas" or len(images) == 1)
        self._entries = self.shared.entries_for(images) if self.shared and not self._for_all else {}

    def has_any(self) -> bool:
        """Whether any image has something."""
        if not self.shared:
            return any(self.files.values())
        return bool((self._for_all or self._entries) and self.shared.only(self.wanted).marks)

    def of(self, name: str) -> Annotations | None:
        """None if there is nothing for that image."""
        if self.shared:
            if self._for_all:
                return self.shared
            entry = self._entries.get(name)
            return self.shared.of(entry) if entry and self.shared.by_image[entry] else None
        file = self.files[name]
        if file and file.samefile(self._images[name]):  # an image is no mask of itself, but may hold its own ROIs
            return readers.read_drawn_on(file, self.wanted)
        return readers.read_annotations(file, self.wanted) if file else None


def load_examples(
    images: Paths,
    dots: str | Path | None = None,
    areas: str | Path | None = None,
    *,
    outlines: str | Path | None = None,
    reading: Reading = AS_STORED,
    default_reading: Reading = AS_STORED,
) -> list[Example]:
    """Image files and folders with their `dots`, or else their `outlines`, and perhaps their fully dotted `areas`.

    Each of those is a folder with a file for every image, or one file. Of one file's images, and of an image's
    frames, only those with dots are taken.
    """
    if bool(dots) == bool(outlines):
        raise UnclumpError("give either dots or outlines")
    files = find_images(images)
    truths = Sidecars(dots or outlines or "", "dots" if dots else "outlines", files)
    masks = {file.absolute() for name, file in truths.files.items() if file and file.absolute() != files[name]}
    files = {name: path for name, path in files.items() if path not in masks}
    regions = Sidecars(areas, "areas", files) if areas else None
    examples: list[tuple[Example, str | None]] = []
    for name, path in files.items():
        if not (truth := truths.of(name)):
            if truths.shared:
                continue
            remedy = "with only the header x,y" if dots else "with an empty list"
            raise UnclumpError(
                f"{truths.place} has no {Path(name).stem}.{'csv' if dots else 'json'} or the like for {name}; "
                f"an image with no objects needs one {remedy}"
            )
        known = regions.of(name) if regions else None
        if regions and not known:
            raise UnclumpError(f"{regions.place} has nothing for {name}; every image needs its areas")
        source = open_source(path)
        for image, marks in frames_with_marks(
            source.image(source.settled(reading, default_reading)), truth, truths.wanted, name
        ):
            rings = plain_rings(areas_on(known, image, name)) if known else None
            examples.append((_example(image, marks, rings, truth.path, bool(outlines)), truth.first_class))
    if not examples:
        raise UnclumpError(
            f"{truths.place} names none of these images; give one image, or a folder with a file for each"
        )
    if all(example.dots.classes is None for example, _ in examples):
        return [example for example, _ in examples]
    return [_with_class(example, first) for example, first in examples]


def frames_with_marks(
    first: Image, truth: Annotations, wanted: Wanted, name: str
) -> Iterator[tuple[Image, list[Mark]]]:
    assert first.source
    marks = truth.only(wanted).on(first, name).marks
    groups: dict[int, list[Mark]] = {} if first.source.frames(first.reading) > 1 else {0: []}
    for mark, frame in zip(marks, frames_of(truth, marks, first, wanted), strict=True):
        groups.setdefault(frame or 0, []).append(mark)
    if marks and not any(own for frame, own in groups.items() if frame >= 0):
        raise UnclumpError(f"{truth.path} has nothing on plane {first.reading.stack} of {name}")
    return ((first.source.image(first.reading, frame), groups[frame]) for frame in sorted(groups) if frame >= 0)


def _example(image: Image, marks: list[Mark], areas: list[np.ndarray] | None, path: Path, outlined: bool) -> Example:
    if not outlined:
        return Example(image, dots_of(marks, path), areas)
    regions, names = np.array([mark.region for mark in marks], object), [mark.name or "" for mark in marks]
    boxes = shapely.bounds(regions).reshape(-1, 2, 2).clip(0, [image.width - 1, image.height - 1])
    return Example(image, Dots(boxes.mean(1), names if names and all(names) else None), areas, regions)


def _with_class(example: Example, first: str | None) -> Example:
    """ImageJ gives no counters for an image on which only the first was used."""
    if first is None or example.dots.classes is not None:
        return example
    return replace(example, dots=Dots(example.dots.points, [first] * len(example.dots)))
