import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image as Picture

import unclump
from scenes import save_imagej
from unclump.io.templates import read_templates

SQUARE = [[5, 5], [45, 5], [45, 45], [5, 45]]
HOLE = [[20, 20], [30, 20], [30, 30], [20, 30]]


def test_a_template_comes_back_whole_after_its_folder_has_moved(tmp_path):
    (tmp_path / "job/images").mkdir(parents=True)
    Picture.new("L", (60, 50), 7).save(tmp_path / "job/images/a.png")
    image = unclump.open_image(tmp_path / "job/images/a.png")
    unclump.write_template(tmp_path / "job/shapes/t.json", unclump.Template(SQUARE, image, (HOLE,), "Schräubchen"))
    shutil.move(tmp_path / "job", tmp_path / "moved")
    back = unclump.read_template(tmp_path / "moved/shapes/t.json")
    assert (back.outline.tolist(), back.holes[0].tolist(), back.name) == (SQUARE, HOLE, "Schräubchen")
    assert (back.shape.area, back.image.read().mean()) == (1500, 7)


def test_a_template_of_format_1_opens():
    template = unclump.read_template(Path(__file__).parents[1] / "fixtures" / "template-1.json")
    assert (template.name, template.shape.area, template.image) == ("washer", 1500, None)


def test_a_stored_template_keeps_its_magnification_and_how_its_image_was_read(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "calibrated-1.json", tmp_path)
    save_imagej(tmp_path / "a.tif", np.arange(8, dtype=np.uint8).repeat(2500).reshape(2, 2, 2, 50, 50), "TZCYX")
    template = unclump.read_template(tmp_path / "calibrated-1.json")
    assert (template.pixel_size_um, template.image.read().mean()) == (0.5, 7)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_template_saved_by_a_text_editor_reads(tmp_path, encoding):
    text = json.dumps({"outline": [*SQUARE[::-1], SQUARE[-1]], "note": "closed, and the other way round"}, indent=2)
    (tmp_path / "t.json").write_text(text, encoding, newline="\r\n")
    assert unclump.read_template(tmp_path / "t.json").shape.area == 1600


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "t.json").write_text('{"version": 2, "outline": "in some new form"}')
    with pytest.raises(unclump.UnclumpError, match="newer Unclump"):
        unclump.read_template(tmp_path / "t.json")


def test_templates_of_one_name_in_two_folders_stay_two_classes(tmp_path):
    for folder in ("nut", "bolt"):
        unclump.write_template(tmp_path / folder / "shape.json", unclump.Template(SQUARE))
    assert [one.name for one in read_templates(sorted(tmp_path.glob("*/*.json")))] == ["bolt/shape", "nut/shape"]


def test_a_figure_of_eight_keeps_both_loops():
    eight = unclump.Template(np.array([[0, 0], [40, 40], [40, 0], [0, 40]]))
    assert eight.shape.area == pytest.approx(800, rel=0.1)


def pieces(path, *boxes):
    geometry = shapely.geometry.mapping(shapely.MultiPolygon([shapely.box(*box) for box in boxes]))
    path.write_text(json.dumps({"type": "Feature", "geometry": geometry, "properties": {}}))
    return path


@pytest.mark.parametrize("gap", [2, 10, 30])
def test_a_template_in_pieces_is_joined_and_the_user_is_told(tmp_path, caplog, gap):
    template = unclump.read_template(pieces(tmp_path / "t.geojson", (0, 0, 60, 30), (60 + gap, 0, 100 + gap, 30)))
    assert template.shape.area == pytest.approx((100 + gap) * 30, rel=0.1)
    assert np.ptp(template.outline, axis=0) == pytest.approx([100 + gap, 30], abs=0.5)
    assert "2 pieces" in caplog.text


def test_a_speck_beside_a_template_is_no_piece_and_distant_pieces_are_refused(tmp_path, caplog):
    template = unclump.read_template(pieces(tmp_path / "t.geojson", (0, 0, 60, 30), (200, 0, 202, 2)))
    assert (template.shape.area, caplog.text) == (pytest.approx(1800), "")
    with pytest.raises(unclump.UnclumpError, match="2 pieces that lie far apart"):
        unclump.read_template(pieces(tmp_path / "t.geojson", (0, 0, 60, 30), (300, 0, 340, 30)))
