"""Each export, read back by a library that did not write it."""

import json
import uuid
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import read_roi
import shapely
import tifffile
from PIL import Image as Picture
from PIL import ImageSequence
from pycocotools.coco import COCO

import unclump
from scenes import discs, save, save_imagej, save_turned, table
from shapes import disc, found_as, lying, oblong
from unclump.display import scale_bar
from unclump.engines.regions.model import Model
from unclump.io.exports import labels
from unclump.io.tables import workbook

NAMES = ("=1+1", "trüb, 細胞")
OBJECTS = [[oblong((40, 40), 40, 30, 20)], [disc((62.3, 45), 18), disc((68, 45), 6)], [disc((120, 70), 12)]]
REGIONS = [shapely.Polygon(rings[0], rings[1:]) for rings in OBJECTS]


@pytest.fixture(autouse=True)
def three_objects(tmp_path, monkeypatch):
    """Every image holds two objects that overlap, the upper one with a hole, and one that the border cuts."""
    monkeypatch.chdir(tmp_path)
    found = lying(found_as(*OBJECTS, names=NAMES), [1, 0])
    monkeypatch.setattr(Model, "detect", lambda *_: found)


@pytest.fixture
def out():
    save_imagej("in/+a.tif", discs(0)[0], pixel=0.5)
    save_imagej("in/sub/007.tif", [discs(0)[0]] * 2, "TYX", finterval=2, tunit="min")
    unclump.count_files("in", "out", diameter=16, exports="all")
    return Path("out")


def assert_intact(shapes, shift=0.5):
    for shape, true in zip(shapes, REGIONS, strict=True):
        assert (shapely.transform(shape, lambda points: points - shift) ^ true).area < 1e-3 * true.area


def roi_shapes(path):
    def shape(roi):
        rings = roi["paths"] if roi["type"] == "composite" else [np.column_stack([roi["x"], roi["y"]])]
        return shapely.Polygon(rings[0], rings[1:])

    return [(shape(roi), roi) for roi in read_roi.read_roi_zip(path).values()]


def test_rois(out):
    assert_intact(shape for shape, _ in roi_shapes(out / "rois/+a.tif_RoiSet.zip"))
    frames = [roi["position"]["frame"] for _, roi in roi_shapes(out / "rois/sub/007.tif_RoiSet.zip")]
    assert frames == [1, 1, 1, 2, 2, 2]


def test_rois_lie_on_a_turned_picture_as_imagej_shows_it():
    shown = np.zeros((96, 128), np.uint8)
    shown[40, 40] = 255
    stored = save_turned("a.png", shown, 6)
    unclump.count_files("a.png", "out", diameter=16, exports="rois")
    centre = roi_shapes("out/rois/a.png_RoiSet.zip")[0][0].centroid
    assert stored[int(centre.y), int(centre.x)] == 255


def test_geojson(out):
    path = out / "geojson/+a.tif.geojson"
    assert_intact(shapely.from_geojson(path.read_bytes()).geoms)
    properties = json.loads(path.read_bytes())["features"][1]["properties"]
    assert properties["classification"]["name"] == NAMES[1]
    assert properties["measurements"]["area_um2"] == pytest.approx(REGIONS[1].area / 4, rel=1e-5)
    features = json.loads((out / "geojson/sub/007.tif.geojson").read_bytes())["features"]
    assert [feature["geometry"].get("plane", {"t": 0})["t"] for feature in features] == [0, 0, 0, 1, 1, 1]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_coco(out):
    coco = COCO(out / "coco.json")
    assert [(image["file_name"], image.get("frame")) for image in coco.imgs.values()] == [
        *(("+a.tif", None), ("sub/007.tif", 0), ("sub/007.tif", 1))
    ]
    rows, columns = np.indices((96, 128))
    for number, (one, true) in enumerate(zip(coco.imgToAnns[1], REGIONS, strict=True)):
        assert (coco.annToMask(one) != shapely.contains_xy(true, columns, rows)).sum() < 0.02 * true.area
        assert (one["area"], coco.cats[one["category_id"]]["name"]) == (
            pytest.approx(true.area, rel=1e-5),
            NAMES[number % 2],
        )
        assert np.cumsum(np.reshape(one["bbox"], (2, 2)), 0).ravel() - 0.5 == pytest.approx(true.bounds, abs=0.02)


@pytest.mark.parametrize("tiled", [False, True])
def test_labels_give_a_shared_pixel_to_the_upper_object(request, monkeypatch, tiled):
    monkeypatch.setattr(labels, "_TILED_PIXELS", 0 if tiled else 10**8)
    monkeypatch.setattr(labels, "_TILE", 48)
    out, (rows, columns) = request.getfixturevalue("out"), np.indices((96, 128))
    true = np.max(
        [n * shapely.contains_xy(region, columns + 1e-6, rows + 1e-6) for n, region in enumerate(REGIONS, 1)], 0
    )
    pages = [np.array(page) for page in ImageSequence.Iterator(Picture.open(out / "labels/sub/007.tif.tif"))]
    assert [(page != true).sum() < 5 for page in pages] == [True, True]
    assert unclump.open_image(out / "labels/+a.tif.tif").pixel_size_um == (0.5, 0.5)


