"""The window, by real clicks and keys."""

import threading
import time
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import shapely
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

import unclump
from truth import f1
from unclump.geometry import Rect
from unclump.io.dots import write_dots
from unclump_desktop.jobs import Runner
from user import CONTROL, LEFT, LONG, MIDDLE, RIGHT, Answer, User


@pytest.fixture
def user(qtbot, monkeypatch, slides):
    user = User(qtbot, monkeypatch)
    user.open("images")
    yield user
    user.leave()


def test_drag_dot_train_and_count_the_folder(user, slides):
    area = Rect(20, 20, 220, 200)
    user.drag(area[:2], area[2:])
    assert "Click once" in user.line
    for dot in slides["a"].dots[area.holds(slides["a"].dots)]:
        user.click(dot)
    plain = user.screen()
    user.bot.mouseClick(user.window.teaching.dots.button, LEFT)
    user.bot.waitUntil(lambda: user.session.model is not None, timeout=LONG)
    assert user.window.teaching.dots.button.text() == "Stop"  # a first model is in use while training goes on
    user.wait_for_count()
    assert f1(user.session.current.found, slides["a"]) > 0.93
    assert user.window.teaching.count.text() == f"{len(user.session.current.found)} objects"
    assert (user.screen()[..., 1] - plain[..., 1] > 20).mean() > 0.02

    user.bot.keyPress(user.canvas, Qt.Key.Key_H)
    assert not user.canvas.results.isVisible()
    user.bot.keyRelease(user.canvas, Qt.Key.Key_H)
    user.key("D")
    user.wait_for_count()
    assert f1(user.session.current.found, slides["b"]) > 0.93
    assert user.window.images.currentItem().text(2) == str(len(user.session.current.found))

    user.choose("out")
    user.key("R", CONTROL)
    user.wait_for_count()
    assert "2 of 2 images" in user.line
    assert f"b.png,,{len(user.session.current.found)}," in Path("out/counts.csv").read_text()


def test_the_picture_and_the_dots_lie_where_the_pixels_are(user, slides):
    user.canvas.zoom_by(4)
    for x, y in ((150, 120), (170, 135)):
        at = user.at((x, y))
        assert user.screen()[at.y(), at.x()].tolist() == slides["a"].pixels[y, x].tolist()
        user.click((x, y))
    np.testing.assert_allclose(user.marks.dots.points, [[150, 120], [170, 135]], atol=0.1)


def test_the_wheel_zooms_at_the_pointer_and_drags_pan(user):
    at, fitted = QPointF(user.at((60, 50))), user.canvas.zoom
    wheel = QWheelEvent(
        at,
        at,
        QPoint(),
        QPoint(0, 480),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(user.canvas.viewport(), wheel)
    assert user.canvas.zoom > 2 * fitted
    np.testing.assert_allclose(user.canvas.point_at(at), (60, 50), atol=0.5)
    user.drag((80, 70), (60, 50), MIDDLE)
    user.bot.keyPress(user.canvas, Qt.Key.Key_Space)
    user.drag((90, 75), (80, 70))
    user.bot.keyRelease(user.canvas, Qt.Key.Key_Space)
    np.testing.assert_allclose(user.canvas.point_at(at), (90, 75), atol=1)
    assert not user.marks
    user.key("F")
    assert user.canvas.zoom == fitted


def test_edits_can_be_removed_undone_and_redone(user):
    user.drag((10, 10), (200, 200))
    for point in ((50, 50), (90, 90), (-3, -3)):
        user.click(point)
    user.click((51, 50), RIGHT)
    user.click((140, 140), RIGHT)
    assert (len(user.marks.dots), len(user.marks.areas)) == (1, 1)
    user.click((200, 100), RIGHT)
    assert not user.marks.areas
    user.key("D")
    user.key("Z", CONTROL)
    user.key("Z", CONTROL)
    assert (user.session.current.path.name, len(user.marks.dots), len(user.marks.areas)) == ("a.png", 2, 1)
    user.key("Z", CONTROL | Qt.KeyboardModifier.ShiftModifier)
    assert len(user.marks.dots) == 1


def test_closing_asks_to_save_and_the_command_line_reads_what_was_saved(user):
    user.drag((10, 10), (200, 200))
    user.click((50, 60))
    user.answer(Answer.Cancel)
    assert not user.window.close()
    user.answer(Answer.Save)
    user.choose("kept")
    assert user.window.close()
    (example,) = unclump.load_examples("images/a.png", "kept", "kept/areas")
    np.testing.assert_allclose(example.dots.points, [[50, 60]], atol=0.3)
    assert shapely.Polygon(*example.areas).equals(shapely.Polygon(*user.marks.areas))


def test_loaded_dots_train_and_escape_stops(user, slides):
    user.choose("dots")
    user.menu("Load dots")
    assert len(user.marks.dots) == len(slides["a"].dots)
    user.key("T")
    assert user.document.working.busy
    user.key(Qt.Key.Key_Escape)
    user.document.working.close()
    QApplication.processEvents()
    assert user.session.model is None
    assert user.window.teaching.dots.button.text() == "Train"


def test_trouble_is_a_message(user, slides):
    user.click((50, 50))
    assert "Dots outside areas are not learned" in user.line
    assert not user.window.teaching.dots.button.isEnabled()
    write_dots("dots/a.csv", unclump.Dots(slides["a"].dots[:12]))
    user.choose("dots")
    user.menu("Load dots")
    user.key("T")
    user.wait_for_count()
    assert "dotted only in part" in user.line
    Path("broken.png").write_text("<b>")
    user.document.open([Path("broken.png")])
    user.bot.waitUntil(lambda: "broken.png is damaged" in user.line)
    assert len(user.session.entries) == 2


def test_a_replaced_job_never_delivers(qtbot):
    runner, results, go = Runner(None), [], threading.Event()
    runner.start(lambda _: go.wait() and "old", results.append, results.append)
    runner.start(lambda _: 1 / 0, results.append, results.append)
    go.set()
    qtbot.waitUntil(lambda: not runner.busy)
    runner.close()
    QApplication.processEvents()
    assert len(results) == 1
    assert "ZeroDivisionError" in results[0]


def test_no_image_is_decoded_on_the_windows_own_thread(user, monkeypatch):
    threads, decode = set(), imagecodecs.png_decode
    monkeypatch.setattr(imagecodecs, "png_decode", lambda data: threads.add(threading.current_thread()) or decode(data))
    user.key("D")
    user.bot.waitUntil(lambda: bool(threads) or time.sleep(0.01) or False)
    user.click((50, 60))
    assert threading.main_thread() not in threads
