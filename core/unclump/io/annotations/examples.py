"""Images with their files of dots or outlines, as examples to train on or to score against."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from unclump.data.dots import Dots
from unclump.data.rings import plain_rings
from unclump.errors import UnclumpError
from unclump.examples import Example
from unclump.images.image import Image
from unclump.images.opening import open_source
from unclump.images.reading import AS_STORED, Reading
from unclump.io.annotations.dots import areas_on, dots_of, frames_of
from unclump.io.annotations.marks import Annotations, Mark, Wanted
from unclump.io.annotations.placing import place_on
from unclump.io.annotations.sidecars import Sidecars
from unclump.io.inputs import Images, named_inputs, paths_of


def load_examples(
    images: Images,
    dots: str | Path | None = None,
    areas: str | Path | None = None,
    *,
    outlines: str | Path | None = None,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
    default_reading: Reading = AS_STORED,
) -> list[Example]:
    """Pair images with their files of dots or outlines.

    Parameters
    ----------
    images : path, array, or a list or a dict of them
        Image files and folders, or arrays. A dict gives each the name that its file of dots goes by.
    dots : path, optional
        One file of dots, or a folder with one for every image. Of one file's images, and of an image's frames, only
        those that have dots are taken.
    areas : path, optional
        The fully dotted areas, likewise.
    outlines : path, optional
        True outlines, likewise. Alone, they stand for every object. Beside `dots` they may be of any few, on any of
        the images: each goes to the dot within it.
    reading : Reading
        The channels, the plane or projection, and the pixel size.
    channel_axis : int, optional
        The arrays' axis of channels, if that is not the last.
    default_reading : Reading
        The choices to use where `reading` makes none, such as a model's `default_reading`.

    Returns
    -------
    list of Example
        One for each dotted image or frame.
    """
    if not (dots or outlines):
        raise UnclumpError("give dots or outlines")
    inputs = named_inputs(images, reading, channel_axis)
    files = paths_of(inputs)
    truths = Sidecars(dots or outlines or "", "dots" if dots else "outlines", files)
    extras = Sidecars(outlines, "outlines", files) if dots and outlines else None
    sidecars = [*truths.files.items(), *(extras.files.items() if extras else ())]
    masks = {file.absolute() for name, file in sidecars if file and file.absolute() != files[name]}
    files = {name: path for name, path in files.items() if path not in masks}
    regions = Sidecars(areas, "areas", files) if areas else None
    examples: list[tuple[Example, str | None]] = []
    for name in files:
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
        source = open_source(inputs[name])
        first, extra = Image.of(source, source.settled(reading, default_reading)), extras and extras.of(name)
        drawn = (
            {image.frame: marks for image, marks in frames_with_marks(first, extra, "outlines", name)} if extra else {}
        )
        for image, marks in frames_with_marks(first, truth, truths.wanted, name):
            rings = plain_rings(areas_on(known, image, name)) if known else None
            example = _example(image, marks, rings, truth.path, not dots)
            examples.append((_with_outlines(example, drawn.get(image.frame, [])), truth.first_class))
    if not examples:
        raise UnclumpError(
            f"{truths.place} names none of these images; give one image, or a folder with a file for each"
        )
    if extras and not any(example.outlined.any() for example, _ in examples):
        raise UnclumpError(f"{extras.place} has no outline around any dot of these images")
    if all(example.dots.classes is None for example, _ in examples):
        return [example for example, _ in examples]
    return [_with_class(example, first) for example, first in examples]


def frames_with_marks(
    first: Image, truth: Annotations, wanted: Wanted, name: str
) -> Iterator[tuple[Image, list[Mark]]]:
    assert first.source
    marks = place_on(truth.only(wanted), first, name).marks
    groups: dict[int, list[Mark]] = {} if first.source.frames(first.reading) > 1 else {0: []}
    for mark, frame in zip(marks, frames_of(truth, marks, first, wanted), strict=True):
        groups.setdefault(frame or 0, []).append(mark)
    if marks and not any(own for frame, own in groups.items() if frame >= 0):
        raise UnclumpError(f"{truth.path} has nothing on plane {first.reading.stack} of {name}")
    return ((Image.of(first.source, first.reading, frame), groups[frame]) for frame in sorted(groups) if frame >= 0)


def _example(image: Image, marks: list[Mark], areas: list[np.ndarray] | None, path: Path, outlined: bool) -> Example:
    if not outlined:
        return Example(image, dots_of(marks, path), areas)
    regions, names = np.array([mark.region for mark in marks], object), [mark.name or "" for mark in marks]
    return Example(image, Dots(_middles(regions, image), names if names and all(names) else None), areas, regions)


def _middles(regions: np.ndarray, image: Image) -> np.ndarray:
    """The centroid of each region's part in the image or, if that lies off it, a point well within it."""
    shown = shapely.intersection(regions, shapely.Polygon(image.rect.ring))
    shown = np.where(shapely.is_empty(shown), regions, shown)
    centroids = shapely.centroid(shown)
    middles = np.where(shapely.intersects(shown, centroids), centroids, shapely.point_on_surface(shown))
    return shapely.get_coordinates(middles).clip(0, [image.width - 1, image.height - 1])


def _with_outlines(example: Example, marks: list[Mark]) -> Example:
    """Each outline goes to the dot within it that is nearest to its middle. One with no dot teaches nothing."""
    if not marks:
        return example
    regions, points = np.array([mark.region for mark in marks], object), example.dots.points
    holders, held = shapely.STRtree(shapely.points(points)).query(regions, "intersects")
    distances = np.linalg.norm(points[held] - _middles(regions, example.image)[holders], axis=1)
    outlines, used = np.full(len(points), None), set()
    for pair in np.argsort(distances):
        if outlines[held[pair]] is None and holders[pair] not in used:
            outlines[held[pair]] = regions[holders[pair]]
            used.add(holders[pair])
    return replace(example, outlines=outlines)


def _with_class(example: Example, first: str | None) -> Example:
    """ImageJ gives no counters for an image on which only the first was used."""
    if first is None or example.dots.classes is not None:
        return example
    return replace(example, dots=Dots(example.dots.points, [first] * len(example.dots)))
