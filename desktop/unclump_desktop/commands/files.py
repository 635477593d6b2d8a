"""Opening and saving: images, folders and projects."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from unclump.errors import UnclumpError
from unclump.io.folders import find_images
from unclump.progress import Progress
from unclump.project import SUFFIX, edits
from unclump.project.file import ProjectFile, home
from unclump.project.images import locate_missing
from unclump.project.project import Project
from unclump.project.values import FrameId
from unclump_desktop import dialogs
from unclump_desktop.commands.exchange import MODEL, TEMPLATES
from unclump_desktop.state.preferences import remember
from unclump_desktop.state.words import counted

if TYPE_CHECKING:
    from unclump_desktop.window import Window

_Key = QKeySequence.StandardKey


class FileCommands:
    def __init__(self, window: Window) -> None:
        self.window, self.document, self.session = window, window.document, window.document.session
        session, add = self.session, window.commands.add

        def shown() -> bool:
            return session.place is not None

        add("new", "New project", lambda: window.replace(Project()), "file-outline", _Key.New)
        add("open", "Open images…", lambda: self.choose("Open images or videos"), "image-multiple-outline", _Key.Open)
        add("folder", "Open a folder…", self._open_folder, "folder-outline", ["Ctrl+Shift+O"])
        add("project", "Open a project…", lambda: self.choose("Open a project", f"*{SUFFIX}"), "folder-star-outline")
        add("save", "Save", self._save, "content-save-outline", _Key.Save, shown, about="Give the project a name")
        add("save as", "Save as…", self.save_as, keys=["Ctrl+Shift+S"], when=lambda: session.project.files)
        add("relink", "Find the missing images…", self._relink, "link-variant", when=lambda: session.project.missing)
        add("accept change", "Keep my marks", self._accept_change)
        add("dismiss", "Dismiss", lambda: session.set(notice=None))
        add(
            "remove",
            "Take this image off the list",
            lambda: self.remove([session.place.file] if session.place else []),
            when=shown,
        )
        add(
            "reading",
            "Channels and stacks…",
            lambda: dialogs.choose_reading(window, session),
            "layers-outline",
            when=shown,
        )
        add("quit", "Quit", window.close, keys=["Ctrl+Q"])

    @property
    def folder(self) -> Path:
        """Where dialogs start."""
        if self.document.project_file.named:
            return self.document.project_file.path.parent
        shown = self.session.project.path(self.session.place.file) if self.session.place else home()
        return Path.home() if shown.is_relative_to(home()) else shown.parent  # an example's folder is no place for work

    def choose(self, title: str, pattern: str = "*") -> None:
        self.open(dialogs.choose_files(self.window, title, self.folder, f"Files ({pattern})"))

    def open(self, paths: Sequence[Path]) -> None:
        """Images, folders and videos join the project, as do models and templates. A project takes its place."""
        if projects := [path for path in paths if path.suffix.lower() == SUFFIX]:
            return self._open_project(projects[0], [path for path in paths if path not in projects])
        models = [path for path in paths if path.suffix.lower() == MODEL]
        templates = [path for path in paths if path.suffix.lower() in TEMPLATES]
        if images := [path for path in paths if path not in models + templates]:
            self.document.file("Opening", lambda project, job: _images_in(images, job.progress), self._add)
        if models:
            self.window.exchange.take_model(models[-1])
        if templates:
            self.window.exchange.take_templates(templates)

    def remove(self, files: Sequence[int]) -> None:
        self.session.edit("taking images off the list", lambda project: edits.without_files(project, files))

    def save_as(self, at_once: bool = False) -> bool:
        """`at_once` waits for the file, and says whether it was written."""
        project_file, start = self.document.project_file, self.folder / f"{self.folder.name or 'counts'}{SUFFIX}"
        if not (path := dialogs.choose_name(self.window, "Save the project", start, "Unclump projects")):
            return False

        def done(_: None) -> None:
            remember(project_file.path)
            self.document.workers["saving"].drop()  # for any edit that was made meanwhile
            self.session.tell("Saved. From now on, every change is saved there by itself.")

        if not at_once:
            self.document.file("Saving", lambda project, job: project_file.save_as(project, path), done)
            return True
        try:
            project_file.save_as(self.session.project, path)
        except UnclumpError as error:
            self.session.warn(error)
            return False
        done(None)
        return True

    def _save(self) -> None:
        if self.document.project_file.named and "saving" not in self.session.troubles:
            self.session.tell("Every change is saved as you make it.")
        else:
            self.save_as()

    def _open_folder(self) -> None:
        if folder := dialogs.choose_folder(self.window, "Open a folder of images", self.folder):
            self.open([folder])

    def _add(self, found: tuple[list[Path], list[UnclumpError]]) -> None:
        project, numbers = edits.with_files(self.session.project, found[0])
        if numbers:
            self.session.edit("opening images", lambda _: project, place=FrameId(numbers[0]))
        if found[1]:
            self.session.warn(found[1][0])

    def _open_project(self, path: Path, others: Sequence[Path]) -> None:
        def done(opened: tuple[ProjectFile, Project, str]) -> None:
            project_file, project, warning = opened
            if not self.window.leave():
                return project_file.close(None if warning else project)
            self.window.adopt(project, project_file, precious=not (project_file.named or warning))
            if project_file.named:
                remember(project_file.path)
            if warning:
                self.window.document.session.warn(warning)
            self.window.files.open(others)

        if path.resolve() != self.document.project_file.path:
            self.document.file("Opening", lambda project, job: ProjectFile.open(path), done)

    def _relink(self) -> None:
        def done(paths: dict[int, Path]) -> None:
            if not paths:
                return self.session.warn("none of the missing images is in that folder, or in those within it")
            self.session.edit("finding images", lambda project: edits.relinked(project, paths))
            self.session.tell(f"Found {counted(len(paths), 'image')}.")

        if folder := dialogs.choose_folder(self.window, "Where are the images now?", self.folder):
            self.document.run(
                "Looking", lambda project, job: locate_missing(project, folder, job.progress), done, taught=False
            )

    def _accept_change(self) -> None:
        if place := self.session.place:
            self.session.observe({place.file: self.session.facts.but(changed=False)})


def _images_in(paths: Sequence[Path], progress: Progress) -> tuple[list[Path], list[UnclumpError]]:
    """One that holds none does not stop the others."""
    images, errors = list[Path](), []
    for path in paths:
        try:
            images += find_images(path, progress).values()
        except UnclumpError as error:
            errors.append(error)
    return images, errors
