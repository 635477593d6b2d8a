"""A batch with every export, each of which is read back."""

from pathlib import Path

import unclump
from unclump.io.exports import EXPORTS
from unclump_desktop.selftest import Checks, expect
from unclump_resources import COINS

_DIAMETER = 45


def _exports(folder: Path) -> None:
    (row,) = unclump.count_files(COINS, folder, diameter=_DIAMETER, exports=["all"])
    expect(row.count, row.error or "it counted no coins")
    for export in EXPORTS.values():
        path = folder / export.path.format(COINS.name)
        expect(path.stat().st_size, f"{path.name} is empty")
        expect(not export.readable or len(unclump.read_dots(path)) == row.count, f"{path.name} lacks some of the coins")
    expect(unclump.open_image(folder / "overlays" / "coins.png.jpg").read().any(), "the overlay is black")


CHECKS: Checks = {"batch and exports": _exports}
