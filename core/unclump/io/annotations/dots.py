"""Files of dots, of outlines, and of the areas that are fully dotted, as they lie on an image."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import shapely

from unclump.data.dots import Dots, spellings_of
from unclump.errors import UnclumpError
from unclump.files import writing
from unclump.images.image import Image
from unclump.images.opening import ImageLike, open_image
from unclump.images.reading import AS_STORED, Reading
from unclump.io.annotations.marks import ELSEWHERE, Annotations, Mark, Wanted
from unclump.io.annotations.placing import place_on
from unclump.io.annotations.readers import read_annotations
from unclump.io.tables.writing import Columns, write_csv


def marks_on(annotations: Annotations, image: Image | None, wanted: Wanted, name: str | None = None) -> list[Mark]:
    """The marks on that image's frame and planes. Areas that were all drawn on one frame hold for every one."""
    if image is None and len(annotations.by_image) > 1:
        raise UnclumpError(f"{annotations.path} covers {len(annotations.by_image)} images; say which one is meant")
    marks = place_on(annotations.only(wanted), image, name).marks
    if image is None or (wanted == "areas" and len({mark.place for mark in marks}) == 1):
        return list(marks)
    frames = frames_of(annotations, marks, image, wanted)
    return [mark for mark, frame in zip(marks, frames, strict=True) if frame in (None, image.frame)]


def areas_on(annotations: Annotations, image: Image | None, name: str | None = None) -> list[shapely.Geometry]:
    return [mark.region for mark in marks_on(annotations, image, "areas", name)]


def frames_of(annotations: Annotations, marks: Sequence[Mark], image: Image, wanted: Wanted) -> list[int | None]:
    """The frame of the image's file that each mark lies on."""
    known = {place: place.frame_of(image) for place in {mark.place for mark in marks}}
    count = image.source.frames(image.reading) if image.source else 1
    if wanted != "areas" and count > 1 and None in known.values():
        raise UnclumpError(
            f"{annotations.path} does not say which of the {count} frames each is on; add a column frame"
        )
    if any(frame is not None and not ELSEWHERE <= frame < count for frame in known.values()):
        last = max(frame for frame in known.values() if frame is not None)
        raise UnclumpError(f"{annotations.path} has marks on frame {last}, but the last of {image.name} is {count - 1}")
    return [known[mark.place] for mark in marks]


def dots_of(marks: Sequence[Mark], path: Path) -> Dots:
    """Names that differ only in letter case, spacing or how their accents are stored are one class."""
    names = [" ".join(unicodedata.normalize("NFKC", mark.name).split()) for mark in marks if mark.name]
    spellings = spellings_of(names)
    names = [spellings[name.casefold()] for name in names]
    if 0 < len(names) < len(marks):
        raise UnclumpError(f"{path}: {len(marks) - len(names)} of its {len(marks)} dots have no class, but others do")
    return Dots(shapely.get_coordinates([mark.shape for mark in marks]), names or None)


def read_dots(
    path: str | Path, image: ImageLike | None = None, *, reading: Reading = AS_STORED, channel_axis: int | None = None
) -> Dots:
    """Read the dots in a file of any format.

    Parameters
    ----------
    path : path
        A table, a mask, or a file from ImageJ, napari, QuPath, labelme, COCO or DotDotGoose.
    image : path, array or Image, optional
        The image that they were made on. It settles their unit and rotation, and which of a file's images is meant.
    reading : Reading
        How that image is read.
    channel_axis : int, optional
        Its axis of channels, if it is an array and that is not the last.

    Returns
    -------
    Dots
        In the image's pixels, with their classes.
    """
    return dots_of(marks_on(read_annotations(path, "dots"), _opened(image, reading, channel_axis), "dots"), Path(path))


def read_areas(
    path: str | Path, image: ImageLike | None = None, *, reading: Reading = AS_STORED, channel_axis: int | None = None
) -> list[shapely.Geometry]:
    """Read the rectangles, polygons or mask in a file of any format.

    Parameters
    ----------
    path : path
        A table, a mask, a drawing, or a file from ImageJ, napari, QuPath, labelme or COCO.
    image : path, array or Image, optional
        The image that they were made on. It settles their unit and rotation, and which of a file's images is meant.
    reading : Reading
        How that image is read.
    channel_axis : int, optional
        Its axis of channels, if it is an array and that is not the last.

    Returns
    -------
    list of shapely.Geometry
        In the image's pixels, as `Rules` takes them.
    """
    return areas_on(read_annotations(path, "areas"), _opened(image, reading, channel_axis))


def write_dots(path: str | Path, dots: Dots | Mapping[int, Dots]) -> None:
    """The dots of one image, or of each frame of a file."""
    frames = dots if isinstance(dots, Mapping) else {0: dots}
    names = [name for own in frames.values() for name in own.classes or ()]
    header = ("x", "y", *["class"] * bool(names), *["frame"] * isinstance(dots, Mapping))
    blocks: Iterator[Columns] = (
        {**_columns(own.points, frame=frame), "class": own.names} for frame, own in frames.items()
    )
    with writing(Path(path)) as file:
        write_csv(file, header, blocks, names)


def write_areas(path: str | Path, areas: Sequence[np.ndarray] | Mapping[int, Sequence[np.ndarray]]) -> None:
    """The areas of one image, or of each frame of a file."""
    frames = areas if isinstance(areas, Mapping) else {0: areas}
    rings = [(frame, ring) for frame, own in frames.items() for ring in own]
    blocks = (_columns(ring, area=number, frame=frame) for number, (frame, ring) in enumerate(rings, 1))
    with writing(Path(path)) as file:
        write_csv(file, ("area", "x", "y", *["frame"] * isinstance(areas, Mapping)), blocks)


def _opened(image: ImageLike | None, reading: Reading, channel_axis: int | None) -> Image | None:
    return None if image is None else open_image(image, reading, channel_axis=channel_axis)


def _columns(points: np.ndarray, **shared: int) -> dict[str, np.ndarray]:
    x, y = points.round(2).T
    return {"x": x, "y": y} | {name: np.full(len(x), value) for name, value in shared.items()}
