"""Points sorted into square cells, so that a kernel finds those near a place at once."""

from typing import NamedTuple

import numpy as np


class Targets(NamedTuple):
    """Points in the order of their cells, which run row by row."""

    points: np.ndarray  # x + iy
    normals: np.ndarray  # unit vectors, or 0 for points that lie on no edge
    weights: np.ndarray
    owners: np.ndarray  # what each belongs to, or -1
    starts: np.ndarray  # (cells + 1,), into points
    origin: complex
    cell: float
    columns: int
    rows: int


def gridded(points: np.ndarray, normals: np.ndarray, weights: np.ndarray, owners: np.ndarray, cell: float) -> Targets:
    origin = complex(points.real.min(initial=0), points.imag.min(initial=0))
    x, y = (((points - origin) / cell).view(float).reshape(-1, 2).astype(np.int64)).T
    columns, rows = int(x.max(initial=0)) + 1, int(y.max(initial=0)) + 1
    cells = y * columns + x
    order, starts = (
        np.argsort(cells, kind="stable"),
        np.append(0, np.bincount(cells, minlength=columns * rows).cumsum()),
    )
    return Targets(points[order], normals[order], weights[order], owners[order], starts, origin, cell, columns, rows)
