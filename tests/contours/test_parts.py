"""The engine's kernels, against brute force and shapely."""

import numpy as np
import pytest
import shapely

import make_edges
import make_scorer
import piles
from unclump.data.rings import region_of, to_points
from unclump.engines.contours import masks, scorer, strips, sweep
from unclump.engines.contours.curvelets import find_curvelets
from unclump.engines.contours.energy import matching_rows
from unclump.engines.contours.pattern import POINTS, Pattern, flipped
from unclump.engines.contours.poses import are_new, distinct_poses
from unclump.engines.contours.template import Ranges
from unclump.engines.contours.voting import curvelet_votes
from unclump.simulate import Kind, Pile

CIRCLE = np.exp(2j * np.pi * np.arange(200) / 200)


def shape(build, seed=0):
    return [48 * ring for ring in Kind(build, seed).member(np.random.default_rng(seed))]


def ideal_maps(*objects, optics="opaque"):
    """What a faultless edge network would make of the objects."""
    return make_edges.truth_of(Pile(np.zeros((200, 240, 1)), list(objects), np.zeros(len(objects)), optics))


def test_curvelets_lie_on_the_edge_and_face_its_inside():
    centre = 100.3 + 90.6j
    curvelets = find_curvelets(ideal_maps([centre + 40 * CIRCLE]))
    assert np.abs(curvelets.points - centre) == pytest.approx(40, abs=0.15)
    assert curvelets.normals == pytest.approx((centre - curvelets.points) / 40, abs=0.05)
    assert curvelets.masses.sum() == pytest.approx(80 * np.pi, rel=0.05)
    pairs, smoothness = curvelets.graph
    assert (np.bincount(pairs[smoothness > 0.5].ravel()) == 2).all()  # each carries on one before and one after


def test_an_edge_between_two_objects_has_a_curvelet_for_each():
    square = np.array([0, 50, 50 + 50j, 50j])
    curvelets = find_curvelets(ideal_maps([square + 49.7 + 50j], [square + 100.3 + 50j], optics="glowing"))
    between = (np.abs(curvelets.points.real - 100) < 1) & (np.abs(curvelets.points.imag - 75) < 20)
    assert sorted(np.rint(curvelets.normals[between].real)) == [-1] * 39 + [1] * 39


@pytest.mark.parametrize("seed", range(4))
def test_groups_of_curvelets_vote_for_the_pose_of_a_half_hidden_object(seed):
    rng, pattern = np.random.default_rng(seed), Pattern.of(shape("creature", seed)[:1])
    factor, hand = rng.uniform(0.8, 1.3) * np.exp(1j * rng.uniform(0, 7)), (1, -1)[seed % 2]
    ring = (factor * flipped(pattern.rings[0], hand))[::hand] + 120 + 100j
    curvelets = find_curvelets(ideal_maps([ring], [160 + 100j + 38 * CIRCLE]))
    best = curvelet_votes(curvelets, pattern, Ranges(), (0.66, 1.5), 50).best(3, 0.1)
    true = region_of([ring])
    assert max(region_of([o]).intersection(true).area / region_of([o]).union(true).area for o in best.outlines) > 0.75


def test_dense_votes_are_the_best_sums():
    rng = np.random.default_rng(0)
    maps, offsets = rng.integers(256, size=(3, 20, 160), dtype=np.uint8), rng.integers(2 * 20 * 160, size=(7, 12))
    groups, (y, x) = np.arange(7) % 3, np.indices((9, 70))
    sums = maps.ravel()[(y * 160 + x)[..., None, None] + offsets].sum(-1)
    best, poses = sweep._sum(maps, offsets, groups, np.ones((9, 70), bool))
    for group in range(3):
        assert (best[group] == sums[..., groups == group].max(-1)).all()
        assert (sums[y, x, poses[group]] == best[group]).all()


def test_symmetries_and_ranges_cut_the_poses():
    def count(ring, **ranges):
        return len(distinct_poses(Pattern.of([ring]).points, Ranges(**ranges), np.radians(10), 2)[0])

    square, lopsided = np.array([0, 50, 50 + 50j, 50j]), np.array([0, 70, 60 + 20j, 10 + 50j])
    assert [count(30 * CIRCLE), count(square), count(lopsided), count(lopsided, mirror=False)] == [1, 9, 72, 36]
    assert count(lopsided, mirror=False, angle=(-20, 20)) == 5


