import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Picture

import unclump
from scenes import COMMAND, save_imagej, table


@pytest.fixture
def saved(slides, model):
    unclump.save_model(model, "m.unclump")


def rows(path="out/counts.csv"):
    return table(path)


def test_train_count_and_evaluate(slides, run):
    status, out, err = run("train images/a.png --dots dots -o m.unclump")
    assert (status, err) == (0, "")
    assert float(re.search(r"Diameter: ([\d.]+) px, measured", out)[1]) == pytest.approx(20, rel=0.15)
    assert "Learned from 59 dots" in out

    status, out, _ = run("count images --model m.unclump -o out")
    assert status == 0
    assert "untrained" not in out
    assert [(row["image"], row["model"]) for row in rows()] == [("a.png", "trained"), ("b.png", "trained")]
    record = json.loads(Path("out/objects/b.png.json").read_text())
    assert int(rows()[1]["count"]) == len(record["objects"]) == pytest.approx(len(slides["b"].dots), rel=0.06)
    assert set(record["objects"][0]) == {"x", "y", "score", "class", "clump", "outline"}
    assert sum(clump["size"] for clump in record["clumps"]) == record["count"]
    red, green, _ = np.moveaxis(np.asarray(Picture.open("out/overlays/b.png.jpg"), int), 2, 0)
    assert (green > red + 20).sum() > 10 * record["count"]

    figures = json.loads(run("evaluate images/b.png --dots dots --model m.unclump --json")[1])
    assert (figures["found"], figures["true"]) == (record["count"], len(slides["b"].dots))
    assert figures["f1"] > 0.95


def test_an_untrained_count_says_so_everywhere(slides, run):
    assert "untrained" in run("count images --diameter 20 -o out")[1]
    assert "untrained" in run("evaluate images --dots dots --diameter 20")[1]
    assert (
        {row["model"] for row in rows()}
        == {json.loads(Path("out/objects/a.png.json").read_text())["model"]}
        == {"untrained"}
    )


def test_a_bad_file_gets_no_count_and_the_rest_go_on(saved, run):
    run("count images --model m.unclump -o out")
    shutil.copy("images/b.png", "images/=b.png")
    Path("images/a.png").write_bytes(Path("images/a.png").read_bytes()[:5000])
    status, _, err = run("count images --model m.unclump -o out")
    assert status == 1
    assert "a.png is damaged" in err
    assert [(r["image"], bool(r["count"]), bool(r["error"])) for r in rows()] == [
        ("'=b.png", True, False),
        ("a.png", False, True),
        ("b.png", True, False),
    ]
    assert not Path("out/objects/a.png.json").exists()


def test_results_inside_the_folder_are_not_counted_again(saved, run):
    for _ in range(2):
        assert run("count images --model m.unclump -o images/out")[0] == 0
    assert len(rows("images/out/counts.csv")) == 2


def write(name, text):
    return lambda: Path(name).write_text(text)


TRAIN = "train images/a.png --dots dots --diameter 20 -o new.unclump"


@pytest.mark.parametrize(
    ("spoil", "line", "cause"),
    [
        (write("dots/a.csv", "x,y\n"), TRAIN, "no dots"),
        (write("dots/a.csv", "x,y\n10,10\n900,10\n"), TRAIN, "dots lie off a.png"),
        (lambda: Path("dots/a.csv").unlink(), TRAIN, "has no a.csv"),
        (write("images/a.png", "text"), TRAIN, "a.png is damaged"),
        (
            lambda: Path("dots/a.csv").write_text("\n".join(Path("dots/a.csv").read_text().split()[:16])),
            TRAIN,
            "--fully-dotted",
        ),
        (None, "train images/a.png --dots dots -o images/b.png", "exists and is not a model"),
        (None, "train images/a.png --dots dots --areas images -o new.unclump", "needs its areas"),
        (None, "train images/a.png -o new.unclump", "--dots"),
        (None, "count nowhere --diameter 20 -o out", "nowhere does not exist"),
        (None, "count dots --diameter 20 -o out", "holds no images"),
        (None, "count images -o out", "give either --model"),
        (None, "count images --diameter 0 -o out", "--diameter"),
        (None, "count images --diameter nan -o out", "at least 2 pixels"),
        (None, "count images --diameter 20 -o m.unclump", "cannot write"),
        (None, "count images --model m.unclump --video -o out", "not trained on video"),
        (None, "count images --model images/a.png -o out", "not an Unclump model"),
        (
            lambda: Picture.new("L", (99, 99)).save("g.png"),
            "count g.png --model m.unclump -o out",
            "has 1 channel, but",
        ),
    ],
)
def test_bad_input_gets_one_clear_line(saved, run, spoil, line, cause):
    if spoil:
        spoil()
    status, _, err = run(line)
    assert status != 0
    assert len(err.splitlines()) == 1
    assert cause in err
    assert not Path("new.unclump").exists()


