"""Any lighting, any size and any shape; and a word when the count cannot be trusted."""

import cv2
import numpy as np
import pytest
import shapely

import unclump
from fields import GROUND, LIGHT, dotted, field, glowing, ovals, spots
from scenes import save, save_imagej, table
from truth import CELLS, DIAMETER, scene
from unclump.evaluation import match
from unclump.simulate.specimens.catalogue import specimen


@pytest.fixture(scope="module")
def taught():
    return unclump.train([dotted(*field(1))], diameter=20)


@pytest.fixture(params=["untrained", "taught"])
def count(request):
    options = {"diameter": 20} if request.param == "untrained" else {"model": request.getfixturevalue("taught")}
    return lambda pixels: unclump.count(pixels, **options)


def hits(found, rows):
    return int((match(found.centres, rows[:, :2], rows[:, 2] / 2) >= 0).sum())


def wide(pixels):
    return pixels.clip(0, 65535).astype(np.uint16)


def hot(pixels):
    pixels[tuple(np.random.default_rng(0).integers(len(pixels), size=(2, 40)))] = 65535
    return pixels


def beside(pixels, draw):
    """The picture with an empty strip under it, on which something is drawn."""
    strip = np.random.default_rng(0).poisson(GROUND, (70, pixels.shape[1])).astype(np.uint16)
    return np.vstack([pixels, draw(strip)])