def test_near_copies_are_dropped_as_by_comparing_all_pairs():
    rng = np.random.default_rng(0)
    outlines = rng.uniform(15, 25, (400, 1)) * CIRCLE[::4] + rng.uniform(0, 30, (400, 2)) @ [[1], [1j]]
    extents = (outlines[..., None] * np.exp(-2j * np.pi * np.arange(16) / 16)).real.max(1)
    extents, kept = np.hstack([extents, 1.5 * to_points(outlines.mean(1))]), []
    for n, row in enumerate(extents):
        if all(np.abs(row - extents[other]).max() > 0.2 * row[:16:4].mean() for other in kept):
            kept.append(n)
    assert np.flatnonzero(are_new(outlines, 0.2)).tolist() == kept


def test_points_inside_an_outline_with_a_hole_are_shapelys():
    pattern = Pattern.of([30 * CIRCLE, 12 * CIRCLE[::-1] + 5])
    x, y = np.random.default_rng(0).uniform(-35, 35, (2, 1, 500))
    outer, hole = np.split(to_points(pattern.points), [pattern.links[0, 0] + 1])
    first, boxes, true = np.zeros(1, int), masks.boxes_of(pattern.points[None]), shapely.Polygon(outer, [hole])
    drawn = masks.masks_of(pattern.points[None], pattern.links[None, :, 1].copy(), boxes)
    wrong = masks.inside(drawn, boxes, first, x + 1j * y, first) != shapely.contains_xy(true, x, y)
    assert wrong.mean() < 0.02 and (true.boundary.distance(shapely.points(x[wrong], y[wrong])) < 0.6).all()
    assert shapely.contains_xy(region_of(pattern.rings), to_points(pattern.inside @ pattern.points)).all()


def test_matching_rows_are_all_equal_pairs():
    left, right = np.random.default_rng(0).integers(8, size=(2, 30))
    assert sorted(zip(*matching_rows(left, right), strict=True)) == list(
        zip(*np.nonzero(left[:, None] == right), strict=True)
    )


def test_only_long_even_shapes_bend_and_bending_does_not_strain_them():
    worm = Pattern.of(shape("worm", 3))
    assert not any(Pattern.of(shape(build)).spine for build in ("bone", "fruit", "grain", "vessel"))
    bent = 1.2j * worm.spine.copies() + 100
    rests, turns = worm.at_rest(bent, np.ones(len(bent)))
    assert np.abs(rests - bent).mean(1).max() < 1
    assert np.abs(turns) == pytest.approx(1.2, abs=0.02)


def test_the_judges_gradient_is_the_slope_of_its_loss():
    rng = np.random.default_rng(0)
    weights = {
        name: array + rng.normal(0, 0.05, array.shape) for name, array in make_scorer.random_weights(rng).items()
    }
    seen, marks = rng.integers(-50, 50, (1, POINTS, strips.WIDTH), np.int8), rng.random((1, POINTS, 2))
    true = np.array([[0.7, 0.8]])

    def loss(weights):
        verdicts, _, found = scorer.read(weights, seen / np.float32(make_scorer.BYTE))
        total = ((np.logaddexp(0, verdicts) - true * verdicts) * [1, 6]).sum()
        showing = np.logaddexp(0, found[..., 0]) - marks[..., 0] * found[..., 0]
        return total + (showing + 1.5 * np.log(np.cosh(found[..., 1] - marks[..., 1]))).mean()

    for name, slope in make_scorer.strip_gradient(weights, seen, marks, true, np.ones(1)).items():
        nudge = rng.normal(0, 1e-7, slope.shape)
        change = loss(weights | {name: weights[name] + nudge}) - loss(weights | {name: weights[name] - nudge})
        assert change == pytest.approx(2 * (slope * nudge).sum(), rel=1e-2), name


def test_a_pile_keeps_to_its_limit_on_hiding():
    pile = piles.pile(0)
    hidden = [(mask & pile.masks[n + 1 :].any(0)).sum() / mask.sum() for n, mask in enumerate(pile.masks)]
    assert 0.1 < max(hidden) < piles.TOOLS.throw.hidden + 0.05
