"""Files that a release saved go on giving the tables that it wrote from them.

Each folder of `fixtures/outputs` holds a command, and what release 0.1.0 wrote when it was run in `fixtures`.
"""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from scenes import table
from truth import DIAMETER

FIXTURES = Path(__file__).parent / "fixtures"
CASES = sorted(path.name for path in (FIXTURES / "outputs").iterdir())
ASSAY = Path(__file__).parents[2] / "shared" / "data" / "marker_assay"
# Of a round or a square object, these are any one of several values that fit.
ARBITRARY = {"angle_deg", "mirrored", "orientation_deg", "object", "clump"}
MEASURED = re.compile(
    r"area|perimeter|diameter|feret|m..or_axis|aspect|circularity|solidity|mean_|d\d+_|sized|on_border"
)


@pytest.fixture
def fixtures(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "fixtures"))


def command_of(case):
    return Path("outputs", case, "command.txt").read_text().strip()


def agrees(cell, released):
    """Within what another processor's rounding can change."""
    try:
        return float(cell) == pytest.approx(float(released), rel=0.01, abs=0.02)
    except ValueError:
        return cell == released


def assert_same(rows, released, true_size=None):
    """The region engine's outlines are free-form where the release drew stars, so what they measure is only near."""
    assert len(rows) == len(released)
    names = released[0].keys() - ARBITRARY
    if released[0]["size_of"] == "visible":
        size = next(name for name in ("diameter_px", "d50_number_px") if name in names)
        ratios = [
            float(row[size]) / (true_size or float(old[size]))
            for row, old in zip(rows, released, strict=True)
            if old[size] and row[size]
        ]
        assert np.median(ratios) == pytest.approx(1, abs=0.06)
        names = {name for name in names if not MEASURED.match(name)}
    for name in names:
        assert np.mean([agrees(row[name], old[name]) for row, old in zip(rows, released, strict=True)]) > 0.97, name


def places(objects):
    images = sorted({row["image"] for row in objects})
    return [(float(row["x_px"]), float(row["y_px"]), 1e4 * images.index(row["image"])) for row in objects]


@pytest.mark.parametrize("case", CASES)
def test_a_released_file_gives_the_tables_that_it_gave(fixtures, run, case):
    assert run(f"{command_of(case)} --no-overlays -o out")[0] == 0
    counts, objects = (table(f"outputs/{case}/{name}.csv") for name in ("counts", "objects"))
    if counts[0]["model"] == "untrained":  # the file holds no model, and the built-in one has changed
        now, then = ([int(row["count"]) for row in own] for own in (table("out/counts.csv"), counts))
        assert now == pytest.approx(then, rel=0.05)
        return
    assert [row["count"] for row in table("out/counts.csv")] == [row["count"] for row in counts]
    true_size = DIAMETER if case == "learned" else None  # its second class made the release's outlines a third too wide
    assert_same(table("out/counts.csv"), counts, true_size)
    found = table("out/objects.csv")
    distances, nearest = KDTree(places(found)).query(places(objects))
    assert distances.max() < 0.25
    assert_same([found[row] for row in nearest], objects, true_size)


@pytest.mark.skipif(not ASSAY.is_dir(), reason="the shared data is absent")
def test_a_project_of_two_classes_from_the_released_window_keeps_its_model(tmp_path, run, monkeypatch):
    for path in ASSAY.iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("unclump.api.training.train", None)
    assert run("run spikes.unclump-project --no-overlays -o out")[0] == 0
    counts = [(int(row["count"]), int(row["count_class 2"])) for row in table("out/counts.csv")]
    assert counts == [(95, 19), (58, 11), (101, 17), (107, 59), (65, 47), (104, 56)]
    objects = table("out/objects.csv")
    lengths = [
        np.median([float(row["feret_max_px"]) for row in objects if row["class"] == name])
        for name in {row["class"] for row in objects}
    ]
    assert max(lengths) < 1.1 * min(lengths)
