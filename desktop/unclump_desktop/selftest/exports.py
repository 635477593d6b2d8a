"""A batch with every export, each of which is read back."""

from __future__ import annotations

from pathlib import Path

import unclump
from unclump_desktop.selftest import Checks, expect
from unclump_resources import COINS

_DIAMETER = 45
_FILES = (
    "objects.csv",
    "results.xlsx",
    "coco.json",
    "objects/coins.png.json",
    "rois/coins.png_RoiSet.zip",
    "geojson/coins.png.geojson",
    "labels/coins.png.tif",
)


def _exports(folder: Path) -> None:
    (row,) = unclump.count_files(COINS, folder, diameter=_DIAMETER, exports=["all"])
    expect(row.count, row.error or "it counted no coins")
    for name in _FILES:
        expect(len(unclump.read_dots(folder / name)) == row.count, f"{name} does not hold the {row.count} coins")
    expect(unclump.open_image(folder / "overlays" / "coins.png.jpg").read().any(), "the overlay is black")


CHECKS: Checks = {"batch and exports": _exports}
