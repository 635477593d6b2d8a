"""TPS-RPM: robust point matching with a thin-plate spline (Chui and Rangarajan 2003).

Soft assignment with outliers alternates with a least-squares fit, while a temperature falls. The spline is
written in its own modes of bending, so that a few of them serve a stiff shape and all of them serve a loose
one. Points are x + iy.
"""

from typing import NamedTuple

import numpy as np

from unclump.compiled import inner, kernel
from unclump.engines.contours.grid import Targets

SLACK = 3e-3  # lets a spline miss its anchors a little, where two of them nearly meet
_REACH = 2.7  # spreads; the Gaussian is taken as (1 - (d / reach)^2)^3, which ends there
_LEAST_AGREEMENT = 0.55  # the cosine between the normals of a pair
_SLIDING = 0.15  # the weight of a point's error along its edge, against 1 across it
_MOST_PARTNERS = 256  # of one point
_RIVAL = 0.1  # the weight of a target that belongs to another object


class Annealing(NamedTuple):
    """The temperature is the square of a spread, which falls from `first` to `last` times a shape's size."""

    first: float
    last: float
    steps: int
    stiffness: float  # the weight of the prior against one point, at every temperature
    outlier: float  # the affinity of a point for having no partner
    clutter: float  # and that of a target
    sweeps: int  # of Sinkhorn's normalisation
    finest: float = 0.0  # the least spread, in the points' units


def _kernel(points: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    squares = np.abs(points[:, None] - anchors) ** 2
    return 0.5 * squares * np.log(squares + 1e-300)


def _affine(points: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(points)), points.real, points.imag])


def bending_modes(points: np.ndarray, count: int) -> np.ndarray:
    """The spline's softest modes, as columns of equal bending energy whose squares sum to 1 a point."""
    others = np.linalg.qr(_affine(points), "complete")[0][:, 3:]
    softness, modes = np.linalg.eigh(others.T @ _kernel(points, points) @ others)
    softness = softness[::-1][:count].clip(0)
    return others @ modes[:, ::-1][:, :count] * np.sqrt(softness * len(points) / softness.sum())


