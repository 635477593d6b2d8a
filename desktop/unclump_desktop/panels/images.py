"""The list of images, each with its thumbnail, state and count."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QFrame, QListView, QMenu, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from unclump.data.geometry import Rect
from unclump.display import display_levels, to_rgb
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.imaging.resampling import read_resized
from unclump.project.images import ImageCache
from unclump.project.results import RunState
from unclump.project.values import FrameId
from unclump_desktop.canvas.ink import image_of
from unclump_desktop.commands.context import Context
from unclump_desktop.commands.files import remove_files
from unclump_desktop.jobs import Job
from unclump_desktop.state.overview import FileStatus
from unclump_desktop.state.session import Session
from unclump_desktop.state.words import printable, sentence
from unclump_desktop.theme import colour, icon
from unclump_desktop.widgets import tip

Index = QModelIndex | QPersistentModelIndex
_LOOKS = {
    RunState.NOT_RUN: ("circle-outline", "muted"),
    RunState.RUNNING: ("progress-clock", "accent"),
    RunState.DONE: ("check", "accent"),
    RunState.OUT_OF_DATE: ("update", "doubt"),
    RunState.FAILED: ("alert-circle", "bad"),
    RunState.CHECKED: ("check-decagram", "good"),
}
_SIDE, _GAP = 44, 6
_MOST_THUMBNAILS = 3000
_Align = Qt.AlignmentFlag


class _Files(QAbstractListModel):
    def __init__(self, parent: QListView, session: Session) -> None:
        super().__init__(parent)
        self.session, self.files = session, list[int]()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.files)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        file, session = self.files[index.row()], self.session
        if file not in session.project.files:
            return None
        if role == Qt.ItemDataRole.DisplayRole:
            return session.overview.names.get(file) or printable(session.project.path(file).name)
        if role == Qt.ItemDataRole.ToolTipRole:
            status = session.overview.status(FrameId(file))
            return tip(
                sentence(status.error) if status and status.error else printable(str(session.project.path(file)))
            )
        return None


class _Painter(QStyledItemDelegate):
    def __init__(self, parent: ImageList) -> None:
        super().__init__(parent)
        self._list = parent

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(_SIDE, _SIDE + 2 * _GAP)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        session, file = self._list.session, self._list.rows.files[index.row()]
        status = session.overview.file_statuses.get(file, FileStatus())
        area = option.rect.adjusted(_GAP, _GAP, -_GAP - 2, -_GAP)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, colour("tint"))
        square, file_info = QRect(area.topLeft(), QSize(_SIDE, _SIDE)), session.project.info(file)
        painter.fillRect(square, colour("stage"))
        if thumbnail := self._list.thumbnails.get(file_info.sha256):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(square, thumbnail)
        top = area.adjusted(_SIDE + 8, 2, 0, -_SIDE // 2)
        bottom, (glyph, ink) = top.translated(0, top.height()), _LOOKS[status.state]
        painter.setPen(colour("text"))
        name = option.fontMetrics.elidedText(index.data() or "", Qt.TextElideMode.ElideLeft, top.width())
        painter.drawText(top, _Align.AlignVCenter, name)
        painter.drawText(bottom, _Align.AlignVCenter | _Align.AlignRight, status.count_text)
        if (file_info.changed or file in session.project.outdated_files) and status.state is not RunState.FAILED:
            words, glyph, ink = "changed", "alert", "doubt"
        else:
            words = status.state.value
        icon(f"mdi6.{glyph}", ink).paint(painter, QRect(bottom.left(), bottom.center().y() - 7, 15, 15))
        room = bottom.width() - 25 - option.fontMetrics.horizontalAdvance(status.count_text)
        painter.setPen(colour(ink if ink != "accent" else "muted"))
        if option.fontMetrics.horizontalAdvance(words) <= room:
            painter.drawText(bottom.adjusted(19, 0, 0, 0), _Align.AlignVCenter, words)


class ImageList(QListView):
    def __init__(self, context: Context) -> None:
        super().__init__(uniformItemSizes=True)
        self.setAccessibleName("Images")
        self._context, self.session, self._image_cache = context, context.session, ImageCache()
        self.rows, self.thumbnails = _Files(self, self.session), dict[str, QPixmap | None]()
        self.setModel(self.rows)
        self.setItemDelegate(_Painter(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer)
        self.selectionModel().currentChanged.connect(self._chosen)
        self.verticalScrollBar().valueChanged.connect(lambda _: self._sketch())
        self._following = False

    def refresh(self) -> None:
        files, frame_id, self._following = self.session.project.listed, self.session.frame_id, True
        if files != self.rows.files:
            self.rows.beginResetModel()
            self.rows.files = files
            self.rows.endResetModel()
        if frame_id and not (self.currentIndex().isValid() and files[self.currentIndex().row()] == frame_id.file):
            index = self.rows.index(files.index(frame_id.file))
            self.selectionModel().setCurrentIndex(index, self.selectionModel().SelectionFlag.ClearAndSelect)
        self._following = False
        self._sketch()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._sketch()

    def _chosen(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self.session.set(frame_id=FrameId(self.rows.files[index.row()]), notice=None)

    def _offer(self, at: QPoint) -> None:
        menu, files = QMenu(self), [self.rows.files[index.row()] for index in self.selectedIndexes()]
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Remove from the list", lambda: remove_files(self.session, files))
        menu.addActions([self._context.commands[name] for name in ("open", "folder", "relink")])
        menu.popup(self.viewport().mapToGlobal(at))

    def _sketch(self) -> None:
        """Make the next thumbnail that is in view, unless the user is waiting for something."""
        project, workers = self.session.project, self._context.document.workers
        if any(workers[name].job for name in ("sketching", "loading", "searching")):
            return
        first = max(self.indexAt(QPoint(1, 1)).row(), 0)
        in_view = (n for n in self.rows.files[first : first + self.height() // _SIDE + 1] if n in project.files)
        bare = (n for n in in_view if project.info(n).sha256 and project.info(n).sha256 not in self.thumbnails)
        if (file := next(bare, None)) is None:
            return
        whole, key = project.displayed, project.info(file).sha256

        def work(job: Job) -> np.ndarray:
            return _thumbnail(self._image_cache.image(whole, FrameId(file), job.progress))

        def done(pixels: np.ndarray | UnclumpError) -> None:
            if len(self.thumbnails) > _MOST_THUMBNAILS:
                self.thumbnails.clear()
            self.thumbnails[key] = (
                QPixmap.fromImage(image_of(pixels).copy()) if isinstance(pixels, np.ndarray) else None
            )

        workers["sketching"].want(object(), work, done, done)


def _thumbnail(image: Image) -> np.ndarray:
    """A thumbnail of an image's middle square."""
    side = min(image.width, image.height)
    left, top = (image.width - side) // 2, (image.height - side) // 2
    pixels = read_resized(image.cut(Rect(left, top, left + side, top + side)), 2 * _SIDE, 2 * _SIDE)
    return to_rgb(
        pixels, (0.0, 255.0) if image.dtype == np.uint8 else display_levels(Image.from_array(pixels, channel_axis=-1))
    )
