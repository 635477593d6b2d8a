from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from skimage.measure import grid_points_in_poly, regionprops

import unclump
from shapes import disc, found_as, lying, oblong
from truth import DIAMETER, scene
from unclump import Rules
from unclump.data.outlines import Outlines
from unclump.data.units import Length
from unclump.imaging import tiling
from unclump.measuring.shapes import shapes_of
from unclump.measuring.summary import percentiles


def blank(pixel=None):
    return unclump.Image.from_array(np.zeros((100, 200), np.uint8), "a.png", pixel)


def star(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(5, 40)
    turns = np.exp(2j * np.pi * (np.arange(count) + rng.random(count)) / count) * rng.uniform(18, 30, count)
    points = (turns.real * 1.6 + 1j * turns.imag) * np.exp(2j * np.pi * rng.random()) + 60 + 55j
    return np.column_stack([points.real, points.imag])[:: rng.choice([1, -1])]


@pytest.mark.parametrize("angle", [0, 30, 90, 135])
def test_an_oblong_with_a_hole_has_its_exact_measures(angle):
    found = found_as([oblong((100, 50), 40, 30, angle), oblong((100, 50), 10, 10, angle)])
    row = {name: column[0] for name, column in unclump.measure(blank(0.5), found).objects.items()}
    exact = {"area_px2": 1100, "perimeter_px": 140, "feret_max_px": 50, "feret_min_px": 30, "orientation_deg": angle}
    exact |= {"area_um2": 275, "perimeter_um": 70, "diameter_um": np.sqrt(1100 / np.pi), "x_um": 50, "y_um": 25}
    assert {name: row[name] for name in exact} == pytest.approx(exact, rel=1e-5)
    assert row["circularity"] == pytest.approx(4 * np.pi * 1100 / 140**2, abs=1e-3)


def test_pixels_that_are_not_square_are_measured_as_they_are():
    ellipse = (disc((0, 0), 10) * [2, 1]) + 50
    columns = unclump.measure(blank((0.1, 0.2)), found_as([ellipse]), Rules(unit="nm")).objects
    round_one = [columns[name][0] for name in ("feret_min_nm", "feret_max_nm", "circularity", "feret_max_px")]
    assert round_one == pytest.approx([4000, 4000, 1, 40], rel=1e-3)


@given(st.integers(0, 10**6), st.booleans())
def test_measures_agree_with_shapely_and_brute_force(seed, on_grid):
    ring = star(seed).round(-1) if on_grid else star(seed)  # which puts corners in line, and on each other
    got, hull = shapes_of(Outlines.from_rings([[disc((0, 0), 1)], [ring]])), shapely.MultiPoint(ring).convex_hull
    edges = np.diff(shapely.get_coordinates(hull), axis=0)
    widths = np.ptp(ring @ (edges[:, ::-1] * [1, -1]).T / np.linalg.norm(edges, axis=1), axis=0)
    exact = [shapely.Polygon(ring).area, shapely.Polygon(ring).length, pdist(ring).max(), widths.min()]
    assert [values[1] for values in got[:4]] == pytest.approx(exact)


@pytest.mark.parametrize("seed", range(12))
def test_measures_agree_with_scikit_image(seed, monkeypatch):
    monkeypatch.setattr(tiling, "_STRIP_VALUES", 5000)
    ring, pixels = star(seed), np.random.default_rng(seed).integers(0, 60000, (120, 130, 2), np.uint16)
    (true,) = regionprops(grid_points_in_poly((120, 130), ring[:, ::-1]).astype(int), pixels)
    row = {
        name: c[0] for name, c in unclump.measure(unclump.Image.from_array(pixels), found_as([ring])).objects.items()
    }
    assert [row["mean_channel_1"], row["mean_channel_2"]] == pytest.approx(true.intensity_mean, rel=1e-5)
    assert [row["area_px2"], row["diameter_px"]] == pytest.approx([true.area, true.equivalent_diameter_area], rel=0.01)
    assert row["feret_max_px"] == pytest.approx(true.feret_diameter_max, rel=0.04)
    assert row["perimeter_px"] == pytest.approx(true.perimeter_crofton, rel=0.1)
    assert abs((row["orientation_deg"] - np.degrees(true.orientation)) % 180 - 90) < 1


def test_brightness_leaves_out_what_is_covered_and_what_is_missing():
    pixels = np.full((100, 200), np.nan, np.float32)
    pixels[41:, :60], pixels[:, 60:] = 10, 90
    found = lying(
        found_as([oblong((49.5, 50), 40, 40)], [oblong((79.5, 50), 40, 60)], [disc((20, 20), 5)]), [1, 0]
    )  # the last is unseen
    means = unclump.measure(unclump.Image.from_array(pixels), found).objects["mean_channel_1"]
    np.testing.assert_array_equal(means, [10, 90])


@given(st.lists(st.floats(1, 100), min_size=1, max_size=30))
def test_percentiles_by_number_are_numpys_and_by_volume_split_the_volume(sizes):
    sizes = np.array(sizes)
    assert percentiles(sizes, np.ones(len(sizes))) == pytest.approx(np.percentile(sizes, [10, 50, 90], method="hazen"))
    volumes = sizes**3 / (sizes**3).sum()
    for size, share in zip(percentiles(sizes, sizes**3), (0.1, 0.5, 0.9), strict=True):
        assert (
            abs(volumes[sizes < size].sum() + volumes[sizes == size].sum() / 2 - share)
            <= volumes.max() * 1.001 + np.isclose(sizes, size) @ volumes
        )


def test_the_median_by_volume_of_a_lognormal_is_hatch_and_choates():
    sizes = np.random.default_rng(0).lognormal(1, 0.3, 200_000)
    assert percentiles(sizes, sizes**3)[1] == pytest.approx(np.exp(1 + 3 * 0.3**2), rel=0.005)


FOUR = found_as(*([disc((x, 50), radius)] for x, radius in ((3, 20), (50, 5), (90, 10), (150, 15))), names=("a", "b"))


@pytest.mark.parametrize(
    ("rules", "xs", "sized", "median", "area"),
    [
        ({}, [3, 50, 90, 150], 3, 20, 20000),
        ({"border": "measure"}, [3, 50, 90, 150], 4, 25, 20000),
        ({"border": "drop"}, [50, 90, 150], 3, 20, 20000),
        ({"min_size": 12, "max_size": "16um"}, [90, 150], 2, 25, 20000),
        ({"min_size": "1 mm"}, [], 0, None, 20000),
        ({"include": [oblong((199.5, 49.5), 240, 500)]}, [90, 150], 2, 25, 12000),
        ({"include": [oblong((99.5, 50), 120, 20)], "exclude": [oblong((90, 50), 10, 40)]}, [50, 150], 2, 20, 2200),
    ],
)
def test_rules_choose_what_counts_and_what_is_sized(rules, xs, sized, median, area):
    measured = unclump.measure(blank(0.5), FOUR, Rules(**rules))
    summary = measured.summary
    assert (measured.objects["x_px"].tolist(), summary["count"], summary["sized"]) == (xs, len(xs), sized)
    assert summary["count_a"] + summary["count_b"] == len(measured.found) == len(xs)
    assert summary["d50_number_px"] == (median and pytest.approx(median, rel=1e-3))
    assert (summary["searched_area_px2"], summary["on_border"]) == (area, 3 in xs)
    assert summary["density_per_mm2"] == pytest.approx(len(xs) / (area * 0.25e-6), rel=1e-5)


def test_a_region_of_interest_is_the_searched_area():
    roi = np.zeros((100, 200), bool)
    roi[10:40, 20:90] = True
    found = unclump.count(blank(), diameter=10, camera=unclump.Camera(roi=roi))
    assert unclump.measure(blank(), found).summary["searched_area_px2"] == roi.sum()


def test_lengths_are_never_reported_or_filtered_without_a_pixel_size():
    measured = unclump.measure(blank(), FOUR)
    assert not [name for name in (*measured.objects, *measured.summary) if name.endswith(("um", "um2", "mm2"))]
    with pytest.raises(unclump.UnclumpError, match="has no pixel size"):
        unclump.measure(blank(), FOUR, Rules(min_size="3um"))


def test_leaving_objects_out_keeps_the_rest_whole():
    whole = lying(found_as([disc((9, 9), 5)], [disc((30, 9), 9), disc((30, 9), 2)], [disc((50, 9), 7)]), [0, 1], [2, 1])
    some = replace(whole, clumps=np.array([0, 1, 1]), clump_sureness=np.array([0.1, 0.2])).take(
        np.array([0, 1, 1], bool)
    )
    assert list(some.outlines.as_lists()) == list(whole.outlines.as_lists())[1:]
    assert (some.placements.above.tolist(), some.clump_sizes.tolist(), some.clump_sureness.tolist()) == (
        [[1, 0]],
        [2],
        [0.2],
    )
    assert len(some.placements.unseen) == len(some.outlines.vertices)


def test_found_cells_have_the_true_sizes_and_borders(model):
    slide = scene(5)
    image = unclump.Image.from_array(slide.pixels)
    measured, regions = unclump.measure(image, unclump.count(image, model)), regionprops(slide.labels)
    cut = np.array([min(one.bbox[:2]) == 0 or one.bbox[2] == 256 or one.bbox[3] == 320 for one in regions])
    sizes = np.array([one.equivalent_diameter_area for one in regions])
    assert measured.summary["d50_number_px"] == pytest.approx(np.median(sizes[~cut]), abs=0.05 * DIAMETER)
    assert measured.summary["on_border"] == pytest.approx(cut.sum(), abs=4)


@pytest.mark.parametrize(
    ("text", "length"),
    [(12, (12, True)), ("2,5 µm", (2.5, False)), ("300nm", (0.3, False)), ("1e-3 Millimetres", (1, False))],
)
def test_a_length_reads_with_its_unit(text, length):
    assert Length.of(text) == pytest.approx(length)


@pytest.mark.parametrize("text", ["0", "-3", "nan", "3 feet", "um", "1e999"])
def test_what_is_no_length_is_refused(text):
    with pytest.raises(unclump.UnclumpError, match="not a length"):
        Length.of(text)


def test_many_objects_are_each_measured_and_listed_in_their_order():
    radii = 3 + np.arange(1300) / 500
    objects = [[disc((50, 50), radius), *[disc((50, 50), 1)] * (n % 3 == 0)] for n, radius in enumerate(radii)]
    measured = unclump.measure(np.zeros((100, 100)), found := found_as(*objects))
    np.testing.assert_allclose(measured.objects["feret_min_px"], 2 * radii, rtol=1e-3)
    assert [[ring[0] for ring in rings] for rings in found.outlines.as_lists()] == [
        [tuple(ring[0]) for ring in rings] for rings in objects
    ]
