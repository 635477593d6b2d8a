"""A batch that is stopped, by any means, and run again."""

import errno
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import unclump
from scenes import COMMAND, contents, mixed_folder, table

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


def start(out, **more):
    line = [COMMAND, "count", "in", "--diameter", "16", "-o", out]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **more)


def stop(process, out, results, how):
    """Send a signal once there are so many results. Gives when each was written."""
    while len(list(Path(out, "objects").rglob("*.json"))) < results:
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(how)
    process.wait()
    written = list(Path(out, "objects").rglob("*.json"))
    assert all("objects" in json.loads(path.read_bytes()) for path in written)
    assert not Path(out, "counts.csv").exists()
    return {path: path.stat().st_mtime_ns for path in written}


@posix_only
def test_hundreds_of_mixed_files_killed_midway_and_resumed_give_the_same_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    damaged = mixed_folder("in", 300)
    rows = unclump.count_files("in", "calm", diameter=16.0)
    assert sorted({row.image for row in rows if row.error}) == sorted(damaged)

    done = stop(start("out"), "out", 90, signal.SIGKILL)
    interrupted = start("out", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    done |= stop(interrupted, "out", 180, signal.SIGINT)
    assert (interrupted.returncode, "resumes" in interrupted.stderr.read()) == (130, True)
    assert start("out").wait() == 1
    assert contents("out") == contents("calm")
    assert done == {path: path.stat().st_mtime_ns for path in done}
    assert all((row["count"] == "") == (row["image"] in damaged) for row in table("out/counts.csv"))


def test_a_full_disk_at_any_write_is_one_line_and_loses_nothing(folder, run, monkeypatch):
    line, replace, left = "count in --diameter 16 --export rois,coco -o ", Path.replace, [0]

    def filling(draft, target):
        left[0] -= 1
        if left[0] < 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, target)

    run(line + "calm")
    monkeypatch.setattr(Path, "replace", filling)
    for room in range(22):
        left[0] = room
        status, _, err = run(f"{line}out{room}")
        assert (status, err.count("\n"), "No space left" in err) == (1, 1, True)
        assert contents(f"out{room}").items() <= contents("calm").items()
        left[0] = 99
        assert (run(f"{line}out{room}")[0], contents(f"out{room}") == contents("calm")) == (0, True)


def test_a_cancel_from_python_keeps_what_is_done(tmp_path):
    def progress(task, share):
        if share > 0.4:
            raise unclump.Cancelled

    mixed_folder(tmp_path / "in", 60)
    with pytest.raises(unclump.Cancelled):
        unclump.count_files(tmp_path / "in", tmp_path / "out", diameter=16, progress=progress)
    assert 10 < len(list((tmp_path / "out/objects").rglob("*.json"))) < 50
    assert json.loads((tmp_path / "out/run.json").read_text())["finished"] is None
