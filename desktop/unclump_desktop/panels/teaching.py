"""The count, the Train button, and how well the model does."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QProgressBar, QPushButton, QVBoxLayout, QWidget

from unclump.display import TUPLE_COLOURS, check_summary, summary
from unclump_desktop.document import Document
from unclump_desktop.panels.widgets import button_for, plain_label

_GESTURES = (
    ("Drag", "mark an area"),
    ("Click", "add a dot"),
    ("Right-click", "remove one"),
    ("Wheel", "zoom"),
    ("Space + drag", "pan"),
    ("Hold H", "hide the marks"),
)


class TeachingPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.count, self.about, self.button, self._bar = plain_label(), plain_label(), QPushButton(), QProgressBar()
        font = self.count.font()
        font.setPointSizeF(1.7 * font.pointSizeF())
        self.count.setFont(font)
        self.button.setMinimumHeight(38)
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.button.clicked.connect(lambda: document.working.cancel() if document.working.busy else document.train())
        sizes = [*range(1, len(TUPLE_COLOURS)), f"{len(TUPLE_COLOURS)}+"]
        swatches = "".join(
            f'<td align="center" width="24" style="background: rgb{colour}; color: black">{size}</td>'
            for size, colour in zip(sizes, TUPLE_COLOURS, strict=True)
        )
        self._legend = QLabel(f"Objects found as one clump<table cellspacing=2><tr>{swatches}</tr></table>")
        rows = "".join(
            f"<tr><td><b>{gesture}</b>&nbsp;&nbsp;</td><td>{effect}</td></tr>" for gesture, effect in _GESTURES
        )

        layout = self._layout = QVBoxLayout(self)
        layout.setSpacing(12)
        for widget in (self.count, self.button, self._bar, self.about, self._legend):
            layout.addWidget(widget)
        layout.addStretch()
        layout.addWidget(QLabel(f"<table cellspacing=3>{rows}</table>"))
        for signal in (document.changed, document.working.busy_changed, document.counting.busy_changed):
            signal.connect(self._refresh)
        document.working.progressed.connect(self._show_progress)
        self._refresh()

    def offer(self, action: QAction) -> None:
        """Add a button under the legend."""
        self._layout.insertWidget(self._layout.indexOf(self._legend) + 1, button_for(action, 38))

    def _show_progress(self, task: str, share: float) -> None:
        self._bar.setFormat(f"{task}  %p%")
        self._bar.setValue(round(100 * share))

    def _refresh(self) -> None:
        session, busy = self._document.session, self._document.working.busy
        found, model = session.current.found if session.current else None, session.model
        waiting = "Counting…" if self._document.counting.busy else "No count yet"
        self.count.setText(waiting if found is None else summary(found))
        self._legend.setVisible(found is not None)
        self.button.setText("Stop" if busy else "Train")
        self.button.setToolTip("Stop, and keep the model so far (Esc)" if busy else "Learn from the dots (T)")
        self.button.setEnabled(busy or session.can_train)
        self._bar.setVisible(busy)
        if not busy:
            self._show_progress("Preparing", 0.0)
        if model is None or not model.trained:
            self.about.clear()
        else:
            check = check_summary(model.held_out) if model.held_out else ""
            self.about.setText(
                f"Learned from {model.dots:,} dots, on objects about {model.diameter:.0f} pixels wide.\n\n{check}"
            )
