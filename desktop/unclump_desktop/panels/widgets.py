"""Small widgets that several panels use."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget


def plain_label(text: str = "") -> QLabel:
    """A wrapping label that never reads a file's or a class's name as markup."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(True)
    return label


def stack(parent: QWidget, widgets: list[QWidget], spacing: int) -> None:
    """Lay widgets out one under another, with no margin."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for widget in widgets:
        layout.addWidget(widget)


def button_for(action: QAction, height: int) -> QPushButton:
    """A button that does what a menu item does, and leaves the keys with the canvas."""
    button = QPushButton(action.text().replace("&", ""))
    button.setMinimumSize(160, height)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setToolTip(action.shortcut().toString())
    button.clicked.connect(action.trigger)
    action.enabledChanged.connect(button.setEnabled)
    return button
