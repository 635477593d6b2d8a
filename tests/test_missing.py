"""Pixels that have no value, or are transparent, were not searched."""

import numpy as np
import pytest
import tifffile

import unclump
from scenes import discs, save, table
from shapes import disc, found_as

HALF, _ = discs(9, size=(128, 128))
WHOLE = np.hstack([HALF, np.zeros_like(HALF)])
SEEN = np.arange(256) < np.full((128, 1), 128)
NO_DATA_TAG = 42113


def as_nan():
    tifffile.imwrite("a.tif", np.where(SEEN, WHOLE, np.nan).astype(np.float32))
    return "a.tif"


def as_no_data():
    tifffile.imwrite("a.tif", WHOLE, extratags=[(NO_DATA_TAG, "s", 0, "0")])
    return "a.tif"


FORMS = {
    "nan": as_nan,
    "no data": as_no_data,
    "alpha": lambda: save("a.png", np.dstack([WHOLE] * 3 + [SEEN * np.uint8(255)])),
    "masked": lambda: np.ma.masked_array(WHOLE, ~SEEN),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("made", FORMS.values(), ids=FORMS)
def test_a_missing_half_leaves_the_density_as_it_is(made):
    unclump.count_files([image := made()], "out", diameter=16)
    (row,) = table("out/counts.csv")
    assert (int(row["count"]), float(row["searched_area_px2"])) == (9, HALF.size)
    summary = unclump.measure(image, unclump.count(image, diameter=16)).summary
    assert summary["density_per_megapixel"] == pytest.approx(9e6 / HALF.size, rel=1e-4)


def test_an_area_to_include_counts_only_where_it_has_values():
    across = np.array([[63.5, -0.5], [191.5, -0.5], [191.5, 127.5], [63.5, 127.5]])
    measured = unclump.measure(as_nan(), found_as([disc((90, 60), 8)]), unclump.Rules(include=[across]))
    assert measured.summary["searched_area_px2"] == 64 * 128


def test_an_object_that_missing_pixels_cut_is_on_the_border():
    measured = unclump.measure(as_nan(), found_as([disc((60, 60), 8)], [disc((120, 60), 8)], [disc((200, 60), 8)]))
    assert (measured.summary["count"], measured.sized.tolist()) == (2, [True, False])


def test_scattered_dead_pixels_take_nothing_from_the_area():
    pixels = np.where(np.random.default_rng(0).random(HALF.shape) < 0.01, np.nan, HALF)
    summary = unclump.measure(pixels, unclump.count(pixels, diameter=16)).summary
    assert (summary["count"], summary["on_border"], summary["searched_area_px2"]) == (9, 0, HALF.size)


def test_objects_that_were_cut_out_on_a_transparent_ground_are_counted_and_sized():
    path = save("a.png", np.dstack([HALF] * 3 + [(HALF > 120) * np.uint8(255)]))
    summary = unclump.measure(path, unclump.count(path, diameter=16)).summary
    assert (summary["count"], summary["sized"], summary["searched_area_px2"]) == (9, 9, HALF.size)


def test_an_image_with_no_values_has_no_density_and_says_so():
    unclump.count_files([np.full((64, 64), np.nan)], "out", diameter=16)
    (row,) = table("out/counts.csv")
    assert (row["count"], float(row["searched_area_px2"]), row["density_per_megapixel"]) == ("0", 0, "")
    assert "missing" in row["flag"]
