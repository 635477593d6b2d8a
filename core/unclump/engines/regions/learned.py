"""The learned surface: the network's bumps, and the features of their regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from unclump.compiled import kernel
from unclump.data.geometry import values_at
from unclump.engines.regions import ssvm
from unclump.engines.regions.candidates import RegionCandidates, RegionObjects, soft_bins
from unclump.engines.regions.growing import grown_rings
from unclump.engines.regions.network.network import MARGIN, Network
from unclump.engines.regions.network.planes import BUMP_MASS, INSIDE, SIGMA, bumps, planes_of
from unclump.engines.regions.preprocessing import ScaledImage
from unclump.engines.regions.split import split
from unclump.engines.regions.tree import Pool, Thinning, accumulated, holders, stable_regions
from unclump.imaging.flattening import flattened

_FOOT = 0.004  # lower heights belong to no bump
_FLOOR = 0.04  # the lowest threshold: bumps that meet only below it are never one tuple
_LEVELS_TO_DOUBLE = 10  # thresholds rise by ratio, so that faint bumps have as many as clear ones
_THINNING = Thinning(smallest=2, largest=np.inf, delta=2, growth=np.inf)
LARGEST_TUPLE = 8  # a clump with more mass has dips in it, at which it is parted
_MASSES = (0.08, LARGEST_TUPLE + 0.5)  # of a candidate region, in objects
_MASS_STEPS = np.linspace(0, 9, 37)  # of the first features
_SHORTFALL, _SHORTFALL_COST = 0.75, 12.0  # how much mass a tuple may lack for free, and the cost of each object more
_SMOOTH = 0.8  # working pixels; the head leaves a grain of two pixels, which would make false summits
_AROUND = 3.5  # working pixels over which the surface is compared with the bumps of what was found
_ODDS = (4.2, 26.0, 20.0)  # of a perfect fit; less, for misplaced mass and for mass left over. Fitted on simulations


def planes(view: ScaledImage) -> np.ndarray:
    """The network's planes. For a fixed camera, the change from the background takes the place of colour."""
    extras = [] if view.sizes is None else [np.log(view.sizes)]
    if view.change is None:
        return planes_of(view.colours, *extras)
    return planes_of(view.change, *cv2.split(view.colours), *extras)


@dataclass(frozen=True, eq=False)
class LearnedSurface:
    """One network gives a bump for each object. Another, or the same, is then told the centres and outlines them.

    Dots tune only the first, so nothing that they teach, such as a second class, can bend an outline.
    """

    finder: Network
    outliner: Network

    @property
    def feature_count(self) -> int:
        nothing = np.zeros(0, np.int32)
        return _features(Pool(nothing, nothing, nothing), np.zeros((0, 7))).shape[1]

    def survey(self, view: ScaledImage) -> RegionCandidates:
        return self.survey_planes(planes(view), view.in_raw_light)

    def outline(self, given: np.ndarray, centres: np.ndarray, raw_light: bool = False) -> np.ndarray:
        """The rings of the objects at these centres. Planes that are in `raw_light` are flattened for it."""
        if raw_light:
            given = planes_of(flattened(np.ascontiguousarray(given[..., :INSIDE]), whole_numbers=False)[0])
        return grown_rings(self.outliner.run(given, centres).shapes(), centres)

    def survey_planes(self, given: np.ndarray, raw_light: bool = False) -> RegionCandidates:
        """The candidate regions of the surface. Each takes in the slopes that rise to it, so as to hold whole bumps."""
        seen = self.finder.run(given)
        heights = seen.surface()
        smooth = cv2.GaussianBlur(heights, (5, 5), _SMOOTH)
        levels = np.clip(np.log2(smooth / _FLOOR + 1e-9) * _LEVELS_TO_DOUBLE + 1, 0, 255).astype(np.uint8)
        pool = stable_regions(levels, _THINNING)
        owner, moments = _catchments(smooth, heights, pool.owner, len(pool))
        moments = accumulated(pool.parent, moments)
        mass = moments[:, 0] / BUMP_MASS
        keep = (mass > _MASSES[0]) & (mass < _MASSES[1])
        pool, moments = Pool(pool.parent, pool.level, owner).only(keep), moments[keep]

        def objects_in(labels: np.ndarray) -> RegionObjects:
            region = holders(pool.parent, labels > 0)[pool.owner]
            placed, _, masses = split(region, labels[labels > 0], heights, 1.0)
            centres, support = placed - MARGIN, np.minimum(masses / BUMP_MASS, 1)
            rings = partial(self.outline, given, centres, raw_light)
            return RegionObjects(centres, seen.classes(centres), support, _odds(heights, placed), rings, seen.shapes)

        middles = moments[:, 1:3] / moments[:, :1] - MARGIN
        return RegionCandidates(heights, MARGIN, pool, _features(pool, moments), middles, objects_in, mass[keep])


