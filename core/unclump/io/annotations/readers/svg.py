"""SVG drawings, in their user units."""

import io
from functools import cache, reduce
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely
import svgelements

from unclump.data.rings import polygon_of
from unclump.errors import UnclumpError
from unclump.files import read_text
from unclump.io.annotations.marks import Annotations, Mark, Wanted

MAX_ELEMENTS = 100_000
_ALONG = np.linspace(0, 1, 33)[1:]  # where a curve is sampled
_BACKDROP = 0.98  # a shape that fills this much of the page is its background


def read(path: Path, wanted: Wanted) -> Annotations:
    """Each path or basic shape is one outline, whether it is filled or only stroked."""
    text = read_text(path).strip()
    if _elements_in(ElementTree.fromstring(text)) > MAX_ELEMENTS:
        raise UnclumpError(f"{path} is over the limit of {MAX_ELEMENTS:,} elements")
    drawing = svgelements.SVG.parse(io.StringIO(text), on_error="raise")
    if not isinstance(drawing, svgelements.SVG):
        raise ValueError("it has no svg element")
    to_user = ~svgelements.Matrix(drawing.viewbox_transform or "")
    shapes = [element for element in drawing.elements() if isinstance(element, svgelements.Shape) and _shows(element)]
    areas = [area for shape in shapes if (area := _area(shape, to_user)).area > 0]
    page = drawing.viewbox or drawing
    objects = [area for area in areas if area.area < _BACKDROP * page.width * page.height] or areas
    return Annotations(path, "SVG", [Mark(area) for area in objects], to_scale=False)


def _elements_in(root: ElementTree.Element) -> int:
    """The number of elements, with the copies that `use` makes, of which a small file can ask for billions."""
    named = {f"#{element.get('id')}": element for element in root.iter()}

    @cache
    def count(element: ElementTree.Element) -> int:
        links = [link for name, link in element.items() if name.endswith("href") and element.tag.endswith("use")]
        return 1 + sum(map(count, [*element, *(named[link] for link in links if link in named)]))

    return count(root)


def _shows(shape: Any) -> bool:
    return shape.values.get("visibility") != "hidden" and any(
        paint and paint.value is not None for paint in (shape.fill, shape.stroke)
    )


def _area(shape: Any, to_user: Any) -> shapely.Geometry:
    rings: list[list[Any]] = []
    for segment in shape.segments():
        if isinstance(segment, svgelements.Move):
            rings.append([])
        is_curve = not isinstance(segment, svgelements.Move | svgelements.Linear)
        rings[-1] += [tuple(point) for point in (segment.npoint(_ALONG) if is_curve else [segment.end])]
    matrix, offset = [[to_user.a, to_user.b], [to_user.c, to_user.d]], [to_user.e, to_user.f]
    lines = [np.array(ring) @ matrix + offset for ring in rings if len(ring) > 2]
    pieces = sorted(((polygon_of(line), shapely.LinearRing(line).is_ccw) for line in lines), key=lambda p: -p[0].area)
    by_winding = shape.values.get("fill-rule") != "evenodd"

    def laid(whole: shapely.Geometry, piece: tuple[shapely.Geometry, bool]) -> shapely.Geometry:
        return whole.union(piece[0]) if by_winding and piece[1] == pieces[0][1] else whole ^ piece[0]

    return reduce(laid, [piece for piece in pieces if piece[0].area > 0], shapely.Polygon())
