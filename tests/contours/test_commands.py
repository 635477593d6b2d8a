"""`unclump match`, and `evaluate` on outlines."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Picture

import piles
import unclump
from scenes import table


def rows():
    return table("out/counts.csv")


def test_match_writes_what_python_finds(bins, run):
    status, out, err = run("match bins --template tool.json -o out")
    assert (status, err) == (0, "")
    found, record = unclump.match("bins/a.png", "tool.json"), json.loads(Path("out/objects/a.png.json").read_text())
    assert piles.f1(found, bins["a"]) > 0.9
    assert (
        rows()[0].items()
        >= {"image": "a.png", "count": str(len(found)), "model": "template", "size_of": "whole"}.items()
    )
    assert "in 2 of 2 images" in out
    assert Picture.open("out/overlays/a.png.jpg").width == 400

    objects, lying = record["objects"], found.placements
    columns = np.array([[one[name] for name in ("x", "y", "score", "angle", "scale", "hidden")] for one in objects])
    assert columns == pytest.approx(
        np.column_stack([found.centres, found.scores, lying.angles, lying.scales, lying.hidden]), abs=0.051
    )
    assert sorted([n, below] for n, one in enumerate(objects) for below in one["lies_on"]) == sorted(
        lying.above.tolist()
    )
    for n, one in enumerate(objects):
        hidden = [line for line, hidden in found.stretches(n) if hidden]
        ends = [np.array(one["outline"])[stretch] for stretch in one["hidden_stretches"]]
        assert np.array(ends) == pytest.approx(np.array([line[[0, -2]] for line in hidden]), abs=0.01)
    assert any(one["hidden_stretches"] for one in objects)


def test_options_narrow_the_search(bins, run):
    assert run("match bins/a.png --template tool.json --angle -60 60 --scale 0.7 1.4 --no-mirror -o out")[0] == 0
    objects = json.loads(Path("out/objects/a.png.json").read_text())["objects"]
    assert 0 < len(objects) < len(bins["a"].wanted)
    assert all(abs(one["angle"]) < 65 and not one["mirrored"] for one in objects)


def test_several_templates_are_classes_named_by_their_files(bins, run):
    Path("ring.json").write_text(json.dumps({"outline": [[0, 0], [60, 0], [30, 50]]}))
    assert run("match bins --template tool.json --template ring.json -o out")[0] == 0
    assert [(row["count_tool"], row["count_ring"]) for row in rows()] == [(row["count"], "0") for row in rows()]


def test_a_bad_image_does_not_stop_the_others(bins, run):
    Path("bins/broken.png").write_bytes(b"nothing")
    status, _, err = run("match bins --template tool.json -o out")
    assert (status, "broken.png" in err) == (1, True)
    assert [bool(row["count"]) for row in rows()] == [True, True, False]


def test_evaluate_scores_outlines_and_results_serve_as_truth(bins, run):
    figures = json.loads(run("evaluate bins --outlines truth --template tool.json --json")[1])
    assert (figures["model"], figures["true"]) == ("template", sum(len(pile.wanted) for pile in bins.values()))
    assert min(figures["f1"], figures["iou"]) > 0.9
    assert json.loads(run("evaluate bins --outlines truth --template tool.json --overlap 1 --json")[1])["f1"] == 0

    run("match bins --template tool.json -o out")
    table = run("evaluate bins --outlines out/objects --template tool.json")[1].split()
    assert table[-2:] == ["1.000", "1.000"]


def test_either_engine_is_scored_against_either_truth(bins, run):
    for name, pile in bins.items():
        centres = [f"{region.centroid.x},{region.centroid.y}" for region in piles.regions(pile)]
        Path(f"truth/{name}.csv").write_text("\n".join(["x,y", *centres]))
    assert json.loads(run("evaluate bins --dots truth --template tool.json --json")[1])["f1"] > 0.9
    assert json.loads(run("evaluate bins --outlines truth --diameter 50 --overlap 0.2 --json")[1])["f1"] > 0.2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("match bins --template none.json -o out", "cannot read"),
        ("match bins --template tool.png -o out", "tool.png looks like a photograph"),
        ("match bins --template other.json -o out", "it has no outline"),
        ("match bins --template moved/tool.json -o out", "moved/tool.png"),
        ("match bins --template tiny.json -o out", "tiny.json: the outline is too small"),
        ("match bins --template tool.json --scale 2 1 -o out", "least and then the greatest"),
        ("match bins --template tool.json --scale nan 1 -o out", "least and then the greatest"),
        ("match bins --template tool.json --angle 20 -20 -o out", "least and then the greatest"),
        ("match bins --template tool.json --min-score 50 -o out", "from 0 to 1"),
        ("evaluate bins --template tool.json", "either dots or outlines"),
        ("evaluate bins --outlines moved --template tool.json", "moved has no a.json"),
        ("evaluate bins --outlines truth --template tool.json --bias 1", "either --template"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(bins, run, line, cause):
    Path("moved").mkdir()
    shutil.copy("tool.json", "moved")
    Path("other.json").write_text('{"corners": []}')
    Path("tiny.json").write_text('{"outline": [[0, 0], [3, 0], [3, 3]]}')
    status, _, err = run(line)
    assert (status, err.count("\n"), cause in err) == (1, 1, True)
    assert not Path("out").exists()
