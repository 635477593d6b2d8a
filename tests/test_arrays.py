"""Arrays go wherever paths do, and results come out as labels and tables."""

import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import dask.array
import numpy as np
import pytest
import tifffile
import zarr
from skimage.measure import regionprops

import unclump
from scenes import contents, discs, save, save_imagej, table
from shapes import disc, found_as, lying, oblong
from unclump import Reading, UnclumpError
from unclump.images import source
from unclump.io.annotations.dots import write_dots
from unclump.io.exports import EXPORTS

NUCLEI, CENTRES = discs(7)
CHANNELS = np.stack([np.full_like(NUCLEI, 9), NUCLEI, discs(3, 5)[0]])  # channels first
SECOND = Reading(channels=[2])
TYPES = {
    "numpy": np.asarray,
    "zarr": lambda pixels: zarr.create_array({}, data=pixels, chunks=(32,) * pixels.ndim),
    "dask": lambda pixels: dask.array.from_array(pixels, chunks=32),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_imagej("a.tif", CHANNELS, "CYX")


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("made", TYPES.values(), ids=TYPES)
def test_an_array_gives_what_its_file_gives(made, axis):
    array, reading = made(np.moveaxis(CHANNELS, 0, axis)), replace(SECOND, pixel_size_um=0.5)
    ours, theirs = (unclump.count(own, diameter=16, reading=reading, channel_axis=axis) for own in (array, "a.tif"))
    assert len(ours) == 7
    np.testing.assert_array_equal(ours.outlines.vertices, theirs.outlines.vertices)
    measured = unclump.measure(array, ours, reading=reading, channel_axis=axis)
    np.testing.assert_equal(measured.objects, unclump.measure("a.tif", theirs, reading=reading).objects)
    assert measured.objects["diameter_um"] == pytest.approx(8, rel=0.1)
    unclump.write_overlay("ours.png", array, ours, reading=reading, channel_axis=axis)
    unclump.write_overlay("theirs.png", "a.tif", theirs, reading=reading)
    assert contents(".")["ours.png"] == contents(".")["theirs.png"]


@pytest.mark.parametrize("made", TYPES.values(), ids=TYPES)
def test_a_template_is_drawn_on_an_array_and_found_in_one(made):
    array = made(CHANNELS)
    template = unclump.Template(disc(CENTRES[0], 8), unclump.open_image(array, SECOND, channel_axis=0))
    assert len(unclump.match(array, template, channel_axis=0)) == 7
    assert [row.count for row in unclump.match_files([array], "out", template, channel_axis=0)] == [7]


def test_a_model_learns_from_arrays_and_remembers_their_channels():
    write_dots("dots/plate.csv", unclump.Dots(CENTRES))
    examples = unclump.load_examples({"plate": TYPES["dask"](CHANNELS)}, "dots", channel_axis=0)
    model = unclump.train(examples, diameter=16, reading=SECOND)
    assert [len(unclump.count(own, model, channel_axis=0)) for own in (CHANNELS, NUCLEI, "a.tif")] == [7, 7, 7]
    assert unclump.evaluate(examples, model)[None].f1 == 1


def test_an_opened_image_honours_a_further_reading():
    assert len(unclump.count(unclump.open_image("a.tif"), diameter=16, reading=Reading(channels=[3]))) == 3


def test_planes_and_time_points_of_an_array():
    stack = np.stack([discs(count)[0] for count in (2, 5, 3)])
    assert len(unclump.count(stack, diameter=16, reading=Reading(stack=2))) == 5
    np.testing.assert_array_equal(unclump.open_image(stack, Reading(stack="max")).read()[..., 0], stack.max(0))
    assert len(unclump.count(stack[:1], diameter=16)) == 2
    rows = unclump.count_files(stack, "out", diameter=16, reading=Reading(stack="time"))
    assert [(row.frame, row.count) for row in rows] == [(0, 2), (1, 5), (2, 3)]


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ((3, 96, 128), "ambiguous.*channel_axis"),
        ((40, 48, 50), "ambiguous"),
        ((2, 3, 96, 128), "ambiguous"),
        ((128,), "shape"),
        ((0, 128), "shape"),
    ],
)
def test_an_unclear_shape_is_refused(shape, cause):
    with pytest.raises(UnclumpError, match=cause):
        unclump.count(np.zeros(shape, np.uint8), diameter=16)


