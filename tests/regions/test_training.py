from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import unclump
from truth import CELLS, CROWDED, DIAMETER, TWO_KINDS, example, f1, scene
from unclump.data.geometry import Rect
from unclump.engines.regions.diameter import estimate_diameter
from unclump.engines.regions.pieces import hold_out, pieces_of
from unclump.errors import PartlyDotted
from unclump.evaluation import score
from unclump.io.stored.model import starting_model


def part_of(whole, keep, areas=None):
    return unclump.Example(unclump.Image.from_array(whole.pixels), unclump.Dots(whole.dots[keep]), areas)


def accepts(examples, **options):
    """Whether training gets as far as learning."""

    def stop(task, _share):
        if task == "Learning":
            raise unclump.Cancelled

    with pytest.raises((unclump.Cancelled, PartlyDotted)) as ended:
        unclump.train(examples, diameter=DIAMETER, progress=stop, **options)
    return ended.type is unclump.Cancelled


def test_training_beats_the_untrained_model_and_says_by_how_much():
    early, shares, unseen = [], [], scene(9, CROWDED, (500, 500))
    model = unclump.train(
        [example(scene(seed, CROWDED)) for seed in (1, 2)],
        on_model=early.append,
        progress=lambda _, s: shares.append(s),
    )
    before, first, last = (
        f1(unclump.count(unseen.pixels, m), unseen)
        for m in (unclump.untrained_model([unseen.pixels], DIAMETER), early[0], model)
    )
    assert last > before
    assert min(first, last) > 0.8
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert model.held_out.true == pytest.approx(model.dots / 6, rel=0.2)
    assert model.held_out.f1 == pytest.approx(last, abs=0.12)


def test_one_small_image_is_enough_and_a_seed_fixes_the_result():
    tiny, unseen = example(scene(6, size=(60, 50))), scene(4)
    assert 1 <= len(tiny.dots) < 6
    first, second = (unclump.count(unseen.pixels, unclump.train([tiny])) for _ in range(2))
    assert f1(first, unseen) > 0.85
    np.testing.assert_array_equal(first.outlines.vertices, second.outlines.vertices)


@pytest.mark.parametrize("diameter", [7, 15, 40, 110])
@pytest.mark.parametrize("style", [CELLS, replace(CELLS, colours=((1, 1, 1),), backdrop=(0.1, 0.1, 0.1), cover=0.08)])
def test_the_diameter_is_measured_at_the_dots(style, diameter):
    dotted = example(scene(5, style, (10 * diameter, 9 * diameter), diameter))
    assert estimate_diameter([dotted], starting_model().surface, unclump.Camera()) == pytest.approx(diameter, rel=0.15)


def test_nothing_outside_the_areas_is_learned_as_background():
    whole, area, unseen = scene(6, size=(1400, 500)), Rect(900, 100, 1120, 300), scene(7)
    model = unclump.train([part_of(whole, area.holds(whole.dots), [area.ring])])
    assert model.dots == pytest.approx(area.holds(whole.dots).sum(), abs=2)
    assert f1(unclump.count(unseen.pixels, model), unseen) > 0.95


def test_an_image_dotted_only_in_part_is_refused_unless_the_user_insists():
    whole = scene(8, size=(480, 400))
    for keep in (whole.dots[:, 0] < 240, slice(None, None, 3), slice(10)):
        assert not accepts([part_of(whole, keep)])
    assert not accepts([example(scene(9)), part_of(whole, slice(10))])
    assert accepts([part_of(whole, slice(10))], fully_dotted=True)
    assert accepts([part_of(whole, slice(5, None))])


def test_dotting_one_kind_of_two_is_not_dotting_in_part():
    whole, unseen = scene(10, TWO_KINDS, (480, 400)), scene(11, TWO_KINDS)
    found = unclump.count(unseen.pixels, unclump.train([part_of(whole, whole.classes == 0)]))
    assert score(found.centres, unseen.dots[unseen.classes == 0], DIAMETER / 2).f1 > 0.9


def test_each_class_is_counted():
    names = ["live", "dead"]
    model = unclump.train(
        [
            example(scene(12, TWO_KINDS), names),
            example(scene(3, TWO_KINDS, (60, 60)), ["Live", "DEAD"]),
            example(scene(13, replace(CELLS, cover=0))),
        ]
    )
    scores = unclump.evaluate([example(scene(seed, TWO_KINDS), names) for seed in (14, 15)], model)
    assert model.class_names == ("dead", "live")
    assert min(scores[name].f1 for name in (None, *names)) >= 0.9


