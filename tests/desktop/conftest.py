import pytest

import unclump
from user import User


@pytest.fixture
def user(qtbot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    someone = User()
    yield someone
    someone.leave()


@pytest.fixture
def counting(user, slides):
    """The slides are open, with a first count."""
    user.open("images").drag((100, 100), (120, 100))
    return user.wait()


@pytest.fixture
def trained(user, slides, model):
    unclump.save_model(model, "m.unclump")
    user.open("images").window.files.open([user.project.path(1).parents[1] / "m.unclump"])
    return user.wait()
