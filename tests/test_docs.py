"""The manual's Python runs as printed."""

import re
import shutil
from pathlib import Path

import pytest

import unclump

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md"])
def test_python_examples_count_the_cells_and_the_tools(page, slides, bins, model, monkeypatch):
    for folder in ("dotted", "photos"):
        shutil.copytree("images", folder)
    monkeypatch.setattr(unclump, "train", lambda examples: model)  # training has tests of its own
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)), names)
    assert len(names["copies"]) == len(bins["a"].wanted)
    assert len(names["found"]) == pytest.approx(len(slides["a"].dots), rel=0.06)
