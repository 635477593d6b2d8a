import numpy as np
import pytest

import unclump
from unclump.geometry import Rect
from unclump.io.dots import read_areas, tables_for, write_areas, write_dots


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return tmp_path / "a.csv"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n30,40.25\n",
        "X;Y\r\n1,5;2\r\n;\r\n30;40,25",
        "Plate 7, by hand\n\nid\tY (px)\tX (px)\n1\t2\t1.5\n\n2\t40.25\t30\n",
        '"x", "y", class\n"1,5", 2,\n30, 40.25,,\n',
        "x y\r1.5  2\r30 40.25\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, text, encoding):
    dots = unclump.read_dots(saved(text, encoding))
    assert (dots.points.tolist(), dots.classes) == ([[1.5, 2], [30, 40.25]], None)


@pytest.mark.parametrize("text", ["", "\n", "x,y\n", "x,y,class\n,,\n"])
def test_a_table_with_no_rows_is_an_empty_image(saved, text):
    assert unclump.read_dots(saved(text)).points.shape == (0, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2\n3,4\n", "no header row with the columns x, y"),
        ("x,y\n1,2\n3,four\n", "line 3: y is 'four'"),
        ("x,y\n1,\n", "line 2: y is empty"),
        ("x,y\nnan,1\n", "not a number"),
        ("x,y\n1,5,2,5\n", "4 values under 2 column names"),
        ('x,y\n"1,234",5\n', "decimal comma or a thousands comma"),
        ("x,y,x\n1,2,3\n", "two columns named x"),
        ("x,y,class\n1,2,live\n3,4,\n", "line 3: this dot has no class"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(saved, text, cause):
    with pytest.raises(unclump.UnclumpError, match=cause):
        unclump.read_dots(saved(text))


def test_classes_stay_text_in_a_spreadsheet_and_come_back_as_they_were(tmp_path):
    dots = unclump.Dots(np.array([[1.25, 2], [3, 4]]), ["=1+1", "living, green"])
    write_dots(tmp_path / "a.csv", dots)
    assert "'=1+1" in (tmp_path / "a.csv").read_text()
    back = unclump.read_dots(tmp_path / "a.csv")
    assert (back.points.tolist(), back.classes) == (dots.points.tolist(), dots.classes)


def test_areas_are_rectangles_or_polygons(saved, tmp_path):
    areas = read_areas(saved("x,y,width,height\n10,20,30,40\n"))
    np.testing.assert_array_equal(areas, [Rect(10, 20, 40, 60).ring])
    areas.append(np.array([[0, 0], [9, 0], [0, 9.5]]))
    write_areas(tmp_path / "b.csv", areas)
    assert [a.tolist() for a in read_areas(tmp_path / "b.csv")] == [a.tolist() for a in areas]


def test_each_image_finds_its_own_table(tmp_path):
    (tmp_path / "x").mkdir()
    for name in ("A.CSV", "x/a.csv", "b.c.csv"):
        (tmp_path / name).touch()
    tables = tables_for(["a.png", "x/a.png", "y/b.c.tif", "d.png"], tmp_path)
    assert list(tables.values()) == [tmp_path / "A.CSV", tmp_path / "x/a.csv", tmp_path / "b.c.csv", None]
    with pytest.raises(unclump.UnclumpError, match="could be for"):
        tables_for(["a.png", "a.tif"], tmp_path)
