"""The window's layout while a project has images."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from unclump_desktop.panels.images import ImageList
from unclump_desktop.panels.stage import StagePanel
from unclump_desktop.panels.steps import StepsPanel
from unclump_desktop.state.session import Step

if TYPE_CHECKING:
    from unclump_desktop.panels.sheets import Sheets
    from unclump_desktop.window import Window


class Workspace(QSplitter):
    def __init__(self, window: Window) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._window = window
        self.sheets: Sheets | None = None
        self.images, self.stage, self.steps = ImageList(window), StagePanel(window), StepsPanel(window)
        self._middle = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._middle.addWidget(self.stage)
        for widget in (self.images, self._middle, self.steps):
            self.addWidget(widget)
        self.setStretchFactor(1, 1)
        self.setSizes([220, 800, self.steps.width()])

    def refresh(self) -> None:
        for panel in (self.images, self.stage, self.steps):
            panel.refresh()
        if self._window.document.session.step is Step.RESULTS:
            self.sheets = self.sheets or self._build_sheets()
            self.sheets.show()
            self.sheets.refresh()
        elif self.sheets:
            self.sheets.hide()

    def _build_sheets(self) -> Sheets:
        """Not before they are needed, since the charts' library is slow to load."""
        from unclump_desktop.panels.sheets import Sheets

        self._middle.addWidget(sheets := Sheets(self._window))
        self._middle.setSizes([600, 400])
        return sheets
