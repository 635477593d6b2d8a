"""Templates, from Unclump's own files and from other programs' outlines."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import shapely

from unclump.data.dots import DEFAULT_CLASS, MAX_CLASSES
from unclump.data.rings import largest_part, rings_of, smoothed, spaced, to_points
from unclump.engines.contours.template import SMALLEST_SIZE, Template
from unclump.errors import UnclumpError
from unclump.files import decoding, path_from, write_file
from unclump.images import readers
from unclump.images.image import Image
from unclump.images.reading import AS_STORED, Reading
from unclump.io.annotations.marks import Annotations
from unclump.io.annotations.readers import MASKS, native, read_annotations, read_document
from unclump.io.folders import names_of

_DRAWING_SIZE = 48.0  # pixels; a drawing in units too small to be pixels is taken to be this large
_STAIRS = 1.5  # pixels over which the steps of a mask's edge are smoothed


def read_template(path: str | Path, reading: Reading = AS_STORED, image: str | Path | None = None) -> Template:
    """The one outline in a file."""
    templates = read_templates([path], reading, image)
    if len(templates) > 1:
        raise UnclumpError(f"{path} holds {len(templates)} outlines; read_templates reads them all")
    return templates[0]


def read_templates(
    paths: Iterable[str | Path], reading: Reading = AS_STORED, image: str | Path | None = None
) -> list[Template]:
    """Every outline in the files, as drawn on `image` or else on the image that its file names or lies beside.

    If there are several files, an outline that names no class takes its file's name.
    """
    files = list(dict.fromkeys(Path(path).absolute() for path in paths))
    return [
        replace(one, name=name.removesuffix(file.suffix)) if one.name == DEFAULT_CLASS and len(files) > 1 else one
        for file, name in zip(files, names_of(files) if files else [], strict=True)
        for one in _templates_in(file, reading, Path(image) if image else None)
    ]


def write_template(path: str | Path, template: Template) -> None:
    """Its image is named, not copied, so it must have come from a file."""
    path, image = Path(path), template.image
    outline, *holes = (ring.round(2).tolist() for ring in (template.outline, *template.holes))
    stored = native.StoredTemplate(
        outline=outline,
        holes=holes,
        name=template.name,
        pixel_size_um=template.pixel_size_um,
        to_scale=template.to_scale,
    )
    if image and image.path:
        stored.image = path_from(path.parent, image.path)
        stored.frame, stored.stack = image.frame, image.reading.stack
        stored.channels = list(image.reading.channels or ()) or None
    write_file(path, msgspec.json.encode(stored), durable=True)


def _templates_in(path: Path, reading: Reading, image: Path | None) -> list[Template]:
    with decoding(path, "a template"):
        document = read_document(path) if path.suffix.lower() == ".json" else None
        if isinstance(document, dict) and "outline" in document:
            stored = native.converted(path, document, native.StoredTemplate)
            named = path.parent / stored.image.replace("\\", "/") if stored.image else None
            with _naming(path):
                return [_stored(stored, image or named, reading)]
    annotations = read_annotations(path, "outlines", document).only("outlines")
    if not 0 < len(annotations.marks) <= MAX_CLASSES:
        number = len(annotations.marks) or "no"
        raise UnclumpError(f"{path} holds {number} outlines; a file of templates needs from 1 to {MAX_CLASSES}")
    entries = [entry for entry, marks in annotations.by_image.items() if marks]
    if image and len(entries) > 1:
        entries = [annotations.entry_for(image.name)]
        if entries == [None]:
            raise UnclumpError(f"{path} has no outline on {image.name}")
    drawn_on = {entry: image or _beside(annotations, entry) for entry in entries}
    with _naming(path):
        return [one for entry in entries for one in _foreign(annotations.of(entry), drawn_on[entry], reading)]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except UnclumpError as error:
        raise UnclumpError(f"template {path}: {error}") from error


def _stored(stored: native.StoredTemplate, path: Path | None, reading: Reading) -> Template:
    default_reading = Reading(
        stored.channels, stored.stack, stored.pixel_size_um
    ).default_reading  # which also checks them
    image = _drawn_on(path, replace(reading, stack=stored.stack or reading.stack), stored.frame or 0, default_reading)
    name, holes = stored.name or DEFAULT_CLASS, tuple(map(np.array, stored.holes))
    return Template(np.array(stored.outline), image, holes, name, stored.pixel_size_um, stored.to_scale)


def _drawn_on(
    path: Path | None, reading: Reading, frame: int = 0, default_reading: Reading = AS_STORED
) -> Image | None:
    """A pixel size that is given for the images to search is not that image's."""
    return readers.open_image(path, replace(reading, pixel_size_um=None), frame, default_reading) if path else None


def _beside(annotations: Annotations, entry: str | None) -> Path | None:
    """The image that the file names, or else the only one with the file's own stem."""
    path = annotations.path
    if entry:
        named = entry.replace("\\", "/")
        return next((p for p in (path.parent / named, path.parent / Path(named).name) if p.is_file()), None)
    if path.suffix.lower() in MASKS or not annotations.to_scale:
        return path if annotations.format == "ImageJ ROI" else None
    twins = [p for p in path.parent.iterdir() if p.stem == path.stem and p.suffix.lower() in readers.SUFFIXES]
    return twins[0] if len(twins) == 1 else None


def _foreign(annotations: Annotations, path: Path | None, reading: Reading) -> Iterator[Template]:
    """Of an outline in several pieces, the largest is taken."""
    first = _drawn_on(path, reading)
    for mark in annotations.on(first).marks:
        frame = max(0, mark.place.frame_of(first) or 0) if first else 0
        rings = rings_of(shape := largest_part(mark.region))
        if annotations.path.suffix.lower() in MASKS and annotations.format != "ImageJ ROI":
            rings = [smoothed(spaced(ring, 1), _STAIRS) for ring in rings]
        if not annotations.to_scale and (size := np.sqrt(shapely.area(shape))) < SMALLEST_SIZE:
            rings = [ring * _DRAWING_SIZE / size for ring in rings]
        outline, *holes = map(to_points, rings)
        image = first.source.image(first.reading, frame) if first and first.source and frame else first
        yield Template(
            outline, image, tuple(holes), mark.name or DEFAULT_CLASS, to_scale=annotations.to_scale or bool(image)
        )
