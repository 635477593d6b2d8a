"""The right of the window: the three steps, under the count of the image on show."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QTabBar, QWidget

from unclump_desktop.commands.context import Context
from unclump_desktop.commands.results import ResultCommands
from unclump_desktop.panels.checking import CheckPanel
from unclump_desktop.panels.results import ResultsPanel
from unclump_desktop.panels.teaching import TeachPanel
from unclump_desktop.state.advice import headline
from unclump_desktop.state.session import Step
from unclump_desktop.widgets import BY_TAB, column, dressed, holding, label

_STEPS = list(Step)


class StepsPanel(QWidget):
    def __init__(self, context: Context, results: ResultCommands) -> None:
        super().__init__()
        self._session, self.tabs = context.session, dressed(QTabBar(drawBase=False), focusPolicy=BY_TAB)
        for number, step in enumerate(Step):
            self.tabs.addTab(f"{number + 1}  {step.value}")
            self.tabs.setTabToolTip(number, context.commands[step.value].toolTip())
        self.tabs.currentChanged.connect(lambda index: context.commands[_STEPS[index].value].trigger())
        self.count, self.detail = label(look="figure"), label(look="muted", wrap=True)
        self.teach, self.check, self.results = TeachPanel(context), CheckPanel(context), ResultsPanel(context, results)
        scroll = dressed(QScrollArea(widgetResizable=True), focusPolicy=Qt.FocusPolicy.NoFocus)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = column(self.count, self.detail, spacing=0)
        scroll.setWidget(holding(column(header, self.teach, self.check, self.results, margin=12, spacing=10)))
        self.setLayout(column(self.tabs, scroll, spacing=0))
        self.setFixedWidth(max(290, 20 * self.fontMetrics().height()))

    def refresh(self) -> None:
        index, panels = _STEPS.index(self._session.step), (self.teach, self.check, self.results)
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(index)
        for widget, text in zip((self.count, self.detail), headline(self._session), strict=True):
            widget.setText(text)
        for panel in panels:
            panel.setVisible(panel is panels[index])
        panels[index].refresh()