def carrying(anchors: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The matrix that tells where a spline takes `points`, from where it takes `anchors`."""
    size = np.abs(anchors - anchors.mean()).mean()
    anchors, points, plane = anchors / size, points / size, _affine(anchors / size)
    system = np.block([[_kernel(anchors, anchors) + SLACK * np.eye(len(anchors)), plane], [plane.T, np.zeros((3, 3))]])
    return np.linalg.solve(system, np.hstack([_kernel(points, anchors), _affine(points)]).T).T[:, :-3]


@kernel(fastmath=True, error_model="numpy")
def fit(
    starts: np.ndarray,
    normals: np.ndarray,
    sizes: np.ndarray,
    freedom: np.ndarray,
    modes: np.ndarray,
    links: np.ndarray,
    targets: Targets,
    selves: np.ndarray,
    annealing: Annealing,
) -> np.ndarray:
    """Each row of `starts`, moved onto the targets.

    `freedom` holds the prior's standard deviations of scale and turn, of shear, and of swelling along the
    `normals`; the last, and `modes`, are in units of a shape's size. Where there are normals, `links` gives
    each point's two neighbours, only like normals pair up, and points slide freely along the targets' edges.
    A target counts in full if its owner is -1 or the shape's entry in `selves`.
    """
    count, unknowns = starts.shape[1], 4 + modes.shape[1]
    basis, fitted = np.empty((unknowns, count), np.complex128), starts.copy()
    shifts, ways, sureness = np.empty(count, np.complex128), np.empty(count, np.complex128), np.empty(count)
    partners, affinities = np.empty((count, _MOST_PARTNERS), np.int64), np.empty((count, _MOST_PARTNERS))
    loads = np.zeros(len(targets.points))
    for k in range(len(starts)):
        start, moved, size, facing = starts[k], fitted[k], sizes[k], normals[k].copy()
        middle = sum(start) / count
        for i in range(count):
            basis[0, i], basis[1, i] = size, (start[i] - middle) * freedom[0]
            basis[2, i], basis[3, i] = np.conj(start[i] - middle) * freedom[1], facing[i] * size * freedom[2]
            for mode in range(modes.shape[1]):
                basis[4 + mode, i] = modes[i, mode] * size
        for step in range(annealing.steps):
            spread = size * annealing.first * (annealing.last / annealing.first) ** (step / (annealing.steps - 1))
            spread = max(spread, annealing.finest)
            found = _pair(moved, facing, spread, targets, selves[k], partners, affinities)
            _assign(found, partners, affinities, loads, annealing)
            _pull(moved, found, partners, affinities, targets, shifts, ways, sureness)
            _solve(start, moved, basis, shifts, ways, sureness, annealing.stiffness * spread**2, len(links) > 0)
            for i in range(len(links)):
                turn = (moved[links[i, 1]] - moved[links[i, 0]]) * np.conj(start[links[i, 1]] - start[links[i, 0]])
                facing[i] = normals[k, i] * turn * (1 / np.sqrt(turn.real**2 + turn.imag**2 + 1e-12))
    return fitted


@inner(fastmath=True, error_model="numpy")
def _pair(
    points: np.ndarray,
    normals: np.ndarray,
    spread: float,
    targets: Targets,
    own: int,
    partners: np.ndarray,
    affinities: np.ndarray,
) -> np.ndarray:
    """Fill in each point's nearby targets and its affinity for them, and return how many it has."""
    found, reach, cell = np.empty(len(points), np.int64), _REACH * spread, targets.cell
    places, facings, weights, owners, starts = targets[:5]
    for i in range(len(points)):
        point, normal, n = points[i], normals[i], np.uint64(0)
        place, sided = point - targets.origin, normal != 0
        peak = 1 / (np.sqrt(2 * np.pi) * spread) if sided else 1.0  # so that a point on a whole edge sums to 1
        left = min(max(int((place.real - reach) / cell), 0), targets.columns)
        right = min(max(int((place.real + reach) / cell) + 1, 0), targets.columns)
        for row in range(
            max(int((place.imag - reach) / cell), 0), min(int((place.imag + reach) / cell) + 1, targets.rows)
        ):
            first, last = starts[row * targets.columns + left], starts[row * targets.columns + right]
            for j in range(np.uint64(first), np.uint64(min(last, first + partners.shape[1] - np.int64(n)))):
                gap, cosine = places[j] - point, facings[j].real * normal.real + facings[j].imag * normal.imag
                nearness = 1 - (gap.real * gap.real + gap.imag * gap.imag) / (reach * reach)
                agreement = (cosine - _LEAST_AGREEMENT) / (1 - _LEAST_AGREEMENT) if sided else 1.0
                weight = weights[j] * (1.0 if (owners[j] < 0) | (owners[j] == own) else _RIVAL)
                partners[i, n] = j
                affinities[i, n] = peak * weight * agreement * agreement * nearness * nearness * nearness
                n += np.uint64((nearness > 0) & (agreement > 0))
        found[i] = n
    return found


@inner(fastmath=True, error_model="numpy")
def _assign(
    found: np.ndarray, partners: np.ndarray, affinities: np.ndarray, loads: np.ndarray, annealing: Annealing
) -> None:
    """Scale the affinities so that each point, and each target, has one partner or is an outlier."""
    scales = np.ones(len(found))
    for sweep in range(annealing.sweeps):
        for i in range(len(found)):
            for n in range(found[i]):
                loads[partners[i, n]] = annealing.clutter
        for i in range(len(found)):
            for n in range(found[i]):
                loads[partners[i, n]] += scales[i] * affinities[i, n]
        for i in range(len(found)):
            total = annealing.outlier
            for n in range(found[i]):
                total += affinities[i, n] / loads[partners[i, n]]
            scales[i] = 1 / total
            if sweep == annealing.sweeps - 1:
                for n in range(found[i]):
                    affinities[i, n] *= scales[i] / loads[partners[i, n]]


@inner(fastmath=True, error_model="numpy", _nrt=False)
def _pull(
    points: np.ndarray,
    found: np.ndarray,
    partners: np.ndarray,
    shares: np.ndarray,
    targets: Targets,
    shifts: np.ndarray,
    ways: np.ndarray,
    sureness: np.ndarray,
) -> None:
    """For each point: the mean way to its partners or their edges, their mean normal, and its chance of having any."""
    for i in range(len(points)):
        total, shift, way = 1e-12, 0j, 0j
        for n in range(found[i]):
            gap, normal = targets.points[partners[i, n]] - points[i], targets.normals[partners[i, n]]
            total += shares[i, n]
            shift += shares[i, n] * (normal * (gap * np.conj(normal)).real if normal != 0 else gap)
            way += shares[i, n] * normal
        shifts[i], sureness[i] = shift * (1 / total), total
        ways[i] = way * (1 / np.sqrt(way.real**2 + way.imag**2)) if way.real**2 + way.imag**2 > 1e-24 else 1.0


@inner(fastmath=True, error_model="numpy")
def _solve(
    start: np.ndarray,
    moved: np.ndarray,
    basis: np.ndarray,
    shifts: np.ndarray,
    ways: np.ndarray,
    sureness: np.ndarray,
    prior: float,
    sliding: bool,
) -> None:
    """Move the points to the start plus the mixture of the basis that best follows the shifts, under a unit prior."""
    count, size = len(start), 2 * len(basis)
    rows = np.empty((size + 1, 2 * count), np.float32)
    for i in range(count):
        across = np.sqrt(sureness[i])
        along, frame = across * (_SLIDING if sliding else 1.0), np.conj(ways[i])
        for p in range(len(basis)):
            effect = basis[p, i] * frame
            rows[2 * p, i], rows[2 * p, count + i] = across * effect.real, along * effect.imag
            rows[2 * p + 1, i], rows[2 * p + 1, count + i] = -across * effect.imag, along * effect.real
        wanted = (moved[i] + shifts[i] - start[i]) * frame
        rows[size, i], rows[size, count + i] = across * wanted.real, along * wanted.imag

    lower = np.empty((size + 1, size))  # Cholesky's factor of the normal equations, and their right side below it
    for a in range(size + 1):
        for b in range(min(a + 1, size)):
            product = np.float32(0)
            for i in range(np.uint64(2 * count)):
                product += rows[np.uint64(a), i] * rows[np.uint64(b), i]
            total = float(product) + (prior if a == b else 0.0)
            for c in range(b):
                total -= lower[a, c] * lower[b, c]
            lower[a, b] = np.sqrt(max(total, 1e-12)) if a == b else total / lower[b, b]
    answer = lower[size]
    for a in range(size - 1, -1, -1):
        answer[a] /= lower[a, a]
        for b in range(a):
            answer[b] -= lower[a, b] * answer[a]
    for i in range(count):
        moved[i] = start[i]
    for p in range(len(basis)):
        amount = complex(answer[2 * p], answer[2 * p + 1])
        for i in range(count):
            moved[i] += amount * basis[p, i]
