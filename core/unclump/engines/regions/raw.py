"""The paper's own surface: the image itself, or its difference from a fixed camera's background."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
lazy from sklearn.cluster import KMeans

from unclump.data.geometry import values_at
from unclump.engines.regions import descriptors
from unclump.engines.regions.candidates import RegionCandidates, RegionObjects, soft_bins
from unclump.engines.regions.growing import rings_of_labels
from unclump.engines.regions.preprocessing import ScaledImage
from unclump.engines.regions.split import split
from unclump.engines.regions.ssvm import LARGEST_TUPLE
from unclump.engines.regions.tree import Pool, Thinning, holders, stable_regions

_AREAS = (0.15, 13.0)  # of a candidate region, in objects
_AREA_BINS = 150  # as in the paper
_DELTA, _GROWTH = 3, 1.25  # of the thinning
_LEVELS = 105  # to one unit of brightness, which runs from -1 to 1
_LEAST_CONTRAST = 0.1  # from a region's summit to the foot of its tree
_LEAST_CHANGE = 0.04  # a video's flicker stays below this
_BLUR = 0.6  # working pixels; noise would otherwise make a region of every speck
_ODDS = 2.5  # that a tuple chosen with the full margin has the right size
_WORDS, _WORD_SAMPLE = 128, 20_000  # visual words, and the patches that they are made from
_FINE_AREA, _SHAPE = 0.2, 0.5  # these features are many and noisy, so are scaled to be learned more slowly


@dataclass(frozen=True, eq=False)
class RawSurface:
    """The extremal regions of the image, described as the paper describes them."""

    diameter: float  # in working pixels
    mix: np.ndarray  # of the channels, such that objects are bright
    words: np.ndarray | None = None  # the visual words of a video
    posture: tuple[float, float, float] = (1.0, 0.0, 0.0)  # height over width; x and y from the middle to the dot

    @classmethod
    def fitted(
        cls, views: Sequence[ScaledImage], dots: Sequence[np.ndarray], diameter: float, rng: np.random.Generator
    ) -> RawSurface:
        """Take the objects' polarity and colour from the dots or, in a video, their visual words and posture."""
        if views[0].change is None:
            steps = [
                values_at(view.colours - np.atleast_3d(cv2.GaussianBlur(view.colours, (0, 0), diameter)), points)
                for view, points in zip(views, dots, strict=True)
            ]
            contrast = np.concatenate(steps).mean(0)
            return cls(diameter, contrast / (np.abs(contrast).sum() + 1e-12))

        patches = np.concatenate([_moving_patches(view, _WORD_SAMPLE // len(views) + 1, rng) for view in views])
        means = KMeans(_WORDS, n_init=1, max_iter=20, random_state=rng.integers(2**31)).fit(patches)
        surface = cls(diameter, np.ones(views[0].colours.shape[2]), means.cluster_centers_)
        postures = np.concatenate([surface._postures(view, points) for view, points in zip(views, dots, strict=True)])
        return replace(surface, posture=tuple(np.median(postures, 0).tolist())) if len(postures) else surface

    @property
    def feature_count(self) -> int:
        grey = np.zeros((8, 8, len(self.mix)), np.float32)
        view = ScaledImage(grey, None if self.words is None else grey, None, np.ones(2), np.zeros(2))
        return self.survey(view).features.shape[1]

    @property
    def _disc(self) -> float:
        return np.pi * self.diameter**2 / 4

    def _regions(self, view: ScaledImage) -> tuple[np.ndarray, np.ndarray, Pool]:
        if view.change is None:
            heights = _blurred(view.colours @ self.mix, _BLUR)
            levels = np.clip((heights + 1.1) * _LEVELS, 0, 255).astype(np.uint8)
        else:
            heights = _change(view) - 1
            levels = np.clip(np.sqrt(np.maximum(heights + 1 - _LEAST_CHANGE, 0)) * 1.7 * _LEVELS, 0, 255).astype(
                np.uint8
            )
        pool = stable_regions(levels, Thinning(_AREAS[0] * self._disc, _AREAS[1] * self._disc, _DELTA, _GROWTH))
        return heights, levels, pool.only(descriptors.depths(pool, levels) >= _LEAST_CONTRAST * _LEVELS)

    def _postures(self, view: ScaledImage, dots: np.ndarray) -> np.ndarray:
        """The posture of each region that is about one object's size and holds one dot."""
        _, levels, pool = self._regions(view)
        area, middles, (xx, _, yy) = descriptors.moments(pool)
        holding, sizes = values_at(pool.owner, dots), _sizes(view)
        at = np.zeros((2, *levels.shape))
        x, y = np.clip(np.rint(dots).astype(int), 0, np.array(levels.shape[::-1]) - 1).T
        at[:, y, x] = dots.T
        size = values_at(sizes, middles)
        lone = (pool.tally(holding)[:, 0] == 1) & (np.abs(np.log(area / (self._disc * size**2))) < 0.5)
        offsets = (pool.sums(*at)[:, 1:] - middles) / size[:, None]
        return np.column_stack([np.sqrt((yy + 0.1) / (xx + 0.1)), offsets])[lone]

    def survey(self, view: ScaledImage) -> RegionCandidates:
        heights, levels, pool = self._regions(view)
        sizes = _sizes(view)
        moments = descriptors.moments(pool)
        area = pool.sums(sizes**-2)[:, 1] / self._disc
        least, most = np.log(_AREAS)
        parts = [
            _FINE_AREA * soft_bins(np.log(area), least, most, _AREA_BINS),
            soft_bins(np.log(area), least, most, _AREA_BINS // 8),
            descriptors.intensities(pool, levels),
            soft_bins(pool.leaf_counts(), 1, LARGEST_TUPLE, LARGEST_TUPLE),
            descriptors.proportions(moments, self.diameter * values_at(sizes, moments.middles)),
            np.ones((len(pool), 1)),
        ]
        if self.words is None:
            parts.append(_SHAPE * descriptors.boundaries(pool, levels, moments))
        else:
            parts.append(descriptors.visual_words(pool, _patches(view), self.words, sizes**-2 / self._disc))
            parts.append(
                _SHAPE * descriptors.edge_orientations(pool, view.colours.mean(2), 1 / (sizes * self.diameter))
            )

        def objects_in(labels: np.ndarray) -> RegionObjects:
            region = holders(pool.parent, labels > 0)[pool.owner]
            above = (levels - np.append(pool.level[labels > 0], 0)[region] + 1).astype(np.float32)
            centres, cells, _ = split(region, labels[labels > 0], np.sqrt(above), self.posture[0])
            dots = centres + np.outer(values_at(sizes, centres), self.posture[1:])
            rings, ones = partial(rings_of_labels, cells, centres), np.ones(len(dots))
            return RegionObjects(dots, np.zeros(len(dots), int), ones, _ODDS * ones, rings)

        return RegionCandidates(heights, 0, pool, np.hstack(parts, dtype=np.float32), moments.middles, objects_in)


def _sizes(view: ScaledImage) -> np.ndarray:
    return np.ones(view.colours.shape[:2], np.float32) if view.sizes is None else view.sizes


def _blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane.astype(np.float32), (0, 0), sigma)


def _change(view: ScaledImage) -> np.ndarray:
    assert view.change is not None
    return _blurred(np.abs(view.change).mean(2), _BLUR)


def _patches(view: ScaledImage) -> np.ndarray:
    """For each pixel, the frame and its change at nine points around it: (height, width, 18)."""
    planes = np.pad(np.dstack([_blurred(view.colours.mean(2), 1), 2 * _change(view)]), ((2, 2), (2, 2), (0, 0)), "edge")
    height, width = view.colours.shape[:2]
    return np.dstack([planes[y : y + height, x : x + width] for y in (0, 2, 4) for x in (0, 2, 4)])


def _moving_patches(view: ScaledImage, count: int, rng: np.random.Generator) -> np.ndarray:
    """Some patches, mostly from where the frame differs from the background."""
    odds = _change(view).ravel().astype(float) ** 2 + 1e-6
    return _patches(view).reshape(len(odds), -1)[rng.choice(len(odds), count, p=odds / odds.sum())]
