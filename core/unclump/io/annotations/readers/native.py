"""Unclump's own JSON: a template, or all the objects of an image."""

from pathlib import Path
from typing import Any

import msgspec
import shapely

from unclump.errors import UnclumpError
from unclump.io.annotations.marks import Annotations, Mark, StackPosition
from unclump.io.stored.template import StoredOutline, converted


class _Object(StoredOutline, kw_only=True):
    frame: int | None = None


class _Objects(msgspec.Struct):
    objects: list[_Object]


def read(path: Path, document: Any) -> Annotations:
    objects = (
        [converted(path, document, _Object)] if "outline" in document else converted(path, document, _Objects).objects
    )
    marks = []
    for number, one in enumerate(objects, 1):
        if min(map(len, (one.outline, *one.holes))) < 3:
            raise UnclumpError(f"{path}: object {number} needs an outline of three or more x, y pairs")
        marks.append(Mark(shapely.Polygon(one.outline, one.holes), one.name, place=StackPosition(frame=one.frame)))
    return Annotations(path, "Unclump", marks)
