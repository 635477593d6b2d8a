"""The small parts that panels and dialogs are made of. No label takes its text for markup."""

import html
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from unclump_desktop.theme import decorate

BY_TAB = Qt.FocusPolicy.TabFocus  # a click leaves the keys with the canvas
Part = QWidget | QLayout | str | None  # None is a space that stretches


def dressed[W: QWidget](widget: W, **properties: object) -> W:
    """A widget with some of Qt's properties set."""
    for name, value in properties.items():
        widget.setProperty(name, value)
    return widget


def label(text: str = "", look: str = "", wrap: bool = False) -> QLabel:
    return dressed(QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap, indent=0), look=look)


def heading(text: str) -> QLabel:
    return label(text, "heading")


def tip(text: str) -> str:
    """Text for a tooltip, which Qt would search for markup."""
    return f"<qt>{html.escape(text)}</qt>"


def caption(text: str) -> str:
    """Text for a button or a menu, where & would mark a key."""
    return text.replace("&", "&&")


def restyle(widget: QWidget, look: str) -> None:
    if widget.property("look") != look:
        widget.setProperty("look", look)
        widget.style().polish(widget)


def row(*parts: Part, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def push(text: str, clicked: Callable[[], object], look: str = "") -> QPushButton:
    widget = dressed(QPushButton(caption(text)), focusPolicy=BY_TAB, look=look)
    widget.clicked.connect(lambda: clicked())
    return widget


def button(action: QAction, text: str = "", look: str = "") -> QPushButton:
    """A button that does a command, and is enabled and checked as that is."""
    widget = push(text or action.iconText(), action.trigger, look)
    widget.setToolTip(action.toolTip())
    widget.setCheckable(action.isCheckable())
    if glyph := action.property("glyph"):
        decorate(widget, glyph.split()[0], "white" if look == "primary" else "text")

    def follow() -> None:
        widget.setEnabled(action.isEnabled())
        widget.setChecked(action.isChecked())

    action.changed.connect(follow)
    widget.clicked.connect(follow)
    follow()
    return widget


def check(text: str, clicked: Callable[[bool], object] = lambda on: None, about: str = "") -> QCheckBox:
    widget = dressed(QCheckBox(caption(text)), focusPolicy=BY_TAB, toolTip=about and tip(about))
    widget.clicked.connect(lambda: clicked(widget.isChecked()))
    return widget


def slider(least: int, most: int, moved: Callable[[int], object], name: str) -> QSlider:
    widget = dressed(
        QSlider(Qt.Orientation.Horizontal), minimum=least, maximum=most, accessibleName=name, focusPolicy=BY_TAB
    )
    widget.valueChanged.connect(moved)
    return widget


def spin(least: int, most: int, suffix: str, changed: Callable[[], object] = lambda: None) -> QSpinBox:
    widget = dressed(QSpinBox(minimum=least, maximum=most, suffix=suffix), keyboardTracking=False)
    widget.valueChanged.connect(lambda _: changed())
    return widget


def show_value(widget: QSlider | QSpinBox, value: float) -> None:
    """Set a control's value, without the signal that a user's change sends."""
    if widget.value() != round(value):
        with QSignalBlocker(widget):
            widget.setValue(round(value))


class Choice(QComboBox):
    """Values, each with its words."""

    def __init__(
        self, options: Sequence[tuple[Any, str]], chosen: Callable[[Any], object] = lambda value: None
    ) -> None:
        super().__init__()
        self.setFocusPolicy(BY_TAB)
        self._options: list[tuple[Any, str]] = []
        self.offer(options)
        self.activated.connect(lambda _: chosen(self.value))

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][0]

    def offer(self, options: Sequence[tuple[Any, str]]) -> None:
        if list(options) != self._options:
            self._options = list(options)
            self.clear()
            self.addItems([words for _, words in options])

    def show_value(self, value: Any) -> None:
        self.setCurrentIndex(next((n for n, (own, _) in enumerate(self._options) if own == value), 0))


def _filled(layout: Any, parts: Sequence[Part], margin: int, spacing: int) -> Any:
    assert isinstance(layout, QBoxLayout)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(label(part) if isinstance(part, str) else part)
    return layout
