"""Measuring, drawing and exporting what was found in one image."""

from dataclasses import replace
from pathlib import Path

import cv2

from unclump.data.detections import Detections
from unclump.engines.base import found_in
from unclump.errors import UnclumpError
from unclump.files import real_path, write_file, writing
from unclump.images.image import Image
from unclump.images.opening import ImageLike, open_image
from unclump.images.reading import AS_STORED, Reading
from unclump.io.exports import EXPORTS
from unclump.io.exports.overlay import overlay_bytes
from unclump.io.exports.results import FrameResult, Results
from unclump.measuring.measurements import Measurements, measure_objects
from unclump.measuring.missing import field_of_view
from unclump.measuring.rules import Rules


def measure(
    image: ImageLike,
    found: Detections,
    rules: Rules | None = None,
    *,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
) -> Measurements:
    """Measure the size, shape and intensities of each object that counts.

    Parameters
    ----------
    image : path, array or Image
        One frame. An array is NumPy, zarr or Dask, of shape (height, width) or (height, width, channels).
    found : Detections
        From `count` or `match`, on that image.
    rules : Rules, optional
        Which objects count, and the unit of the tables.
    reading : Reading
        The channels, the plane or projection, and the pixel size.
    channel_axis : int, optional
        An array's axis of channels, if that is not the last.

    Returns
    -------
    Measurements
        A column for each measure, and the image's row.
    """
    opened = _image_of(found, image, reading, channel_axis)
    return measure_objects(found_in(opened, found), field_of_view(opened, found), rules or Rules(), opened)


def export(
    path: str | Path,
    image: ImageLike,
    found: Detections,
    rules: Rules | None = None,
    *,
    format: str | None = None,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
) -> None:
    """Write one image's objects for another program. The image needs no file.

    Parameters
    ----------
    path : path
        The file to write. One that is there is replaced.
    image : path, array or Image
        One frame. An array is NumPy, zarr or Dask, of shape (height, width) or (height, width, channels).
    found : Detections
        From `count` or `match`, on that image.
    rules : Rules, optional
        Which objects count, and the unit of the tables.
    format : str, optional
        "csv", "counts", "json", or an export of `count_files`. By default the name tells: `counts.csv`, `coco.json`,
        or the suffix `.csv`, `.json`, `.xlsx`, `.zip` for ImageJ's ROIs, `.geojson`, or `.tif` for a label image.
    reading : Reading
        The channels, the plane or projection, and the pixel size.
    channel_axis : int, optional
        An array's axis of channels, if that is not the last.
    """
    path, opened = Path(path), _image_of(found, image, reading, channel_axis)
    if (format := format or _format_of(path)) not in EXPORTS:
        raise UnclumpError(
            f"the format of {path} must be one of {', '.join(EXPORTS)}" + f", not {format}" * bool(format)
        )
    if opened.path and real_path(path) == real_path(opened.path):
        raise UnclumpError(f"{path} is the image itself; choose another name")
    result = FrameResult.of(opened, measure(opened, found, rules))
    with writing(path) as file:
        EXPORTS[format].write(
            file, Results([result.row(opened.path.name if opened.path else opened.name)], lambda _: result)
        )


def write_overlay(
    path: str | Path,
    image: ImageLike,
    found: Detections,
    *,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
) -> None:
    """Draw an image with its objects' outlines and centres, a legend and a scale bar.

    Parameters
    ----------
    path : path
        Its suffix is `.png` or `.jpg`.
    image : path, array or Image
        One frame. An array is NumPy, zarr or Dask, of shape (height, width) or (height, width, channels).
    found : Detections
        From `count` or `match`, on that image.
    reading : Reading
        The channels, the plane or projection, and the pixel size.
    channel_axis : int, optional
        An array's axis of channels, if that is not the last.
    """
    path = Path(path)
    if not cv2.haveImageWriter(path.suffix):
        raise UnclumpError(f"{path} must end in .png or .jpg")
    write_file(path, overlay_bytes(_image_of(found, image, reading, channel_axis), found, path.suffix))


def _image_of(found: Detections, image: ImageLike, reading: Reading, channel_axis: int | None) -> Image:
    """The image that objects were found in, at their pixel size unless the user states another."""
    opened = open_image(image, reading, channel_axis=channel_axis)
    if found.image_shape and found.image_shape != (opened.height, opened.width):
        height, width = found.image_shape
        raise UnclumpError(
            f"{opened.name} is {opened.width} x {opened.height} pixels, but the objects' image is {width} x {height}"
        )
    stated = opened.pixel_size_um if isinstance(image, Image) else reading.pixel_size
    return replace(opened, pixel_size_um=stated or found.pixel_size_um or opened.pixel_size_um)


def _format_of(path: Path) -> str:
    """The export whose files have that name, or else the first whose files have that suffix."""
    names = {Path(own.path).name: name for name, own in EXPORTS.items()}
    suffixes = {Path(own.path).suffix: name for name, own in reversed(EXPORTS.items())}
    return names.get(path.name.lower()) or suffixes.get(path.suffix.lower().replace(".tiff", ".tif"), "")
