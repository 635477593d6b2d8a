import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage.morphology import max_tree

from unclump.engines.regions import descriptors
from unclump.engines.regions.tree import Thinning, extremal_regions, stable_regions

images = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, min_side=3, max_side=9), elements=st.integers(0, 5))


def pixel_sets(pool):
    sets = [set(np.flatnonzero(pool.owner == region).tolist()) for region in range(len(pool))]
    for region, parent in enumerate(pool.parent):
        if parent >= 0:
            sets[parent] |= sets[region]
    return [frozenset(pixels) for pixels in sets]


def masks(pool):
    return [np.isin(np.arange(pool.owner.size), list(s)).reshape(pool.owner.shape) for s in pixel_sets(pool)]


def smooth_noise(seed):
    return np.clip(
        128 + 300 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(30, 34)), 2), 0, 255
    ).astype(np.uint8)


@given(images)
def test_the_tree_is_scikit_images_max_tree(levels):
    parents, order = max_tree(levels, connectivity=1)
    parents, flat, below = parents.ravel(), levels.ravel(), [{p} for p in range(levels.size)]
    for p in order[:0:-1]:
        below[parents[p]] |= below[p]
    nodes = [p for p in order if flat[p] and (parents[p] == p or flat[parents[p]] != flat[p])]
    expected = {
        frozenset(below[p]): (flat[p], frozenset(below[parents[p]]) if parents[p] != p and flat[parents[p]] else None)
        for p in nodes
    }
    pool = extremal_regions(levels)
    sets = pixel_sets(pool)
    assert len(pool) == len(expected)
    assert {
        s: (v, sets[p] if p >= 0 else None) for s, v, p in zip(sets, pool.level, pool.parent, strict=True)
    } == expected


@given(images, st.randoms())
def test_a_thinned_pool_keeps_its_regions_and_their_sums(levels, random):
    pool = extremal_regions(levels)
    keep = np.array([random.random() < 0.5 for _ in range(len(pool))], bool)
    thinned = pool.only(keep)
    sets = pixel_sets(thinned)
    assert sets == [s for s, kept in zip(pixel_sets(pool), keep, strict=True) if kept]
    assert thinned.sums(levels).tolist() == [[len(s), levels.ravel()[list(s)].sum()] for s in sets]
    leaves = [s for s in sets if not any(other < s for other in sets)]
    assert thinned.leaf_counts().tolist() == [sum(leaf <= s for leaf in leaves) for s in sets]


def test_the_region_kept_of_a_blurred_disc_is_the_one_at_its_edge():
    y, x = np.indices((61, 61)) - 30
    levels = (200 * ndimage.gaussian_filter(1.0 * (np.hypot(x, y) < 12), 2)).astype(np.uint8)
    pool = stable_regions(levels, Thinning(10, 3000, delta=20, growth=np.inf))
    assert len(extremal_regions(levels)) > 50
    assert pool.sums()[:, 0] == pytest.approx([np.pi * 12**2], rel=0.25)


@pytest.mark.parametrize("seed", range(4))
def test_thinning_keeps_every_summit_and_obeys_the_sizes(seed):
    levels = smooth_noise(seed)
    every = extremal_regions(levels)
    every = every.only((every.sums()[:, 0] >= 4) & (every.sums()[:, 0] <= 300))
    pool = stable_regions(levels, Thinning(4, 300, delta=3, growth=1.5))
    assert set(pixel_sets(pool)) < set(pixel_sets(every))
    assert pool.leaf_counts()[pool.parent < 0].sum() == every.leaf_counts()[every.parent < 0].sum()


@pytest.mark.parametrize("seed", range(3))
def test_descriptors_match_those_taken_region_by_region(seed):
    levels = smooth_noise(seed)
    pool = stable_regions(levels, Thinning(4, 300, delta=3, growth=1.5))
    moments = descriptors.moments(pool)
    histograms, boundaries = (
        descriptors.intensities(pool, levels) ** 2,
        descriptors.boundaries(pool, levels, moments) ** 2,
    )
    disc = np.array([[0, 0, 1, 0, 0], [1] * 5, [1] * 5, [1] * 5, [0, 0, 1, 0, 0]])
    drop = levels - ndimage.minimum_filter(levels, footprint=disc, mode="constant", cval=255)
    for i, mask in enumerate(masks(pool)):
        points = np.argwhere(mask)[:, ::-1]
        np.testing.assert_allclose(moments.middles[i], points.mean(0))
        np.testing.assert_allclose(
            [s[i] for s in moments.spread], np.cov(points.T, bias=True).ravel()[[0, 1, 3]], atol=1e-6
        )
        np.testing.assert_allclose(histograms[i], np.histogram(levels[mask], 12, (0, 256))[0] / mask.sum())
        rim = mask & ~ndimage.binary_erosion(mask, border_value=1)
        bins = np.minimum(np.sqrt(drop[rim] / 2.5).astype(int), 7)
        np.testing.assert_allclose(boundaries[i, :8], np.bincount(bins, minlength=8) / rim.sum())
        assert boundaries[i, 16:].sum() == pytest.approx(1)
