"""The middle of the window: the line that says what to do next, over the canvas."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QStackedLayout, QVBoxLayout, QWidget

from unclump_desktop.canvas.picture import pyramid
from unclump_desktop.canvas.view import Canvas, Tool
from unclump_desktop.document import Document
from unclump_desktop.jobs import Runner
from unclump_desktop.panels.widgets import button_for, plain_label
from unclump_desktop.state import Entry, Step, Teaching
from unclump_desktop.tools.dotting import DotTool
from unclump_desktop.tools.outlining import OutlineTool

_PLAIN, _ALARMED = "padding: 8px", "padding: 8px; background: #b3261e; color: white"


class Stage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._session = document.session
        self._shown: Entry | None = None
        self.loading, self.canvas, self.line = Runner(self), Canvas(), plain_label()
        self._tools: dict[Teaching, Tool] = {
            Teaching.DOTS: DotTool(document.session, self.canvas),
            Teaching.OUTLINE: OutlineTool(document, self.canvas),
        }
        self._pages, welcome = QStackedLayout(), QWidget()
        self._buttons = QHBoxLayout(welcome)
        self._buttons.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages.addWidget(welcome)
        self._pages.addWidget(self.canvas)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.line)
        layout.addLayout(self._pages, 1)
        document.changed.connect(self._refresh)
        document.told.connect(self._say)
        document.failed.connect(self._warn)
        self._refresh()

    def offer(self, action: QAction) -> None:
        """Add a button to the page that shows until an image is open."""
        self._buttons.addWidget(button_for(action, 48))

    def _say(self, text: str, style: str = _PLAIN) -> None:
        self.line.setText(text)
        if style != self.line.styleSheet():
            self.line.setStyleSheet(style)

    def _warn(self, text: str) -> None:
        self._say(text, _ALARMED)

    def _refresh(self) -> None:
        session, entry, tool = self._session, self._session.current, self._tools[self._session.teaching]
        if self.canvas.tool and (self.canvas.tool is not tool or entry is not self._shown):
            self.canvas.tool.finish(keep=False)
        self.canvas.tool = tool
        if entry and entry.error and session.is_up_to_date(entry):
            self._warn(entry.error)
        else:
            self._say(self._session.next_step())
        if entry:
            if entry is not self._shown:
                self._load(entry)
            step = session.step_shown if entry.stages else Step.SHAPES
            self.canvas.marks.show_marks(session, entry)
            self.canvas.results.show_found(session.found if step is Step.SHAPES else None)
            self.canvas.curvelets.show_step(entry.stages, session.found, step)

    def _load(self, entry: Entry) -> None:
        self._shown = entry
        self._pages.setCurrentWidget(self.canvas)
        self.canvas.setFocus()
        self.canvas.picture.show_pictures([])
        self.canvas.set_frame(entry.image.rect)
        self.loading.start(
            lambda job: pyramid(entry.image, job.progress),
            self.canvas.picture.show_pictures,
            lambda error: self._session.record(entry, self._session.finder, None, error=error),
        )
