import numpy as np
import openpyxl
import pytest
import shapely

import unclump
from unclump.data.geometry import Rect
from unclump.io.annotations.dots import read_areas, write_areas, write_dots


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
        "1.5,2\n30,40.25\n",
        "1,5;2\n30;40,25\n",
        "sep=;\nCenterX;CenterY\n1,5;2\nCenterX;CenterY\n30;40,25\n",
        ",row,col\n0,2,1.5\n1,40.25,30\n",
        '"","x","y"\n"1",1.5,2\n"2",30,40.25\n',
        "x_um,y_um,x_px,y_px\n9,9,1.5,2\n9,9,30,40.25\n",
        "n,x,y\n1,1.5,2\n2,30,40.25\nTotal:,31.5,42.25\nMean,15.75,21.125\n",
        "Plate 7\n\n1.5;2\n30;40.25\n",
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
        ("1,2,3\n4,5,6\n", "no header row with the columns x, y"),
        ("x,y\n1,2\n3,four\n", "line 3: y is 'four'"),
        ("x,y\n1,\n", "line 2: y is empty"),
        ("x,y\nnan,1\n", "not a number"),
        ("x,y\n1,5,2,5\n", "4 values under 2 column names"),
        ('x,y\n"1,234",5\n', "decimal comma or a thousands comma"),
        ("x;y\n1.234;5,5\n", "decimal point or a thousands point"),
        ("x;y\n1.234;56\n", "decimal point or a thousands point"),
        ("size,mass\n1,2\n", "no header row"),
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
    rings = [Rect(10, 20, 40, 60).ring, np.array([[0, 0], [9, 0], [0, 9.5]])]
    assert read_areas(saved("x,y,width,height\n10,20,30,40\n"))[0].equals(shapely.Polygon(rings[0]))
    write_areas(tmp_path / "b.csv", rings)
    assert shapely.equals(read_areas(tmp_path / "b.csv"), list(map(shapely.Polygon, rings))).all()
    scattered = np.random.default_rng(0).integers(99, size=(30, 2))
    with pytest.raises(unclump.UnclumpError, match="needs the columns"):
        read_areas(saved("x,y\n" + "\n".join(f"{x},{y}" for x, y in scattered)))


def test_a_workbook_has_its_dots_on_any_sheet_or_on_one_for_each_image(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "dots.xlsx"
    book.active.append(["Notes only"])
    for name, rows in {
        "a": [[], ["Plate 1"], [None, "X", "Y"], [None, 1.234, "2,5"]],
        "b.png": [["x", "y"], [7, 8]],
    }.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        book.save(path)
        assert unclump.read_dots(path, blank("a.png")).points.tolist() == [[1.234, 2.5]]
    assert unclump.read_dots(path, blank("b.png")).points.tolist() == [[7, 8]]
    with pytest.raises(unclump.UnclumpError, match=r"covers 2 images, and c\.png is not among them"):
        unclump.read_dots(path, blank("c.png"))


def blank(name, pixel=None):
    return unclump.Image.from_array(np.zeros((50, 50)), name, pixel)


def test_lengths_need_a_pixel_size(saved):
    path = saved("X (nm),Y (nm)\n500,1500\n")
    assert unclump.read_dots(path, blank("a", (0.1, 0.5))).points.tolist() == [[5, 3]]
    with pytest.raises(unclump.UnclumpError, match="has no pixel size"):
        unclump.read_dots(path, blank("a"))


def test_one_table_may_cover_several_images(saved):
    path = saved("File,x,y\nC:\\lab\\day1\\a.tif,1,1\n,2,2\nday2/a.tif,3,3\nb.tif,4,4\n")
    assert unclump.read_dots(path, blank("day1/a.png")).points[:, 0].tolist() == [1, 2]
    assert unclump.read_dots(path, blank("B.TIF")).points[:, 0].tolist() == [4]
    for image, cause in ((blank("a.tif"), "could be"), (None, "covers 3 images")):
        with pytest.raises(unclump.UnclumpError, match=cause):
            unclump.read_dots(path, image)


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("x,y,Label\n1,1,a\n2,2,b\n3,3,a\n4,4,a\n", ["a", "b", "a", "a"]),
        ("label,centroid-0,centroid-1\n1,1,1\n2,2,2\n", None),
        ("x,y,class\n1,1,2.0\n2,2,2\n", ["2", "2"]),
        ("x,y,class\n1,1,Trüb  a\n2,2,tru\u0308b A\n", ["Trüb a"] * 2),
        ("1,1,live\n2,2,dead\n", ["live", "dead"]),
    ],
)
def test_a_column_is_classes_unless_it_numbers_the_objects(saved, text, classes):
    assert unclump.read_dots(saved(text)).classes == classes
