"""The XML of ImageJ's Cell Counter. It ignores EXIF rotation, and an integer is a pixel."""

from pathlib import Path
from xml.etree import ElementTree

import shapely

from unclump.errors import UnclumpError
from unclump.files import read_text
from unclump.io.annotations.marks import Annotations, Mark, StackPosition, Wanted


def read(path: Path, wanted: Wanted) -> Annotations:
    """A type's class is its name if the user gave one, or else its number."""
    root = ElementTree.fromstring(read_text(path).strip())
    if root.tag != "CellCounter_Marker_File":
        raise UnclumpError(f"{path} is XML, but not from Cell Counter")
    image, marks = root.findtext(".//Image_Filename", "").strip() or None, []
    for kind in root.iter("Marker_Type"):
        number, name = (kind.findtext(tag, "").strip() for tag in ("Type", "Name"))
        for marker in kind.iter("Marker"):
            x, y, page = (float(marker.findtext(f"Marker{axis}", "1" * (axis == "Z"))) for axis in "XYZ")
            own = number if name in ("", f"Type {number}") else name
            marks.append(Mark(shapely.Point(x, y), own or None, image, StackPosition(page=int(page) - 1)))
    return Annotations(path, "Cell Counter", marks, ignores_rotation=True, images={image: None})
