"""Contrast, channel and opacity, which change only what is shown."""

from typing import Any

from PySide6.QtWidgets import QFormLayout, QMenu, QToolButton, QWidgetAction

from unclump_desktop.state.pyramid import Display
from unclump_desktop.state.session import Session
from unclump_desktop.theme import decorate
from unclump_desktop.widgets import Choice, holding, label, push, row, show_value, slider


class DisplayButton(QToolButton):
    def __init__(self, session: Session) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setText("Display")
        self._session = session
        self.setToolTip("Contrast, channel and opacity. Hold H to hide the overlay")
        decorate(self, "mdi6.contrast-circle")
        self.sliders = {
            "black": slider(-25, 100, lambda value: self._set(black=value / 100), "Black"),
            "white": slider(1, 200, lambda value: self._set(white=value / 100), "White"),
            "opacity": slider(0, 100, lambda value: self._set(opacity=value / 100), "Overlay"),
        }
        self.channel, form = Choice([], lambda channel: self._set(channel=channel)), QFormLayout()
        form.setContentsMargins(12, 12, 12, 12)
        form.addRow("Channel", self.channel)
        for own in self.sliders.values():
            own.setMinimumWidth(200)
            form.addRow(own.accessibleName(), own)
        form.addRow(row(push("Auto contrast", self._stretch), push("Reset", self._reset)))
        form.addRow(label("These never change a result.", "muted"))
        menu, action = QMenu(self), QWidgetAction(self)
        action.setDefaultWidget(holding(form))
        menu.addAction(action)
        self.setMenu(menu)

    def refresh(self) -> None:
        display, pyramid = self._session.display, self._session.pyramid
        for name, own in self.sliders.items():
            show_value(own, 100 * getattr(display, name))
        names = pyramid.channel_names if pyramid else []
        self.channel.offer(
            [(None, "All" if len(names) < 4 else "The first three"), *enumerate(names * (len(names) > 1))]
        )
        self.channel.show_value(display.channel)

    def _set(self, **changes: Any) -> None:
        self._session.set(display=self._session.display._replace(**changes))

    def _stretch(self) -> None:
        if pyramid := self._session.pyramid:
            self._session.set(display=pyramid.stretched(self._session.display))

    def _reset(self) -> None:
        self._session.set(display=Display(beside=self._session.display.beside))
