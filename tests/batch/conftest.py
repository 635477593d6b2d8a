import pytest

from scenes import discs, save


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder holds in/, whose images have as many discs as their names say."""
    monkeypatch.chdir(tmp_path)
    for name in ("3.png", "x/5.png", "y/5.png", "y/8.tif"):
        save(f"in/{name}", discs(int(name[-5]), len(name))[0])
    return tmp_path
