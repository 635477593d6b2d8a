import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from projects import FIRST, SECOND, detected, fixed, outcome, sized, surveyed
from unclump.data.geometry import DIRECTIONS, Rect, points_of
from unclump.errors import UnclumpError
from unclump.project import edits, exchange
from unclump.project.database import ProjectDatabase
from unclump.project.file import ProjectFile, unnamed_projects
from unclump.project.relinking import locate_missing
from unclump.project.results import ProjectResults, RunState, review_frame

FIXTURES = Path(__file__).parents[1] / "fixtures"
NAME = Path("work.unclump-project")


def with_everything(folder):
    project = exchange.model_from(FIXTURES / "raw-1.unclump")(sized(folder))
    project = edits.with_area(
        edits.with_dots(project, FIRST, np.array([[10, 20], [30.5, 40]]), [0, 1]), FIRST, Rect(0, 0, 99, 99).ring
    )
    project = edits.with_outline(edits.renamed(project, 1, "dead ☠"), FIRST, 50 + 10 * DIRECTIONS)
    project = edits.with_limits(
        edits.calibrated(project, 1, 0.25, True), 2, exclude=(points_of(Rect(0, 0, 40, 40).ring),)
    )
    project = fixed(project, FIRST, lambda own, corrections: own.removing(corrections, [0]))
    project = fixed(project, SECOND, lambda own, corrections: own.adding(corrections, (160.0, 3.0), 1))
    return project.with_annotations(SECOND, checked=outcome(project, SECOND).frozen()).with_settings(min_size="5 px")


def saved(project, path=NAME):
    project_file = ProjectFile()
    project_file.save_as(project, path)
    project_file.close(project)
    return path


def reopened(path=NAME):
    project, project_file, warning = ProjectFile.open(path)
    project_file.close(project)
    assert not warning
    return project


def parts(project):
    return (
        project.settings,
        project.files,
        project.annotated,
        project.file_info,
        project.learned.origin,
        project.detector_key,
    )


def test_all_of_a_project_comes_back_and_nothing_else_is_left_beside_it(slides):
    project = with_everything("images")
    assert parts(reopened(saved(project))) == parts(project)
    assert sorted(path.name for path in Path().iterdir()) == ["dots", "images", NAME.name]


def test_the_stored_project_of_format_1_opens_whole(slides):
    project = surveyed(reopened(Path(shutil.copy(FIXTURES / "work-1.unclump-project", NAME))))
    assert [project.path(file) for file in project.listed] == [Path(f"images/{n}.png").resolve() for n in "ab"]
    assert project.settings.classes == ("object", "dead ☠") and project.settings.min_size == "5 px"
    assert (
        project.annotations(FIRST).dots == ((10, 20, 0), (30.5, 40, 1)) and len(project.annotations(FIRST).areas) == 1
    )
    assert len(project.settings.templates[0].outline) == 24 and project.pixel_size(2) == (0.25, 0.25)
    assert project.active_model.model.trained and len(project.rules(2).exclude) == 1
    assert outcome(project).measured.summary["removed"] == 1
    frozen = review_frame(project, SECOND, None).measured.summary
    assert (frozen["checked"], frozen["added"], frozen["count_dead ☠"]) == (1, 1, 1) and frozen["count"] > 30


def test_the_stored_results_of_format_1_open_and_are_out_of_date_in_a_later_version(tmp_path):
    project, project_file, _ = ProjectFile.open(Path(shutil.copy(FIXTURES / "counted-1.unclump-project", tmp_path)))
    assert [status.state for status in project_file.results.statuses(project)] == [RunState.OUT_OF_DATE] * 2
    for frame_id, count in ((FIRST, 62), (SECOND, 75)):
        detected = project_file.results.detections(project, frame_id, however_old=True)
        assert len(review_frame(project, frame_id, detected).found) == count
    project_file.close(project)


