"""What the scorer is shown of a fitted outline: a row of numbers for each of its points."""

import numpy as np

from unclump.compiled import inner, kernel
from unclump.engines.contours.edge_image import USUAL_SIZE, EdgeImage
from unclump.engines.contours.edges import Plane
from unclump.engines.contours.pattern import POINTS, Pattern

# The limits of the bands along each normal, from outside to inside, in a candidate's own unit of length.
_BANDS = np.array([-10.5, -7.5, -4.8, -2.8, -1.4, -0.45, 0.45, 1.4, 2.8, 4.8, 7.5, 10.5])
_COUNT = len(_BANDS) - 1
_AREAS = 4 * _COUNT  # the columns: four kinds of edge in each band, then
_CHORD = _AREAS + 12  # three maps at four depths, then
_COLOUR = _CHORD + 6  # the chord across the object, then
_SHAPE = _COLOUR + 6  # colours, and then the shape
WIDTH = _SHAPE + 11
ON_EDGE = 4 * (_COUNT // 2)  # the column of the candidate's own edge, right under it
ODD = [*range(3, _AREAS, 4), _SHAPE + 1, _SHAPE + 3]  # the columns that change sign in a mirror
_DEPTHS = np.array([-6.0, -2.2, 2.2, 6.0])


def units_of(sizes: np.ndarray) -> np.ndarray:
    """The length by which an object of each size is measured: a pixel at the usual size."""
    return np.clip((sizes / USUAL_SIZE) ** 0.75, 0.6, 3)


def strips_of(
    view: EdgeImage,
    pattern: Pattern,
    outlines: np.ndarray,
    hands: np.ndarray,
    at_rest: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """(outlines, POINTS, WIDTH) numbers; and the colours just inside, just outside and deep inside each."""
    rests, turns = at_rest or pattern.at_rest(outlines, hands)
    sizes, normals = np.abs(turns) * pattern.size, pattern.normals(outlines, hands)
    strips = np.zeros((len(outlines), POINTS, WIDTH), np.float32)
    looks = _sample(view.maps, view.colours, view.span, outlines, normals, pattern.opposites, units_of(sizes), strips)

    before, after = pattern.links.T
    steps, rest_steps = outlines[:, after] - outlines, rests[:, after] - rests
    strain, changes = (outlines - rests) / (normals * sizes[:, None] + 1e-9), np.log(steps / (rest_steps + 1e-9) + 1e-9)
    bends = np.angle(rest_steps * rest_steps[:, before].conjugate())
    columns = [15 * strain.real, 10 * strain.imag, 3 * changes.real, 3 * changes.imag]
    columns += [2 * bends * hands[:, None], 2 * np.abs(bends), np.log(sizes / USUAL_SIZE)[:, None]]
    columns += [
        np.log(pattern.perimeter / pattern.size / 5),
        np.log(np.abs(outlines[:, pattern.opposites] - outlines) / 20 + 0.1),
    ]
    posture = pattern.spine.headings(outlines).std(1, keepdims=True) if pattern.spine else 0
    for number, column in enumerate([*columns, float(bool(pattern.spine)), 2 * posture]):
        strips[..., _SHAPE + number] = np.clip(column, -4, 4)
    strips[..., ODD] *= hands[:, None, None].astype(np.float32)
    return strips, looks


@inner(fastmath=True, forceinline=True, _nrt=False)
def _read(maps: np.ndarray, place: complex, values: np.ndarray) -> bool:
    """Fill in the planes at a place, or zeros, and say whether it is in the image."""
    x, y = min(max(int(place.real), 0), maps.shape[1] - 2), min(max(int(place.imag), 0), maps.shape[0] - 2)
    u, v, column, row = np.float32(place.real - x), np.float32(place.imag - y), np.uint64(x), np.uint64(y)
    right, below, within = column + np.uint64(1), row + np.uint64(1), (u >= 0) & (u <= 1) & (v >= 0) & (v <= 1)
    for plane in range(8):
        upper = maps[row, column, plane] + u * (maps[row, right, plane] - maps[row, column, plane])
        lower = maps[below, column, plane] + u * (maps[below, right, plane] - maps[below, column, plane])
        values[plane] = (upper + v * (lower - upper)) * np.float32(within)
    return bool(within)


@kernel(fastmath=True, error_model="numpy")
def _sample(
    maps: np.ndarray,
    colours: np.ndarray,
    span: float,
    outlines: np.ndarray,
    normals: np.ndarray,
    opposites: np.ndarray,
    units: np.ndarray,
    strips: np.ndarray,
) -> np.ndarray:
    looks, tints, at = np.zeros((len(outlines), 3, 3)), np.empty((POINTS, 3, 3)), np.empty(8, np.float32)
    for k in range(len(outlines)):
        for i in range(POINTS):
            point, normal, row, unit = outlines[k, i], normals[k, i], strips[k, i], units[k]
            square, chord = normal * normal, outlines[k, opposites[i]] - point
            for band in range(_COUNT):
                width = _BANDS[band + 1] - _BANDS[band]
                samples = int(width * unit / 1.5) + 1
                for sample in range(samples):
                    _read(maps, point + normal * (unit * (_BANDS[band] + width * (sample + 0.5) / samples)), at)
                    edge = at[Plane.EDGE.value]
                    along = 0.5 + 0.5 * (at[Plane.AXIS_X.value] * square.real + at[Plane.AXIS_Y.value] * square.imag)
                    side = 0.5 + 0.5 * (at[Plane.INWARD_X.value] * normal.real + at[Plane.INWARD_Y.value] * normal.imag)
                    row[4 * band] = max(row[4 * band], 2 * edge * along**2 * side)
                    row[4 * band + 1] = max(row[4 * band + 1], 2 * edge * along**2 * (1 - side))
                    row[4 * band + 2] = max(row[4 * band + 2], 2 * edge * (1 - along**2))
                    ahead = 2 * edge * (at[Plane.INWARD_X.value] * normal.imag - at[Plane.INWARD_Y.value] * normal.real)
                    if abs(ahead) > abs(row[4 * band + 3]):  # whether a crossing edge's object lies ahead or behind
                        row[4 * band + 3] = ahead
            for depth in range(4):
                inside = _read(maps, point + normal * (unit * _DEPTHS[depth]), at)
                for plane in range(3):
                    row[_AREAS + 3 * depth + plane] = at[Plane.BODY.value + plane]
                row[_CHORD + 5] += 0.0 if inside else 0.5

            length = np.sqrt(chord.real**2 + chord.imag**2)
            samples = min(int(length / 4) + 1, 24)
            for sample in range(samples):
                share = 0.5 - 0.4 * sample / samples
                if _read(maps, point + chord * share, at):
                    row[_CHORD] = max(row[_CHORD], at[Plane.EDGE.value] * (share * length > 2))
                    row[_CHORD + 1] += (1 - at[Plane.BODY.value]) / samples
                    row[_CHORD + 2] += at[Plane.OVERLAP.value] / samples
                    row[_CHORD + 3] = max(row[_CHORD + 3], at[Plane.DEPTH.value])
                if sample == 0:
                    row[_CHORD + 4] = at[Plane.DEPTH.value]
            for n, place in enumerate((normal * min(2.5 * unit, length / 2), normal * (-2.5 * unit), chord * 0.4)):
                x = min(max(round(point.real + place.real), 0), colours.shape[1] - 1)
                y = min(max(round(point.imag + place.imag), 0), colours.shape[0] - 1)
                for channel in range(3):
                    tints[i, n, channel] = colours[y, x, channel]
        _compare(tints, span, strips[k], looks[k])
    return looks


@inner(fastmath=True, error_model="numpy", _nrt=False)
def _compare(tints: np.ndarray, span: float, strip: np.ndarray, look: np.ndarray) -> None:
    """Find a candidate's colours where its edge shows, and how each point's differ from them."""
    total, contrast = 0.0, 0.0
    for i in range(POINTS):
        weight = max(strip[i, ON_EDGE - 4], strip[i, ON_EDGE], strip[i, ON_EDGE + 4]) ** 2 + 0.01
        total += weight
        for channel in range(3):
            contrast += weight * (tints[i, 0, channel] - tints[i, 1, channel]) ** 2
            for n in range(3):
                look[n, channel] += weight * tints[i, n, channel]
    for n in range(9):
        look[n // 3, n % 3] /= total
    unit = np.sqrt(contrast / total) + 0.05 * span
    for i in range(POINTS):
        inner, outer, deep, step, way = 0.0, 0.0, 0.0, 0.0, 0.0
        for channel in range(3):
            inner += (tints[i, 0, channel] - look[0, channel]) ** 2
            outer += (tints[i, 1, channel] - look[0, channel]) ** 2
            deep += (tints[i, 2, channel] - look[2, channel]) ** 2
            step += (tints[i, 0, channel] - tints[i, 1, channel]) ** 2
            way += (tints[i, 0, channel] - tints[i, 1, channel]) * (look[0, channel] - look[1, channel])
        for n, value in enumerate((inner, outer, deep, step)):
            strip[i, _COLOUR + n] = min(np.sqrt(np.sqrt(value) / unit), 2.0)
        strip[i, _COLOUR + 4] = min(max(way / unit**2, -2.0), 2.0)
        strip[i, _COLOUR + 5] = 0.5 * np.log(unit / span)
