"""The histogram of sizes, and the counts over frames or by folder."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from unclump_desktop.state.overview import Series, Sizes
from unclump_desktop.state.words import counted, figure, unit_name
from unclump_desktop.theme import colour
from unclump_desktop.widgets import Choice, column, label, row

_MOST_BINS = 60
_MOST_MARKED = 300  # points of a series


class _Chart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot = pyqtgraph.PlotWidget(enableMenu=False)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.setAntialiasing(True)
        self.plot.getPlotItem().setContentsMargins(2, 10, 12, 2)
        self._shown: tuple[object, ...] = ()

    def begin(self, across: str, up: str, *parts: object) -> bool:
        """Clear it, unless it shows these parts in this theme already."""
        before, self._shown = self._shown, (*parts, colour("base").name())
        if before and all(map(_same, before, self._shown, strict=False)):
            return False
        self.plot.clear()
        self.plot.setBackground(colour("base"))
        for side, text in (("bottom", across), ("left", up)):
            axis = self.plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(colour("line"))
            axis.setTextPen(colour("muted"))
            axis.setTickDensity(0.6)
            axis.setLabel(text, color=colour("muted").name())
        return True


class SizeChart(_Chart):
    def __init__(self, changed: Callable[[], object]) -> None:
        super().__init__()
        self.scope, self.words = Choice([(True, "All images"), (False, "This image")], lambda _: changed()), label()
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(self.plot, column(self.scope, self.words, None, margin=8), spacing=0)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)

    def show_sizes(self, sizes: Sizes) -> None:
        unit = unit_name(sizes.unit)
        if not self.begin(f"Equivalent diameter ({unit})", "Objects", sizes):
            return
        lines = [f"{counted(len(sizes.diameters), 'object')} sized"]
        lines += [f"Without {counted(sizes.left_out, 'image')}\nwith no scale"] * bool(sizes.left_out)
        if sizes.deciles:
            for basis, values in (("number", sizes.deciles[:3]), ("volume", sizes.deciles[3:])):
                lines += [
                    f"By {basis}",
                    *(f"   D{n}   {figure(v)} {unit}" for n, v in zip((10, 50, 90), values, strict=True)),
                ]
            counts, edges = np.histogram(
                sizes.diameters, int(np.clip(1.5 * len(sizes.diameters) ** 0.5, 6, _MOST_BINS))
            )
            self.plot.addItem(
                pyqtgraph.BarGraphItem(
                    x0=edges[:-1], x1=edges[1:], height=counts, brush=colour("primary"), pen=colour("base")
                )
            )
            pen, words = pyqtgraph.mkPen(colour("doubt"), width=2), {"color": colour("doubt"), "position": 0.96}
            self.plot.addItem(pyqtgraph.InfiniteLine(sizes.deciles[1], pen=pen, label="D50", labelOpts=words))
            self.plot.setRange(xRange=edges[[0, -1]], yRange=(0, 1.12 * counts.max()), padding=0.01)
        self.words.setText("\n".join(lines))


class CountChart(_Chart):
    """A click goes to the nearest image."""

    def __init__(self, chosen: Callable[[int], object]) -> None:
        super().__init__()
        self._series, self._chosen, self._here = Series(), chosen, pyqtgraph.InfiniteLine()
        self.setLayout(column(self.plot))
        self.plot.scene().sigMouseClicked.connect(self._click)

    def show_series(self, series: Series, current: int | None) -> None:
        self._series, known = series, ~np.isnan(series.counts)
        if self.begin(series.by.capitalize(), "Count", series) and known.any():
            x, y, ink = series.positions, series.counts, colour("accent")
            self.plot.getAxis("bottom").setTicks([list(enumerate(series.labels))] if series.labels else None)
            if series.labels:
                means = np.bincount(x[known], y[known]) / np.maximum(np.bincount(x[known]), 1)
                self.plot.addItem(
                    pyqtgraph.BarGraphItem(
                        x=np.arange(len(means)), height=means, width=0.6, brush=colour("tint"), pen=ink
                    )
                )
            line = ink if series.by == "frame" else None
            symbol = "o" if series.by != "frame" or known.sum() < _MOST_MARKED else None
            self.plot.plot(
                self._spread(),
                y,
                pen=line,
                connect="finite",
                symbol=symbol,
                symbolSize=6,
                symbolBrush=ink,
                symbolPen=None,
            )
            self.plot.setRange(xRange=(x.min() - 0.5, x.max() + 0.5), yRange=(0, 1.1 * y[known].max() + 1), padding=0)
            self._here.setPen(colour("doubt"))
            self.plot.addItem(self._here)
        if current is not None and current < len(series.positions):
            self._here.setValue(self._spread()[current])

    def _spread(self) -> np.ndarray:
        """A folder's images stand side by side."""
        series = self._series
        return series.positions + bool(series.labels) * 0.4 * (np.arange(len(series.counts)) * 0.618 % 1 - 0.5)

    def _click(self, event: Any) -> None:
        if len(self._series.counts):
            at = self.plot.getViewBox().mapSceneToView(event.scenePos())
            across, up = self.plot.getViewBox().viewPixelSize()
            distances = np.hypot(
                (self._spread() - at.x()) / across,
                np.nan_to_num(self._series.counts - at.y()) / up * bool(self._series.labels),
            )
            self._chosen(int(distances.argmin()))


def _same(one: object, other: object) -> bool:
    return one is other or (isinstance(one, str) and one == other)
