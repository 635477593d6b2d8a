from pathlib import Path

import numpy as np
import pytest
import shapely
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import piles
from scenes import table
from unclump.data.geometry import DIRECTIONS
from unclump.data.rings import spaced, to_points
from user import RIGHT

SQUARE = np.array([[100, 100], [160, 100], [160, 150], [100, 150]])


def templates(user):
    return user.project.settings.templates


def overlap(one, other):
    one, other = (shapely.Polygon(ring).buffer(0) for ring in (one, other))
    return (one & other).area / (one | other).area


@pytest.fixture
def outlining(user, bins):
    return user.open("bins").press("By outline")


def test_from_a_drawn_outline_to_sizes_in_nanometres(outlining, bins):
    user = outlining
    assert "around one whole object" in user.advice
    user.trace(to_points(spaced(bins["a"].wanted[-1][0], 2)))
    assert piles.f1(user.wait().found, bins["a"]) > 0.85

    screens = [user.screen()] + [user.key("V").wait().screen() for _ in range(4)]
    assert len({screen.tobytes() for screen in screens}) == 4 and (screens[0] == screens[-1]).all()

    user.key("Ctrl+2", "K").drag((50, 280), (150, 281))
    user.press("All the images", user.dialog).type(user.box, "250 nm")
    Path("out").mkdir()
    user.key("Ctrl+R").wait().will(Path("out")).key("Ctrl+E").wait().tab("Sizes")
    truth = 2.5 * np.median(
        [2 * np.sqrt(region.area / np.pi) for pile in bins.values() for region in piles.regions(pile)]
    )
    d50 = float(user.result_tabs.sizes.words.text().split("D50")[1].split("nm")[0])
    written = [float(row["diameter_nm"]) for row in table("out/objects.csv") if row["on_border"] == "0"]
    assert d50 == pytest.approx(truth, rel=0.05) and d50 == pytest.approx(np.median(written), rel=0.005)


@pytest.mark.parametrize("closing", ["Return", "the first corner"])
def test_a_polygon_is_drawn_and_its_corners_are_edited(outlining, closing):
    user = outlining.key("G")
    for corner in [*SQUARE, (90, 120)]:
        user.click(corner)
    user.click((0, 0), RIGHT)
    user.key(closing) if closing == "Return" else user.click(SQUARE[0])
    assert overlap(templates(user)[0].outline, SQUARE) > 0.97
    user.drag((160, 150), (180, 170))
    user.drag((130, 100), (130, 80))
    user.click((100, 150), RIGHT)
    assert overlap(templates(user)[0].outline, [(100, 100), (130, 80), (160, 100), (180, 170)]) > 0.95
    user.click((140, 110), RIGHT)
    assert not templates(user) and len(templates(user.key("Ctrl+Z"))) == 1


def test_what_is_half_drawn_or_no_shape_makes_no_template(outlining):
    user = outlining.key("G")
    for corner in SQUARE:
        user.click(corner)
    user.key("Esc", "Return", "O").drag((20, 20), (200, 20), through=[(100, 20)])
    assert not templates(user) and "outline" in user.notice


@pytest.mark.parametrize("tool", ["W", "M"])
def test_a_click_or_a_few_along_the_edge_outline_an_object(user, tool):
    from PIL import Image as Picture

    y, x = np.mgrid[:200, :260]
    Path("one").mkdir()
    Picture.fromarray(np.where(np.hypot(x - 120, y - 100) < 40, 190, 60).astype(np.uint8)).save("one/disc.png")
    user.open("one").press("By outline").key(tool)
    disc = (120, 100) + 40 * DIRECTIONS
    for point in [(125, 95)] if tool == "W" else [*disc[::8], disc[0]]:
        user.click(point)
        user.wait()
    assert overlap(templates(user)[0].outline, disc) > 0.93 and len(user.found) == 1


def test_templates_are_classes_and_their_ranges_show_on_the_image(outlining):
    user = outlining
    for centre in (80, 200):
        user.trace(centre + 25 * DIRECTIONS)
    assert len(user.project.settings.classes) == 2
    user.session.set(display=user.session.display._replace(opacity=0))
    screens = [user.screen(), user.press("Scale", user.steps).screen(), user.press("Rotation").screen()]
    assert len({screen.tobytes() for screen in screens}) == 3
    user.type(user.steps.teach.outline.scales[0], "200")
    assert (user.project.settings.scale, user.project.settings.angle) == ((1.4, 2.0), (-30, 30))
    assert len(user.press("Remove").project.settings.classes) == 1


def test_an_imported_template_finds_its_copies(outlining, bins):
    outlining.will(Path("tool.json")).press("Import").wait()
    assert piles.f1(outlining.found, bins["a"]) > 0.85 and len(outlining.project.listed) == 2


def test_each_engine_teaches_the_other(counting, slides):
    user, found = counting.key("Ctrl+2"), counting.found
    lone = np.flatnonzero((found.clump_sizes[found.clumps] == 1) & (np.abs(found.centres - 140).max(1) < 90))
    user.click(found.centres[lone[np.argmax(found.scores[lone])]])
    matches = user.key("T").wait().found
    assert matches.source == "template" and len(matches) > 0.7 * len(slides["a"].dots)
    score, counts, undos = user.steps.teach.outline.score, [len(user.found)], len(user.session.undos)
    for key in (Qt.Key.Key_End, Qt.Key.Key_Home):
        QTest.keyClick(score, key)
        assert not user.document.workers["searching"].job
        counts.append(len(user.wait().found))
    assert counts[1] < counts[0] <= counts[2] and len(user.session.undos) == undos + 1

    user.key("Ctrl+Z").wait().key("Shift+T")
    assert user.session.by_dots and len(user.session.annotations.dots) >= len(matches) - 3 and "Enter" in user.advice
    user.press("Complete with").wait()
    assert (len(user.found), user.found.size_of) == (len(found), "whole")
