"""The start screen: open something, go back to something, or try an example."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton, QWidget

from unclump.project.file import unnamed_projects
from unclump.project.project import Project
from unclump_desktop.commands.context import Context
from unclump_desktop.panels.banners import NoticeBar
from unclump_desktop.state.examples import EXAMPLES, ExampleProject
from unclump_desktop.state.preferences import preferences
from unclump_desktop.state.words import printable
from unclump_desktop.theme import decorate
from unclump_desktop.widgets import Part, button, column, dressed, heading, holding, label, push, row, tip

_WIDTH, _MOST_LINKS = 720, 6


class StartScreen(QWidget):
    def __init__(
        self, context: Context, open_files: Callable[[list[Path]], None], show: Callable[[Project], None]
    ) -> None:
        super().__init__()
        self._open, self._show = open_files, show
        self._context, self.notice, commands = context, NoticeBar(context), context.commands
        openers = button(commands["open"], look="primary"), button(commands["folder"]), button(commands["project"])
        drop = dressed(QFrame(), look="drop")
        invitation = row(None, label("Drop images, folders or videos here", "figure"), None)
        drop.setLayout(column(invitation, row(None, *openers, None, spacing=10), margin=34, spacing=18))
        about = label("Finds, counts and outlines objects that touch and overlap.", "muted")
        examples = heading("Or try an example"), row(*map(self._card, EXAMPLES), spacing=12)
        page = holding(column(label("Unclump", "title"), about, drop, *self._links(), *examples, spacing=10))
        page.setFixedWidth(_WIDTH)
        self.setLayout(column(self.notice, None, row(None, page, None), None))

    def refresh(self) -> None:
        self.notice.refresh()

    def _card(self, example: ExampleProject) -> QToolButton:
        card = dressed(QToolButton(), text=f"{example.title}\n{example.about}", iconSize=QSize(40, 40), look="card")
        card.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        decorate(card, example.icon, "accent")
        card.clicked.connect(
            lambda: self._context.document.file("Making the example", lambda *_: example.make(), self._show)
        )
        return card

    def _links(self) -> list[Part]:
        lost = [
            (f"Recover the work of {datetime.fromtimestamp(p.stat().st_mtime):%d %B, %H:%M}", p)
            for p in unnamed_projects()
        ]
        recent = [(f"{path.stem}   in {path.parent.name}", path) for path in map(Path, preferences().recent)]
        parts: list[Part] = []
        for title, links, icon in (("Not yet saved", lost, "backup-restore"), ("Recent projects", recent, "history")):
            buttons = []
            for text, path in links[:_MOST_LINKS]:
                buttons.append(push(printable(text), partial(self._open, [path]), "link"))
                buttons[-1].setToolTip(tip(printable(str(path))))
                buttons[-1].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                decorate(buttons[-1], f"mdi6.{icon}", "accent")
            pairs = [row(*buttons[first : first + 2]) for first in range(0, len(buttons), 2)]
            parts += [column(heading(title), *pairs, spacing=2)] * bool(buttons)
        return parts
