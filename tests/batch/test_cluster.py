"""The same batches on a Dask cluster of real processes, on this machine's loopback."""

import logging
import os
import signal
import socket
import sys

import cloudpickle
import dask
import distributed
import pytest

import unclump
from scenes import contents, discs, mixed_folder, save
from unclump.pipeline import workers


def local_cluster(count):
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    return distributed.LocalCluster(count, 1, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options)


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as running, distributed.Client(running, set_as_default=False) as client:
        yield client


def test_counting_gives_the_same_results_even_if_a_worker_is_killed(cluster, tmp_path):
    mixed_folder(tmp_path / "in", 120)
    (tmp_path / "left.csv").write_text("x,y,width,height\n0,0,20,64")
    options = {"diameter": 16, "exclude": tmp_path / "left.csv", "exports": ["coco", "rois"]}
    victims = list(cluster.run(os.getpid).values())

    def progress(task, share):
        if victims and share > 0.7 - 0.25 * len(victims):  # each in turn, so that the one with the job dies too
            os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

    address = cluster.scheduler.address
    rows = unclump.count_files(tmp_path / "in", tmp_path / "far", scheduler=address, progress=progress, **options)
    assert not victims
    assert rows == unclump.count_files(tmp_path / "in", tmp_path / "near", **options)
    assert contents(tmp_path / "far") == contents(tmp_path / "near")


@pytest.mark.parametrize("line", ["match bins --template tool.json", "count bins --model m.unclump"])
def test_models_and_templates_reach_the_workers(cluster, bins, model, run, line):
    unclump.save_model(model, "m.unclump")
    assert run(f"{line} --scheduler {cluster.scheduler.address} -o far")[0] == run(f"{line} -o near")[0] == 0
    assert contents("far") == contents("near")


def test_a_scheduler_that_is_not_there_gets_one_line(folder, run, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        line = f"count in --diameter 16 --scheduler tcp://127.0.0.1:{closed.getsockname()[1]} -o out"
        status, _, err = run(line)
    assert (status, err.count("\n"), "cannot reach a Dask scheduler" in err) == (1, 1, True)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "cluster extra" in run(line)[2]


class Fatal(unclump.Rules):
    """Kills the worker that measures an image of 40 rows."""

    def region(self, frame, searched):
        if frame.height == 40:
            os._exit(1)


def test_a_file_that_kills_its_workers_gets_a_row_and_a_lost_scheduler_one_line(folder):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    save("in/fatal.png", discs(1)[0][:40])
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), local_cluster(1) as running:
        options = {"diameter": 16, "scheduler": running.scheduler_address}
        (row,) = unclump.count_files("in/fatal.png", "out", rules=Fatal(), **options)
        assert (row.count, "stopped every worker" in row.error) == (None, True)
        with pytest.raises(unclump.UnclumpError, match="scheduler was lost"):
            unclump.count_files("in", "other", progress=lambda *_: running.close(), **options)
