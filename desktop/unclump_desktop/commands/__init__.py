"""Everything that a menu, a button or a key can do. Each command is one action, which all three share."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence

from unclump_desktop.theme import decorate
from unclump_desktop.widgets import tip

Keys = Sequence[str] | QKeySequence.StandardKey
ENTER = ("Return", "Enter")  # these act only on the canvas, since boxes of text need them too


class Commands(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.actions: dict[str, QAction] = {}
        self._updates: list[Callable[[], None]] = []

    def __getitem__(self, name: str) -> QAction:
        return self.actions[name]

    def add(
        self,
        name: str,
        text: str,
        run: Callable[[], object],
        icon: str = "",
        keys: Keys = (),
        when: Callable[[], object] | None = None,
        checked: Callable[[], bool] | None = None,
        about: str = "",
    ) -> QAction:
        action = self.actions[name] = QAction(text, self, checkable=bool(checked))
        action.setShortcuts(keys if isinstance(keys, QKeySequence.StandardKey) else [QKeySequence(key) for key in keys])
        action.setProperty("title", text)
        if keys is ENTER:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")
        action.setToolTip(tip((about or text.removesuffix("…")) + f" ({key})" * bool(key)))
        if icon:
            decorate(action, f"mdi6.{icon}")

        def update() -> None:
            action.setEnabled(bool(when()) if when else True)
            action.setChecked(bool(checked and checked()))

        action.triggered.connect(lambda: run())
        action.triggered.connect(update)
        self._updates.append(update)
        return action

    def refresh(self) -> None:
        for update in self._updates:
            update()
