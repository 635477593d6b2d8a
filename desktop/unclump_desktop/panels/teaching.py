"""The right of the window: the way of teaching, the count, and that way's own controls."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QProgressBar, QTabBar, QVBoxLayout, QWidget

from unclump.display import summary
from unclump_desktop.document import Document
from unclump_desktop.panels.dots import DotsPage
from unclump_desktop.panels.outline import OutlinePage
from unclump_desktop.panels.widgets import button_for, plain_label
from unclump_desktop.state import Teaching

_GESTURES = {
    Teaching.DOTS: (("Drag", "mark an area"), ("Click", "add a dot"), ("Right-click", "remove one")),
    Teaching.OUTLINE: (("Drag", "draw an outline"), ("Click", "add a corner"), ("Right-click", "remove one")),
}
_ALWAYS = (("Wheel", "zoom"), ("Space + drag", "pan"), ("Hold H", "hide the marks"))


class TeachingPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.tabs, self.count, self._bar, self._gestures = QTabBar(), plain_label(), QProgressBar(), QLabel()
        self.dots, self.outline = DotsPage(document), OutlinePage(document)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for teaching in Teaching:
            self.tabs.addTab(teaching.value)
        self.tabs.setTabToolTip(0, "Teach by a dot on each of some objects")
        self.tabs.setTabToolTip(1, "Teach by drawing around one object")
        self.tabs.currentChanged.connect(lambda index: document.session.teach_by(list(Teaching)[index]))
        font = self.count.font()
        font.setPointSizeF(1.7 * font.pointSizeF())
        self.count.setFont(font)

        layout = self._layout = QVBoxLayout(self)
        layout.setSpacing(12)
        for widget in (self.tabs, self.count, self._bar, self.dots, self.outline):
            layout.addWidget(widget)
        layout.addStretch()
        layout.addWidget(self._gestures)
        for signal in (document.changed, document.working.busy_changed, document.counting.busy_changed):
            signal.connect(self._refresh)
        document.working.progressed.connect(self._show_progress)
        document.counting.progressed.connect(
            lambda *step: None if document.working.busy else self._show_progress(*step)
        )
        self._refresh()

    def offer(self, action: QAction) -> None:
        """Add a button under the pages."""
        self._layout.insertWidget(self._layout.indexOf(self.outline) + 1, button_for(action, 38))

    def _show_progress(self, task: str, share: float) -> None:
        self._bar.setFormat(f"{task}  %p%")
        self._bar.setValue(round(100 * share))

    def _refresh(self) -> None:
        document, session = self._document, self._document.session
        outlining = session.teaching is Teaching.OUTLINE
        with QSignalBlocker(self.tabs):
            self.tabs.setCurrentIndex(list(Teaching).index(session.teaching))
        self.dots.setVisible(not outlining)
        self.outline.setVisible(outlining)
        waiting = "Counting…" if document.counting.busy else "No count yet"
        self.count.setText(waiting if session.found is None else summary(session.found))
        busy = document.working.busy or (outlining and document.counting.busy)
        self._bar.setVisible(busy)
        if not busy:
            self._show_progress("Preparing", 0.0)
        gestures = (*_GESTURES[session.teaching], *_ALWAYS)
        rows = "".join(f"<tr><td><b>{do}</b>&nbsp;&nbsp;</td><td>{effect}</td></tr>" for do, effect in gestures)
        self._gestures.setText(f"<table cellspacing=3>{rows}</table>")
