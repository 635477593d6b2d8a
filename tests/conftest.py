import json
import os
import re

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest
from hypothesis import settings
from PIL import Image as Picture

import piles
import unclump
from truth import DIAMETER, example, scene
from unclump.cli import main
from unclump.data.rings import to_points
from unclump.io.annotations.dots import write_dots

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own unnamed projects and preferences."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("UNCLUMP_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def model():
    """Trained on one slide of the default cells."""
    return unclump.train([example(scene(1))], diameter=DIAMETER)


@pytest.fixture(scope="session")
def raw_model():
    return unclump.train([example(scene(seed)) for seed in range(1, 7)], diameter=DIAMETER, surface="raw")


@pytest.fixture
def slides(tmp_path, monkeypatch):
    """The current folder holds images/a.png and b.png, and their dots in dots/."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "images").mkdir()
    scenes = {"a": scene(1), "b": scene(2)}
    for name, one in scenes.items():
        Picture.fromarray(one.pixels).save(f"images/{name}.png")
        write_dots(f"dots/{name}.csv", unclump.Dots(one.dots))
    return scenes


@pytest.fixture
def bins(tmp_path, monkeypatch):
    """The current folder holds bins/a.png and b.png, their outlines in truth/, and tool.json with its image."""
    monkeypatch.chdir(tmp_path)
    for folder in ("bins", "truth"):
        (tmp_path / folder).mkdir()
    made, template = {"a": piles.pile(1), "b": piles.pile(2)}, piles.template()
    for name, pile in made.items():
        Picture.fromarray(pile.pixels).save(f"bins/{name}.png")
        objects = [{"outline": to_points(rings[0]).tolist()} for rings in pile.wanted]
        (tmp_path / "truth" / f"{name}.json").write_text(json.dumps({"objects": objects}))
    Picture.fromarray(template.image.fetch(template.image.rect)).save("tool.png")
    (tmp_path / "tool.json").write_text(json.dumps({"outline": template.outline.tolist(), "image": "tool.png"}))
    return made


@pytest.fixture
def run(capfd):
    """Run a command line, and give its status and what it printed, but for the notice of a first run."""

    def run(line):
        status = main(line.split())
        out, errors = capfd.readouterr()
        return status, out, re.sub(r"\rPreparing the engine.*\n", "", errors)

    return run
