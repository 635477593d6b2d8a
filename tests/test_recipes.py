"""The recipes of the architecture page, carried out as printed on a copy of the code."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from projects import sized
from scenes import discs, save, table
from unclump.project.file import ProjectFile

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
SCRIPT = """
import unclump
from unclump.cli import main
from unclump.engines.threshold import ThresholdDetector

detector = ThresholdDetector(16)
unclump.count_files("images", "script", detector, exports="centres")
unclump.export("one.txt", "images/a.png", unclump.count("images/a.png", detector), format="centres")
assert main("run work.unclump-project --export all -o project".split()) == 0

from user import QApplication, User

application, user = QApplication([]), User()
user.open("images").drag((100, 50), (116, 50))
assert user.wait().count == "6 objects" and "solidity" in user.session.result.measured.objects
user.key("Ctrl+3").wait().press("Centres").leave()
"""


def follow_recipes(top):
    for name, code in re.findall(r"```py\n# (\S+)\n(.*?)```", PAGE, re.S):
        (top / name).write_text(code)
    for name, lines in re.findall(r"```diff\n--- (\S+)\n(.*?)```", PAGE, re.S):
        old, new = ("".join(line[1:] for line in lines.splitlines(True) if line[0] != sign) for sign in "+-")
        text = (top / name).read_text("utf-8")
        assert text.count(old) == 1
        (top / name).write_text(text.replace(old, new), "utf-8")


def test_an_engine_an_export_and_a_measurement_reach_every_interface(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "core", "core")
    follow_recipes(tmp_path)
    pixels, centres = discs(6)
    save("images/a.png", pixels)
    (project_file := ProjectFile()).save_as(project := sized("images", 16), Path("work.unclump-project"))
    project_file.close(project)
    paths = os.pathsep.join(["core", str(ROOT / "tests")])
    subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | {"PYTHONPATH": paths}, check=True)

    for path in ("one.txt", "script/centres/a.png.txt", "project/centres/a.png.txt"):
        np.testing.assert_allclose(sorted(np.loadtxt(path).round().tolist()), sorted(centres.tolist()))
    assert [float(row["solidity"]) for row in table("script/objects.csv")] == pytest.approx([0.96] * 6, abs=0.04)
    assert "solidity" in str(json.loads(Path("project/geojson/a.png.geojson").read_text())["features"][0]["properties"])