def test_a_large_array_is_read_in_parts(monkeypatch):
    class Watched:
        shape, dtype, largest = (2880, 3840), NUCLEI.dtype, 0

        def __getitem__(self, key):
            self.largest = max(self.largest, (part := whole[key]).size)
            return part

    whole = np.tile(NUCLEI, (30, 30))
    monkeypatch.setattr(source, "WHOLE_BYTES", 10**6)
    monkeypatch.setattr("unclump.imaging.tiling._STRIP_VALUES", 10**6)
    assert len(unclump.count(array := Watched(), diameter=16)) == 7 * 900
    assert array.largest < whole.size / 2


def test_a_batch_of_arrays_writes_what_their_files_would():
    unclump.count_files({"a.png": NUCLEI}, "ours", diameter=16, exports=["rois", "geojson", "coco"])
    unclump.count_files(save("a.png", NUCLEI), "theirs", diameter=16, exports=["rois", "geojson", "coco"])
    assert contents("ours") == contents("theirs")
    assert [row.count for row in unclump.count_files({"a.png": discs(2)[0]}, "ours", diameter=16, overwrite=True)] == [
        2
    ]


@pytest.mark.parametrize("name", [name for name, export in EXPORTS.items() if export.readable])
def test_an_export_of_an_array_reads_back(name):
    found, path = unclump.count(NUCLEI, diameter=16), EXPORTS[name].path.format("a")
    unclump.export(path, NUCLEI, found)
    dots = unclump.read_dots(path).points
    assert len(dots) == 7 and np.linalg.norm(dots[:, None] - CENTRES, axis=2).min(1).max() < 1.5


def test_an_export_refuses_an_unknown_format_its_own_image_and_another_images_objects():
    found = unclump.count(NUCLEI, diameter=16)
    for path, image, cause in (("a.doc", NUCLEI, "format"), ("a.tif", "a.tif", "itself"), ("b.csv", NUCLEI.T, "96 x")):
        with pytest.raises(UnclumpError, match=cause):
            unclump.export(path, image, found)
    assert list(contents(".")) == ["a.tif"]


def test_labels_agree_with_the_table_and_with_the_export():
    measured = unclump.measure(NUCLEI, unclump.count(NUCLEI, diameter=16))
    labels, frame = measured.found.to_labels(), measured.to_dataframe()
    regions = regionprops(labels, NUCLEI)
    assert labels.shape == NUCLEI.shape and [own.label for own in regions] == frame["object"].tolist()
    np.testing.assert_allclose([own.area for own in regions], frame["area_px2"], rtol=0.05)
    np.testing.assert_allclose([own.intensity_mean for own in regions], frame["mean_channel_1"], rtol=1e-4)
    for path in ("labels.tif", "objects.csv"):
        unclump.export(path, NUCLEI, measured.found)
    np.testing.assert_array_equal(tifffile.imread("labels.tif"), labels)
    assert list(table("objects.csv")[0])[2:] == list(frame)


def test_a_shared_pixel_is_labelled_as_the_upper_object():
    found = found_as([oblong((19.5, 19.5), 20, 20)], [oblong((29.5, 19.5), 20, 20)])
    assert np.bincount(lying(found, [1, 0]).to_labels((40, 50)).ravel()).tolist() == [1400, 200, 400]
    assert np.bincount(found.to_labels((40, 50)).ravel()).tolist() == [1400, 300, 300]


def test_no_objects_give_an_empty_table_with_its_columns():
    blank = np.zeros((60, 80))
    frame = unclump.measure(blank, unclump.count(blank, diameter=16)).to_dataframe()
    assert len(frame) == 0 and "area_px2" in frame


def test_pandas_is_not_needed():
    script = "import sys; sys.modules['pandas'] = None; import unclump as u; r = u.Reading(channels=[2])\n"
    script += "m = u.measure('a.tif', u.count('a.tif', diameter=16, reading=r)); print(m); m.to_dataframe()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "7 objects" in done.stdout and "to_dataframe needs pandas" in done.stderr


def test_a_notebook_shows_short_tables_in_which_names_stay_text():
    name = "<script>&"
    found = found_as(*([disc((x, 40), 3)] for x in range(5, 125)), names=(name, "b"))
    measured = unclump.measure(NUCLEI, found)
    for result in (measured, measured.found):
        page = ElementTree.fromstring(f"<div>{result._repr_html_()}</div>")
        assert name in [cell.text for cell in page.iter("td")] and len(list(page.iter("tr"))) < 30
        assert "120 objects" in repr(result) and len(repr(result)) < 100
