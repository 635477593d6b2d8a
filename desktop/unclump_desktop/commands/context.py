"""What commands and panels are given in place of the window."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtWidgets import QWidget

from unclump.project.file import home
from unclump_desktop.canvas.viewport import Viewport
from unclump_desktop.commands import Commands
from unclump_desktop.document import Document
from unclump_desktop.state.session import Session


@dataclass(frozen=True)
class Context:
    """The parts of one open project."""

    parent: QWidget  # of dialogs
    document: Document
    commands: Commands
    view: Viewport

    @property
    def session(self) -> Session:
        return self.document.session

    @property
    def folder(self) -> Path:
        """Where dialogs start."""
        if self.document.project_file.named:
            return self.document.project_file.path.parent
        shown = self.session.project.path(self.session.frame_id.file) if self.session.frame_id else home()
        return Path.home() if shown.is_relative_to(home()) else shown.parent  # an example's folder is no place for work
