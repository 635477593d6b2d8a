"""Free-form outlines: growing each object from its centre over the shape maps, and tracing its edge."""

import numpy as np

from unclump.compiled import inner, kernel

CORNERS = 40  # of every outline
SLENDER = 1.8  # a length, in diameters
_EDGE_COST = 3.0  # pixels of disagreement that crossing one sure edge is worth
_SLACK, _SLACK_SHARE = 4.0, 0.8  # a pixel may point so far from a centre, and this share of its own distance more
# So many working pixels from its centre, the network loses track of a slender object. It runs on there while the
# chance of being inside stays above the second number, and that of an edge below the third.
_FAR, _FADED, _NO_EDGE = 12.0, 0.08, 0.3
_STEPS_TO_PIXEL, _STEPS = 4, 512  # costs are queued in such steps
_LEAST_RADIUS = 1.0  # working pixels, of an object that got no pixel
_NEIGHBOURS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])


def grown_rings(maps: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(objects, CORNERS, 2): the outline around each centre, from a tile's shape maps."""
    centres = np.ascontiguousarray(centres, float)
    lanes = np.zeros((len(centres), 3))
    rings = _traced(_grown(maps, centres, lanes), maps, centres)
    axes, diameters = ring_axes(rings), ring_diameters(rings)
    lengths = np.linalg.norm(axes, axis=1)
    if not (slender := (lengths > SLENDER * diameters) & (lengths > 2 * _FAR)).any():
        return rings
    lanes[slender] = np.column_stack([axes, 0.6 * diameters**2 + lengths])[slender] / lengths[slender, None]
    return _traced(_grown(maps, centres, lanes), maps, centres)


def rings_of_labels(labels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The same from a label image, in which object i is i + 1."""
    maps = np.zeros((*labels.shape, 4), np.float32)
    maps[..., 0] = labels > 0
    return _traced(labels, maps, np.ascontiguousarray(centres, float))


def ring_diameters(rings: np.ndarray) -> np.ndarray:
    """The diameter of the disc with the same area as each ring."""
    (x, y), (u, v) = np.moveaxis(rings - rings[:, :1], 2, 0), np.moveaxis(np.roll(rings, -1, 1) - rings[:, :1], 2, 0)
    return np.sqrt(2 / np.pi * np.abs((x * v - u * y).sum(1)))


def ring_axes(rings: np.ndarray) -> np.ndarray:
    """For each ring, the line from the corner furthest from its middle to the one furthest from that."""
    every = np.arange(len(rings))
    lines = rings - rings[every, _furthest(rings - rings.mean(1, keepdims=True)), None]
    return lines[every, _furthest(lines)]


def ring_lengths(rings: np.ndarray) -> np.ndarray:
    return np.linalg.norm(ring_axes(rings), axis=1)


def _furthest(offsets: np.ndarray) -> np.ndarray:
    return np.einsum("nkc,nkc->nk", offsets, offsets).argmax(1)


@kernel(fastmath=True)
def _grown(maps: np.ndarray, centres: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """A seeded flood. A pixel's cost is how far from the centre it points, plus the edges on the way to it.

    `lanes` holds, for each object, the direction and the half width of the strip along which it may run on.
    """
    height, width, _ = maps.shape
    labels, most = np.zeros((height, width), np.int32), 4 * height * width + len(centres)
    entries, crossed = np.empty((most, 4), np.int32), np.empty(most, np.float32)  # x, y, object, the next entry
    heads, count, lowest = np.full(_STEPS, -1), len(centres), 0
    for k in range(count):
        entries[k, 0] = min(max(round(centres[k, 0]), 0), width - 1)
        entries[k, 1] = min(max(round(centres[k, 1]), 0), height - 1)
        entries[k, 2], entries[k, 3], crossed[k] = k, k + 1 if k + 1 < count else -1, 0
    seeds, heads[0] = count, 0 if count else -1
    while lowest < _STEPS:
        at = heads[lowest]
        if at < 0:
            lowest += 1
            continue
        x, y, k, heads[lowest] = entries[at, 0], entries[at, 1], entries[at, 2], entries[at, 3]
        if labels[y, x] and at >= seeds:
            continue
        labels[y, x] = labels[y, x] or k + 1
        for way in range(4):
            u, v = x + _NEIGHBOURS[way, 0], y + _NEIGHBOURS[way, 1]
            if count == most or not (0 <= u < width and 0 <= v < height) or labels[v, u]:
                continue
            across, down = u - centres[k, 0], v - centres[k, 1]
            miss = np.sqrt((across + maps[v, u, 2]) ** 2 + (down + maps[v, u, 3]) ** 2)
            far = np.sqrt(across**2 + down**2)
            in_lane = abs(across * lanes[k, 1] - down * lanes[k, 0]) < lanes[k, 2]
            runs_on = in_lane and far > _FAR and maps[v, u, 0] > _FADED and maps[v, u, 1] < _NO_EDGE
            if runs_on or (maps[v, u, 0] >= 0.5 and miss < _SLACK + _SLACK_SHARE * far):
                crossed[count] = crossed[at] + maps[v, u, 1] ** 2
                step = min(1 + int(_STEPS_TO_PIXEL * (miss + _EDGE_COST * crossed[count])), _STEPS - 1)
                entries[count, 0], entries[count, 1], entries[count, 2], entries[count, 3] = u, v, k, heads[step]
                heads[step], lowest, count = count, min(lowest, step), count + 1
    return labels


@kernel(fastmath=True)
def _traced(labels: np.ndarray, maps: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each label's longest outer edge, to a fraction of a pixel. A label with no pixel gets a small disc."""
    height, width = labels.shape
    rings, longest = np.empty((len(centres), CORNERS, 2)), np.zeros(len(centres), np.int64)
    for k in range(len(centres)):
        for corner in range(CORNERS):
            angle = 2 * np.pi * corner / CORNERS
            rings[k, corner, 0] = centres[k, 0] + _LEAST_RADIUS * np.cos(angle)
            rings[k, corner, 1] = centres[k, 1] + _LEAST_RADIUS * np.sin(angle)
    walked, path = np.zeros((height, width), np.bool_), np.empty((2 * (height + 1) * (width + 1), 3))
    for y in range(height):
        for x in range(width):
            k = labels[y, x] - 1
            if k >= 0 and not walked[y, x] and not _holds(labels, x, y - 1, k + 1):
                count = _walk(labels, maps, x, y, walked, path)
                if count > longest[k]:
                    longest[k] = count
                    _spaced(path, count, rings[k])
    return rings


@inner()
def _holds(labels: np.ndarray, x: int, y: int, label: int) -> bool:
    return 0 <= y < labels.shape[0] and 0 <= x < labels.shape[1] and labels[y, x] == label


@inner()
def _walk(labels: np.ndarray, maps: np.ndarray, left: int, top: int, walked: np.ndarray, path: np.ndarray) -> int:
    """Follow the cracks around a label from above one pixel, with a point on each. Gives how many; 0 for a hole."""
    label, x, y, out, count, turns = labels[top, left], left, top, 3, 0, 0
    while not count or x != left or y != top or out != 3:
        across, down = _NEIGHBOURS[out, 0], _NEIGHBOURS[out, 1]
        walked[y, x] |= out == 3
        u, v, share = x + across, y + down, 0.5
        if 0 <= v < labels.shape[0] and 0 <= u < labels.shape[1]:
            if maps[v, u, 0] < 0.5 < maps[y, x, 0]:
                share = (maps[y, x, 0] - 0.5) / (maps[y, x, 0] - maps[v, u, 0])
            else:
                share = (maps[v, u, 1] + 0.1) / (maps[v, u, 1] + maps[y, x, 1] + 0.2)
        path[count, 0], path[count, 1] = x + share * across, y + share * down
        count += 1
        if not _holds(labels, x - down, y + across, label):
            out, turns = (out + 1) % 4, turns + 1
        elif _holds(labels, u - down, v + across, label):
            x, y, out, turns = u - down, v + across, (out + 3) % 4, turns - 1
        else:
            x, y = x - down, y + across
    return count if turns > 0 else 0


@inner()
def _spaced(path: np.ndarray, count: int, ring: np.ndarray) -> None:
    """Fill the ring with evenly spaced points of a closed path. The path's third column is room for its length."""
    path[count, 0], path[count, 1], path[0, 2] = path[0, 0], path[0, 1], 0
    for i in range(count):
        step = np.sqrt((path[i + 1, 0] - path[i, 0]) ** 2 + (path[i + 1, 1] - path[i, 1]) ** 2)
        path[i + 1, 2] = path[i, 2] + step + 1e-6
    i = 0
    for corner in range(CORNERS):
        along = path[count, 2] * corner / CORNERS
        while path[i + 1, 2] < along:
            i += 1
        share = (along - path[i, 2]) / (path[i + 1, 2] - path[i, 2])
        for axis in range(2):
            ring[corner, axis] = path[i, axis] + share * (path[i + 1, axis] - path[i, axis])
