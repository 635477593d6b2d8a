"""How long the window keeps a user waiting, on simulated images: python tests/benchmarks/window.py

Run it on a real display, or under Xvfb. Each line gives a figure, and the limit that it must keep to.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


import numpy as np
from PIL import Image as Picture
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from unclump.data.geometry import Rect
from unclump_desktop import launch
from unclump_desktop.process import tune_process
from user import MIDDLE, User, wait_until

FIRST_PAINT = """
import os
from unclump_desktop import main
from PySide6.QtWidgets import QMainWindow
QMainWindow.paintEvent = lambda *_: os._exit(0)
main.main()
"""


def report(what, figure, limit=""):
    print(f"| {what} | {figure} | {limit} |", flush=True)


@contextmanager
def stalls(what):
    """Report the longest time for which the event loop did not turn."""
    beats = [time.perf_counter()]
    timer = QTimer(interval=2, timeout=lambda: beats.append(time.perf_counter()))
    timer.start()
    yield
    timer.stop()
    report(f"Longest stall {what}", f"{1000 * np.diff(beats).max():.0f} ms", "100 ms")


def recounted(user, act):
    """Seconds until a new count is on the screen."""
    before, start = user.project.detector_key, time.perf_counter()
    act()
    wait_until(
        lambda: (
            user.project.detector_key != before and user.session.fresh and not user.document.workers["reviewing"].job
        )
    )
    user.canvas.repaint()
    return f"{time.perf_counter() - start:.2f} s"


def rest(seconds):
    start = time.perf_counter()
    wait_until(lambda: time.perf_counter() > start + seconds)


def make_images(folder):
    """In another process, so that this one starts as cold as a user's."""
    from dataclasses import replace

    from unclump.simulate import Style, render

    slide = render(replace(Style(), cover=0.33), 1, (1000, 1000), 20.0)
    np.save(folder / "dots.npy", slide.dots)
    for name in ("small", "large"):
        (folder / name).mkdir()
    for number in range(20):
        Picture.fromarray(np.roll(slide.pixels, 50 * number, 0)).save(folder / "small" / f"{number:02}.png")
    Picture.fromarray(np.tile(slide.pixels, (7, 8, 1))[:6250]).save(folder / "large" / "wide.tif")


def first_window():
    def once():
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", FIRST_PAINT], check=True)
        return time.perf_counter() - start

    report("First window", f"{np.median([once() for _ in range(5)]):.2f} s", "1 s")


def teaching(user, folder):
    dots, box = np.load(folder / "dots.npy"), Rect(50, 50, 350, 350)
    with stalls("while the engines load"):
        user.window.files.open([folder / "small"])
        rest(2)  # a user takes longer to find an object
    with stalls("while counting and learning"):
        report("First count, 1 MP", recounted(user, lambda: user.drag((100, 100), (120, 100))), "1 s")
        user.drag(box[:2], box[2:])
        for dot in dots[box.holds(dots)]:
            user.click(dot)
            rest(0.01)
        label = f"Count after a box of {len(user.session.annotations.dots)} dots is done"
        report(label, recounted(user, lambda: user.key("Return")), "3 s")
        user.wait()
        report("Count after one more dot", recounted(user, lambda: user.click((60, 60))), "3 s")
        user.wait()
    with stalls("while running on 20 images"):
        user.key("Ctrl+R").wait()
    with stalls("while matching"):
        user.key("Ctrl+1").press("By outline")
        user.window.view.centre(dots[0], 3)
        ring = dots[0] + 10 * np.column_stack([np.cos(turns := np.arange(30) / 30 * 2 * np.pi), np.sin(turns)])
        report(f"First match, 1 MP, {len(dots):,} objects", recounted(user, lambda: user.trace(ring)))
    user.press("By dots").wait()


def panning(user, folder):
    with stalls("while opening and counting 50 MP"):
        user.window.files.open([folder / "large"])
        user.wait()
    user.key("Ctrl+2").wait()
    middle, rates = user.canvas.rect().center(), {}
    while user.window.view.zoom < 8:
        QTest.mousePress(user.canvas, MIDDLE, pos=middle)
        start = time.perf_counter()
        for turn in np.arange(60) / 60 * 2 * np.pi:
            QTest.mouseMove(user.canvas, middle + QPoint(int(200 * np.sin(turn)), int(150 * np.sin(2 * turn))))
            user.canvas.repaint()
            QApplication.processEvents()
        rates[user.window.view.zoom] = 60 / (time.perf_counter() - start)
        QTest.mouseRelease(user.canvas, MIDDLE, pos=middle)
        user.key("+")
    report(
        f"Panning 50 MP with {len(user.found):,} objects, at the worst zoom", f"{min(rates.values()):.0f} fps", "30 fps"
    )
    with stalls("while zooming on it"):
        for key in ["F", *"+" * len(rates)]:
            user.key(key)
            rest(0.01)
    with stalls("while correcting it"):
        for step in range(3):
            user.click((4000 + 9 * step, 3100))
            user.wait()


if __name__ == "__main__" and sys.argv[1:]:
    make_images(Path(sys.argv[1]))
elif __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["UNCLUMP_HOME"] = scratch
        subprocess.run([sys.executable, __file__, scratch], check=True)
        print("| Wait | Measured | Limit |\n|---|---|---|")
        first_window()
        tune_process()
        application = QApplication([])
        someone = User(launch.start([]))
        rest(0.3)
        teaching(someone, Path(scratch))
        panning(someone, Path(scratch))
        someone.leave()
