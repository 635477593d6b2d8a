import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolBar

from scenes import save_imagej
from unclump.images.source import Source
from unclump_desktop.jobs import Worker
from user import LEFT, MIDDLE, PLAIN, wait_until


def colour_at(user, point, canvas=None):
    at = user.at(point)
    return user.screen(canvas)[at.y(), at.x()]


def turn_wheel(user, point, notches):
    at = QPointF(user.at(point))
    event = QWheelEvent(
        at, at, QPoint(), QPoint(0, 120 * notches), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(user.canvas, event)


def test_a_dropped_folder_opens_and_its_pixels_lie_where_they_should(user, slides):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(Path("images").resolve()))])
    for event in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(user.window, event(QPointF(9, 99), Qt.DropAction.CopyAction, dropped, LEFT, PLAIN))
    turn_wheel(user.wait(), (150, 100), 8)
    pixel = slides["a"].pixels[103, 155]
    assert (colour_at(user, (155, 103)) == pixel).all()
    user.move((155, 103))
    assert user.window.status.readout.text() == f"x 155   y 103   value {', '.join(map(str, pixel))}"
    assert len([own for own in user.window.workspace.images.thumbnails.values() if own]) == 2


def test_zoom_keeps_the_pointers_place_and_panning_draws_what_a_fresh_view_would(counting):
    user, view = counting, counting.window.view
    before, fitted = user.at((200, 80)), view.zoom
    turn_wheel(user, (200, 80), 4)
    assert (user.at((200, 80)) - before).manhattanLength() <= 2 and view.zoom > 2 * fitted
    user.screen()
    user.drag((200, 80), (170, 100), MIDDLE)
    user.screen()
    QTest.keyPress(user.canvas, Qt.Key.Key_Space)
    user.drag((200, 80), (210, 75))
    QTest.keyRelease(user.canvas, Qt.Key.Key_Space)
    panned, shift = user.screen(), view.shift
    assert not user.session.annotations.areas and (user.at((220, 65)) - before).manhattanLength() <= 4
    view.zoom_by(2)
    user.screen()
    view.zoom_by(0.5)
    assert view.shift == pytest.approx(shift) and (np.abs(user.screen() - panned).max(2) > 40).mean() < 0.001
    assert user.key("F").window.view.zoom == fitted


def test_the_overlay_hides_and_the_bare_image_stands_beside_it(counting):
    user = counting.key("B").wait()
    turn_wheel(user, (100, 100), 3)
    width = min(user.canvas.width(), user.stage.twin.width()) - 150
    bare = user.screen(user.stage.twin)[:, :width]
    assert (user.screen()[:, :width] != bare).any()
    QTest.keyPress(user.canvas, Qt.Key.Key_H)
    assert (user.screen()[:, :width] == bare).all()
    QTest.keyRelease(user.canvas, Qt.Key.Key_H)
    assert (user.screen()[:, :width] != bare).any()


def test_contrast_channel_and_stages_change_the_screen_and_no_result(counting):
    user, display = counting, counting.stage.display
    project, outcome, screens = user.project, user.session.result, [user.screen()]
    for control in (*display.sliders.values(), display.channel):
        QTest.keyClick(control, Qt.Key.Key_Down if control is display.channel else Qt.Key.Key_PageDown)
        screens.append(user.screen())
    screens += [user.key("V").wait().screen() for _ in range(4)]
    assert len({screen.tobytes() for screen in screens}) == len(screens)
    assert user.project is project and user.session.result is outcome


def test_a_stack_shows_and_asks_how_it_is_to_be_read(user, slides):
    Path("stacks").mkdir()
    grey = slides["a"].pixels[..., 1].astype(np.uint16) * 200
    save_imagej("stacks/z.tif", np.stack([grey * 0 + 40000, grey, grey * 0 + 40000]), "ZYX")
    user.open("stacks").drag((100, 100), (120, 100))
    assert "3 slices" in user.wait().notice and "--" not in user.notice and user.states == ["failed"]
    user.press("Channels and stacks")
    QTest.keyClicks(user.dialog.findChild(type(user.stage.stages)), "One")
    assert len(user.press("OK", user.dialog).wait().found) > 0.8 * len(slides["a"].dots) and not user.notice


@pytest.mark.parametrize(("title", "count"), [("Coins", 24), ("A pile", 22)])
def test_an_example_runs_in_one_click_and_closes_without_a_question(user, title, count):
    assert abs(len(user.press(title).wait().found) - count) <= 1
    assert user.key("Ctrl+N").wait().window.start.isVisible() and not user.questions


def test_the_cells_example_learns_by_itself(user):
    user.press("Cells")
    wait_until(lambda: user.session.result and user.found.trained)
    assert len(user.found) > 150


def test_both_themes_fit_a_small_screen_and_every_tool_has_an_icon_and_a_key(counting):
    user, brightness = counting, []
    for theme, step in (("Dark", "Ctrl+2"), ("Light", "Ctrl+3")):
        user.menu("View", "Theme", theme).key(step).wait()
        brightness.append(user.screen(user.steps).mean())
        assert user.window.minimumSizeHint().width() < 1300 and user.window.minimumSizeHint().height() < 680
        bar = user.stage.findChild(QToolBar)
        for action in (one for one in bar.actions() if one.text() and one.isVisible()):
            assert bar.widgetForAction(action).isVisible() and not action.icon().isNull() and "(" in action.toolTip()
    assert brightness[0] < 90 and brightness[1] > 190
    keys = [key.toString() for action in user.window.findChildren(QAction) for key in action.shortcuts()]
    assert {key for key in keys if key and keys.count(key) > 1} == {"Return", "Enter"}  # each step has its own "done"


def test_no_image_is_decoded_on_the_windows_own_thread(user, slides, monkeypatch):
    threads, fetch = set(), Source.fetch
    monkeypatch.setattr(Source, "fetch", lambda *given: threads.add(threading.current_thread()) or fetch(*given))
    user.open("images").drag((100, 100), (120, 100))
    user.key("D", "V", "Ctrl+R").wait().screen()
    assert threads and threading.main_thread() not in threads


@pytest.mark.parametrize(("patient", "delivered"), [(False, [3]), (True, [1, 3])])
def test_work_that_is_no_longer_wanted_is_not_delivered(qtbot, patient, delivered):
    worker, results, started, go_on = Worker(None, patient), [], threading.Event(), threading.Event()
    worker.want(1, lambda job: started.set() or (go_on.wait() and 1), results.append, results.append)
    started.wait()
    for number in (2, 3, 3):
        worker.want(number, lambda job, number=number: number, results.append, results.append)
    go_on.set()
    wait_until(lambda: not worker.job)
    worker.close()
    assert results == delivered
