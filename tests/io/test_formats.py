"""Other programs' dots and outlines, written here as those programs write them."""

import json
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import roifile
import shapely
import tifffile
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask
from skimage.measure import regionprops

import unclump
from scenes import discs, save, save_imagej, save_turned
from unclump import Reading, UnclumpError, files
from unclump.data.rings import region_of_mask

DOTS = np.array([[10.0, 20], [70, 5], [33, 41]])


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def point_roi(points, **fields):
    roi = roifile.ImagejRoi.frompoints(np.array(points, float))
    vars(roi).update(roitype=roifile.ROI_TYPE.POINT, **fields)
    return roi


def rois(name, *some):
    roifile.roiwrite(name, some if name.endswith("zip") else some[0], mode="w" if name.endswith("zip") else None)
    return name


def results(name, points, area=0, more=""):
    return write(
        name, " ,Area,Mean,X,Y\n" + "".join(f"{n},{area},9,{x},{y}\n" for n, (x, y) in enumerate(points, 1)) + more
    )


def cell_counter(name, points, pages=(1, 1, 1)):
    markers = "".join(
        f"<Marker><MarkerX>{x:.0f}</MarkerX><MarkerY>{y:.0f}</MarkerY><MarkerZ>{z}</MarkerZ></Marker>"
        for (x, y), z in zip(points, pages, strict=True)
    )
    kind = f"<Marker_Type><Type>2</Type><Name>live</Name>{markers}</Marker_Type>"
    return write(name, f"<CellCounter_Marker_File><Marker_Data>{kind}</Marker_Data></CellCounter_Marker_File>")


def goose(name, **images):
    points = {f"{image}.png": {"bird": [{"x": x + 0.5, "y": y + 0.5} for x, y in own]} for image, own in images.items()}
    return write(name, {"classes": ["bird"], "points": points})


def labelme(name, shapes, **more):
    return write(
        name, {"shapes": [{"label": "a", "shape_type": kind, "points": points} for kind, points in shapes], **more}
    )


def dot_mask(name, points, shape):
    mask = np.zeros(shape, np.uint8)
    mask[tuple(np.array(points, int).T[::-1])] = 1
    return save(name, mask)


@pytest.mark.parametrize("code", range(1, 9))
def test_dots_land_on_their_objects_whether_or_not_the_program_turned_the_picture(code):
    shown = np.zeros((48, 80), np.uint8)
    shown[tuple(DOTS.astype(int).T[::-1])] = [1, 2, 3]
    pixels = save_turned("a.png", shown, code)
    image, stored = unclump.open_image("a.png"), np.array([np.argwhere(pixels == n)[0, ::-1] for n in (1, 2, 3)], float)
    made = [rois("d.roi", point_roi(stored)), results("d.csv", stored), cell_counter("d.xml", stored)]
    made += [goose("d.pnt", a=stored.tolist()), labelme("d.json", [("point", [list(dot + 0.5)]) for dot in DOTS])]
    made += [dot_mask("shown.png", DOTS, shown.shape), *[dot_mask("stored.png", stored, pixels.shape)] * (code > 4)]
    for path in made:
        assert sorted(unclump.read_dots(path, image).points.tolist()) == sorted(DOTS.tolist()), path


@pytest.mark.parametrize(
    ("unit", "pixel"), [("um", 0.2), ("um", 3), ("nm", (125, 250)), ("inch", 1 / 300), ("um", None)]
)
@pytest.mark.parametrize("area", [0, 12])
def test_imagejs_results_are_in_the_unit_of_its_calibration(unit, pixel, area):
    image = unclump.open_image(save_imagej("a.tif", np.zeros((48, 80), np.uint8), pixel=pixel, unit=unit))
    path = results("Results.csv", (DOTS + 0.5 * bool(area)) * (pixel or 1), area)
    np.testing.assert_allclose(unclump.read_dots(path, image).points, DOTS, atol=1e-3)


def test_results_in_pixels_of_a_calibrated_image_read_and_summaries_are_no_dots():
    image = unclump.open_image(save_imagej("a.tif", np.zeros((48, 80), np.uint8), pixel=0.2))
    path = write("r.csv", " ,Label,Area,X,Y\n1,a.tif:0020-0010,0,70,20\n2,Mean,0,70,20\n3,SD,0,0,0\n")
    dots = unclump.read_dots(path, image)
    assert (dots.points.tolist(), dots.classes) == ([[70, 20]], None)


