"""The main window: one open project at a time, with its menus."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget

from unclump.errors import UnclumpError
from unclump.project.file import OpenedProject
from unclump.project.project import Project
from unclump_desktop import dialogs
from unclump_desktop.canvas.viewport import Viewport
from unclump_desktop.commands import Commands
from unclump_desktop.commands.checking import CheckCommands
from unclump_desktop.commands.context import Context
from unclump_desktop.commands.exchange import ExchangeCommands
from unclump_desktop.commands.files import FileCommands
from unclump_desktop.commands.helping import add_help
from unclump_desktop.commands.looking import THEMES, add_looking
from unclump_desktop.commands.results import ResultCommands
from unclump_desktop.commands.teaching import KEYED_CLASSES, add_teaching
from unclump_desktop.document import Document
from unclump_desktop.jobs import GarbageCollector, Worker
from unclump_desktop.panels.banners import Status
from unclump_desktop.panels.start import StartScreen
from unclump_desktop.state.preferences import preferences, remember
from unclump_desktop.state.session import Step, ToolId
from unclump_desktop.state.words import printable, sentence
from unclump_desktop.theme import apply_theme
from unclump_desktop.widgets import caption
from unclump_resources import ICON
lazy from unclump_desktop.panels.workspace import Workspace

Item = str | tuple[str, Sequence["Item"]]  # a command, "" for a line, or a menu
_RECENT = "Recent projects"
_MENUS: Sequence[Item] = (
    (
        "&File",
        (
            *("new", "open", "folder", "project", (_RECENT, ()), "", "save", "save as", "", "relink", "remove", ""),
            ("Import", ("import model", "import templates", "import dots")),
            ("Export", ("export", "export model", "export templates", "export dots")),
            *("", "quit"),
        ),
    ),
    ("&Edit", ("undo", "redo", "", "select all", "delete", ("Class", [f"class {n}" for n in range(KEYED_CLASSES)]))),
    (
        "&View",
        (
            *(step.value for step in Step),
            *("", "previous", "next", "", "fit", "zoom in", "zoom out", "beside", "", "next stage", "previous stage"),
            *("", ("Theme", list(THEMES))),
        ),
    ),
    ("&Tools", [tool.value for tool in ToolId]),
    ("Te&ach", ("by dots", "by outline", "", "accept", "done", "", "as template", "as dots", "", "reading")),
    ("&Check", ("next clump", "next image", "", "check", "release", "uncorrect", "", "pixel size", "uncalibrate")),
    ("&Results", ("run", "stop", "export", "show results")),
    ("&Help", ("manual", "keys", "about")),
)
_SIZE = QSize(1360, 860)


class Window(QMainWindow):
    """Each project gets commands and panels of its own, so that nothing of one is left over for the next."""

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        apply_theme(self)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.setWindowIcon(QIcon(str(ICON)))
        self.resize(self.screen().availableSize().boundedTo(_SIZE))
        self._collector = GarbageCollector(self)
        self._show(OpenedProject(Project()))

    def _show(self, opened: OpenedProject) -> None:
        """Show a project, once the one before has been left."""
        self.document = Document(self, opened.project, opened.file)
        self._recovered = bool(opened.file and not (opened.file.named or opened.warning))  # so worth saving as it is
        self._pages = QStackedWidget()
        self.commands, self.view = Commands(self._pages), Viewport(self._pages)
        self._context = context = Context(self, self.document, self.commands, self.view)
        self.files = FileCommands(context, ExchangeCommands(context), self._switch)
        self.results = ResultCommands(context)
        CheckCommands(context)
        add_teaching(context)
        add_looking(context)
        add_help(context)
        for menu in self.menuBar().findChildren(QMenu):
            menu.deleteLater()
        self.menuBar().clear()
        for item in _MENUS:
            self._add(self.menuBar(), item)
        self.status = Status(context)
        self.start: StartScreen | None = None
        self.workspace: Workspace | None = None
        self._page: StartScreen | Workspace | None = None
        self.setStatusBar(self.status)
        self.setCentralWidget(self._pages)
        self.document.changed.connect(self.refresh)
        self.document.advance()

    def _switch(self, opened: OpenedProject, paths: Sequence[Path]) -> bool:
        if not self.leave():
            return False
        self._show(opened)
        if opened.file and opened.file.named:
            remember(opened.file.path)
        if opened.warning:
            self.document.session.warn(opened.warning)
        self.files.open(paths)
        return True

    def replace(self, project: Project) -> None:
        self._switch(OpenedProject(project), ())

    def leave(self) -> bool:
        """Close the project, unless the user would rather not. Work that has no name is not dropped unasked."""
        document, session, discard = self.document, self.document.session, False
        if not document.project_file.named:
            answer: str | None = "Discard"
            if session.project.has_work and (session.undos or self._recovered):
                answer = dialogs.ask(self, "This project has no name yet. Save it?", "Save…", "Discard")
            if answer is None or (answer != "Discard" and not self.files.save_as(at_once=True)):
                return False
            discard = answer == "Discard"
        try:
            document.close(discard)
        except UnclumpError as error:
            answer = dialogs.ask(
                self, f"Your last changes are not saved. {sentence(str(error))}", "Save as…", "Lose them"
            )
            if answer != "Lose them":
                return bool(answer) and self.files.save_as(at_once=True) and self.leave()
            document.close(discard=True)
        self._collector.sweep()
        return True

    def refresh(self) -> None:
        session, project_file = self.document.session, self.document.project_file
        self.setWindowTitle(
            f"{printable(project_file.path.stem)} \N{EN DASH} Unclump" if project_file.named else "Unclump"
        )
        self.commands.refresh()
        for name, history in (("undo", session.undos), ("redo", session.redos)):
            self.commands[name].setText(f"{name.capitalize()} {history[-1].name if history else ''}".strip())
        if session.frame_id:
            page: StartScreen | Workspace = self.prepare()
        else:
            page = self.start = self.start or StartScreen(self._context, self.files.open, self.replace)
        page.refresh()
        self.status.refresh()
        if self._pages.currentWidget() is not page:
            self._pages.setCurrentIndex(self._pages.addWidget(page))
        if page is self.workspace and page is not self._page:
            self.workspace.stage.canvas.setFocus()
        self._page = page

    def prepare(self) -> Workspace:
        if not self.workspace:
            self.workspace = Workspace(self._context, self.results, self.status.point)
            self._pages.addWidget(self.workspace)
        return self.workspace

    def changeEvent(self, event: QEvent) -> None:
        """The user may have been changing files in another program."""
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.document.updater.look_again()
            self.document.advance()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self.document.closed or self.leave()):
            return event.ignore()
        self.hide()
        for worker in self.findChildren(Worker):
            worker.close()
        self._collector.close()

    def _follow_system(self) -> None:
        apply_theme(self)
        self.refresh()

    def _add(self, menu: Any, item: Item) -> None:
        if isinstance(item, str):
            menu.addAction(self.commands[item]) if item else menu.addSeparator()
            return
        inner = menu.addMenu(item[0])
        for part in item[1]:
            self._add(inner, part)
        if item[0] == _RECENT:
            inner.aboutToShow.connect(partial(self._list_recent, inner))

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in preferences().recent:
            menu.addAction(caption(printable(path)), partial(self.files.open, [Path(path)]))
