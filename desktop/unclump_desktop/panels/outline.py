"""The controls of teaching by an outline: the templates in use, and which step of the match is on show."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QRadioButton, QWidget

from unclump_desktop.document import Document
from unclump_desktop.panels.widgets import plain_label, stack
from unclump_desktop.state import Step


class OutlinePage(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        session = self._session = document.session
        self.about, self.forget = plain_label(), QPushButton("Start again")
        self.steps = {step: QRadioButton(step.value) for step in Step}
        self.forget.setToolTip("Remove all templates. It can be undone")
        self.forget.clicked.connect(lambda: session.use_templates(()))
        for step, button in self.steps.items():
            button.setToolTip("V and Shift+V step through these")
            button.clicked.connect(lambda _, step=step: session.show_step(step))
        for control in (*self.steps.values(), self.forget):
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        stack(self, [self.about, *self.steps.values(), self.forget], 8)
        document.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        names = ", ".join(template.name for template in session.templates)
        self.about.setText(f"Looking for: {names}" if names else "One outline is all that it needs.")
        self.forget.setVisible(bool(names))
        for step, button in self.steps.items():
            button.setEnabled(session.found is not None)
            button.setChecked(step is session.step_shown)
