"""The contour engine on simulated piles, as a script uses it."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import piles
import unclump
from piles import TOOLS, f1
from unclump.data.geometry import Rect
from unclump.data.rings import inward, region_of, smoothed, spaced, to_complex, to_points
from unclump.engines.contours.pattern import flipped
from unclump.simulate import Kind, Look, Pile, Setup, Style, Throw

CREATURES = replace(TOOLS, kinds=(Kind("creature", 2, warp=0.02),))
BACKLIT = Look(
    Style(colours=((0.1,) * 3,), backdrop=(0.9,) * 3, colour_spread=0, rim=0, dome=0, texture=0), "backlit", 0, 0
)
TRANSLUCENT = Look(Style(colours=((0.6,) * 3,), rim=0, dome=0, blur=0.015), "absorbing", 0, 0, streaks=0)


def matched(setup, seed, **options):
    pile = piles.pile(seed, setup)
    return unclump.match(pile.pixels, piles.template(setup), **options), pile


def laid(objects, setup=TOOLS):
    """A pile of objects that lie just so."""
    pixels = setup.paint(objects, np.random.default_rng(0), Rect(0, 0, *piles.SIZE), piles.DIAMETER)
    return Pile(pixels, objects, np.zeros(len(objects), int), setup.look.optics)


@pytest.fixture(scope="module")
def results():
    kinds = [Kind(build, 1, warp=0.03) for build in ("tool", "bone", "fruit", "creature", "vessel", "cog")]
    return [matched(replace(TOOLS, kinds=(kind,)), seed) for seed, kind in enumerate(kinds)]


def test_piles_of_many_shapes_are_outlined_whole(results):
    assert np.mean([f1(found, pile, 0.8) for found, pile in results]) > 0.93


def test_the_upper_object_of_each_pair_is_told(results):
    right, pairs = np.sum([piles.depths(found, pile) for found, pile in results], 0)
    assert pairs > 15
    assert right >= 0.9 * pairs


def test_hidden_stretches_and_shares_are_the_covered_ones(results):
    agreed, misses = [], []
    for found, pile in results:
        for match, index in piles.pairs(found, pile).items():
            for line, hidden in found.stretches(match):
                agreed += list(pile.shows(index, to_complex(line)) != hidden)
            own, *above = map(region_of, pile.objects[index:])
            covered = own.intersection(shapely.union_all(above)).area / own.area
            misses.append(abs(found.placements.hidden[match] - covered))
    assert np.mean(agreed) > 0.93
    assert np.mean(misses) < 0.04


@pytest.mark.parametrize("look", [BACKLIT, TRANSLUCENT])
def test_objects_with_no_order_are_found_and_given_none(look):
    results = [matched(replace(TOOLS, look=look), seed) for seed in range(8)]
    lying = [found.placements for found, _ in results]
    assert np.mean([f1(found, pile, 0.8) for found, pile in results]) > 0.9
    assert sum(len(own.above) > 1 for own in lying) <= 1 < sum(found.clump_sizes.max() > 2 for found, _ in results)
    assert (np.median([own.hidden.max() for own in lying]) > 0.1) == (look is BACKLIT)


def test_each_match_tells_its_position_angle_scale_and_mirroring():
    template = piles.template(CREATURES)
    ring = to_complex(template.outline) - complex(*template.shape.centroid.coords[0])
    poses = [(100 + 80j, 30, 0.8, 1), (290 + 90j, -120, 1.25, -1), (190 + 215j, 90, 1.0, 1)]
    rings = [[(at + scale * np.exp(-1j * np.radians(a)) * flipped(ring, hand))[::hand]] for at, a, scale, hand in poses]
    pixels = laid(rings, CREATURES).pixels
    found = unclump.match(pixels, template)
    order, lying = np.argsort(found.centres[:, 1]), found.placements
    at, angles, scales, hands = map(np.array, zip(*poses, strict=True))
    assert to_complex(found.centres[order]) == pytest.approx(at, abs=0.7)
    assert lying.angles[order] == pytest.approx(angles, abs=2)
    assert lying.scales[order] == pytest.approx(scales, rel=0.02)
    assert (lying.mirrored[order] == (hands < 0)).all()

    assert not unclump.match(pixels, template, mirror=False).placements.mirrored.any()
    assert unclump.match(pixels, template, angle=(20, 40)).placements.angles == pytest.approx([30], abs=2)
    assert unclump.match(pixels, template, scale=(1.2, 1.3)).placements.scales == pytest.approx([1.25], rel=0.02)


@pytest.mark.parametrize("drawn", [22, 45, 90])
def test_a_spread_of_five_to_one_gives_its_size_percentiles(drawn):
    setup = Setup((Kind("grain", 1, 0.05, 0.01),), Look(), Throw(hidden=0.25, size_spread=np.log(5) / 3.46), 0.3, 0)
    pile = piles.pile(0, setup, (720, 540), 45)
    sizes = np.sqrt(shapely.area(piles.regions(pile)))
    found = unclump.match(pile.pixels, piles.template(setup, drawn))
    assert sizes.max() / sizes.min() > 4.6
    measured = np.percentile(np.sqrt(shapely.area(found.outlines.regions())), [10, 50, 90])
    assert measured == pytest.approx(np.percentile(sizes, [10, 50, 90]), rel=0.05)


@pytest.mark.parametrize("drawn", [20, 120])
def test_another_magnification_needs_no_option(drawn):
    pile = piles.pile(3)
    assert f1(unclump.match(pile.pixels, piles.template(diameter=drawn)), pile) > 0.9


def test_worms_bend():
    worms = Setup((Kind("worm", 0, 0.05),), TRANSLUCENT, Throw(hidden=0.2), 0.1, 0)
    pile = piles.pile(0, worms, diameter=32)
    ends = [shapely.minimum_bounding_radius(region) / region.length for region in piles.regions(pile)]
    assert min(ends) < 0.15  # some are curled far from straight, which is 0.25
    assert f1(unclump.match(pile.pixels, piles.template(worms, 32, seed=3)), pile, 0.7) > 0.85


def test_objects_cut_by_the_frame_are_completed_beyond_it():
    ring = to_complex(piles.template(CREATURES).outline)
    objects = [[(ring - ring.mean()) * turn + at] for at, turn in ((6 + 100j, 1), (200 + 294j, 1j), (220 + 110j, -1))]
    found = unclump.match(laid(objects, CREATURES).pixels, piles.template(CREATURES))
    assert len(found) == 3
    for (true,) in objects:
        assert (
            max(
                r.intersection(region_of([true])).area / r.union(region_of([true])).area
                for r in found.outlines.regions()
            )
            > 0.85
        )
    assert sorted(found.placements.hidden) == pytest.approx([0, 0.4, 0.4], abs=0.15)


def test_a_template_needs_no_image():
    pile = piles.pile(4)
    assert f1(unclump.match(pile.pixels, unclump.Template(piles.template().outline)), pile, 0.8) > 0.9


def test_a_hole_is_matched_and_reported():
    found, pile = matched(replace(TOOLS, kinds=(Kind("vessel", 1),)), 5)
    assert f1(found, pile, 0.8) > 0.9
    assert {len(found.outlines.rings(n)) for n in range(len(found))} == {2}


def test_a_shaky_outline_that_crosses_itself_will_do():
    exact, pile = piles.template(), piles.pile(6)
    ring = spaced(to_complex(exact.outline), 1)
    ring += inward(ring) * smoothed(np.random.default_rng(0).normal(0, 3, len(ring)), 2)
    ring = np.append(ring, ring[:12] + np.linspace(2, -3, 12) * inward(ring)[:12])  # overshoots its start
    assert not shapely.Polygon(to_points(ring)).is_valid
    assert f1(unclump.match(pile.pixels, unclump.Template(to_points(ring), exact.image)), pile, 0.8) > 0.9


def test_matches_are_outlined_as_loosely_as_the_template():
    exact, pile = piles.template(), piles.pile(6)
    loose = unclump.Template(shapely.get_coordinates(exact.shape.buffer(1.5).exterior), exact.image)
    tight, wide = (shapely.area(unclump.match(pile.pixels, t).outlines.regions()) for t in (exact, loose))
    assert np.median(wide) / np.median(tight) == pytest.approx(loose.shape.area / exact.shape.area, rel=0.05)


def test_templates_compete_as_classes():
    both = replace(TOOLS, kinds=(*TOOLS.kinds, Kind("bone", 1), *CREATURES.kinds), cover=0.3)
    pile = piles.pile(7, both, (520, 400))
    found = unclump.match(pile.pixels, [piles.template(both, kind=k, name=name) for k, name in enumerate("abc")])
    assert found.class_names == ("a", "b", "c")
    assert f1(found, pile) > 0.92
    assert all(found.classes[match] == pile.kinds[index] for match, index in piles.pairs(found, pile).items())


def test_an_absent_shape_is_not_found_and_a_lower_score_reaches_weaker_matches():
    others = [
        piles.pile(seed, replace(TOOLS, kinds=(Kind(build, 1),), strangers=0))
        for seed, build in enumerate(("bone", "cog", "rod"))
    ]
    assert [len(unclump.match(pile.pixels, piles.template(CREATURES))) for pile in others] == [0, 0, 0]

    crowded = replace(TOOLS, throw=Throw(hidden=0.7, clumping=1), cover=0.45, strangers=0.4)
    usual, more, fewer = (matched(crowded, 0, min_score=least)[0] for least in (0.5, 0.03, 0.97))
    assert len(fewer) < len(usual) < len(more)
    assert more.scores[: len(usual)] == pytest.approx(usual.scores)
    assert usual.scores.min() >= 0.5 > more.scores.min() >= 0.03


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((200, 300), np.uint8),
        np.random.default_rng(0).integers(256, size=(300, 300, 3), dtype=np.uint8),
        np.random.default_rng(0).normal(1000, 3, (300, 300, 5)),
        np.ones((1, 1), bool),
        np.full((3, 900), np.nan),
    ],
)
def test_an_image_of_nothing_has_no_matches(pixels, tmp_path):
    found, stages = unclump.matcher_for(piles.template()).explain(unclump.Image.from_array(pixels))
    assert len(found) == 0
    assert (stages.labels == -1).all()
    unclump.write_overlay(tmp_path / "nothing.png", unclump.Image.from_array(pixels), found)


def test_exposure_and_depth_do_not_matter_and_the_same_input_gives_the_same_result():
    pile = piles.pile(8)
    first, again = (unclump.match(pile.pixels, piles.template()) for _ in range(2))
    assert (first.outlines.vertices == again.outlines.vertices).all()
    assert len(unclump.match(pile.pixels.astype(np.uint16) * 9 + 300, piles.template())) == len(first)


def test_a_match_can_be_cancelled():
    def stop(task, share):
        if share > 0.3:
            raise unclump.Cancelled

    with pytest.raises(unclump.Cancelled):
        unclump.match(piles.pile(0).pixels, piles.template(), progress=stop)


@pytest.mark.parametrize(
    ("outline", "cause"),
    [
        ([[0, 0], [4, 0], [4, 4], [0, 4]], "too small"),
        ([[0, 0], [20, 20], [50, 50]], "no area"),
        ([[0, 0], [200, 0], [200, 0.5], [0, 0.5]], "almost no area"),
        ([[0, 0], [9, 9]], "needs from 3"),
        ([[0, 0], [9, 9], [np.nan, 3]], "x, y pairs"),
        ([[0, 0], [9, 9], [3]], "x, y pairs"),
        ([[900, 0], [950, 0], [950, 50]], "outside its image"),
    ],
)
def test_an_outline_that_will_not_do_is_refused_with_the_cause(outline, cause):
    with pytest.raises(unclump.UnclumpError, match=cause):
        unclump.Template(outline, unclump.Image.from_array(np.zeros((100, 100))))


@pytest.mark.skipif(not (piles.SHARED / "shapes").is_dir(), reason="the public images are absent")
def test_the_touching_coins_count_24():
    folder = piles.SHARED / "shapes" / "coins"
    assert len(unclump.match(next((folder / "images").iterdir()), folder / "template.json")) == 24


@pytest.mark.skipif(not piles.SHARED.exists(), reason="needs the public data")
def test_soft_grains_are_looked_for_at_a_smaller_size():
    image, turns = (
        unclump.open_image(piles.SHARED / "files/images/sem_fei_xl particles.TIF"),
        np.arange(24) * np.pi / 12,
    )
    soft = unclump.Template(np.column_stack([176 + 26 * np.cos(turns), 246 + 24 * np.sin(turns)]), image)
    assert [study.distance < 1 for study in unclump.matcher_for([piles.template(), soft]).prepared()] == [False, True]
    assert len(unclump.match(image, soft)) > 25