def test_results_that_may_be_in_either_unit_are_refused():
    image = unclump.open_image(save("a.png", np.zeros((48, 80), np.uint8)), Reading(pixel_size_um=0.2))
    with pytest.raises(UnclumpError, match="pixels or in micrometres"):
        unclump.read_dots(results("r.csv", DOTS * 0.2), image)


def test_dots_go_to_their_frames_and_planes():
    save_imagej("a.tif", np.zeros((3, 2, 2, 48, 80), np.uint8), "TZCYX")
    places = [(0, 0), (2, 1), (2, 0)]
    pages = [1 + 4 * t + 2 * z for t, z in places]
    counters = {"counters": np.zeros(3, np.uint8), "counter_positions": np.array(pages, np.uint32)}
    napari = "".join(f"\n{n},{t},{z},{y},{x}" for n, ((t, z), (x, y)) in enumerate(zip(places, DOTS, strict=True)))
    for path in (
        cell_counter("d.xml", DOTS, pages),
        rois("d.roi", point_roi(DOTS, **counters)),
        rois(
            "d.zip",
            *(point_roi([d], t_position=t + 1, z_position=z + 1) for d, (t, z) in zip(DOTS, places, strict=True)),
        ),
        write("d.csv", "index,axis-0,axis-1,axis-2,axis-3" + napari),
    ):
        for stack, wanted in (("max", {0: [10], 2: [70, 33]}), (2, {2: [70]}), ("time", {0: [10], 4: [33], 5: [70]})):
            examples = unclump.load_examples("a.tif", path, reading=Reading(stack=stack))
            assert {one.image.frame: one.dots.points[:, 0].tolist() for one in examples} == wanted, path
    with pytest.raises(UnclumpError, match="which of the 3 frames"):
        unclump.load_examples("a.tif", write("d.csv", "x,y\n1,2"), reading=Reading(stack=1))


def test_one_file_teaches_only_the_images_that_it_has_dots_for():
    for name in "abc":
        save(f"birds/{name}.png", np.zeros((48, 80), np.uint8))
    examples = unclump.load_examples("birds", goose("all.pnt", a=DOTS.tolist(), b=[]))
    assert [(one.image.name, len(one.dots)) for one in examples] == [("a.png", 3)]
    with pytest.raises(UnclumpError, match="names none of these images"):
        unclump.load_examples("birds", write("one.csv", "x,y\n1,2"))


def test_dots_may_lie_beside_their_images_or_inside_them():
    pixels, counters = np.zeros((48, 80), np.uint8), {"counters": np.array([0, 1, 1], np.uint8)}
    save_imagej("job/a.tif", pixels, ROI=point_roi(DOTS, **counters).tobytes())
    save("job/b.png", pixels)
    rois("job/b.roi", point_roi(DOTS[:1]))
    assert [one.dots.classes for one in unclump.load_examples("job", "job")] == [["0", "1", "1"], ["0"]]
    dot_mask("masks/c_mask.png", DOTS, pixels.shape)
    save("masks/c.png", pixels)
    assert [(one.image.name, len(one.dots)) for one in unclump.load_examples("masks", "masks")] == [("c.png", 3)]
    save("masks/d.png", pixels)
    with pytest.raises(UnclumpError, match=r"has no d\.csv"):
        unclump.load_examples("masks", "masks")


def test_marks_of_another_size_of_image_are_refused():
    image = unclump.Image.from_array(np.zeros((96, 160)))
    for path in (dot_mask("d.png", DOTS, (48, 80)), labelme("d.json", [], imageWidth=80, imageHeight=48)):
        with pytest.raises(UnclumpError, match="made on an image of 80 x 48"):
            unclump.read_dots(path, image)


def painted(values, ground=0, radius=8):
    centres = discs(len(values))[1]
    pixels = np.full((96, 128, *np.shape(values[0])), ground, np.uint8)
    for centre, value in zip(centres.astype(int).tolist(), values, strict=True):
        cv2.circle(pixels, centre, radius, value, -1)
    return pixels, centres


