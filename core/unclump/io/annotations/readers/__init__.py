"""The formats of dots and outlines. Each reader is a module whose `read` gives `Annotations` in its own coordinates.

A reader of JSON is called as `read(path, document)`, and any other as `read(path, wanted)`.
"""

import json
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from unclump.errors import UnclumpError
from unclump.files import decoding, read_text
from unclump.images.readers import is_image
from unclump.io.annotations.marks import Annotations, Wanted


class AnnotationReader(NamedTuple):
    module: str  # in this package; it is imported when a file needs it
    suffixes: tuple[str, ...]
    json_keys: tuple[str, ...] = ()  # a JSON document with any of these is the reader's, whichever suffix it has


TABLES = AnnotationReader("sheets", (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls"))  # and any unknown suffix
PICTURES = AnnotationReader("pictures", (".png", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".jpg", ".jpeg"))
READERS = (  # in the order in which files of one stem are preferred
    TABLES,
    AnnotationReader("native", (".json",), ("outline", "objects")),
    AnnotationReader("labelme", (".json",), ("shapes",)),
    AnnotationReader("coco", (".json",), ("annotations",)),
    AnnotationReader("dotdotgoose", (".pnt",), ("points",)),
    AnnotationReader("qupath", (".geojson",), ("type",)),
    AnnotationReader("imagej", (".roi", ".zip")),
    AnnotationReader("cellcounter", (".xml",)),
    AnnotationReader("svg", (".svg",)),
    PICTURES,
)


def suffixes_for(wanted: Wanted) -> list[str]:
    """The suffixes, in the order in which files of one stem are preferred. For outlines, tables come last."""
    readers = sorted(READERS, key=lambda reader: wanted == "outlines" and reader is TABLES)
    return [suffix for reader in readers for suffix in reader.suffixes]


def read_annotations(path: str | Path, wanted: Wanted, document: Any = None) -> Annotations:
    """A file's annotations. Only a picture or a table is read one way or another by what is `wanted`.

    `document` is its JSON, if the caller has read that already.
    """
    path = Path(path)
    named = (reader for reader in READERS if path.suffix.lower() in reader.suffixes)
    reader = next(named, PICTURES if is_image(path.name) else TABLES)
    with decoding(path, f"a file of {wanted}"):
        if reader.json_keys:
            document = read_document(path) if document is None else document
            reader = _json_reader(path, document)
        return import_module(f"{__name__}.{reader.module}").read(path, document if reader.json_keys else wanted)


def read_document(path: Path) -> Any:
    """A JSON file. QuPath writes NaN for a missing measurement, which strict parsers refuse."""
    return json.loads(read_text(path))


def _json_reader(path: Path, document: Any) -> AnnotationReader:
    keys = document if isinstance(document, dict) else ["type"] * isinstance(document, list)  # of GeoJSON features
    for reader in READERS:
        if any(key in keys for key in reader.json_keys):
            return reader
    raise UnclumpError(f"{path} is not from Unclump, labelme, COCO, QuPath or DotDotGoose: it has no outline")
