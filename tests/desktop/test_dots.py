from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from scenes import save_video, table
from truth import f1
from unclump.data.geometry import Rect
from unclump.evaluation import match
from user import ALT, CONTROL, LEFT, RIGHT, SHIFT, wait_until

BOX = Rect(15, 15, 300, 240)


def test_from_no_dots_to_a_workbook_that_the_command_repeats(user, slides, run):
    user.open("images")
    assert "Drag across one" in user.advice and user.states == ["not run", "not run"]
    user.drag((100, 100), (120, 100))
    assert "first count" in user.wait().steps.detail.text() and "box" in user.advice

    user.drag(BOX[:2], BOX[2:])
    truth, own = slides["a"].dots[BOX.holds(slides["a"].dots)], user.key("S").session.annotations.table[:, :2]
    partners = match(truth, own, 8)
    for wrong in own[partners < 0]:
        user.click(wrong, RIGHT)
    for missed in np.delete(truth, partners[partners >= 0], 0):
        user.click(missed)
    assert not user.document.workers["learning"].job
    user.key("Return").wait()
    assert "too few to test it on" in user.steps.teach.dots.model.text() and user.found.trained
    assert f1(user.key("D").wait().found, slides["b"]) > 0.9

    # A correction outlives the model that it was made on, and undo brings that model back at once.
    gone, model = user.key("Ctrl+2").found.centres[np.argmax(user.found.scores)], user.project.learned
    user.click(gone, RIGHT)
    user.key("Ctrl+1", "A").wait().click(truth[0], RIGHT)
    wait_until(lambda: user.project.learned is not model)
    user.key("D")
    wait_until(lambda: user.session.result and user.session.fresh)
    assert np.hypot(*(user.found.centres - gone).T).min() > 4 and "1 removed" in user.steps.detail.text()
    assert user.key("Ctrl+Z").project.learned is model and user.session.frame_id.file == 1

    Path("out").mkdir()
    user.will(Path("cells"), Path("out")).key("Ctrl+S").wait().key("Ctrl+R").wait().press("Export").wait()
    assert user.states == ["done", "done"] and "Wrote the results" in user.notice
    header, *rows = openpyxl.load_workbook(next(Path("out").glob("*.xlsx")))["counts"].values
    shown = user.session.overview.table
    for name, column in (("found", "found"), ("removed", "removed"), ("count", "final")):
        assert [row[header.index(name)] for row in rows] == shown[column].tolist()

    user.press("Copy the command")
    command = user.clipboard.removeprefix("unclump ").removesuffix("out") + "again"
    assert run(command)[0] == 0 and table("again/objects.csv") == table("out/objects.csv")
    user.key("Ctrl+N").window.files.open([Path("cells.unclump-project")])
    wait_until(lambda: user.states)
    assert not user.project.needs_training and user.states == ["done", "done"]


def test_every_edit_of_dots_can_be_undone_and_redone(counting):
    user, history = counting, [counting.project]

    def did(count):
        assert len(user.session.annotations.dots) == count and user.project is not history[-1]
        history.append(user.project)

    for count, point in enumerate([(50, 50), (80, 50), (200, 200)], 1):
        user.click(point)
        did(count)
    assert "Grey dots" in user.advice
    user.drag((50, 50), (55, 70))
    did(3)
    assert user.session.annotations.dots[0][:2] == pytest.approx((55, 70), abs=0.5)
    user.drag((30, 30), (100, 100))
    did(3)
    user.click((200, 200), keys=ALT)
    did(2)
    user.drag((20, 20), (70, 90), keys=SHIFT)
    user.key("2")
    did(2)
    assert [dot.class_id for dot in user.session.annotations.dots] == [1, 0]
    user.key("Ctrl+A", "Del")
    did(0)
    user.click((30, 60), RIGHT)
    did(0)
    assert not user.session.annotations.areas
    for keys, projects in (("Ctrl+Z", history[-2::-1]), ("Ctrl+Shift+Z", history[1:])):
        for project in projects:
            assert (user.key(keys).project.annotated, user.project.settings) == (
                project.annotated,
                project.settings,
            )


def test_slips_of_the_hand_destroy_nothing_and_count_once(counting):
    user = counting
    user.click((50, 50))
    QTest.mouseDClick(user.canvas, LEFT, pos=user.at((50, 50)))
    user.click((50, 50), RIGHT, CONTROL)
    user.click((-4, 50))
    user.drag((90, 90), (93, 92))
    assert len(user.session.annotations.dots) == 2 and not user.session.annotations.areas


def test_a_box_that_is_plainly_not_dotted_is_asked_about(counting):
    counting.drag(BOX[:2], BOX[2:])
    counting.click((50, 50))
    counting.will("Go on").key("Return")
    assert "have no dot" in counting.questions[-1] and not counting.project.training_key


def test_a_class_is_renamed_in_its_list_without_another_count(counting):
    user, classes, finder = counting, counting.steps.teach.dots.classes, counting.project.detector_key
    for click in (QTest.mouseClick, QTest.mouseDClick):
        click(classes.viewport(), LEFT, pos=classes.visualItemRect(classes.topLevelItem(0)).center())
    user.type(classes.findChild(QLineEdit), "<b>dead cells 2")
    wait_until(lambda: user.project.settings.classes == ("<b>dead cells 2",), 5)
    assert user.project.detector_key == finder and user.session.frame_id.file == 1 and user.session.class_id == 0


def test_dots_of_many_classes_are_imported_and_shown(counting):
    Path("marks").mkdir()
    Path("marks/a.csv").write_text("x,y,class\n" + "".join(f"{20 + 20 * n},50,kind {n:02}\n" for n in range(12)))
    user = counting.will(Path("marks")).menu("File", "Import", "A folder").wait()
    assert [dot.class_id for dot in user.session.annotations.dots] == list(range(12)) and "Enter" in user.advice
    assert user.screen().any() and user.steps.teach.dots.classes.topLevelItem(11).text(0) == "kind 11"


def test_a_video_from_a_fixed_camera_is_counted_frame_by_frame(user):
    y, x = np.mgrid[:120, :160]
    walkers = [(30, 5, 7), (65, 7, -9), (100, 9, 11)]  # the row, the radius and the speed of each
    frames = [
        60
        + 150
        * (
            sum(np.hypot(x - 15 - n * speed % 130, y - row) < r for row, r, speed in walkers)
            + (np.hypot(x - 8, y - 50) < 6)
        )
        for n in range(16)
    ]
    Path("film").mkdir()
    save_video("film/walk.mp4", [frame.clip(0, 255).astype(np.uint8) for frame in frames])
    user.open("film").press("From one fixed").drag((6, 100), (24, 100))
    user.press("Size a far").drag((10, 30), (20, 30))
    assert user.key("D", "D").wait().stage.frames.value() == 2
    user.key("Ctrl+R").wait()
    series = user.session.overview.series
    assert series.by == "frame" and np.median(series.counts) == 3  # the disc that stands still is background
    user.tab("Counts")
    QTest.mouseClick(plot := user.result_tabs.counts.plot.viewport(), LEFT, pos=plot.rect().center())
    assert 6 <= user.session.frame_id.frame <= 9
