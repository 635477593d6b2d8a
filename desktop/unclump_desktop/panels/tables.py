"""The tables of images and of objects, which sort, copy, and follow the canvas both ways."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from unclump.io.tables.writing import for_pasting
from unclump.project.results import RunState
from unclump_desktop.state.overview import Table
from unclump_desktop.state.words import column_title, figure
from unclump_desktop.widgets import dressed

Index = QModelIndex | QPersistentModelIndex
_DISPLAY, _ALIGNMENT = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.TextAlignmentRole)
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_MOST_RUNS = 500  # of selected rows; Qt slows with the square of their number
_WIDEST = 260


class _Columns(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.table: Table = {}
        self.names, self.order, self.sorted_by = list[str](), np.zeros(0, int), ("", False)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.names)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGNMENT):
            return None
        value = self.table[self.names[index.column()]][self.order[index.row()]].item()
        if isinstance(value, str):
            return value if role == _DISPLAY else None
        return _RIGHT if role == _ALIGNMENT else "" if np.isnan(value) else figure(value, 4)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != Qt.Orientation.Horizontal or role not in (_DISPLAY, _ALIGNMENT):
            return None
        name = self.names[section]
        return column_title(name) if role == _DISPLAY else _LEFT if self.table[name].dtype.kind == "U" else _RIGHT

    def fill(self, table: Table) -> None:
        """Empty cells go last either way."""
        (name, backwards), rows = self.sorted_by, len(next(iter(table.values()), ()))
        order = np.arange(rows)
        if (values := table.get(name)) is not None:
            ranks = np.unique(values, return_inverse=True)[1] if values.dtype.kind == "U" else values.astype(float)
            order = np.argsort(-ranks if backwards else ranks, kind="stable")
        if list(table) == self.names and rows == len(self.order):
            self.table, self.order = table, order
        else:
            self.beginResetModel()
            self.table, self.names, self.order = table, list(table), order
            self.endResetModel()


class TableView(QTableView):
    """Rows are known by their place in the table that was given, however they are sorted."""

    def __init__(self, name: str, chosen: Callable[[np.ndarray], object]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)
        dressed(self, alternatingRowColors=True, accessibleName=name)
        self.columns, self._chosen, self._following = _Columns(self), chosen, False
        self._selected = np.zeros(0, int)
        self.setModel(self.columns)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSelectionModel(QItemSelectionModel(self.columns, self))  # or it would ask every selected row
        header.sectionPressed.disconnect()
        header.sortIndicatorChanged.connect(self._sort)
        self.selectionModel().selectionChanged.connect(self._tell)

    def show_table(self, table: Table, selected: np.ndarray) -> None:
        self._following, names = True, self.columns.names
        if changed := table is not self.columns.table:
            self.columns.fill(table)
            if self.columns.names != names:
                self._fit()
            self.viewport().update()
        if changed or not np.array_equal(selected, self._selected):
            self._select(selected, scroll=self.columns.names != names or not np.array_equal(selected, self._selected))
        self._following = False

    def copy(self) -> None:
        """The selected rows, or all unless several are."""
        order = self.columns.order
        rows = order[np.isin(order, self._selected)] if len(self._selected) > 1 else order
        QGuiApplication.clipboard().setText(
            for_pasting({name: _plain(own[rows]) for name, own in self.columns.table.items()})
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def _fit(self) -> None:
        """A long path gives way to the counts."""
        for number, (name, values) in enumerate(self.columns.table.items()):
            is_text = values.dtype.kind == "U" and len(values)
            longest = str(values[np.char.str_len(values).argmax()]) if is_text else "00,000"
            texts = column_title(name), RunState.OUT_OF_DATE.value if name == "state" else longest
            width = max(map(self.fontMetrics().horizontalAdvance, texts)) + 24
            self.setColumnWidth(number, min(width, _WIDEST) if name == "image" else width)

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        if 0 <= column < len(self.columns.names):
            self.columns.sorted_by = self.columns.names[column], order == Qt.SortOrder.DescendingOrder
            self.show_table(dict(self.columns.table), self._selected)

    def _select(self, selected: np.ndarray, scroll: bool) -> None:
        self._selected, model, selection = selected, self.columns, QItemSelection()
        edges = np.flatnonzero(np.diff(np.isin(model.order, selected), prepend=False, append=False)).reshape(-1, 2)
        for first, end in edges[:_MOST_RUNS].tolist():
            selection.select(model.index(first, 0), model.index(end - 1, len(model.names) - 1))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if len(edges) and scroll:
            index = model.index(int(edges[0, 0]), max(self.columnAt(0), 0))
            self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
            self.scrollTo(index)

    def _tell(self) -> None:
        if not self._following:
            spans = map((selection := self.selectionModel().selection()).at, range(selection.count()))
            runs = [self.columns.order[span.top() : span.bottom() + 1] for span in spans]
            self._selected = np.unique(np.concatenate([np.zeros(0, int), *runs]))
            self._chosen(self._selected)


def _plain(values: np.ndarray) -> Any:
    """Counts, which are floats so that they can be empty, are pasted as whole numbers."""
    if values.dtype.kind == "f" and not np.nansum(values % 1):
        return [None if np.isnan(value) else int(value) for value in values.tolist()]
    return values.tolist() if values.dtype.kind == "U" else values
