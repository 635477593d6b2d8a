"""Seconds through each interface, on small and large simulated images: python tests/benchmarks/timings.py"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from PIL import Image as Picture

import piles
import unclump
from truth import example, scene
from unclump.simulate import Kind
from unclump_desktop.main import tune_process


def timed(label, function):
    start = time.perf_counter()
    result = function()
    print(f"| {label} | {time.perf_counter() - start:.2f} |", flush=True)
    return result


def counting(folder):
    slide = scene(1, size=(1000, 1000))
    dotted, handed = example(scene(2, size=(500, 500))), []
    unclump.measure(
        unclump.Image.from_array(slide.pixels), unclump.count(slide.pixels, diameter=20)
    )  # loads the kernels
    print("| Job | Seconds |\n|---|---|")
    start = time.perf_counter()
    label = f"Python: train on {len(dotted.dots)} dots"
    model = timed(label, lambda: unclump.train([dotted], on_model=lambda _: handed.append(time.perf_counter())))
    print(f"| Python: its first usable model | {handed[0] - start:.2f} |")
    unclump.save_model(model, folder / "m.unclump")
    for side in (1, 6):
        pixels, path = np.tile(slide.pixels, (side, side, 1)), folder / f"{side}.tif"
        Picture.fromarray(pixels).save(path)
        size = f"{side**2} MP, {side**2 * len(slide.dots):,} objects"
        found = timed(f"Python: count {size}", partial(unclump.count, pixels, model))
        timed("Python: measure them", partial(unclump.measure, unclump.Image.from_array(pixels), found))
        elsewhere(folder, path, "count", "--model", folder / "m.unclump")
        again = partial(unclump.count_files, path, folder / path.stem, model)
        timed("Python: the same batch again, with nothing to do", again)
        for export in ("rois", "geojson", "labels", "coco", "xlsx"):
            timed(f"Python: again, adding {export}", partial(again, exports=export))


def matching(folder):
    setup = replace(piles.TOOLS, kinds=(Kind("creature", 6, warp=0.03),))
    pile, template = setup.pile(1), piles.template(setup, 64)
    Picture.fromarray(template.image.fetch(template.image.rect)).save(folder / "t.png")
    unclump.write_template(folder / "t.json", replace(template, image=unclump.open_image(folder / "t.png")))
    unclump.match(pile.pixels, template)  # loads the kernels
    for side in (1, 6):
        pixels, path = np.tile(pile.pixels, (side, side, 1)), folder / f"pile-{side}.tif"
        Picture.fromarray(pixels).save(path)
        size = f"{pixels.shape[1]} x {pixels.shape[0]}, {side**2 * len(pile.wanted)} objects"
        timed(f"Python: match {size}", lambda pixels=pixels: unclump.match(pixels, template))
        elsewhere(folder, path, "match", "--template", folder / "t.json")


def elsewhere(folder, path, verb, option, finder):
    """The same job on the command line and in the window."""
    command = [Path(sys.executable).with_name("unclump"), verb, path, option, finder, "-o", folder / path.stem]
    timed(
        "Command line: the same, with files and overlay",
        lambda: subprocess.run(command, capture_output=True, check=True),
    )


if __name__ == "__main__":
    tune_process()
    with tempfile.TemporaryDirectory() as scratch:
        counting(Path(scratch))
        matching(Path(scratch))
