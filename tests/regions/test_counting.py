"""What a user may expect of a model, on scenes that it has not seen."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import unclump
from truth import CELLS, DIAMETER, example, f1, ious, miscounted, scene, share_among_least_sure
from unclump.engines.regions import preprocessing
from unclump.evaluation import score


@pytest.fixture(params=["untrained", "learned", "raw"])
def any_model(request):
    if request.param == "untrained":
        return unclump.untrained_model([scene(0).pixels], DIAMETER)
    return request.getfixturevalue("model" if request.param == "learned" else "raw_model")


def test_it_finds_the_cells_and_fills_in_every_field(any_model):
    unseen = scene(100)
    found = unclump.count(unseen.pixels, any_model)
    assert f1(found, unseen) > 0.85
    assert found.trained == any_model.trained
    assert len(found) == len(found.outlines) == found.clump_sizes.sum() == sum(found.counts.values())
    assert found.clump_sizes.min() >= 1
    assert all(((values >= 0) & (values <= 1)).all() for values in (found.scores, found.clump_sureness))
    boxes = found.outlines.boxes()
    assert ((boxes[:, :2] <= found.centres + 1) & (found.centres - 1 <= boxes[:, 2:])).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda p: p // 2,
        lambda p: p // 2 + 90,
        lambda p: p.astype(np.uint16) * 257,
        lambda p: p.astype(np.uint16) * 16 + 3000,
        lambda p: p / 255,
        lambda p: p.astype(np.float32) * 1e-9,
    ],
    ids=["half", "offset", "16-bit", "12-bit", "float", "tiny float"],
)
def test_the_count_holds_at_another_exposure_or_depth(any_model, change):
    pixels = scene(101, size=(640, 480)).pixels
    assert len(unclump.count(change(pixels), any_model)) == pytest.approx(
        len(unclump.count(pixels, any_model)), rel=0.03
    )


def blanks():
    rng, shape = np.random.default_rng(0), (300, 400, 3)
    slope = np.linspace(0, 25, 400)[:, None]
    faint = rng.normal(200, 2, shape).astype(np.uint8)
    yield from (np.full(shape, level, np.uint8) for level in (0, 128, 255))
    yield from (faint, rng.poisson(110, shape).astype(np.uint16), rng.normal(0.5, 0.01, shape), np.full(shape, np.nan))
    yield rng.normal(100, 1, (300, 400, 1)).repeat(3, 2).astype(np.uint8)
    yield (rng.normal(150, 1.5, shape) + slope).astype(np.uint8)
    yield cv2.imdecode(cv2.imencode(".jpg", faint, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], cv2.IMREAD_COLOR)
    yield (cv2.GaussianBlur(rng.normal(0, 40, shape), (0, 0), 1) + 2000).astype(np.uint16)


def test_blank_flat_and_faintly_noisy_images_count_zero(any_model):
    counts = [len(unclump.count(blank, any_model)) for blank in blanks()]
    assert counts == [0] * len(counts)


def test_one_object_on_a_wide_empty_slide_counts_one(model):
    pixels = np.random.default_rng(0).normal(np.multiply(CELLS.backdrop, 255), 3, (1500, 1500, 3))
    cv2.circle(pixels, (700, 900), DIAMETER // 2, np.multiply(CELLS.colours[0], 255).tolist(), -1)
    np.testing.assert_allclose(unclump.count(pixels.astype(np.uint8), model).centres, [[700, 900]], atol=2)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (5, 7), (33, 2)])
def test_a_sliver_of_an_image_is_no_error(any_model, shape):
    assert len(unclump.count(scene(0).pixels[: shape[0], : shape[1]], any_model)) < 20


def test_outlines_follow_the_visible_edge(model):
    scenes = [scene(seed) for seed in (102, 103)]
    assert np.mean([iou for one in scenes for iou in ious(unclump.count(one.pixels, model), one)]) >= 0.8


def test_the_least_sure_tenth_of_clumps_holds_half_of_the_miscounted():
    style = replace(CELLS, mixing="translucent", spacing=0.3, cover=0.2)
    model = unclump.train([example(scene(seed, style)) for seed in (108, 109)], diameter=DIAMETER)
    unseen = scene(104, style, size=(1200, 1000))
    found = unclump.count(unseen.pixels, model)
    wrong = miscounted(found, unseen)
    assert wrong.sum() >= 10
    assert share_among_least_sure(found.clump_sureness, wrong) >= 0.5


def test_tiles_leave_no_seams(model, monkeypatch):
    pixels = scene(105, size=(700, 600)).pixels
    whole = unclump.count(pixels, model)
    monkeypatch.setattr(preprocessing, "_TILE", 128)
    assert score(unclump.count(pixels, model).centres, whole.centres, 1.0).f1 > 0.995


def test_more_bias_finds_more(model):
    pixels = scene(106, replace(CELLS, spacing=0.4), (640, 480)).pixels
    fewer, usual, more = (len(unclump.count(pixels, replace(model, bias=model.bias + b))) for b in (-1.2, 0, 1.2))
    assert fewer < usual < more < 1.5 * usual


def test_only_the_region_of_interest_counts(model):
    unseen, left = scene(107), np.indices((256, 320))[1] < 160
    found = unclump.count(unseen.pixels, model, camera=unclump.Camera(roi=left))
    assert found.centres[:, 0].max() < 160
    assert len(found) == pytest.approx((unseen.dots[:, 0] < 160).sum(), abs=2)
    assert found.clump_sizes.min() >= 1


def test_what_does_not_fit_the_model_is_refused(model):
    with pytest.raises(unclump.UnclumpError, match="has 1 channel, but the model needs 3"):
        unclump.count(scene(0).pixels[..., 0], model)
    with pytest.raises(unclump.UnclumpError, match="the region of interest is 9 x 8"):
        unclump.count(scene(0).pixels, model, camera=unclump.Camera(roi=np.ones((8, 9))))
    with pytest.raises(unclump.UnclumpError, match="either a model or"):
        unclump.count(scene(0).pixels)
