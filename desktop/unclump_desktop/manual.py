"""The manual, in a window of its own. Its pages are the Markdown files that ship with Unclump."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QKeySequence,
    QShortcut,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextLength,
    QTextTable,
    QTextTableFormat,
)
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QTextBrowser, QWidget

from unclump_desktop.theme import colour
from unclump_desktop.widgets import column, dressed, row
from unclump_resources import MANUAL

_HOME = MANUAL / "README.md"
_SIZE, _LIST_WIDTH, _PICTURE_WIDTH = QSize(1080, 760), 220, 770
_MARGIN, _PADDING, _GAP = 22, 5, 9  # around a page, in a cell, and between paragraphs


def pages() -> dict[Path, str]:
    """The manual's pages with their titles, as the first page's table lists them."""
    rows = re.findall(r"^\| \[(.+?)\]\((.+?\.md)\)", _HOME.read_text("utf-8"), re.MULTILINE)
    return {_HOME: "Unclump"} | {MANUAL / name: title for title, name in rows}


def anchor_of(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.casefold()).replace(" ", "-")


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Qt would shrink a picture by dropping rows."""
        picture, ratio = QImage.fromData(super().loadResource(kind, name)), self.devicePixelRatioF()
        width = min(picture.width(), round(_PICTURE_WIDTH * ratio))
        picture = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture


class Manual(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._pages = pages()
        self.path, self.contents = _HOME, dressed(QListWidget(), spacing=3, accessibleName="Pages")
        self.page, self.search = _Page(openLinks=False), QLineEdit(placeholderText="Find on this page")
        self.contents.addItems(list(self._pages.values()))
        self.contents.currentRowChanged.connect(lambda number: self.open(list(self._pages)[number]))
        self.page.anchorClicked.connect(self._follow)
        self.search.returnPressed.connect(self._find)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        for view in (self.contents, self.page):
            view.setFrameShape(QFrame.Shape.NoFrame)
        for widget in (self.contents, self.search):
            widget.setFixedWidth(_LIST_WIDTH)
        self.setLayout(row(column(self.search, self.contents, margin=8), self.page, spacing=0))
        self.setWindowTitle("Unclump's manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(self.screen().availableSize().boundedTo(_SIZE))
        self.open(_HOME)

    def open(self, path: Path, anchor: str = "") -> None:
        self.path = path
        self.page.setSearchPaths([str(path.parent)])
        text = path.read_text("utf-8").replace("```\n\n|", "```\n\n&nbsp;\n\n|")  # Qt would run code into a table
        (self.page.setMarkdown if path.suffix == ".md" else self.page.setPlainText)(text)
        self._dress()
        with QSignalBlocker(self.contents):
            self.contents.setCurrentRow(list(self._pages).index(path) if path in self._pages else -1)
        headings = (block for block in self._blocks() if block.blockFormat().headingLevel())
        target = next((block for block in headings if anchor_of(block.text()) == anchor), None)
        layout = self.page.document().documentLayout()
        layout.documentSize()  # a long page is otherwise laid out later
        self.page.verticalScrollBar().setValue(int(layout.blockBoundingRect(target).top()) if target else 0)

    def _follow(self, link: QUrl) -> None:
        if link.isRelative():
            self.open((self.path.parent / link.path()).resolve() if link.path() else self.path, link.fragment())
        else:
            QDesktopServices.openUrl(link)

    def _find(self) -> None:
        if not self.page.find(self.search.text()):
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self.page.find(self.search.text())

    def _blocks(self) -> Iterator[QTextBlock]:
        document = self.page.document()
        return map(document.findBlockByNumber, range(document.blockCount()))

    def _dress(self) -> None:
        """Qt's Markdown takes no style sheet."""
        self.page.document().setDocumentMargin(_MARGIN)
        for table in self.page.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                style = table.format()
                style.setCellPadding(_PADDING)
                style.setBorderBrush(colour("line"))
                style.setBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
                style.setTopMargin(_PADDING)
                style.setBottomMargin(_GAP)
                table.setFormat(style)
        for block in self._blocks():
            cursor, spacing = QTextCursor(block), block.blockFormat()
            if spacing.hasProperty(spacing.Property.BlockCodeLanguage):
                spacing.setBackground(colour("window"))
                spacing.setNonBreakableLines(False)
            elif not cursor.currentTable():
                spacing.setTopMargin(2 * _GAP if spacing.headingLevel() else _PADDING)
                spacing.setBottomMargin(_PADDING if block.textList() else _GAP)
            cursor.setBlockFormat(spacing)
            for run in block.textFormats():
                cursor.setPosition(block.position() + run.start)
                cursor.setPosition(block.position() + run.start + run.length, QTextCursor.MoveMode.KeepAnchor)
                cursor.mergeCharFormat(_restyled(run.format))


def _restyled(own: QTextCharFormat) -> QTextCharFormat:
    """A picture fits the page, and a link shows in either theme."""
    if own.isImageFormat():
        picture = own.toImageFormat()
        picture.setMaximumWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        return picture
    if own.isAnchor():
        own.setForeground(colour("accent"))
    return own