def test_objects_that_show_only_in_a_faint_fifth_channel_are_learned():
    def stack(seed):
        one, rng = scene(seed), np.random.default_rng(seed)
        others = rng.normal(20_000, 300, (256, 320, 4)) + np.linspace(0, 9000, 320)[:, None]
        return replace(one, pixels=np.dstack([others, one.pixels[..., 1]]).astype(np.uint16))

    model, unseen = unclump.train([example(stack(16)), example(stack(17))], diameter=DIAMETER), stack(18)
    assert f1(unclump.count(unseen.pixels, model), unseen) > 0.9


def test_the_raw_surface_takes_either_polarity_and_finds_tuples():
    scenes = [scene(seed, CROWDED) for seed in range(20, 27)]
    for sign in (1, -1):
        *seen, unseen = (
            replace(s, pixels=(1000 + sign * 3 * s.pixels[..., 1].astype(int)).astype(np.uint16)) for s in scenes
        )
        found = unclump.count(
            unseen.pixels, unclump.train([example(s) for s in seen], diameter=DIAMETER, surface="raw")
        )
        assert f1(found, unseen) > 0.75
        assert found.clump_sizes.max() >= 3


SIZES = np.linspace(0.6, 1, 160)[:, None].repeat(240, 1)


def frame(seed):
    """Dark and light figures, smaller towards the top, before a backdrop that has figures of its own."""
    pixels, rng = scene(0, size=(240, 160), diameter=14).pixels.mean(2) * 0.4 + 60, np.random.default_rng(seed)
    dots = rng.uniform(10, [230, 150], (10, 2)).round()
    for x, y in dots.astype(int).tolist():
        axes = (round(5 * SIZES[y, x]), round(10 * SIZES[y, x]))
        cv2.ellipse(pixels, (x, y), axes, 0, 0, 360, int(rng.choice([10, 240])), -1)
    pixels += rng.normal(0, 2, pixels.shape)
    return unclump.Example(unclump.Image.from_array(pixels.astype(np.uint8)), unclump.Dots(dots))


@pytest.mark.parametrize("surface", ["learned", "raw"])
def test_a_video_model_keeps_its_background_so_one_frame_counts_alone(surface, tmp_path):
    camera = unclump.Camera(video=True, perspective=SIZES)
    model = unclump.train([frame(seed) for seed in range(14)], diameter=14, surface=surface, camera=camera)
    unclump.save_model(model, tmp_path / "video.unclump")
    loaded = unclump.load_model(tmp_path / "video.unclump")
    assert unclump.evaluate([frame(seed) for seed in range(50, 56)], loaded)[None].f1 > 0.88
    dimmer = frame(50).image.read() / 2 + 7
    assert len(unclump.count(dimmer, loaded)) == len(unclump.count(frame(50).image, model))


def test_the_stored_video_model_of_format_1_opens_whole():
    model = unclump.load_model(Path(__file__).parents[1] / "fixtures" / "camera-1.unclump")
    camera = model.preprocessor.camera
    assert camera.video and (camera.perspective == SIZES).all() and (~camera.roi).sum() == 6 * len(SIZES)


@pytest.mark.parametrize("images", [1, 3, 12])
def test_held_out_dots_are_apart_from_those_learned(model, images):
    pieces = [p for n in range(images) for p in pieces_of(n, example(scene(n)), model.preprocessor)]
    learn, check = hold_out(pieces, video=False)
    learned, held = ({(p.example, *dot) for p in some for dot in p.taught.tolist()} for some in (learn, check))
    assert not learned & held
    assert len(learned) + len(held) == sum(len(p.dots) for p in pieces)
    assert len(held) / len(learned) == pytest.approx(1 / 5, abs=0.05)


def test_bad_examples_are_refused_with_the_cause():
    one = scene(1)
    cases = {
        "no dots to learn from": [part_of(one, slice(0))],
        "no dot lies inside": [part_of(one, one.dots[:, 0] > 100, [Rect(0, 0, 50, 50).ring])],
        "has 3 channels, but the model needs 1": [example(one), example(replace(one, pixels=one.pixels[..., 0]))],
        "have no classes": [example(one), example(one, ["live"])],
    }
    for cause, examples in cases.items():
        with pytest.raises(unclump.UnclumpError, match=cause):
            unclump.train(examples, diameter=DIAMETER)
    with pytest.raises(unclump.UnclumpError, match="at least 3 frames"):
        unclump.train([example(one)], diameter=DIAMETER, camera=unclump.Camera(video=True))
    with pytest.raises(unclump.UnclumpError, match="dots lie off"):
        unclump.Example(example(one).image, unclump.Dots(one.dots * 2))
