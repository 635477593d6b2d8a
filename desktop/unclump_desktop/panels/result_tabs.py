"""What lies under the image among the results: two tables and two charts."""

from functools import cached_property

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTabWidget, QWidget

from unclump_desktop.commands.context import Context
from unclump_desktop.panels.tables import TableView
from unclump_desktop.state.overview import Sizes, Table, table_of
from unclump_desktop.theme import decorate
from unclump_desktop.widgets import column, push
lazy from unclump.pipeline.review import ReviewedFrame
lazy from unclump_desktop.panels.charts import CountChart, SizeChart

_EMPTY: Table = {}


class ResultTabs(QTabWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session, self._view = context.session, context.view
        self.images, self.objects = TableView("Images", self._choose_images), TableView("Objects", self._choose_objects)
        self._sizes, self._counts = QWidget(), QWidget()
        self._objects: tuple[ReviewedFrame | None, Table] = None, _EMPTY
        self._own: tuple[object, Sizes] = None, Sizes()  # of the image on show
        self._rows = np.zeros(0, int)
        for widget, name in (
            (self.images, "Images"),
            (self.objects, "Objects"),
            (self._sizes, "Sizes"),
            (self._counts, "Counts"),
        ):
            self.addTab(widget, name)
        self.copy = push("Copy", self._copy, "link")
        self.copy.setToolTip("Copy the table, or the selected rows, for a spreadsheet (Ctrl+C)")
        decorate(self.copy, "mdi6.content-copy", "accent")
        self.setCornerWidget(self.copy)
        self.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.currentChanged.connect(lambda _: self.refresh())

    @cached_property
    def sizes(self) -> SizeChart:
        """The charts are made when they are first shown, since their library is slow."""
        return _put(SizeChart(self.refresh), self._sizes)

    @cached_property
    def counts(self) -> CountChart:
        return _put(CountChart(lambda row: self._choose_images(np.array([row]))), self._counts)

    def refresh(self) -> None:
        session, overview, shown = self._session, self._session.overview, self.currentWidget()
        self.copy.setVisible(isinstance(shown, TableView))
        row = overview.row(session.frame_id)
        if shown is self.images:
            rows = self._rows if row is not None and row in self._rows else np.array([] if row is None else [row], int)
            self.images.show_table(overview.table, rows)
        elif shown is self.objects:
            if (result := session.result if session.fresh else None) is not self._objects[0]:
                self._objects = result, table_of(result) if result else _EMPTY
            self.objects.show_table(self._objects[1], session.selection)
        elif shown is self._counts:
            self.counts.show_series(overview.series, row)
        elif self.sizes.scope.value:
            self.sizes.show_sizes(overview.sizes)
        else:
            if self._own[0] != (key := (overview, row, unit := session.project.settings.unit)):
                self._own = key, Sizes.of([] if row is None else [overview.statuses[row]], unit)
            self.sizes.show_sizes(self._own[1])

    def _copy(self) -> None:
        if isinstance(table := self.currentWidget(), TableView):
            table.copy()

    def _choose_images(self, rows: np.ndarray) -> None:
        self._rows, overview = rows, self._session.overview
        if len(rows) and overview.row(self._session.frame_id) not in rows.tolist():
            self._session.set(frame_id=overview.statuses[rows[0]].frame_id, notice=None)

    def _choose_objects(self, rows: np.ndarray) -> None:
        if len(rows) == 1 and (result := self._session.result):
            self._view.reveal(result.boxes[rows[0]])
        self._session.set(selection=rows)


def _put[W: QWidget](chart: W, page: QWidget) -> W:
    page.setLayout(column(chart))
    return chart