def fit_tuples(
    samples: Sequence[ssvm.SvmSample],
    learning: ssvm.SvmSettings,
    rng: np.random.Generator,
    prior: np.ndarray | None = None,
) -> np.ndarray:
    """The SVM's weights, with a fixed charge on tuples that lack the mass for their size.

    The SVM scores all plainly empty regions about alike, so without the charge one step of bias would let them all in.
    """
    sizes = np.arange(1, LARGEST_TUPLE + 1)
    charge = np.zeros((len(sizes), samples[0].features.shape[1]), np.float32)
    charge[:, : len(_MASS_STEPS)] = _SHORTFALL_COST * np.maximum(0, sizes[:, None] - _MASS_STEPS - _SHORTFALL)
    return ssvm.fit(samples, learning, rng, None if prior is None else prior + charge) - charge


def _odds(heights: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The log odds that the count is right around each centre: high where the bumps explain the surface."""
    rest = (heights - bumps(centres, *heights.shape[::-1]))[::2, ::2]
    misplaced, left = (values_at(cv2.GaussianBlur(p, (0, 0), _AROUND / 2), centres / 2) for p in (np.abs(rest), rest))
    return _ODDS[0] - _ODDS[1] * misplaced - _ODDS[2] * np.abs(left)


def _features(pool: Pool, moments: np.ndarray) -> np.ndarray:
    mass = moments[:, 0] / BUMP_MASS
    x, y, xx, xy, yy, height = (moments[:, 1:] / moments[:, :1]).T
    xx, xy, yy = xx - x * x, xy - x * y, yy - y * y
    length = np.sqrt((xx + yy + np.hypot(xx - yy, 2 * xy)) / 2) / SIGMA
    leaves = pool.leaf_counts()
    joins = np.zeros(len(pool) + 1)
    np.maximum.at(joins, pool.parent, 1)
    threshold = _FLOOR * 2 ** ((pool.level - 1) / _LEVELS_TO_DOUBLE)
    return np.hstack(
        [
            soft_bins(mass, _MASS_STEPS[0], _MASS_STEPS[-1], len(_MASS_STEPS)),
            soft_bins(mass, 0, 9, 10),
            mass[:, None],
            soft_bins(2 * height, 0, 2, 7),
            soft_bins(np.log2(length), 0, 2.5, 6),
            soft_bins(threshold / height, 0, 1.5, 5) * joins[:-1, None],
            soft_bins(leaves, 1, 8, 8),
            np.ones((len(pool), 1)),
        ],
        dtype=np.float32,
    )


@kernel()
def _catchments(
    smooth: np.ndarray, heights: np.ndarray, owner: np.ndarray, regions: int
) -> tuple[np.ndarray, np.ndarray]:
    """The region at the summit that each pixel climbs to, and the sums over each region's own pixels.

    The sums are of the height times 1, x, y, xx, xy, yy and the height.
    """
    rows, columns = smooth.shape
    unvisited = -2
    caught, moments = np.full((rows, columns), unvisited, np.int32), np.zeros((regions, 7))
    path = np.empty((rows * columns, 2), np.int32)
    for y in range(rows):
        for x in range(columns):
            if smooth[y, x] < _FOOT:
                caught[y, x] = -1
                continue
            steps, v, u = 0, y, x
            while caught[v, u] == unvisited:
                path[steps, 0], path[steps, 1] = v, u
                steps += 1
                top_v, top_u, top = v, u, smooth[v, u]
                for j in range(max(v - 1, 0), min(v + 2, rows)):
                    for i in range(max(u - 1, 0), min(u + 2, columns)):
                        if smooth[j, i] > top:
                            top_v, top_u, top = j, i, smooth[j, i]
                if top_v == v and top_u == u:
                    caught[v, u] = owner[v, u]
                v, u = top_v, top_u
            region = caught[v, u]
            for step in range(steps):
                caught[path[step, 0], path[step, 1]] = region
            if region >= 0:
                h = np.float64(heights[y, x])
                for k, term in enumerate((1.0, float(x), float(y), float(x * x), float(x * y), float(y * y), h)):
                    moments[region, k] += h * term
    return caught, moments
