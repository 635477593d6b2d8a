"""Templates, from Unclump's own files and from other programs' outlines."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np
import shapely

from unclump.data.dots import DEFAULT_CLASS, MAX_CLASSES
from unclump.data.rings import rings_of, smoothed, spaced, to_points
from unclump.engines.contours.template import SMALLEST_SIZE, Template, joined_pieces
from unclump.errors import UnclumpError
from unclump.files import decoding, path_from, write_file
from unclump.images.image import Image
from unclump.images.opening import ImageLike, open_image
from unclump.images.readers import SUFFIXES
from unclump.images.reading import AS_STORED, Reading
from unclump.io.annotations.marks import Annotations
from unclump.io.annotations.placing import place_on
from unclump.io.annotations.readers import PICTURES, read_annotations, read_document
from unclump.io.folders import names_of
from unclump.io.stored.template import StoredTemplate, converted

_DRAWING_SIZE = 48.0  # pixels; a drawing in units too small to be pixels is taken to be this large
_STAIRS = 1.5  # pixels over which the steps of a mask's edge are smoothed


def read_template(
    path: str | Path, reading: Reading = AS_STORED, image: ImageLike | None = None, *, channel_axis: int | None = None
) -> Template:
    """Read a file that holds one outline.

    Parameters
    ----------
    path : path
        Unclump's JSON, an SVG drawing, a silhouette, or a file from ImageJ, QuPath, labelme or COCO.
    reading : Reading
        How the image that was drawn on is read.
    image : path, array or Image, optional
        That image. By default, the one that the file names, or the one beside it with the same stem.
    channel_axis : int, optional
        Its axis of channels, if it is an array and that is not the last.

    Returns
    -------
    Template
        In its image's pixels.
    """
    templates = read_templates([path], reading, image, channel_axis=channel_axis)
    if len(templates) > 1:
        raise UnclumpError(f"{path} holds {len(templates)} outlines; read_templates reads them all")
    return templates[0]


def read_templates(
    paths: str | Path | Iterable[str | Path],
    reading: Reading = AS_STORED,
    image: ImageLike | None = None,
    *,
    channel_axis: int | None = None,
) -> list[Template]:
    """Read every outline in some files.

    Parameters
    ----------
    paths : path, or a list of them
        If there are several, an outline that names no class takes its file's name.
    reading : Reading
        How the image that was drawn on is read.
    image : path, array or Image, optional
        That image. By default, the one that the file names, or the one beside it with the same stem.
    channel_axis : int, optional
        Its axis of channels, if it is an array and that is not the last.

    Returns
    -------
    list of Template
        In their images' pixels.
    """
    files = list(dict.fromkeys(Path(path).absolute() for path in ([paths] if isinstance(paths, str | Path) else paths)))
    drawn_on: Path | Image | None = Path(image) if isinstance(image, str | PathLike) else None
    if image is not None and drawn_on is None:
        drawn_on = open_image(image, reading, channel_axis=channel_axis)
    return [
        replace(one, name=name.removesuffix(file.suffix)) if one.name == DEFAULT_CLASS and len(files) > 1 else one
        for file, name in zip(files, names_of(files) if files else [], strict=True)
        for one in _templates_in(file, reading, drawn_on)
    ]


def write_template(path: str | Path, template: Template) -> None:
    """Save a template as JSON.

    Parameters
    ----------
    path : path
        Its name should end in `.json`.
    template : Template
        Its image is named, not copied, so one that is an array is left out.
    """
    path, image = Path(path), template.image
    outline, *holes = (ring.round(2).tolist() for ring in (template.outline, *template.holes))
    stored = StoredTemplate(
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


def _templates_in(path: Path, reading: Reading, image: Path | Image | None) -> list[Template]:
    with decoding(path, "a template"):
        document = read_document(path) if path.suffix.lower() == ".json" else None
        if isinstance(document, dict) and "outline" in document:
            stored = converted(path, document, StoredTemplate)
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


def _stored(stored: StoredTemplate, path: Path | Image | None, reading: Reading) -> Template:
    default_reading = Reading(stored.channels, stored.stack, stored.pixel_size_um).remembered  # which also checks them
    image = _drawn_on(path, replace(reading, stack=stored.stack or reading.stack), stored.frame or 0, default_reading)
    name, holes = stored.name or DEFAULT_CLASS, tuple(map(np.array, stored.holes))
    return Template(np.array(stored.outline), image, holes, name, stored.pixel_size_um, stored.to_scale)


def _drawn_on(
    path: Path | Image | None, reading: Reading, frame: int = 0, default_reading: Reading = AS_STORED
) -> Image | None:
    """A pixel size that is given for the images to search is not that image's."""
    frame = path.frame if isinstance(path, Image) else frame
    return (
        open_image(path, replace(reading, pixel_size_um=None), frame, default_reading=default_reading) if path else None
    )


def _beside(annotations: Annotations, entry: str | None) -> Path | None:
    """The image that the file names, or else the only one with the file's own stem."""
    path = annotations.path
    if entry:
        named = entry.replace("\\", "/")
        return next((p for p in (path.parent / named, path.parent / Path(named).name) if p.is_file()), None)
    if path.suffix.lower() in PICTURES.suffixes or not annotations.to_scale:
        return path if annotations.format == "ImageJ ROI" else None
    twins = [p for p in path.parent.iterdir() if p.stem == path.stem and p.suffix.lower() in SUFFIXES]
    return twins[0] if len(twins) == 1 else None


def _foreign(annotations: Annotations, path: Path | Image | None, reading: Reading) -> Iterator[Template]:
    first = _drawn_on(path, reading)
    for mark in place_on(annotations, first).marks:
        frame = max(0, mark.place.frame_of(first) or 0) if first else 0
        rings = rings_of(shape := joined_pieces(mark.region))
        if annotations.path.suffix.lower() in PICTURES.suffixes and annotations.format != "ImageJ ROI":
            rings = [smoothed(spaced(ring, 1), _STAIRS) for ring in rings]
        if not annotations.to_scale and (size := np.sqrt(shapely.area(shape))) < SMALLEST_SIZE:
            rings = [ring * _DRAWING_SIZE / size for ring in rings]
        outline, *holes = map(to_points, rings)
        image = Image.of(first.source, first.reading, frame) if first and first.source and frame else first
        yield Template(
            outline, image, tuple(holes), mark.name or DEFAULT_CLASS, to_scale=annotations.to_scale or bool(image)
        )
