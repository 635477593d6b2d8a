"""The paper's own surface: the image itself, or its difference from a fixed camera's background."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from unclump.geometry import rays_within, values_at
from unclump.regions import descriptors
from unclump.regions.split import split
from unclump.regions.ssvm import LARGEST_TUPLE
from unclump.regions.survey import Objects, Survey, soft_bins
from unclump.regions.tree import Thinning, holders, stable_regions
from unclump.regions.view import View

_AREAS = (0.08, 2.5 * LARGEST_TUPLE)  # of a candidate region, in objects
_AREA_BINS = 150
_DELTA, _GROWTH = 3, 1.25
_LEAST_CONTRAST = 0.1  # from a region's summit to where it joins the rest, on the scale of -1 to 1
_IMAGE_BLUR, _CHANGE_BLUR = 0.6, 1.0
_WORDS = 48
_WORD_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class RawSurface:
    """`mix` weighs the channels so that objects are bright. `words` are the visual words of a video."""

    diameter: float  # in working pixels
    mix: np.ndarray
    words: np.ndarray | None = None

    @classmethod
    def fitted(
        cls, views: Sequence[View], dots: Sequence[np.ndarray], diameter: float, rng: np.random.Generator
    ) -> RawSurface:
        """Take the polarity and colour of the objects from the dots, and the visual words from a video."""
        if views[0].change is not None:
            from sklearn.cluster import KMeans

            each = _WORD_SAMPLE // len(views) + 1
            patches = np.concatenate([_moving_patches(view, each, rng) for view in views])
            means = KMeans(min(_WORDS, len(patches)), n_init=1, max_iter=20, random_state=rng.integers(2**31))
            return cls(diameter, np.ones(views[0].colours.shape[2]), means.fit(patches).cluster_centers_)
        steps = [
            values_at(view.colours - np.atleast_3d(cv2.GaussianBlur(view.colours, (0, 0), diameter)), points)
            for view, points in zip(views, dots, strict=True)
        ]
        contrast = np.concatenate(steps).mean(0)
        return cls(diameter, contrast / (np.abs(contrast).sum() + 1e-12))

    @property
    def feature_count(self) -> int:
        grey = np.zeros((8, 8, len(self.mix)), np.float32)
        return self.survey(
            View(grey, None if self.words is None else grey, None, np.ones(2), np.zeros(2))
        ).features.shape[1]

    def survey(self, view: View) -> Survey:
        heights = _change(view) - 1 if view.change is not None else _blurred(view.colours @ self.mix, _IMAGE_BLUR)
        levels = np.clip((heights + 1.1) * 105, 0, 255).astype(np.uint8)
        disc = np.pi * self.diameter**2 / 4
        pool = stable_regions(levels, Thinning(_AREAS[0] * disc, _AREAS[1] * disc, _DELTA, _GROWTH))
        pool = pool.only(descriptors.depths(pool, levels) >= _LEAST_CONTRAST * 105)

        rows, columns = np.indices(levels.shape)
        weight = np.ones_like(heights) if view.sizes is None else view.sizes**-2
        area, x, y, scaled = pool.sums(columns, rows, weight).T
        middles = np.column_stack([x, y]) / area[:, None]
        parts = [
            soft_bins(np.log(scaled / disc), *np.log(_AREAS), _AREA_BINS),
            soft_bins(np.log(scaled / disc), *np.log(_AREAS), _AREA_BINS // 8),
            descriptors.intensities(pool, levels),
            soft_bins(pool.leaf_counts(), 1, LARGEST_TUPLE, LARGEST_TUPLE),
            np.ones((len(pool), 1)),
        ]
        if self.words is None:
            parts.append(descriptors.boundaries(pool, levels, middles))
        else:
            parts.append(descriptors.visual_words(pool, _patches(view), self.words, weight / disc))
            parts.append(descriptors.edge_orientations(pool, view.colours.mean(2), np.sqrt(weight) / self.diameter))

        def objects_in(labels: np.ndarray) -> Objects:
            region = holders(pool.parent, labels > 0)[pool.owner]
            centres, cells, _ = split(region, labels[labels > 0], np.ones_like(heights), 0.0)
            rays = rays_within(cells, centres, 2 * self.diameter)
            return Objects(centres, rays, np.zeros(len(centres), int), np.ones(len(centres)))

        return Survey(heights, 0, pool, np.hstack(parts, dtype=np.float32), middles, objects_in)


def _blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane.astype(np.float32), (0, 0), sigma)


def _change(view: View) -> np.ndarray:
    assert view.change is not None
    return _blurred(np.abs(view.change).mean(2), _CHANGE_BLUR)


def _patches(view: View) -> np.ndarray:
    """For each pixel, the frame and its change at nine points around it: (height, width, 18)."""
    planes = np.pad(np.dstack([_blurred(view.colours.mean(2), 1), 2 * _change(view)]), ((2, 2), (2, 2), (0, 0)), "edge")
    height, width = view.colours.shape[:2]
    return np.dstack([planes[y : y + height, x : x + width] for y in (0, 2, 4) for x in (0, 2, 4)])


def _moving_patches(view: View, count: int, rng: np.random.Generator) -> np.ndarray:
    """Some patches, mostly from where the frame differs from the background."""
    odds = _change(view).ravel().astype(float) ** 2 + 1e-6
    return _patches(view).reshape(len(odds), -1)[rng.choice(len(odds), count, p=odds / odds.sum())]
