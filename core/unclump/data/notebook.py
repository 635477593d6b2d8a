"""HTML for showing results in a notebook. All text is escaped."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from unclump.data.outlines import Outlines

_ROWS = 10
_DRAWN = 2000  # objects; more would make a notebook slow
_SIDE = 360  # screen pixels


def html_table(columns: Mapping[str, np.ndarray | Sequence[object]], caption: str = "") -> str:
    """A table's first rows."""
    rows = max(map(len, columns.values()), default=0)
    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    body = "".join(
        f"<tr>{''.join(f'<td>{_cell(column[row])}</td>' for column in columns.values())}</tr>"
        for row in range(min(rows, _ROWS))
    )
    more = f"<p>and {rows - _ROWS:,} more rows</p>" * (rows > _ROWS)
    title = f"<p><b>{escape(caption)}</b></p>" * bool(caption)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'{title}<div style="overflow-x: auto">{table}</div>{more}'


def svg_outlines(outlines: Outlines, shape: tuple[int, int] | None) -> str:
    """A small drawing of outlines in the frame of their image. Nothing, if they are too many or that is not known."""
    if not shape or len(outlines) > _DRAWN:
        return ""
    (height, width), zoom = shape, _SIDE / max(shape)
    rings = (ring for rings in outlines.as_lists() for ring in rings)
    path = "".join(f"M{' '.join(f'{x:.1f},{y:.1f}' for x, y in ring)}Z" for ring in rings)
    return (
        f'<svg width="{width * zoom:.0f}" height="{height * zoom:.0f}" viewBox="-0.5 -0.5 {width} {height}" '
        f'style="border: 1px solid gray">'
        f'<path d="{path}" fill="none" stroke="#1a9850" stroke-width="{1 / zoom:.3g}"/></svg>'
    )


def _cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.6g}"
    return "" if value is None else escape(str(value))