def test_a_project_moves_with_its_images(slides, tmp_path):
    saved(sized("images"))
    (moved := tmp_path / "elsewhere").mkdir()
    for name in (NAME, "images"):
        shutil.move(name, moved)
    project = surveyed(reopened(moved / NAME))
    assert project.path(1) == moved.resolve() / "images/a.png"
    assert not any(file_info.error or file_info.changed for file_info in project.file_info.values())


def test_missing_images_are_found_by_their_contents_and_not_by_their_names(slides):
    project = sized("images")
    Path("new/deep").mkdir(parents=True)
    Path("images/a.png").rename("new/b.png")
    Path("images/b.png").rename("new/deep/renamed.png")
    project = surveyed(project)
    assert all(file_info.missing for file_info in project.file_info.values())
    assert locate_missing(project, Path("new")) == {1: Path("new/b.png"), 2: Path("new/deep/renamed.png")}


def test_a_changed_image_is_noticed_and_a_touched_one_is_not(slides):
    project = sized("images")
    shutil.copy("images/b.png", "images/a.png")
    Path("images/b.png").touch()
    now = surveyed(project)
    assert [file_info.changed for file_info in now.file_info.values()] == [True, False]
    assert [now.search_key(file) == project.search_key(file) for file in (1, 2)] == [False, True]


@pytest.mark.parametrize("why", ["open in another window", "read-only"])
def test_a_project_that_cannot_be_written_opens_as_a_copy(slides, why):
    project, first, _ = ProjectFile.open(saved(sized("images")))
    if why == "read-only":
        first.close(project)
        NAME.chmod(0o444)
    before, (copy, second, warning) = NAME.read_bytes(), ProjectFile.open(NAME)
    second.save(copy.with_settings(min_size="9"))
    assert why in warning and not second.named and NAME.read_bytes() == before
    with pytest.raises(UnclumpError, match=why):
        second.save_as(copy, NAME)
    for project_file in (first, second):
        project_file.close(None)


def test_only_unnamed_work_that_no_window_holds_is_offered_again(slides):
    project, project_file = sized("images"), ProjectFile()
    project_file.save(project.with_settings(size=None))
    assert not project_file.path.exists()
    project_file.save(project)
    assert unnamed_projects() == []
    project_file.close(project)
    assert unnamed_projects() == [project_file.path]
    again = ProjectFile.open(project_file.path).file
    again.save_as(project, NAME)
    again.close(project)
    assert unnamed_projects() == [] and reopened().settings == project.settings


def test_a_file_that_is_deleted_while_open_is_written_again(slides):
    project, project_file, _ = ProjectFile.open(saved(sized("images")))
    NAME.unlink()
    project_file.close(project.with_settings(min_size="9"))
    assert reopened().settings.min_size == "9" and len(reopened().files) == 2


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 99", "newer Unclump"),
        ("PRAGMA application_id = 1", "not an Unclump project"),
        ("UPDATE parts SET content = x'00' WHERE name = 'work/settings'", "damaged"),
        ("DELETE FROM parts WHERE name = 'work/settings'", "Unclump project"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_left_alone(slides, statement, cause):
    with closing(sqlite3.connect(saved(sized("images")))) as database, database:
        database.execute(statement)
    before = NAME.read_bytes()
    with pytest.raises(UnclumpError, match=cause):
        ProjectFile.open(NAME)
    assert NAME.read_bytes() == before and not list(Path().glob(".*"))


@pytest.mark.parametrize("content", [b"", b"x,y\n1,2\n" * 200, None])
def test_what_is_no_project_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / NAME).write_bytes(content)
    with pytest.raises(UnclumpError, match=NAME.name):
        ProjectFile.open(tmp_path / NAME)


def test_a_result_that_arrives_while_an_old_one_is_looked_for_is_kept(slides, monkeypatch):
    project, database = sized("images"), ProjectDatabase(NAME, new=True)
    results = ProjectResults(database)

    def search_meanwhile(name):
        monkeypatch.undo()
        detected(project, FIRST, results.slot(project, FIRST))

    monkeypatch.setattr(database, "get", search_meanwhile)
    assert results.detections(project, FIRST, however_old=True) is None
    assert results.status(project, FIRST).state is RunState.DONE
