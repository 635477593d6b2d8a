"""The list of open images, with the state of each."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from unclump_desktop.document import Document
from unclump_desktop.state import Entry


class ImageList(QTreeWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._session = document.session
        self._items: dict[Entry, QTreeWidgetItem] = {}
        self.setHeaderLabels(["Image", "Dots", "Count"])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # keys stay with the canvas
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.currentItemChanged.connect(
            lambda item: self._session.show(self._session.entries[self.indexOfTopLevelItem(item)])
        )
        document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        with QSignalBlocker(self):
            for entry in self._session.entries:
                if entry not in self._items:
                    self._items[entry] = QTreeWidgetItem(self, [entry.path.name])
                self._items[entry].setText(1, f"{len(entry.marks.dots):,}" if entry.marks else "")
                self._items[entry].setText(2, self._state(entry))
            if self._session.current:
                self.setCurrentItem(self._items[self._session.current])

    def _state(self, entry: Entry) -> str:
        """Only a count by the present model or templates is shown as a number."""
        if entry.error and self._session.is_up_to_date(entry):
            return "failed"
        if entry.found is None or self._session.finder is None:
            return ""
        return f"{len(entry.found):,}" if self._session.is_up_to_date(entry) else "out of date"
