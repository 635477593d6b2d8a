"""A project never passes off an old count as a new one."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

import unclump
import unclump_resources
from projects import FIRST, SECOND, fixed, outcome, sized, surveyed
from scenes import discs, save, table
from unclump import version
from unclump.data.geometry import points_of
from unclump.engines.regions.model import Model
from unclump.errors import MarksOutdated
from unclump.project import edits
from unclump.project.database import ProjectDatabase
from unclump.project.file import ProjectFile
from unclump.project.running import search_all
from unclump.project.saving import load
from unclump.project.values import DottedArea, DrawnTemplate

NAME, FIXTURES = Path("work.unclump-project"), Path(__file__).parents[1] / "fixtures"
RUN = f"run {NAME} -o out"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, count in (("a", 3), ("b", 5)):
        save(f"images/{name}.png", discs(count)[0])
    return sized("images", 16)


def searched_and_saved(project):
    (project_file := ProjectFile()).save_as(project, NAME)
    search_all(project, project_file.results)
    project_file.close(project)


def checked(project):
    return project.with_annotations(FIRST, checked=outcome(project).frozen())


def corrected(project):
    return fixed(project, FIRST, lambda own, corrections: own.removing(corrections, [0]))


@pytest.mark.parametrize("change", ["nothing", "version", "weights"])
def test_results_are_cached_for_one_version_and_one_set_of_weights(project, monkeypatch, change):
    searched_and_saved(project)
    searches, detect = [], Model.detect
    monkeypatch.setattr(Model, "detect", lambda *given: searches.append(1) or detect(*given))
    if change == "version":
        monkeypatch.setattr(version, "__version__", "99")
    if change == "weights":
        monkeypatch.setattr(unclump_resources, "WEIGHTS", unclump_resources.WEIGHTS[1:])
    assert [row.count for row in unclump.run_project(NAME, "out")] == [3, 5]
    assert len(searches) == 2 * (change != "nothing")


@pytest.mark.parametrize("reviewed", [checked, corrected])
@pytest.mark.parametrize("exported_before", [False, True])
def test_a_replaced_image_is_counted_afresh_and_flagged(project, run, reviewed, exported_before):
    searched_and_saved(reviewed(project))
    if exported_before:
        run(RUN)
    save("images/a.png", discs(8)[0])
    _, out, errors = run(RUN)
    first, second = table("out/counts.csv")
    assert (first["count"], first["checked"], first["removed"], second["flag"].count("changed")) == ("8", "0", "0", 0)
    assert "changed" in first["flag"] and "a.png" in out + errors


def test_a_check_holds_again_once_its_picture_is_back(project, run):
    searched_and_saved(checked(corrected(project)))
    save("images/a.png", discs(8)[0])
    run(RUN)
    save("images/a.png", discs(3)[0])
    run(RUN)
    assert [table("out/counts.csv")[0][name] for name in ("count", "checked")] == ["2", "1"]


def test_marks_on_a_replaced_image_are_kept_or_discarded_as_the_user_says(project):
    project = corrected(project)
    save("images/a.png", discs(8)[0])
    project = surveyed(project)
    with pytest.raises(MarksOutdated):
        edits.with_dots(project, FIRST, [(5.0, 5.0)], [0])
    assert len(edits.with_dots(project, SECOND, [(5.0, 5.0)], [0]).annotations(SECOND).dots) == 1
    assert [len(outcome(edit(project, 1)).found) for edit in (edits.keeping_marks, edits.without_marks)] == [7, 8]


def dotted(project):
    area = DottedArea(((0.0, 0.0), (127.0, 0.0), (127.0, 95.0), (0.0, 95.0)), done=True)
    return edits.with_dots(project.with_annotations(FIRST, areas=(area,)), FIRST, discs(3)[1], [0] * 3)


def outlined(project):
    ring = points_of(outcome(project).found.outlines.rings(0)[0])
    return edits.with_template(project, DrawnTemplate(ring, frame_id=FIRST)).with_settings(teaching="outline")


@pytest.mark.parametrize("taught", [dotted, outlined])
def test_nothing_is_learned_from_marks_on_another_picture(project, run, taught):
    (project_file := ProjectFile()).save_as(project := taught(project), NAME)
    project_file.close(project)
    save("images/a.png", discs(8, 4)[0])
    status, out, errors = run(RUN)
    assert status == 1 and "a.png has changed" in out + errors


def test_a_released_project_notices_a_replaced_image_and_needs_no_new_training(tmp_path):
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    with closing(ProjectDatabase(tmp_path / "taught-1.unclump-project")) as database:
        project = surveyed(load(database))
    assert project.active_model and not project.needs_training and not project.outdated_files
    shutil.copy(tmp_path / "images/b.png", tmp_path / "images/a.png")
    assert surveyed(project).outdated_files == {1}