@pytest.mark.parametrize(
    ("name", "values", "ground", "soft", "classes"),
    [
        ("binary.png", [255] * 6, 0, 0, None),
        ("inverted.png", [0] * 6, 255, 0, None),
        ("soft.png", [255] * 6, 0, 1.2, None),
        ("lossy.jpg", [(255, 0, 0)] * 6, 255, 0, None),
        ("labels.png", [3, 200, 17, 90, 4, 255], 0, 0, None),
        ("coloured labels.png", [(n * 40, 9, 200 - n) for n in range(6)], 0, 0, None),
        ("classes.png", [1, 2] * 3, 0, 0, {"1": 3, "2": 3}),
        ("colours.png", [(255, 0, 0), (0, 255, 0)] * 3, 255, 0, {"#ff0000": 3, "#00ff00": 3}),
    ],
)
@pytest.mark.parametrize("radius", [2, 8])
def test_a_mask_gives_a_dot_for_each_object(name, values, ground, soft, classes, radius):
    pixels, centres = painted(values, ground, radius)
    about = unclump.inspect(save(name, cv2.GaussianBlur(pixels, (0, 0), soft) if soft else pixels), "dots")
    assert np.array(sorted(np.round(about["dots"]).tolist())) == pytest.approx(np.array(sorted(centres.tolist())))
    assert about["classes"] == classes


@pytest.mark.parametrize("ground", [0, 1])
def test_a_label_image_gives_the_centroids_and_areas_of_scikit_image(ground):
    seeds = np.random.default_rng(0).random((40, 2)) * [96, 128]
    labels = np.linalg.norm(np.indices((96, 128)).T[:, :, None] - seeds, axis=3).argmin(2).T * 1000 + ground
    tifffile.imwrite("a.tif", labels.astype(np.uint32))
    regions = regionprops(labels)
    np.testing.assert_allclose(unclump.read_dots("a.tif").points, [one.centroid[::-1] for one in regions])
    assert [one["area"] for one in unclump.inspect("a.tif", "outlines")["outlines"]] == [one.area for one in regions]


def test_single_pixels_that_touch_are_two_dots_and_a_photograph_is_none():
    assert len(unclump.read_dots(dot_mask("a.png", [*DOTS, DOTS[0] + 1], (48, 80)))) == 4
    assert len(unclump.read_dots(save("empty.png", np.zeros((9, 9), np.uint8)))) == 0
    from skimage import data

    for picture in (data.coins(), data.astronaut(), data.cell(), discs(9)[0]):
        with pytest.raises(UnclumpError, match="looks like a photograph"):
            unclump.read_dots(save("a.png", picture))


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_the_region_of_a_mask_is_its_pixels(mask):
    region, (rows, columns) = region_of_mask(mask), np.indices(mask.shape)
    assert (region.area, region.is_valid) == (mask.sum(), True)
    np.testing.assert_array_equal(shapely.contains_xy(region, columns, rows), mask)


def test_coco_masks_read_as_pycocotools_packs_them():
    mask = painted([1])[0] ^ painted([1], radius=3)[0]
    runs = coco_mask.encode(np.asfortranarray(mask))
    one = {"image_id": 7, "category_id": 1, "segmentation": runs | {"counts": runs["counts"].decode()}}
    annotations = [one, one | {"iscrowd": 1}, one | {"segmentation": [], "bbox": [2, 3, 10, 20]}]
    write("a.json", {"images": [{"id": 7, "file_name": "a.png"}], "annotations": annotations})
    ring, box = unclump.read_areas("a.json")
    assert (ring.equals(region_of_mask(mask)), box.bounds) == (True, (1.5, 2.5, 11.5, 22.5))


def test_qupaths_detections_are_the_objects_and_not_the_annotation_around_them():
    def feature(kind, side):
        properties = {
            "objectType": kind,
            "classification": {"names": ["Tumor", "Positive"]},
            "measurements": {"a": np.nan},
        }
        return {
            "type": "Feature",
            "geometry": shapely.box(0, 0, side, side).__geo_interface__,
            "properties": properties,
        }

    dots = unclump.read_dots(write("a.geojson", [feature("annotation", 90), feature("cell", 10)]))
    assert (dots.points.tolist(), dots.classes) == ([[4.5, 4.5]], ["Tumor: Positive"])


