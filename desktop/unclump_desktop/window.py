"""The main window: menus and dialogs. The work is the document's."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QMainWindow, QMenu, QMessageBox, QSplitter

from unclump.io.folders import COUNTS, RUN_FILE
from unclump.io.images import SUFFIXES
from unclump_desktop.document import Document
from unclump_desktop.panels.images import ImageList
from unclump_desktop.panels.stage import Stage
from unclump_desktop.panels.teaching import TeachingPanel
from unclump_desktop.state import Teaching

_Key = QKeySequence.StandardKey
_Button = QMessageBox.StandardButton
_MODELS = "Unclump models (*.unclump)"


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.document = Document(self)
        self.images, self.stage = ImageList(self.document), Stage(self.document)
        self.teaching = TeachingPanel(self.document)
        splitter = QSplitter()
        for part in (self.images, self.stage, self.teaching):
            splitter.addWidget(part)
        splitter.setChildrenCollapsible(False)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([230, 780, 240])
        self.setCentralWidget(splitter)
        self.setWindowTitle("Unclump[*]")
        self.setAcceptDrops(True)
        self.resize(1250, 700)
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self._add_menus()
        self.document.changed.connect(self._refresh)
        self.document.working.busy_changed.connect(self._refresh)
        self._refresh()

    def _add_menus(self) -> None:
        document, session, canvas = self.document, self.document.session, self.stage.canvas

        def dotting() -> bool:
            return session.teaching is Teaching.DOTS

        menu = self.menuBar().addMenu("&File")
        self.stage.offer(self._add(menu, "&Open images…", _Key.Open, self._open_images))
        self.stage.offer(self._add(menu, "Open a &folder…", "Ctrl+Shift+O", self._open_folder))
        menu.addSeparator()
        self._add(menu, "&Load dots…", "", self._load_dots, lambda: session.entries)
        self._add(
            menu, "&Save dots…", _Key.Save, self._save_dots, lambda: dotting() and (session.marked or session.unsaved)
        )
        self._add(menu, "Load &templates…", "", self._load_templates)
        self._add(
            menu, "Save t&emplates…", _Key.Save, self._save_templates, lambda: not dotting() and session.templates
        )
        menu.addSeparator()
        self._add(menu, "&Quit", _Key.Quit, self.close)

        menu = self.menuBar().addMenu("&Edit")
        self._add(menu, "&Undo", _Key.Undo, session.undo, lambda: session.can_undo)
        self._add(menu, "&Redo", _Key.Redo, session.redo, lambda: session.can_redo)

        menu = self.menuBar().addMenu("&View")
        self._add(menu, "&Fit", "F", canvas.fit)
        self._add(menu, "Zoom &in", _Key.ZoomIn, lambda: canvas.zoom_by(1.5))
        self._add(menu, "Zoom &out", _Key.ZoomOut, lambda: canvas.zoom_by(1 / 1.5))
        self._add(menu, "&Previous image", "A", lambda: session.step(-1))
        self._add(menu, "&Next image", "D", lambda: session.step(1))
        for text, key, by in (("Next &step of the match", "V", 1), ("Previous s&tep", "Shift+V", -1)):
            self._add(menu, text, key, partial(session.show_next_step, by), lambda: not dotting())

        menu, working = self.menuBar().addMenu("&Model"), document.working
        self._add(menu, "Teach by &dots", "P", partial(session.teach_by, Teaching.DOTS))
        self._add(menu, "Teach by an o&utline", "O", partial(session.teach_by, Teaching.OUTLINE))
        menu.addSeparator()
        self._add(menu, "&Train", "T", document.train, lambda: dotting() and session.can_train and not working.busy)
        self._add(menu, "St&op", "Esc", working.cancel, lambda: working.busy)
        count_all = self._add(
            menu,
            "&Count all images…",
            "Ctrl+R",
            self._count_all,
            lambda: session.finder and session.entries and not working.busy,
        )
        self.teaching.offer(count_all)
        menu.addSeparator()
        self._add(menu, "&Load a model…", "", self._load_model)
        self._add(menu, "&Save the model…", "", self._save_model, lambda: session.model)

    def _add(
        self,
        menu: QMenu,
        text: str,
        key: str | _Key,
        run: Callable[[], object],
        when: Callable[[], object] | None = None,
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcuts([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key))
        action.triggered.connect(lambda: run())
        if when:
            self._conditions[action] = when
        return action

    def _refresh(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))
        self.setWindowModified(bool(self.document.session.unsaved or self.document.session.unsaved_templates))

    def _near(self) -> str:
        """Where dialogs start."""
        entry = self.document.session.current
        return str(entry.path.parent) if entry else ""

    def _folder(self, title: str) -> Path | None:
        name = QFileDialog.getExistingDirectory(self, title, self._near())
        return Path(name) if name else None

    def _open_images(self) -> None:
        kinds = f"Images ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"
        self.document.open(
            [Path(name) for name in QFileDialog.getOpenFileNames(self, "Open images", self._near(), kinds)[0]]
        )

    def _open_folder(self) -> None:
        if folder := self._folder("Open a folder of images"):
            self.document.open([folder])

    def _load_dots(self) -> None:
        if folder := self._folder("Load dots from the folder"):
            self.document.load_dots(folder)

    def _save_dots(self) -> bool:
        if not (folder := self._folder("Save dots in the folder")):
            return False
        taken = sum(path.exists() for path in self.document.dot_files(folder).values())
        if taken and not self._agrees(f"That folder already has a table for {taken} of these images. Replace them?"):
            return False
        return self.document.save_dots(folder)

    def _load_templates(self) -> None:
        names = QFileDialog.getOpenFileNames(self, "Load templates", self._near(), "Templates (*.json)")[0]
        self.document.open([Path(name) for name in names])

    def _save_templates(self) -> bool:
        if not (folder := self._folder("Save the templates in the folder")):
            return False
        taken = [path.name for path in self.document.template_files(folder).values() if path.exists()]
        if taken and not self._agrees(f"That folder already has {', '.join(taken)}. Replace?"):
            return False
        return self.document.save_templates(folder)

    def _count_all(self) -> None:
        if folder := self._folder("Write the results in the folder"):
            taken = any((folder / name).exists() for name in (COUNTS, RUN_FILE))
            if not taken or self._agrees("Replace the results in that folder?"):
                self.document.count_all(folder, overwrite=taken)

    def _load_model(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Load a model", self._near(), _MODELS)[0]:
            self.document.open([Path(name)])

    def _save_model(self) -> None:
        dialog = QFileDialog(self, "Save the model", self._near(), _MODELS)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("unclump")
        if dialog.exec():
            self.document.save_model(Path(dialog.selectedFiles()[0]))

    def _agrees(self, question: str) -> bool:
        return QMessageBox.question(self, "Unclump", question) == _Button.Yes

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.document.open([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        session, buttons = self.document.session, _Button.Save | _Button.Discard | _Button.Cancel
        for work, name, save in (
            (session.unsaved, "dots", self._save_dots),
            (session.unsaved_templates, "templates", self._save_templates),
        ):
            if work:
                answer = QMessageBox.question(
                    self, "Unclump", f"Save your {name} before closing?", buttons, _Button.Save
                )
                if answer != _Button.Discard and not (answer == _Button.Save and save()):
                    event.ignore()
                    return
        self.stage.loading.close()
        self.document.close()


def run(paths: Sequence[Path]) -> int:
    """Show the window, with these images, folders, models and templates open, until it is closed."""
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Unclump")
    window = Window()
    window.show()
    window.document.open(paths)
    return application.exec()
