from itertools import product

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import unclump
from truth import scene
from unclump.data.geometry import Rect, runs_around, values_at
from unclump.data.outlines import Outlines
from unclump.evaluation import Score, match, score, score_outlines
from unclump.imaging import tiling
from unclump.imaging.resampling import read_resized
from unclump.imaging.snapping import best_offsets
from unclump.imaging.tiling import grid
from unclump.simulate import Style, render

points = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=12).map(lambda p: np.reshape(p, (-1, 2)))


@given(points, points, st.sampled_from([0.5, 2.5, 6.5]))
def test_matching_is_as_large_as_the_hungarian_algorithms(found, true, radius):
    radii = radius * (1 + np.arange(len(true)) % 2 * 0.7)
    allowed = cdist(true, found) <= radii[:, None]
    partners = match(found, true, radii)
    paired = partners >= 0
    assert paired.sum() == allowed[linear_sum_assignment(allowed, maximize=True)].sum() == len(set(partners[paired]))
    assert allowed[paired, partners[paired]].all()


def test_scores_add_up_over_images():
    dots = np.array([[0.0, 0], [10, 0], [20, 0], [30, 0]])
    total = score(dots[:1], dots, 1) + score(dots, dots[:3], 1)
    assert (total.count_error, total.bias, total.precision, total.recall) == (2, -1, 4 / 5, 4 / 7)
    assert total.f1 == pytest.approx(2 / 3)
    assert Score(1).f1 == 1


def test_outlines_keep_their_holes():
    objects = [[Rect(0, 0, 9, 9).ring, Rect(2, 2, 4, 4).ring[:3]], [Rect(5, 6, 20, 8).ring]]
    outlines = Outlines.from_rings(objects)
    assert list(outlines.as_lists()) == [[list(map(tuple, ring)) for ring in rings] for rings in objects]
    np.testing.assert_array_equal(outlines.rings(0)[1], objects[0][1])
    assert outlines.boxes().tolist() == [[-0.5, -0.5, 8.5, 8.5], [4.5, 5.5, 19.5, 7.5]]


@given(st.integers(1, 30), st.integers(1, 30), st.integers(1, 12))
def test_tiles_cover_each_pixel_once(width, height, side):
    covered = np.zeros((height, width), int)
    for tile in grid(Rect(0, 0, width, height), side):
        covered[tile.slices] += 1
    assert (covered == 1).all()


def test_a_large_image_is_resized_strip_by_strip_to_the_same_pixels(monkeypatch):
    pixels, asked = np.random.default_rng(0).random((90, 70, 6), np.float32), []
    whole = read_resized(unclump.Image.from_array(pixels), 31, 40)
    monkeypatch.setattr(tiling, "_STRIP_VALUES", 5000)
    image = unclump.Image("strips", 70, 90, 6, pixels.dtype, lambda rect: asked.append(rect) or pixels[rect.slices])
    np.testing.assert_allclose(read_resized(image, 31, 40), whole, atol=1e-5)
    assert max(rect.height for rect in asked) < 15


def test_an_image_past_the_limits_is_refused_before_it_is_read():
    with pytest.raises(unclump.UnclumpError, match="the limit is 4,000,000,000 pixels"):
        unclump.Image("vast", 100_000, 100_000, 1, np.dtype(np.uint8), None)
    with pytest.raises(unclump.UnclumpError, match="too large for objects 2 pixels wide"):
        unclump.count(unclump.Image("wide", 30_000, 30_000, 1, np.dtype(np.uint8), None), diameter=2)


def test_the_simulator_is_seeded_and_its_truth_fits_its_picture():
    one = scene(1)
    np.testing.assert_array_equal(one.pixels, scene(1).pixels)
    assert (values_at(one.labels, one.dots) == np.arange(len(one.dots)) + 1).mean() > 0.95
    assert one.pixels[one.labels > 0].mean() < 0.7 * one.pixels[one.labels == 0].mean()


@pytest.mark.parametrize("seed", range(25))
def test_every_random_style_renders(seed):
    one = render(Style.random(np.random.default_rng(seed)), seed, (120, 90), 16)
    assert one.pixels.shape == (90, 120, 3)
    assert one.labels.max() <= len(one.dots) == len(one.classes)
    assert Rect(0, 0, 120, 90).holds(one.dots).all()


def test_every_public_name_resolves():
    assert all(getattr(unclump, name).__name__ == name for name in unclump.__all__)


@pytest.mark.parametrize("seed", range(20))
def test_outlines_are_matched_as_by_the_hungarian_method(seed):
    rng, frame = np.random.default_rng(seed), Rect(0, 0, 40, 40)
    corners = [rng.uniform(-5, 35, (rng.integers(12), 2)) for _ in range(2)]
    found, true = (shapely.box(*points.T, *(points + 18).T) for points in corners)
    seen = [shapely.clip_by_rect(boxes, -0.5, -0.5, 39.5, 39.5) for boxes in (found, true)]
    shares = shapely.area(shapely.intersection(seen[0][:, None], seen[1])) / shapely.area(
        shapely.union(seen[0][:, None], seen[1])
    )
    best = shares[linear_sum_assignment(np.where(shares >= 0.3, -shares, 1e6))]
    result = score_outlines(found, true, frame, 0.3)
    assert (result.matched, result.overlap) == pytest.approx(((best >= 0.3).sum(), best[best >= 0.3].sum()))


@given(st.lists(st.booleans(), min_size=1, max_size=12))
def test_runs_around_a_ring_are_whole_and_cover_it(flags):
    flags = np.array(flags)
    runs = runs_around(flags)
    assert sorted(np.concatenate(runs)) == list(range(len(flags)))
    assert all(len(set(flags[run])) == 1 and (np.diff(run) % len(flags) == 1).all() for run in runs)
    assert len(runs) == max(1, (flags != np.roll(flags, 1)).sum())


@given(st.integers(0, 10**6))
def test_snapping_finds_the_best_of_all_paths(seed):
    gains = np.random.default_rng(seed).random((2, 4, 4))
    paths = np.array(list(product(range(4), repeat=7)))  # one point before the ring, and two after it
    paths = paths[np.abs(np.diff(paths)).max(1) <= 2]
    sums = gains[:, np.arange(-1, 6) % 4, paths].sum(2) - 0.1 * (np.diff(paths) ** 2).sum(1)
    np.testing.assert_array_equal(best_offsets(gains, 0.1, 2, (1, 2)), paths[sums.argmax(1), 1:5])
