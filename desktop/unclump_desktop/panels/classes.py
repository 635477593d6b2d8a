"""Short lists of named things: the classes, and the templates."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from unclump.data.dots import MAX_CLASSES
from unclump.display import Colour
from unclump.project import edits
from unclump_desktop.canvas.ink import GREY
from unclump_desktop.canvas.objects import colour_of
from unclump_desktop.commands.teaching import take_class
from unclump_desktop.state.session import Session
from unclump_desktop.widgets import BY_TAB, dressed

_Flag, _Check = Qt.ItemFlag, Qt.CheckState
_HEIGHT = 24


class Line(NamedTuple):
    name: str
    colour: Colour
    digit: int
    statistics: str = ""
    ticked: bool | None = None


class _Names(QTreeWidget):
    def __init__(self, session: Session, about: str) -> None:
        super().__init__(columnCount=2)
        dressed(
            self, headerHidden=True, rootIsDecorated=False, toolTip=about, iconSize=QSize(18, 18), focusPolicy=BY_TAB
        )
        self.session, self._lines = session, list[Line]()
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.setEditTriggers(QTreeWidget.EditTrigger.EditKeyPressed)
        self.itemDoubleClicked.connect(lambda item, _: self.editItem(item, 0))
        self.currentItemChanged.connect(lambda item, _: self.chosen(self.indexOfTopLevelItem(item)) if item else None)
        self.itemChanged.connect(self._changed)

    def chosen(self, index: int) -> None:
        raise NotImplementedError

    def renamed(self, index: int, name: str) -> None:
        raise NotImplementedError

    def ticked(self, index: int, on: bool) -> None: ...

    def show_lines(self, lines: Sequence[Line], current: int) -> None:
        """A name that is being typed is left alone."""
        if self.state() == QTreeWidget.State.EditingState:
            return
        with QSignalBlocker(self):
            while self.topLevelItemCount() > len(lines):
                self.takeTopLevelItem(len(lines))
            for index, line in enumerate(lines):
                if line != (self._lines[index] if index < len(self._lines) else None):
                    _fill(self.topLevelItem(index) or QTreeWidgetItem(self), line)
            self._lines = list(lines)
            if item := self.topLevelItem(current):
                self.setCurrentItem(item)
        self.setFixedHeight(_HEIGHT * len(lines) + 2 * self.frameWidth())

    def _changed(self, item: QTreeWidgetItem, _: int) -> None:
        index, name, on = self.indexOfTopLevelItem(item), item.text(0), item.checkState(0) == _Check.Checked
        before, self._lines = self._lines[index], []

        def apply() -> None:  # once Qt has closed its editor
            if name != before.name:
                self.renamed(index, name)
            else:
                self.ticked(index, on)

        QTimer.singleShot(0, self, apply)


class ClassList(_Names):
    """The list of classes. Its last line is the class that would come next."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Keys 1 to 9 choose a class. Double-click a name to change it.")

    def refresh(self) -> None:
        session, names = self.session, self.session.project.settings.classes
        counts = session.result.found.counts if session.result else {}
        lines = [
            Line(name, colour_of(class_id, len(names)), class_id + 1, f"{counts[name]:,}" if name in counts else "")
            for class_id, name in enumerate(names)
        ]
        self.show_lines(
            lines + [Line("another class", GREY, len(names) + 1)] * (len(names) < MAX_CLASSES), session.class_id
        )

    def chosen(self, index: int) -> None:
        take_class(self.session, index)

    def renamed(self, index: int, name: str) -> None:
        self.session.edit("a class's name", lambda project: edits.renamed(project, index, name))


class TemplateList(_Names):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Double-click a name to change it. Templates of one name are one class.")

    def refresh(self) -> None:
        session, settings = self.session, self.session.project.settings
        counts, lines = session.result.found.counts if session.result else {}, []
        for drawn in settings.templates:
            name, colour = settings.classes[drawn.class_id], colour_of(drawn.class_id, len(settings.classes))
            lines.append(
                Line(name, colour, drawn.class_id + 1, f"{counts[name]:,}" if name in counts else "", drawn.used)
            )
        self.show_lines(lines, session.template)
        self.setVisible(bool(lines))

    def chosen(self, index: int) -> None:
        session, frame_id = self.session, self.session.project.settings.templates[index].frame_id
        session.set(
            template=index, frame_id=frame_id if frame_id and session.project.holds(frame_id) else session.frame_id
        )

    def renamed(self, index: int, name: str) -> None:
        self.session.edit("a template's name", lambda project: edits.with_template_named(project, index, name))

    def ticked(self, index: int, on: bool) -> None:
        self.session.edit("a template's use", lambda project: edits.with_template_changed(project, index, used=on))


def _fill(item: QTreeWidgetItem, line: Line) -> None:
    item.setFlags(_Flag.ItemIsEnabled | _Flag.ItemIsSelectable | _Flag.ItemIsEditable | _Flag.ItemIsUserCheckable)
    item.setText(0, line.name)
    item.setText(1, line.statistics)
    item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    item.setIcon(0, _badge(line))
    item.setSizeHint(0, QSize(0, _HEIGHT))
    font = item.font(0)
    font.setItalic(line.colour == GREY)
    item.setFont(0, font)
    if line.ticked is not None:
        item.setCheckState(0, _Check.Checked if line.ticked else _Check.Unchecked)


def _badge(line: Line) -> QIcon:
    """A disc of the class's colour, with its key."""
    pixmap, icon = QPixmap(54, 54), QIcon()
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        font = painter.font()
        font.setPixelSize(34)
        font.setBold(True)
        painter.setFont(font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(40, 40, 40), 3))
        painter.setBrush(QColor(*line.colour))
        painter.drawEllipse(3, 3, 48, 48)
        painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, str(line.digit))
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
        icon.addPixmap(pixmap, mode)
    return icon
