"""The controls of teaching by dots: the Train button, and how well the model does."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from unclump.display import TUPLE_COLOURS, check_summary
from unclump_desktop.document import Document
from unclump_desktop.panels.widgets import plain_label, stack


class DotsPage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self.about, self.button = document, plain_label(), QPushButton()
        self.button.setMinimumHeight(38)
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.button.clicked.connect(lambda: document.working.cancel() if document.working.busy else document.train())
        sizes = [*range(1, len(TUPLE_COLOURS)), f"{len(TUPLE_COLOURS)}+"]
        swatches = "".join(
            f'<td align="center" width="24" style="background: rgb{colour}; color: black">{size}</td>'
            for size, colour in zip(sizes, TUPLE_COLOURS, strict=True)
        )
        self._legend = QLabel(f"Objects found as one clump<table cellspacing=2><tr>{swatches}</tr></table>")
        stack(self, [self.button, self.about, self._legend], 12)
        for signal in (document.changed, document.working.busy_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session, busy, model = self._document.session, self._document.working.busy, self._document.session.model
        self._legend.setVisible(session.found is not None)
        self.button.setText("Stop" if busy else "Train")
        self.button.setToolTip("Stop, and keep the model so far (Esc)" if busy else "Learn from the dots (T)")
        self.button.setEnabled(busy or session.can_train)
        if model is None or not model.trained:
            self.about.clear()
        else:
            check = check_summary(model.held_out) if model.held_out else ""
            self.about.setText(
                f"Learned from {model.dots:,} dots, on objects about {model.diameter:.0f} pixels wide.\n\n{check}"
            )
