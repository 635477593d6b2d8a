"""Time and peak memory of each feature through each interface, on Linux: python tests/benchmarks/speed.py [SEED]

The images are simulated from a new seed unless one is given. Each column is measured in a process of its own.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from PIL import Image as Picture

import piles
import unclump
from truth import CELLS, DIAMETER, scene
from unclump.io.annotations.dots import write_dots
from unclump.project import edits, exchange
from unclump.project.file import ProjectFile
from unclump.project.values import FrameId, SizeLine
from unclump.simulate import Kind
from unclump_desktop.process import tune_process

SIDES, COVERS = (256, 700, 2200), {"sparse": 0.05, "crowded": 0.3}
EXPORTS, BATCH, PROJECT = ("xlsx", "rois", "geojson", "labels", "coco"), 10, Path("p.unclump-project")


def timed(label, function):
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    start = time.perf_counter()
    result = function()
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    print(json.dumps([label, time.perf_counter() - start, int(peak) / 1000]), flush=True)
    return result


def make_inputs(seed, side, cover):
    slide = scene(seed, replace(CELLS, cover=cover), (side, side))
    setup = replace(piles.TOOLS, kinds=(Kind("creature", seed % 1000, warp=0.03),), cover=cover)
    pile, template = setup.pile(seed, (min(side, 1100),) * 2, 64), piles.template(setup, 64)
    Picture.fromarray(slide.pixels).save("cells.tif")
    Picture.fromarray(np.tile(pile.pixels, (2, 2, 1))[:side, :side]).save("pile.tif")
    Picture.fromarray(template.image.fetch(template.image.rect)).save("t.png")
    unclump.write_template(Path("t.json"), replace(template, image=unclump.open_image("t.png")))
    write_dots("cells.csv", unclump.Dots(slide.dots))
    Path("batch").mkdir()
    for number in range(BATCH):
        Picture.fromarray(np.roll(slide.pixels, 20 * number, 0)).save(f"batch/{number}.tif")
    print(
        json.dumps(
            ["Cells, and shapes in the pile", f"{len(slide.dots):,}, {len(pile.wanted) * (1 + 3 * (side > 1100))}"]
        )
    )


def in_python():
    unclump.measure(small := unclump.Image.from_array(scene(1).pixels), unclump.count(small, diameter=DIAMETER))
    unclump.match(piles.pile(1).pixels, piles.template())  # these load the kernels
    image = timed("Python: open", lambda: [image := unclump.open_image("cells.tif"), image.read()][0])
    examples = unclump.load_examples("cells.tif", dots="cells.csv")
    model = timed("Python: train", partial(unclump.train, examples, diameter=DIAMETER, fully_dotted=True))
    unclump.save_model(model, "m.unclump")
    found = timed("Python: count", partial(unclump.count, image, model))
    timed("Python: measure", partial(unclump.measure, image, found))
    timed("Python: match", partial(unclump.match, "pile.tif", "t.json"))
    timed(f"Python: batch of {BATCH}", partial(unclump.count_files, "batch", "python", model))
    unclump.count_files("cells.tif", "one", model)
    for export in EXPORTS:
        timed(f"Python: export {export}", partial(unclump.count_files, "cells.tif", "one", model, exports=export))


def in_the_window():
    from PySide6.QtWidgets import QApplication

    from user import User

    application, user, first = QApplication([]), User(), FrameId(1)
    files, dots = [Path("cells.tif")], unclump.read_dots("cells.csv").points

    def done(label, act):
        timed(f"Window: {label}", lambda: (act(), user.wait()))

    def teach(project):
        project = edits.with_area(
            project.with_settings(size=SizeLine((0.0, 0.0), (float(DIAMETER), 0.0), 1)),
            first,
            user.session.pyramid.rect.ring,
        )
        return edits.with_areas_done(edits.with_dots(project, first, dots, [0] * len(dots)), first)

    user.window.prepare()
    done("open", lambda: user.window.files.open(files))
    done("train, with the counts on the way", lambda: user.session.edit("", teach))
    done("count", lambda: user.session.edit("", exchange.model_from(Path("m.unclump"))))
    user.window.results.exports = {*EXPORTS, "overlays"}
    Path("window").mkdir()
    done("all exports", lambda: user.will(Path("window")).key("Ctrl+E"))
    done(f"batch of {BATCH}", lambda: (user.window.files.open([Path("batch")]), user.wait().key("Ctrl+R")))
    done("save that project", lambda: user.will(PROJECT).key("Ctrl+S"))
    user.key("Ctrl+N").wait()
    done("reopen it", lambda: user.window.files.open([PROJECT]))
    user.key("Ctrl+N").wait()
    done("match", lambda: user.window.files.open([Path("pile.tif"), Path("t.json")]))
    assert len(user.found.class_names) == 1 and not user.session.errors and application
    user.leave()
    timed("Python: reopen that project", lambda: (opened := ProjectFile.open(PROJECT)).file.close(opened.project))


def on_the_command_line():
    for label, line in (
        ("inspect", "inspect cells.tif"),
        ("train", f"train cells.tif --dots cells.csv --diameter {DIAMETER} --fully-dotted -o c.unclump"),
        ("count", "count cells.tif --model m.unclump -o count"),
        ("all exports", "count cells.tif --model m.unclump -o count --export all"),
        ("match", "match pile.tif --template t.json -o match"),
        (f"batch of {BATCH}", "count batch --model m.unclump -o line"),
        ("run that project", f"run {PROJECT} -o project"),
    ):
        start = time.perf_counter()
        process = subprocess.Popen(
            [shutil.which("unclump", path=Path(sys.executable).parent), *line.split()], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert not status, line
        print(json.dumps([f"Command line: {label}", time.perf_counter() - start, usage.ru_maxrss / 1000]))


def main(seed):
    rows = {}
    for side in SIDES:
        for cover in COVERS.values():
            with tempfile.TemporaryDirectory() as scratch:
                for step in (f"make_inputs {seed} {side} {cover}", "in_python", "in_the_window", "on_the_command_line"):
                    command, home = [sys.executable, __file__, *step.split()], os.environ | {"UNCLUMP_HOME": scratch}
                    for line in subprocess.check_output(command, cwd=scratch, env=home, text=True).splitlines():
                        label, *cell = json.loads(line)
                        rows.setdefault(label, []).append(
                            f"{cell[0]:.{1 + (cell[0] < 1)}f} / {cell[1]:.0f}" if cell[1:] else cell[0]
                        )
    print(f"| Seconds / MB, seed {seed} |", *(f"{side}², {name} |" for side in SIDES for name in COVERS))
    print("|---" * (1 + len(SIDES) * len(COVERS)) + "|")
    for label, cells in sorted(rows.items(), key=lambda row: row[0].partition(":")[0]):
        print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    tune_process()
    steps = {step.__name__: step for step in (make_inputs, in_python, in_the_window, on_the_command_line)}
    if sys.argv[1:] and sys.argv[1] in steps:
        steps[sys.argv[1]](*map(json.loads, sys.argv[2:]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else int(np.random.default_rng().integers(10**6)))
