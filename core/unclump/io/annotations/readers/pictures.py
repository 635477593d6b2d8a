"""Pictures as annotations: masks, or images that ImageJ saved with its ROIs inside."""

from pathlib import Path

from unclump.files import decoding
from unclump.images.readers import open_file
from unclump.io.annotations.marks import Annotations, Wanted
from unclump.io.annotations.readers import imagej, masks


def read(path: Path, wanted: Wanted) -> Annotations:
    """An area that was left selected on a mask means nothing. Points, or areas on a photograph, were drawn."""
    drawn = read_drawn_on(path, wanted)
    try:
        return drawn if drawn and wanted == "dots" else masks.read(path, wanted)
    except masks.Photograph:
        if not drawn:
            raise
        return drawn


def read_drawn_on(path: Path, wanted: Wanted) -> Annotations | None:
    """The points or areas that ImageJ saved inside an image, if there are any."""
    if open_file(path).format != "ImageJ TIFF":
        return None
    with decoding(path, "an ImageJ TIFF"):
        drawn = imagej.read_embedded(path)
    return drawn if any((mark.shape.geom_type == "Point") == (wanted == "dots") for mark in drawn.marks) else None
