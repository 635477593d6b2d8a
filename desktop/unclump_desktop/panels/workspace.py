"""The window's layout while a project has images."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from unclump_desktop.commands.context import Context
from unclump_desktop.commands.results import ResultCommands
from unclump_desktop.panels.canvas import CanvasPanel, Pointed
from unclump_desktop.panels.images import ImageList
from unclump_desktop.panels.result_tabs import ResultTabs
from unclump_desktop.panels.steps import StepsPanel
from unclump_desktop.state.session import Step


class Workspace(QSplitter):
    def __init__(self, context: Context, results: ResultCommands, pointed: Pointed) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._session, self.result_tabs = context.session, ResultTabs(context)
        self.images = ImageList(context)
        self.stage = CanvasPanel(context, pointed)
        self.steps = StepsPanel(context, results)
        middle = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        middle.addWidget(self.stage)
        middle.addWidget(self.result_tabs)
        middle.setSizes([600, 400])
        for widget in (self.images, middle, self.steps):
            self.addWidget(widget)
        self.setStretchFactor(1, 1)
        self.setSizes([220, 800, self.steps.width()])

    def refresh(self) -> None:
        for panel in (self.images, self.stage, self.steps):
            panel.refresh()
        self.result_tabs.setVisible(results := self._session.step is Step.RESULTS)
        if results:
            self.result_tabs.refresh()
