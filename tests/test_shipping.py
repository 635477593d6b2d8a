"""The self-test, and the script that installs the packaged program."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from unclump_desktop.main import main
from unclump_desktop.selftest import readers

LINUX = Path(__file__).parents[1] / "packaging" / "linux"


@pytest.fixture
def selftest(monkeypatch, capsys, tmp_path):
    def run(*parts):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["unclump", "selftest", *parts])
        for name in ("freeze", "set_threshold"):  # the other tests share this process
            monkeypatch.setattr(f"gc.{name}", lambda *_: None)
        return main(), *capsys.readouterr()

    return run


def test_the_self_test_passes_and_leaves_nothing(selftest, home, tmp_path):
    status, out, _ = selftest()
    assert (status, out.count("ok  "), out.endswith("works.\n")) == (0, 10, True), out
    assert not [*home.iterdir(), *tmp_path.iterdir()]


def test_the_self_test_says_what_fails_and_goes_on(selftest, monkeypatch):
    monkeypatch.setattr(readers, "_CODECS", ["no such codec"])
    monkeypatch.setenv("QT_QPA_PLATFORM", "no-such-screen")
    status, out, errors = selftest("window", "readers")
    assert status == 1 and errors.endswith("these failed: window, TIFF, in each compression\n")
    assert "no-such-screen" in out.splitlines()[0] and out.count("ok  ") == 4


@pytest.mark.skipif(sys.platform != "linux", reason="it is for Linux")
@pytest.mark.parametrize("taken", [False, True])
def test_installing_and_uninstalling_touch_only_their_own_files(tmp_path, taken):
    folder, home = shutil.copytree(LINUX, tmp_path / "download"), tmp_path / 'Zoë "$HOME" 100%'
    for name in ("unclump", "unclump.png"):
        (folder / name).write_text("ours")
    kept = [home / ".local/share/unclump/preferences.json", *[home / ".local/bin/unclump"] * taken]
    for path in kept:
        path.parent.mkdir(parents=True)
        path.write_text("theirs")
    script, bare = home / ".local/lib/unclump/install.sh", {"HOME": str(home), "PATH": os.defpath}
    for command in (folder / "install.sh", script):  # the second replaces itself
        subprocess.run([command], env=bare, check=True, capture_output=True)
    assert (home / ".local/bin/unclump").read_text() == ("theirs" if taken else "ours")
    entry = (home / ".local/share/applications/unclump.desktop").read_text()
    assert entry.endswith(r'Zoë \\"\\$HOME\\" 100%%/.local/lib/unclump/unclump" %F' + "\n")
    subprocess.run([script, "--uninstall"], env=bare, check=True, capture_output=True)
    assert {path for path in home.rglob("*") if not path.is_dir() and "unclump" in str(path.relative_to(home))} == {
        *kept
    }
