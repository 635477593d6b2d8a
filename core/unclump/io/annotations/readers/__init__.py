"""Other programs' files of dots and outlines: a module for each, which knows its coordinates both ways."""

from __future__ import annotations

import json
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unclump.errors import UnclumpError
from unclump.files import decoding, read_text
from unclump.images import readers

if TYPE_CHECKING:
    from unclump.io.annotations.marks import Annotations, Wanted

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls")
_DOCUMENTS = (".json", ".geojson", ".pnt")
_MODULES = {".roi": "imagej", ".zip": "imagej", ".xml": "cellcounter", ".svg": "svg"}
_BY_KEY = {
    "outline": "native",
    "objects": "native",
    "shapes": "labelme",
    "annotations": "coco",
    "points": "dotdotgoose",
}
MASKS = (".png", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".jpg", ".jpeg")


def suffixes_for(wanted: Wanted) -> tuple[str, ...]:
    """In the order in which files of one stem are preferred."""
    drawn = (*_DOCUMENTS, *_MODULES)
    return (*drawn, *MASKS, *_TABLES) if wanted == "outlines" else (*_TABLES, *drawn, *MASKS)


def read_annotations(path: str | Path, wanted: Wanted, document: Any = None) -> Annotations:
    """All that a file holds. Only a picture or a table is read one way or another by what is `wanted`.

    `document` is its JSON, if the caller has read that already.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    with decoding(path, f"a file of {wanted}"):
        if suffix in _DOCUMENTS:
            document = read_document(path) if document is None else document
            keys = _BY_KEY.keys() & document if isinstance(document, dict) else ()
            if not keys and not (isinstance(document, list) or "type" in document):
                raise UnclumpError(
                    f"{path} is not from Unclump, labelme, COCO, QuPath or DotDotGoose: it has no outline"
                )
            return _module(next((_BY_KEY[key] for key in _BY_KEY if key in keys), "qupath")).read(path, document)
        if suffix in _MODULES:
            return _module(_MODULES[suffix]).read(path)
        if readers.is_image(path.name):
            return _read_picture(path, wanted)
        return _module("sheets").read(path, wanted)


def _read_picture(path: Path, wanted: Wanted) -> Annotations:
    """An area that was left selected on a mask means nothing. Points, or areas on a photograph, were drawn."""
    masks, drawn = _module("masks"), read_drawn_on(path, wanted)
    try:
        return drawn if drawn and wanted == "dots" else masks.read(path, wanted)
    except masks.Photograph:
        if not drawn:
            raise
        return drawn


def read_drawn_on(path: Path, wanted: Wanted) -> Annotations | None:
    """The points or areas that ImageJ saved inside an image, if there are any."""
    if readers.open_source(path).format != "ImageJ TIFF":
        return None
    with decoding(path, "an ImageJ TIFF"):
        drawn = _module("imagej").read_embedded(path)
    return drawn if any((mark.shape.geom_type == "Point") == (wanted == "dots") for mark in drawn.marks) else None


def read_document(path: Path) -> Any:
    """QuPath writes NaN for a missing measurement, which strict parsers refuse."""
    return json.loads(read_text(path))


def _module(name: str) -> Any:
    return import_module(f"{__name__}.{name}")
