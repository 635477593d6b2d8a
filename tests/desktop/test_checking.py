from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from scipy.spatial import KDTree

from user import CONTROL, LEFT, RIGHT, SHIFT


def counts(user):
    summary = user.wait().session.result.measured.summary
    return [summary[name] for name in ("found", "added", "removed", "count")]


def clearing(user):
    grid = np.mgrid[20:300:4, 20:240:4].reshape(2, -1).T
    return grid[KDTree(user.found.centres).query(grid)[0].argmax()]


def cell(table, row, column=0):
    return table.visualRect(table.model().index(row, column)).center()


def test_objects_are_added_removed_moved_and_reclassified(trained):
    user = trained.key("Ctrl+2")
    n, centres, gap = len(user.found), user.found.centres, clearing(user)
    user.click(gap)
    assert counts(user) == [n, 1, 0, n + 1]
    user.click(centres[5], RIGHT)
    assert counts(user) == [n, 1, 1, n] and user.steps.detail.text() == f"{n} found, 1 added, 1 removed"
    user.drag(centres[9], centres[9] + 5)
    assert counts(user) == [n, 1, 1, n] and KDTree(user.found.centres).query(centres[9] + 5)[0] < 1
    user.drag((-0.4, -0.4), (150, 255), keys=SHIFT)
    left = int((user.found.centres[:, 0] <= 150).sum())
    assert user.key("2").wait().found.counts == {"object": n - left, "class 2": left}
    assert counts(user.key("Del"))[3] == n - left and user.count == f"{n - left} objects"
    assert counts(user.key(*["Ctrl+Z"] * 5)) == [n, 0, 0, n]


def test_a_checked_image_is_frozen_until_it_is_released(counting):
    user, before = counting.key("Ctrl+2", "Return").wait(), counts(counting)
    user.click(user.found.centres[0], RIGHT)
    assert "frozen" in user.notice and user.states == ["checked", "not run"]
    user.key("Ctrl+1", "L").drag((100, 100), (150, 100))
    assert counts(user.key("Ctrl+R")) == before and user.states == ["checked", "done"]
    assert counts(user.key("U")) != before and user.states == ["done", "done"]


def test_areas_hold_for_one_image_or_for_all(trained):
    user = trained.key("Ctrl+R").wait()
    whole = user.session.overview.table["final"]
    user.key("Ctrl+2", "X").drag((-0.4, -0.4), (160, 255.4))
    assert user.wait().found.centres[:, 0].min() > 159
    user.key("C").click((50, 50))
    assert "Nothing counts there" in user.notice
    assert user.key("Ctrl+3").wait().session.overview.table["final"][1] == whole[1]
    user.key("Ctrl+2", "I").press("New areas").drag((60, 28), (260, 228), keys=SHIFT)
    assert np.hypot(*(user.key("D").wait().found.centres - (160, 128)).T).max() < 101
    user.click((60, 128), RIGHT)
    assert len(user.wait().found) == whole[1]


def test_sizes_are_limited_in_the_images_own_unit(trained):
    user, n = trained.key("Ctrl+2").press("Type it"), len(trained.found)
    user.type(user.box, "half")
    assert user.dialog
    user.type(user.box, "0,5")
    user.type(user.steps.check.sizes["min_size"], "10")
    assert user.wait().session.result.measured.objects["diameter_um"].min() >= 10 and 0 < len(user.found) < n
    user.type(user.steps.check.sizes["max_size"], "big")
    assert "not a length" in user.notice and user.project.settings.max_size is None


def test_the_doubtful_come_first(counting):
    counting.key("L").drag((100, 100), (134, 100))
    user = counting.key("Ctrl+R").wait()
    doubts, seen = user.session.result.doubts(), []
    while "No more" not in user.key("N").notice:
        seen.append(doubts[user.found.clumps[user.session.selection[0]]])
        assert user.window.view.seen.holds(user.found.centres[user.session.selection]).all()
    assert seen == sorted(doubts, reverse=True)[: len(seen)] and seen
    assert user.key("Shift+N").session.frame_id.file == 2 and "No more" in user.key("Shift+N").notice


def test_the_tables_sort_copy_and_follow_the_canvas(trained):
    user = trained.key("Ctrl+R").wait()
    QTest.mouseClick(user.result_tabs.images.viewport(), LEFT, pos=cell(user.result_tabs.images, 1))
    assert user.session.frame_id.file == 2
    header, *rows = (line.split("\t") for line in user.wait().press("Copy").clipboard.splitlines())
    assert [row[header.index("final")] for row in rows][1] == str(len(user.found))

    table, sizes = user.tab("Objects").result_tabs.objects, user.session.result.measured.objects["diameter_px"]
    QTest.mouseClick(table.horizontalHeader().viewport(), LEFT, pos=QPoint(cell(table, 0, 2).x(), 8))
    QTest.mouseClick(table.viewport(), LEFT, pos=cell(table, 0))
    assert sizes[user.session.selection].tolist() == [sizes.min()]
    user.click(user.found.centres[sizes.argmax()])
    assert [index.row() for index in table.selectionModel().selectedRows()] == [len(sizes) - 1]
    QTest.keyClick(table, Qt.Key.Key_C, CONTROL)
    assert [float(line.split("\t")[2]) for line in user.clipboard.splitlines()[1:]] == pytest.approx(np.sort(sizes))
    user.click(clearing(user))
    assert not user.session.annotations.corrections


def test_a_name_is_pasted_as_text_and_folders_are_compared(user, slides):
    for name, folder in (("a", "=cmd()"), ("b", "treated")):
        Path("all", folder).mkdir(parents=True)
        Path(f"images/{name}.png").rename(f"all/{folder}/1.png")
    user.open("all").drag((100, 100), (120, 100))
    assert user.key("Ctrl+R").wait().press("Copy").clipboard.splitlines()[1].startswith("'=cmd()/1.png\t")
    assert user.tab("Counts").session.overview.series.labels == ["=cmd()", "treated"]


def test_a_run_can_be_stopped_and_other_results_are_not_replaced_unasked(counting):
    user = counting.key("Ctrl+R", "Ctrl+.")
    assert "Stopped" in user.notice and not user.document.user_tasks["running"]
    Path("out").mkdir()
    Path("out/counts.csv").write_text("mine")
    user.will(Path("out"), "Keep").key("Ctrl+E").wait()
    assert Path("out/counts.csv").read_text() == "mine"
    user.will(Path("out"), "Replace").key("Ctrl+E").wait()
    assert "a.png" in Path("out/counts.csv").read_text()