def test_labels_number_every_object_however_many_and_small(monkeypatch):
    points = np.mgrid[:300, :220].reshape(2, -1).T
    found = found_as(*([oblong(point + 0.3, 0.2, 0.2)] for point in points))
    monkeypatch.setattr(Model, "detect", lambda *_: found)
    unclump.count_files(
        save("a.png", np.zeros((220, 300), np.uint8)), "out", diameter=9, exports="labels", overlays=False
    )
    np.testing.assert_array_equal(tifffile.imread("out/labels/a.png.tif").T.ravel(), np.arange(len(points)) + 1)


def test_the_tables_keep_names_as_text_and_units_apart(out):
    counts, objects = table(out / "counts.csv"), table(out / "objects.csv")
    assert [(row["image"], row["folder"], row["frame"], row["time_s"], row["pixel_width_um"]) for row in counts] == [
        ("'+a.tif", "", "", "", "0.5"),
        ("sub/007.tif", "sub", "0", "0.0", ""),
        ("sub/007.tif", "sub", "1", "120.0", ""),
    ]
    assert [row["class"] for row in objects[:2]] == ["'=1+1", NAMES[1]]
    assert [float(row["area_px2"]) for row in objects] == pytest.approx([one.area for one in REGIONS] * 3, rel=1e-5)
    assert [bool(row["area_um2"]) for row in objects] == [True] * 3 + [False] * 6
    assert (out / "objects.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_the_workbook_holds_both_tables_and_no_formula(request, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 5)
    out = request.getfixturevalue("out")
    book = openpyxl.load_workbook(out / "results.xlsx")
    assert book.sheetnames == ["counts", "objects", "objects 2"]
    for name, sheets in (("counts.csv", book.worksheets[:1]), ("objects.csv", book.worksheets[1:])):
        cells = [dict(zip(next(s.values), row, strict=True)) for s in sheets for row in list(s.values)[1:]]
        for got, row in zip(cells, table(out / name), strict=True):
            assert got == {
                key: None if not text else text.lstrip("'") if isinstance(got[key], str) else float(text)
                for key, text in row.items()
            }
    with zipfile.ZipFile(out / "results.xlsx") as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    "name", ["objects/+a.tif.json", "rois/+a.tif_RoiSet.zip", "geojson/+a.tif.geojson", "coco.json"]
)
def test_unclump_reads_its_own_outlines(out, name):
    assert_intact(unclump.read_areas(out / name, unclump.open_image("in/+a.tif")), 0)


def test_the_objects_of_all_frames_share_one_file_and_one_table_teaches_again(out):
    record = json.loads((out / "objects/sub/007.tif.json").read_bytes())
    assert [(one["frame"], one["clump"], one["lies_on"]) for one in record["objects"][3:]] == [
        (1, 3, []),
        (1, 4, [3]),
        (1, 5, []),
    ]
    assert "count" not in record
    examples = unclump.load_examples("in", out / "objects.csv")
    assert [(one.image.frame, one.dots.classes) for one in examples] == [(n, [*NAMES, NAMES[0]]) for n in (0, 0, 1)]


@pytest.mark.parametrize(
    ("longest", "pixel", "bar"),
    [
        (130, None, (100, "100 px")),
        (130, 0.004, (125, "500 nm")),
        (99, 0.5, (40, "20 µm")),
        (50, 6e5, (100 / 3, "20 m")),
    ],
)
def test_a_scale_bar_is_a_round_length(longest, pixel, bar):
    length, label = scale_bar(longest, pixel and (pixel, 9))
    assert (length, label) == (pytest.approx(bar[0]), bar[1])


def test_the_overlay_has_a_scale_bar_of_true_length_and_veils_what_is_excluded():
    image = unclump.Image.from_array(np.zeros((300, 500), np.uint8), pixel_size_um=0.25)
    rules = unclump.Rules(exclude=[oblong((400, 200), 100, 100)])
    unclump.write_overlay("a.png", image, unclump.measure(image, found_as(*OBJECTS), rules).found)
    picture = np.asarray(Picture.open("a.png")).min(2)
    assert np.flatnonzero(picture[313, :493][::-1] < 255)[0] == 20 / 0.25
    assert (picture[200, 400] > 40, picture[200, 300]) == (True, 0)


def test_a_label_image_does_not_identify_the_computer(out):
    with tifffile.TiffFile(out / "labels/+a.tif.tif") as file:
        assert uuid.UUID(tifffile.xml2dict(file.ome_metadata)["OME"]["UUID"]).version == 4