SLANT = np.array([[480, 0], [430, 0], [380, 380], [0, 420], [0, 430], [480, 430]])
FAULTS = {
    "speck": lambda p: beside(p, lambda s: cv2.ellipse(s, (80, 35), (30, 14), 20, 0, 300, 30 * LIGHT, -1)),
    "fibre": lambda p: beside(p, lambda s: cv2.line(s, (20, 20), (300, 50), 10 * LIGHT, 5)),
    "scale bar": lambda p: beside(p, lambda s: cv2.rectangle(s, (180, 40), (340, 47), 65535, -1)),
    "slope": lambda p: wide(p + np.linspace(0, 8 * LIGHT, len(p))[:, None]),
    "vignette": lambda p: wide((p + 2.0 * LIGHT) * np.outer(*[np.hanning(len(p) + 600)[300:-300]] * 2)),
    "padding": lambda p: np.pad(wide(p + 5.0 * LIGHT), ((0, 250), (0, 400))),
    "white padding": lambda p: np.pad(p, ((0, 90), (0, 60)), constant_values=65535),
    "slanted padding": lambda p: cv2.fillPoly(
        np.pad(p, ((0, 70), (0, 120)), constant_values=GROUND),
        [SLANT],
        65535,
    ),
    "hot pixels": hot,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_light_changes_nothing_elsewhere(count, fault):
    pixels, rows = field(2)
    found = count(FAULTS[fault](pixels))
    assert hits(found, rows) == len(rows)
    assert (found.centres < len(pixels)).all(1).sum() == len(rows)
    assert len(found) <= len(rows) + {"speck": 3, "slanted padding": 1}.get(fault, 0)  # at the fault itself


def test_dim_objects_survive_beside_bright_ones(count):
    pixels, rows = field(3, lights=np.where(np.arange(50) % 12, 500, 12_000))
    assert hits(found := count(pixels), rows) == len(found) == len(rows)


def test_objects_of_a_few_grey_levels_are_not_called_blank(count):
    pixels, rows = field(4, lights=4000, ground=120_000 // 4)
    assert hits(found := count((pixels // 700).astype(np.uint8)), rows) == len(found) == len(rows)


@pytest.mark.parametrize("quality", [50, 75, 90])
def test_a_dark_empty_jpeg_counts_zero(count, quality):
    noise = np.random.default_rng(quality).normal(7, 1.6, (400, 400)).clip(0).astype(np.uint8)
    assert len(count(cv2.imdecode(cv2.imencode(".jpg", noise, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0))) == 0


def test_what_is_excluded_has_no_effect_on_the_rest(tmp_path):
    pixels, rows = field(5)
    empty, glaring = field(6, count=0)[0], field(6, count=90, lights=50_000)[0]
    for name, other in (("a", empty), ("b", glaring)):
        save_imagej(tmp_path / f"in/{name}.tif", np.hstack([pixels, empty[:, :60], other, other]))
    rules = unclump.Rules(exclude=[np.array([[390, -9], [2000, -9], [2000, 400], [390, 400]])])
    unclump.count_files(tmp_path / "in", tmp_path / "out", diameter=20, rules=rules)
    plain, beside_glare = table(tmp_path / "out/counts.csv")
    assert int(plain["count"]) == int(beside_glare["count"]) == len(rows)
    assert float(beside_glare["d50_number_px"]) == pytest.approx(float(plain["d50_number_px"]), rel=0.005)


def test_taught_on_bright_objects_it_leaves_dark_holes_out(taught):
    bright = np.arange(50) % 3 > 0
    pixels, rows = field(7, lights=np.where(bright, LIGHT, -700), ground=900)
    assert hits(found := unclump.count(pixels, taught), rows[bright]) == len(found) == bright.sum()
    assert len(unclump.count(field(7, lights=-700, ground=900)[0], taught)) == 0


@pytest.mark.parametrize("seed", range(4))
def test_objects_on_a_clipped_ground_are_no_data_bar(tmp_path, seed):
    pixels, _ = field(seed, count=90)
    pixels[270:] *= pixels[270:] > GROUND + 100
    assert unclump.open_image(save(tmp_path / "a.png", pixels)).data_bar is None


def test_sizes_that_differ_fifteenfold_are_all_found_and_measured(count):
    rows = spots(8, [*np.geomspace(9, 60, 70), 90, 135], 800)
    found = count(glowing(ovals(rows), 800))
    partners = match(found.centres, rows[:, :2], rows[:, 2] / 2)
    assert (partners >= 0).all() and len(found) == len(rows)
    np.testing.assert_allclose(found.outlines.diameters()[partners], rows[:, 2], rtol=0.04, atol=0.8)


@pytest.mark.parametrize("factor", [0.5, 0.7, 2, 4])
def test_another_magnification_keeps_the_count(model, factor):
    slide = scene(40)
    pixels = cv2.resize(
        slide.pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    )
    found = unclump.count(pixels, model)
    assert len(found) == pytest.approx(len(unclump.count(slide.pixels, model)), rel=0.08)
    assert np.median(found.outlines.diameters()) == pytest.approx(factor * DIAMETER, rel=0.12)


@pytest.mark.parametrize("sizes", [np.linspace(2.5, 5, 80), [170, 210, 240]], ids=["specks", "debris"])
def test_a_field_of_nothing_but_specks_or_debris_counts_zero(count, sizes):
    assert len(count(glowing(ovals(spots(9, sizes, 700)), 700))) == 0


def test_long_rods_keep_their_length():
    rows, others = (spots(seed, [*np.linspace(26, 44, 36), 90, 105, 120, 135], 600) for seed in (10, 11))
    model = unclump.train([dotted(glowing(ovals(rows, 12), 600), rows)])
    found = unclump.count(pixels := glowing(ovals(others, 12), 600), model)
    lengths = np.sort(unclump.measure(pixels, found).table()["feret_max_px"])
    assert len(found) == len(others)
    assert lengths[-4:].mean() == pytest.approx(others[:4, 2].mean(), rel=0.1)
    assert np.median(lengths) == pytest.approx(np.median(others[:, 2]), rel=0.06)


def test_a_ring_has_the_size_of_its_outer_edge():
    rows = spots(12, np.linspace(27, 33, 30))
    found = unclump.count(glowing([disc - disc.buffer(-3) for disc in ovals(rows)]), diameter=30)
    assert len(found) == len(rows)
    assert np.median(found.outlines.diameters()) == pytest.approx(30, rel=0.05)


def test_an_outline_follows_a_bent_object():
    rows = spots(13, [44] * 20) - np.array([0, 0, 4])
    arcs = [shapely.LineString(np.array(disc.exterior.coords)[:22] - [12, -8]).buffer(5) for disc in ovals(rows)]
    found = unclump.count(glowing(arcs), diameter=25)
    assert np.median(shapely.area(drawn := found.outlines.regions()) / shapely.area(shapely.convex_hull(drawn))) < 0.85


def test_a_second_class_leaves_the_outlines_alone(taught):
    pixels, rows = field(1)
    classes = unclump.Dots(rows[:, :2], ["ab"[number % 4 == 0] for number in range(len(rows))])
    two, unseen = unclump.train([unclump.Example(pixels, classes)], diameter=20), field(14)[0]
    sizes = [np.sort(unclump.count(unseen, model).outlines.diameters()) for model in (taught, two)]
    np.testing.assert_allclose(*sizes, rtol=0.02)


def test_an_untrained_count_looks_at_every_channel():
    pixels, rows = field(15)
    stack = np.dstack([*(field(seed, count=0)[0] for seed in range(4)), pixels])
    assert hits(found := unclump.count(stack, diameter=20, channel_axis=2), rows) == len(found) == len(rows)


def test_a_signal_far_weaker_than_that_taught_is_flagged(taught):
    assert unclump.count(field(16, lights=LIGHT / 2)[0], taught).flag == ""
    faint = wide(GROUND + (field(16)[0] - np.float32(GROUND)) / 20)
    assert unclump.count(faint, taught).flag.startswith("far fainter")


def test_the_range_is_narrow_where_the_count_is_plain_and_flagged_where_it_is_wide(tmp_path, model):
    clear = unclump.count(scene(41).pixels, model)
    low, high = clear.count_range
    assert low <= len(scene(41).dots) <= high <= 1.3 * low and not clear.flag
    piled = scene(42, type(CELLS)(mixing="translucent", spacing=0.1, cover=0.9, noise=0.3, blur=0.1))
    unclump.count_files(save(tmp_path / "a.png", piled.pixels), tmp_path / "out", diameter=DIAMETER)
    (row,) = table(tmp_path / "out/counts.csv")
    assert row["flag"] and int(row["range_high"]) > 1.5 * int(row["range_low"])


def test_the_range_holds_most_true_counts_of_scenes_of_every_kind():
    scenes = [specimen(seed, 160, 16.0) for seed in range(1000, 1040)]
    ranges = [unclump.count(one.pixels, diameter=16).count_range for one in scenes]
    assert (
        np.mean([low - 1 <= len(one.dots) <= high + 1 for one, (low, high) in zip(scenes, ranges, strict=True)]) > 0.65
    )


def test_rods_under_a_lens_twice_as_strong_are_not_counted_in_halves():
    taught, unseen = (spots(seed, np.linspace(34, 44, 40), 450) for seed in (17, 18))
    model = unclump.train([dotted(glowing(ovals(taught, 9), 450), taught)])
    pixels = cv2.resize(glowing(ovals(unseen, 9), 450), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    assert len(unclump.count(pixels, model)) == len(unseen)
