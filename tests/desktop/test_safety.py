import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from unclump.errors import UnclumpError
from unclump.project.database import ProjectDatabase
from unclump.project.detectors import ProjectDetector
from unclump.project.file import unnamed_projects
from user import RIGHT, User

NAME = Path("work.unclump-project")
DOTTING = """
import itertools, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from user import User, wait_until

application, user = QApplication([]), User()
user.open("images").drag((100, 100), (120, 100))
if sys.argv[1:]:
    user.will(Path(sys.argv[1])).key("Ctrl+S").wait()
for number in itertools.count(1):
    user.click((10 + 10 * (number % 30), 10 + 10 * (number // 30)))
    if number <= 12:
        wait_until(lambda: not user.document.workers["saving"].job)
    application.processEvents()
    print(number, flush=True)
"""


@pytest.mark.parametrize("named", [False, True])
def test_work_is_recovered_after_a_kill_in_mid_edit(qtbot, slides, named):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "-c", DOTTING, *[str(NAME)] * named]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as process:
        assert "25\n" in process.stdout
        process.kill()
    user = User().press("work" if named else "Recover the work").wait()
    dots = user.session.annotations.dots
    assert len(dots) >= 12 and [round(dot.x / 10) - 1 for dot in dots] == [n % 30 for n in range(1, len(dots) + 1)]
    assert len(user.found) > 30 and not user.notice
    user.leave()
    assert bool(user.questions) != named


def test_closing_asks_about_work_with_no_name_and_opens_as_it_was_left(counting):
    user = counting.key("Ctrl+2")
    user.click(user.found.centres[0], RIGHT)
    count = user.wait().count
    assert not user.will("Cancel").window.close() and not user.will("Save", "Cancel").window.close()
    user.will("Save", Path("work")).key("Ctrl+N")
    assert user.session.frame_id is None and unnamed_projects() == []
    user.window.files.open([NAME])
    assert user.wait().count == count and user.states == ["done", "not run"] and "work" in user.window.windowTitle()


def test_discarded_work_is_not_offered_again(counting):
    counting.will("Discard").key("Ctrl+N")
    assert counting.session.frame_id is None and unnamed_projects() == []


def test_a_project_that_is_open_twice_says_so(counting):
    counting.will(NAME).key("Ctrl+S").wait()
    other = User().will(NAME).press("Open a project").wait()
    assert "open in another window" in other.notice and other.count == counting.count
    other.leave()
    assert unnamed_projects() == []


def test_moved_images_are_found_again_with_their_marks(counting):
    counting.click((50, 50))
    count = counting.wait().count
    shutil.move("images", "moved")
    user = counting.key("D", "A").wait()
    assert "no longer in" in user.notice
    user.will(Path("moved")).press("Find the missing").wait()
    assert user.count == count and len(user.session.annotations.dots) == 1 and user.states[0] == "done"


def test_an_image_that_has_changed_is_counted_again_with_a_warning(counting):
    other = counting.key("D").wait().count
    shutil.copy("images/b.png", "images/a.png")
    user = counting.key("A").wait()
    assert "changed on the disk" in user.notice and user.count == other
    assert not user.press("Keep my marks").notice


@pytest.mark.parametrize("choice", ["Keep my marks", "Discard them"])
def test_the_check_of_an_image_that_has_changed_is_set_aside_until_the_user_decides(counting, choice):
    first = counting.count
    other = counting.key("Ctrl+2", "Return", "D").wait().count
    shutil.copy("images/b.png", "images/a.png")
    user = counting.key("A").wait()
    assert "set aside" in user.notice and user.count == other != first and user.states[0] == "done"
    user.press(choice).wait()
    assert (user.count, user.states[0]) == ((first, "checked") if "Keep" in choice else (other, "done"))
    assert not user.notice and "set aside" in user.key("Ctrl+Z").wait().notice


def test_an_unreadable_file_and_a_failed_job_are_messages_beside_their_images(user, slides, monkeypatch):
    Path("images/0.png").write_bytes(Path("images/a.png").read_bytes()[:3000])
    Path("images/1.tif").write_text("not an image")
    detect = ProjectDetector.detect
    monkeypatch.setattr(
        ProjectDetector,
        "detect",
        lambda own, image, *more: 1 / 0 if image.name == "b.png" else detect(own, image, *more),
    )
    assert "0.png" in user.open("images").notice and "1.tif" in user.key("D").wait().notice
    user.key("D").wait().drag((100, 100), (120, 100))
    assert user.key("Ctrl+R").wait().states == ["failed", "failed", "done", "failed"]
    assert "fault" in user.key("D").wait().notice and user.count == "No count"


def test_a_save_that_fails_is_told_and_tried_again(counting, monkeypatch):
    def full(database):
        raise UnclumpError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(ProjectDatabase, "commit", full)
        counting.click((50, 50))
        assert "not being saved" in counting.wait().notice
    counting.click((80, 80))
    assert not counting.wait().notice
    counting.will("Save", NAME).key("Ctrl+N").window.files.open([NAME])
    assert len(counting.wait().session.annotations.dots) == 2


def test_an_image_taken_off_the_list_comes_back_with_its_marks(counting):
    counting.click((50, 50))
    assert counting.menu("File", "Remove this image").project.listed == [2]
    assert counting.key("Ctrl+Z").wait().session.frame_id.file == 1 and len(counting.session.annotations.dots) == 1


def test_paths_that_will_not_do_are_named_and_the_others_open(user, slides):
    Path("empty").mkdir()
    NAME.write_text("junk" * 100)
    user.window.files.open([NAME])
    assert NAME.name in user.wait().notice
    user.window.files.open([Path("empty"), Path("images")])
    assert "holds no images" in user.wait().notice and len(user.project.listed) == 2