@pytest.mark.parametrize(
    ("body", "areas"),
    [
        ('<rect width="100%" height="100%" fill="white"/><circle cx="50" cy="50" r="20"/>', [400 * np.pi]),
        ('<g transform="rotate(30) scale(2 3)"><rect width="10" height="10" fill="none" stroke="red"/></g>', [600]),
        ('<path fill-rule="evenodd" d="M0 0h30v30h-30zM10 10h10v10h-10z"/>', [800]),
        ('<path d="M0 0h30v30h-30zM10 10h10v10h-10z"/><path d="M0 0L9 9" stroke="red"/>', [900]),
        ('<defs><polygon id="a" points="0,0 20,0 0,20"/></defs><use href="#a"/><use href="#a" x="40"/>', [200, 200]),
        (
            '<circle r="9" display="none"/><rect width="8" height="8"/><path d="M0 0h24v24H0z" fill="none"/>',
            [64],
        ),
    ],
)
def test_svg_shapes_are_in_user_units(body, areas):
    head = '<svg xmlns="http://www.w3.org/2000/svg" width="10mm" height="10mm" viewBox="0 0 100 100">'
    templates = unclump.read_templates([write("a.svg", f"{head}{body}</svg>")])
    assert [one.shape.area for one in templates] == pytest.approx(areas, rel=0.003)


def test_imagejs_areas_come_in_all_its_kinds():
    box = {"left": 10, "top": 10, "right": 50, "bottom": 30}
    knots = roifile.ImagejRoi.frompoints(20 * np.array([[np.cos(a), np.sin(a)] for a in np.arange(8) * np.pi / 4]) + 30)
    knots.options |= roifile.ROI_OPTIONS.SPLINE_FIT
    kinds = [roifile.ImagejRoi(roitype=roifile.ROI_TYPE(kind), name=f"r{kind}", **box) for kind in (1, 2, 3)]
    rounded = roifile.ImagejRoi(roitype=roifile.ROI_TYPE.RECT, rounded_rect_arc_size=10, name="round", **box)
    areas = [one.shape.area for one in unclump.read_templates([rois("a.zip", *kinds, rounded, knots)])]
    assert areas == pytest.approx([800, 200 * np.pi, 700 + 25 * np.pi, 400 * np.pi], rel=0.005)


def test_naparis_shapes_are_outlines_and_not_their_corners():
    rows = [
        f"{n},{kind},{v},{y},{x}"
        for n, kind in enumerate(["rectangle", "ellipse", "path"])
        for v, (y, x) in enumerate([(0, 0), (0, 40), (20, 40), (20, 0)])
    ]
    write("a.csv", "\n".join(["index,shape-type,vertex-index,axis-0,axis-1", *rows]))
    assert [one["area"] for one in unclump.inspect("a.csv")["outlines"]] == pytest.approx([800, 200 * np.pi], rel=1e-3)
    np.testing.assert_allclose(unclump.read_dots("a.csv").points, [[20, 10]] * 2)


def test_a_template_finds_the_image_that_it_was_drawn_on():
    save_imagej("a.tif", discs(3)[0], pixel=0.5)
    square = [[5, 5], [25, 5], [25, 25], [5, 25]]
    roi = roifile.ImagejRoi.frompoints(square)
    named = [labelme("notes/b.json", [("polygon", square)], imagePath="..\\a.tif"), rois("a.roi", roi)]
    for template in (*unclump.read_templates(named), unclump.read_template(rois("b.roi", roi), image="a.tif")):
        assert (template.image.name, template.pixel_size_um, template.shape.bounds) == (
            "a.tif",
            0.5,
            (4.5, 4.5, 24.5, 24.5),
        )
    assert unclump.read_template("b.roi").image is None


def test_a_soft_silhouette_with_specks_is_one_smooth_outline():
    pixels = cv2.circle(np.full((200, 200, 3), 250, np.uint8), (100, 100), 60, (200, 30, 30), -1, cv2.LINE_AA)
    pixels[5:8, 5:8] = 0
    for name in ("a.png", "a.jpg"):
        template = unclump.read_template(save(name, pixels))
        assert 4 * np.pi * template.shape.area / template.shape.length**2 > 0.98
        assert (template.size, template.to_scale) == (pytest.approx(60.5 * np.sqrt(np.pi), rel=0.01), False)


