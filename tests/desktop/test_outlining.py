"""Teaching by an outline, by real clicks and keys."""

import csv
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

import piles
import unclump
from unclump.rings import resampled, to_points
from user import CONTROL, LEFT, RIGHT, Answer, User


@pytest.fixture
def user(qtbot, monkeypatch, bins):
    user = User(qtbot, monkeypatch)
    user.open("bins")
    tabs = user.window.teaching.tabs
    qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(1).center())
    yield user
    user.leave()


def top_outline(pile, corners=60):
    """Around the wanted object that is least hidden."""
    index = max(np.flatnonzero(pile.kinds >= 0), key=lambda n: pile.shows(n, pile.objects[n][0]).mean())
    return to_points(resampled(pile.objects[index][0], corners))


def draw(user, pile):
    ring = top_outline(pile)
    user.drag(ring[0], ring[0], through=ring[1:])


def test_draw_match_step_through_the_views_and_count_the_folder(user, bins):
    assert "Drag around one" in user.line
    draw(user, bins["a"])
    assert user.document.counting.busy  # the drag came back before the search did
    user.wait_for_count()
    assert piles.f1(user.session.found, bins["a"]) > 0.9
    assert user.window.teaching.count.text() == f"{len(user.session.found)} objects"

    screens, lines = [], []
    for _ in range(4):
        user.key("v")
        screens.append(user.screen())
        lines.append(user.line)
    assert [word in line for word, line in zip(("edges", "voted", "owns", "Dashed"), lines, strict=True)] == [True] * 4
    assert all((one != other).any(2).sum() > 1000 for one, other in combinations(screens, 2))
    user.bot.mouseClick(list(user.window.teaching.outline.steps.values())[1], LEFT)
    assert (user.screen() == screens[1]).all()

    user.key("d")
    user.wait_for_count()
    assert piles.f1(user.session.found, bins["b"]) > 0.9
    user.choose("out")
    user.key("r", CONTROL)
    user.wait_for_count()
    counts = [int(row["count"]) for row in csv.DictReader(Path("out/counts.csv").read_text().splitlines())]
    assert counts == [len(entry.found) for entry in user.session.entries]


@pytest.mark.parametrize("closing", ["first corner", "enter"])
def test_clicked_corners_make_a_template_that_can_be_undone_and_removed(user, bins, closing):
    corners = top_outline(bins["a"], 14)
    for corner in [*corners, (5, 5)]:
        user.click(corner)
    user.click((5, 5), RIGHT)  # takes the stray corner back
    assert not user.session.templates
    user.click(corners[0]) if closing == "first corner" else user.key(Qt.Key.Key_Return)
    (template,) = user.session.templates
    assert template.outline == pytest.approx(corners, abs=1)

    user.key("z", CONTROL)
    assert (user.session.templates, user.session.found, user.document.counting.busy) == ((), None, False)
    user.menu("Redo")
    user.wait_for_count()
    assert piles.f1(user.session.found, bins["a"]) > 0.8
    user.click(corners[3], RIGHT)
    assert (user.session.templates, user.session.found) == ((), None)


def test_escape_drops_a_half_drawn_outline(user):
    for corner in ((20, 20), (90, 20), (90, 90)):
        user.click(corner)
    user.key(Qt.Key.Key_Escape)
    user.key(Qt.Key.Key_Return)
    assert not user.session.templates


def test_an_outline_with_no_area_or_too_little_says_so(user):
    user.drag((50, 50), (150, 50), through=[(100, 50)])
    assert "no area" in user.line
    for corner in ((50, 50), (54, 50), (52, 54)):
        user.click(corner)
    user.key(Qt.Key.Key_Return)
    assert "too small" in user.line
    assert not user.session.templates


def test_templates_are_not_lost_on_closing_and_load_again(user, bins):
    draw(user, bins["a"])
    user.answer(Answer.Cancel)
    assert not user.window.close()
    user.choose("kept")
    user.key("s", CONTROL)
    assert not user.window.isWindowModified()
    assert piles.f1(unclump.match("bins/b.png", "kept/shape.json"), bins["b"]) > 0.9

    user.patch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (["kept/shape.json"], ""))
    user.menu("Load templates")
    user.bot.waitUntil(lambda: len(user.session.templates) == 2)
    user.wait_for_count()
    assert user.session.found.class_names == ("shape", "shape 2")
    assert piles.f1(user.session.found, bins["a"]) > 0.9  # each object is still counted once


def test_dots_and_outlines_keep_out_of_each_others_way(user, bins):
    draw(user, bins["a"])
    user.wait_for_count()
    user.key("p")
    user.click((30, 30))
    assert (len(user.marks.dots), user.session.found) == (1, None)
    user.key("o")
    assert len(user.session.found) == len(user.session.current.found) > 0
