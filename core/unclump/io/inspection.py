"""How a file is read, as plain values."""

from collections import Counter
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import shapely

from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.opening import ImageLike, open_image, open_source
from unclump.images.readers import is_image
from unclump.images.reading import AS_STORED, Reading
from unclump.images.source import Source
from unclump.imaging.tiling import strips
from unclump.io.annotations.dots import dots_of
from unclump.io.annotations.marks import Annotations, Mark, Wanted
from unclump.io.annotations.placing import place_on
from unclump.io.annotations.readers import read_annotations

Kind = Literal["image", "dots", "outlines"]


def inspect(
    path: ImageLike,
    kind: Kind | None = None,
    image: ImageLike | None = None,
    reading: Reading = AS_STORED,
    *,
    channel_axis: int | None = None,
) -> dict[str, Any]:
    """Tell how an image, or a file of dots or outlines, is read.

    Parameters
    ----------
    path : path, array or Image
        What to inspect.
    kind : {"image", "dots", "outlines"}, optional
        By default a picture is an image, and another file holds dots unless most of its marks are areas.
    image : path, array or Image, optional
        The image that the marks were made on. It settles their unit and rotation.
    reading : Reading
        How the image is read.
    channel_axis : int, optional
        Its axis of channels, if it is an array and that is not the last.

    Returns
    -------
    dict
        What `unclump inspect --json` prints: an image's size, values and scale, or the marks in pixels.
    """
    if not isinstance(path, str | PathLike) or kind == "image" or (kind is None and is_image(Path(path).name)):
        return _image(open_source(path, reading, channel_axis), reading)
    path = Path(path)
    annotations = read_annotations(path, kind or "dots")
    if kind is None:
        areas = np.count_nonzero(shapely.get_dimensions(annotations.shapes))
        kind = "outlines" if 2 * areas > len(annotations.marks) else "dots"
    own = annotations.only(kind)
    if annotations.marks and not own.marks:
        raise UnclumpError(f"{path} holds no {kind}")
    about: dict[str, Any] = {
        "kind": kind,
        "format": own.format,
        "images": {name: len(m) for name, m in own.by_image.items() if name},
    }
    if kind == "dots" and image is None and len(own.by_image) > 1:
        own = own.of(next(name for name, marks in own.by_image.items() if marks or not own.marks))
    if image is not None and not isinstance(image, Image):
        image = _first(open_source(image, reading, channel_axis), reading)
    marks = list(place_on(own, None if image is None else open_image(image, reading)).marks)
    names = dots_of(marks, path).classes if kind == "dots" else [mark.name for mark in marks if mark.name]
    about |= {"count": len(marks), "classes": dict(Counter(names or ())) or None}
    about |= {"remarks": _remarks(annotations, own, kind, image is not None)}
    return about | (_dots(marks, path) if kind == "dots" else {"outlines": list(map(_outline, marks))})


def _first(source: Source, reading: Reading) -> Image:
    return Image.of(source, replace(reading, stack=reading.stack or 1))


def _image(source: Source, reading: Reading) -> dict[str, Any]:
    low, high = np.nan, np.nan
    for time, plane in np.ndindex(source.times, source.planes):
        for rect in strips(source.rect, source.channels) if source.by_rectangle else [source.rect]:
            values = source.fetch(time, plane, rect)
            if (values := values[np.isfinite(values)] if values.dtype.kind == "f" else values).size:
                low, high = np.fmin(low, values.min().item()), np.fmax(high, values.max().item())
    number, first = float if source.dtype.kind == "f" else int, _first(source, reading)
    bar, origin = first.data_bar, "the option" if reading.pixel_size else source.calibration.origin
    return {
        "kind": "image",
        "format": source.format,
        "width": first.width,
        "height": first.height,
        "channels": source.channels,
        "channel_names": list(source.channel_names),
        "has_alpha": source.has_alpha,
        "frames": source.times * source.planes,
        "time_points": source.times,
        "planes": source.planes,
        "seconds": source.seconds[-1] if source.seconds else None,
        "dtype": source.dtype.name,
        "min": None if np.isnan(low) else number(low),
        "max": None if np.isnan(high) else number(high),
        "pixel_size_um": first.pixel_size_um and list(first.pixel_size_um),
        "pixel_size_from": origin or None,
        "data_bar": bar and [bar.left, bar.top, bar.right - 1, bar.bottom - 1],
        "turned": source.orientation.transposed or any(source.orientation.flips),
    }


def _remarks(whole: Annotations, own: Annotations, kind: Wanted, has_image: bool) -> list[str]:
    others = len(whole.marks) - len(whole.only(kind).marks)
    remarks = {
        f"left out: {whole.left_out}": bool(whole.left_out),
        f"left out: {others} {'areas' if kind == 'dots' else 'points'}": others > 0,
        "each dot is the centre of an outline": kind == "dots"
        and bool(whole.marks)
        and shapely.get_dimensions(whole.shapes).all(),
        f"these are the dots of {next(iter(own.images), '')}": len(own.by_image) < len(whole.by_image),
        "taken as pixels; if the image is calibrated, give the image too": own.unit == "imagej" and not has_image,
    }
    return [remark for remark, holds in remarks.items() if holds]


def _dots(marks: list[Mark], path: Path) -> dict[str, Any]:
    dots = dots_of(marks, path)
    planes = [
        next((at for at in (m.place.page, m.place.plane, m.place.time, m.place.frame) if at is not None), None)
        for m in marks
    ]
    return {
        "dots": dots.points.round(6).tolist(),
        "dot_classes": dots.classes,
        "planes": planes if any(planes) else None,
    }


def _outline(mark: Mark) -> dict[str, Any]:
    parts = [part for part in shapely.get_parts(mark.shape) if part.area > 0]
    return {
        "class": mark.name,
        "area": round(mark.region.area, 6),
        "bbox": np.round(mark.shape.bounds, 6).tolist(),
        "parts": len(shapely.get_parts(mark.region.buffer(1e-6))),  # those that touch are one
        "holes": sum(len(part.interiors) for part in parts),
        "image": mark.image,
    }