def test_an_archive_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_ARCHIVE_BYTES", 10**5)
    for name in ("a.zip", "a.xlsx"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.roi", bytes(10**6))
        with pytest.raises(UnclumpError, match="unpacks to more than the limit"):
            unclump.read_dots(name)


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_reads_or_gets_one_line(seed):
    rng, square = np.random.default_rng(seed), [[5, 5], [25, 5], [25, 25], [5, 25]]
    made = [rois("d.zip", point_roi(DOTS)), rois("d.roi", roifile.ImagejRoi.frompoints(square)), results("d.csv", DOTS)]
    made += [cell_counter("d.xml", DOTS), goose("d.pnt", a=DOTS.tolist()), labelme("d.json", [("polygon", square)])]
    made += [write("d.svg", '<svg><path d="M0 0c5 9 9 20 30 30h-30z"/></svg>'), dot_mask("d.png", DOTS, (48, 80))]
    for path in map(Path, made):
        whole = np.frombuffer(path.read_bytes(), np.uint8)
        for _ in range(25):
            damaged = whole.copy()
            damaged[rng.integers(len(whole), size=2)] = rng.choice(whole, 2)
            path.write_bytes(damaged.tobytes())
            try:
                assert np.isfinite(unclump.read_dots(path).points).all()
            except UnclumpError as error:
                assert (path.name in str(error), "\n" in str(error)) == (True, False)


def test_whole_pixels_from_find_maxima_are_not_taken_for_lengths():
    image = unclump.open_image(save_imagej("a.tif", np.zeros((48, 80), np.uint8), pixel=3))
    assert unclump.read_dots(write("r.csv", " ,X,Y\n1,70,5\n2,33,41"), image).points.tolist() == DOTS[1:].tolist()


def test_a_mask_of_an_area_is_its_marked_part_however_that_is_shown():
    mask = np.zeros((40, 60), np.uint8)
    mask[:, :45] = 255
    tifffile.imwrite("inverted.tif", mask, photometric="miniswhite")
    selection = {"ROI": roifile.ImagejRoi.frompoints([[0, 0], [45, 0], [45, 20], [0, 20]]).tobytes()}
    made = ["inverted.tif", save("a.png", mask // 255), save("a.jpg", mask), save_imagej("left.tif", mask, **selection)]
    made += [save("alpha.png", np.dstack([0 * mask, mask])), save_imagej("photo.tif", discs(5)[0], **selection)]
    assert [unclump.read_areas(path)[0].area for path in made] == [1800] * 5 + [900]
    with pytest.raises(UnclumpError, match="photograph"):
        unclump.read_areas(save("photo.png", discs(5)[0]))


def test_a_drawing_that_copies_itself_without_end_is_refused():
    copies = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 9 + "</g>" for n in range(12))
    with pytest.raises(UnclumpError, match="over the limit"):
        unclump.read_templates([write("a.svg", f'<svg><rect id="g0" width="9" height="9"/>{copies}</svg>')])


def test_an_image_does_not_take_the_dots_of_its_namesake_in_another_folder():
    for day in (1, 2):
        save(f"in/day{day}/a.png", np.zeros((48, 80), np.uint8))
    (example,) = unclump.load_examples("in", write("d.csv", "image,x,y\nC:/lab/day2/a.png,1,2\nb.png,3,4"))
    assert example.image.path.parent.name == "day2"
    with pytest.raises(UnclumpError, match=r"could be day1/a\.png or day2/a\.png"):
        unclump.load_examples("in", write("d.csv", "image,x,y\na.png,1,2"))


def test_an_area_drawn_on_one_frame_holds_for_all_unless_others_have_their_own():
    frames = unclump.open_frames(save_imagej("a.tif", np.zeros((3, 48, 80), np.uint8), "TYX"))
    some = [roifile.ImagejRoi.frompoints([[0, 0], [9, 0], [0, 9]], position=at) for at in (1, 2)]
    for drawn, wanted in ((some[:1], [1, 1, 1]), (some, [0, 1, 1])):
        assert [len(unclump.read_areas(rois("a.zip", *drawn), frame)) for frame in frames] == wanted
