import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest
from hypothesis import settings
from PIL import Image as Picture

import unclump
from truth import DIAMETER, example, scene
from unclump.io.dots import write_dots

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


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