def test_ctrl_c_keeps_the_model_so_far_but_replaces_none(saved, run, model, monkeypatch):
    def interrupted(*_, on_model, **__):
        on_model(model)
        raise KeyboardInterrupt

    monkeypatch.setattr("unclump.api.training.train", interrupted)
    assert run(TRAIN)[0] == 130
    assert unclump.load_model("new.unclump").dots == model.dots
    Path("new.unclump").write_text("older")
    run(TRAIN)
    assert Path("new.unclump").read_text() == "older"


@pytest.mark.parametrize("command", ["", "train", "count", "match", "evaluate", "inspect", "demo"])
def test_help_has_examples(run, command):
    assert f"  unclump {command}" in run(f"{command} --help")[1].split("Example")[1]


def test_the_installed_command_runs_the_demo_with_no_display(tmp_path):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    done = subprocess.run([COMMAND, "demo"], cwd=tmp_path, env=bare, capture_output=True, text=True, check=True)
    found, true = map(int, re.search(r"Counted (\d+) cells on a new slide that holds (\d+)", done.stdout).groups())
    assert found == pytest.approx(true, rel=0.05)
    assert Picture.open(tmp_path / "unclump-demo/cells.png").width >= 720
    assert "Found 24 coins" in done.stdout
    assert float(re.search(r"pile that holds \d+ \(F1 ([\d.]+)", done.stdout)[1]) > 0.9
    assert {path.name for path in (tmp_path / "unclump-demo").iterdir()} == {"cells.png", "coins.png", "pile.png"}
    if sys.platform == "linux":
        assert "no display" in subprocess.run([COMMAND], env=bare, capture_output=True, text=True).stderr


@pytest.mark.parametrize("line", ["count images --diameter 20", "match bins --template tool.json"])
def test_loading_the_kernels_does_not_import_scipy(slides, bins, run, line):
    assert run(f"{line} -o warm")[0] == 0
    command = [sys.executable, "-X", "importtime", COMMAND, *line.split(), "-o", "out"]
    assert "scipy.linalg" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr


def test_inspect_tells_how_a_file_is_read(slides, run):
    save_imagej("s.tif", np.arange(2 * 3 * 20 * 30, dtype=np.uint16).reshape(2, 3, 20, 30), "TZYX", (125, 250), "nm")
    about = json.loads(run("inspect s.tif --json")[1])
    wanted = {"width": 30, "height": 20, "channels": 1, "frames": 6, "dtype": "uint16", "min": 0, "max": 3599}
    assert about.items() >= (wanted | {"pixel_size_um": [0.125, 0.25]}).items()
    text = run("inspect s.tif")[1]
    assert all(part in text for part in ("30 x 20", "0.125 x 0.25 um, from ImageJ", "--stack", "each gets a row"))

    dots = json.loads(run("inspect dots/a.csv --image images/a.png --json")[1])["dots"]
    np.testing.assert_allclose(dots, slides["a"].dots, atol=0.006)
    assert re.search(rf"Dots +{len(dots)}\n", run("inspect dots/a.csv")[1])
    Path("t.json").write_text('{"outline": [[0, 0], [9, 0], [0, 8]], "class": "chip"}')
    assert "chip: area 36.0, parts 1, holes 0, x 0.0 to 9.0, y 0.0 to 8.0" in run("inspect t.json")[1]
