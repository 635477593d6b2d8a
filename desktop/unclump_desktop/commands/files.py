"""Opening and saving: images, folders and projects."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QKeySequence

from unclump.errors import UnclumpError
from unclump.files import real_path
from unclump.io.folders import find_images
from unclump.progress import Progress
from unclump.project import SUFFIX, edits
from unclump.project.file import OpenedProject, ProjectFile
from unclump.project.project import Project
from unclump.project.relinking import locate_missing
from unclump.project.values import FrameId
from unclump_desktop import dialogs
from unclump_desktop.commands.context import Context
from unclump_desktop.commands.exchange import MODEL, TEMPLATES, ExchangeCommands
from unclump_desktop.state.preferences import remember
from unclump_desktop.state.session import Session
from unclump_desktop.state.words import counted

_Key = QKeySequence.StandardKey
Switch = Callable[[OpenedProject, Sequence[Path]], bool]  # to a project, with files to add; False if the user stays


class FileCommands:
    def __init__(self, context: Context, exchange: ExchangeCommands, switch: Switch) -> None:
        self._exchange, self._switch = exchange, switch
        self.context, self.document, self.session = context, context.document, context.session
        session, add = self.session, context.commands.add

        def shown() -> bool:
            return session.frame_id is not None

        add("new", "New project", lambda: switch(OpenedProject(Project()), ()), "file-outline", _Key.New)
        add("open", "Open images…", lambda: self.choose("Open images or videos"), "image-multiple-outline", _Key.Open)
        add("folder", "Open a folder…", self._open_folder, "folder-outline", ["Ctrl+Shift+O"])
        add("project", "Open a project…", lambda: self.choose("Open a project", f"*{SUFFIX}"), "folder-star-outline")
        add("save", "Save", self._save, "content-save-outline", _Key.Save, shown, about="Give the project a name")
        add("save as", "Save as…", self.save_as, keys=["Ctrl+Shift+S"], when=lambda: session.project.files)
        add("relink", "Find the missing images…", self._relink, "link-variant", when=lambda: session.project.missing)
        add("keep marks", "Keep my marks", lambda: self._settle_change("keeping the marks", edits.keeping_marks))
        add("discard marks", "Discard them", lambda: self._settle_change("discarding the marks", edits.without_marks))
        add("dismiss", "Dismiss", lambda: session.set(notice=None))
        add(
            "remove",
            "Remove this image from the list",
            lambda: remove_files(session, [session.frame_id.file] if session.frame_id else []),
            when=shown,
        )
        add(
            "reading",
            "Channels and stacks…",
            lambda: dialogs.choose_reading(context.parent, session),
            "layers-outline",
            when=shown,
        )
        add("quit", "Quit", context.parent.close, keys=["Ctrl+Q"])

    def choose(self, title: str, pattern: str = "*") -> None:
        self.open(dialogs.choose_files(self.context.parent, title, self.context.folder, f"Files ({pattern})"))

    def open(self, paths: Sequence[Path]) -> None:
        """Images, folders and videos join the project, as do models and templates. A project takes its place."""
        if projects := [path for path in paths if path.suffix.lower() == SUFFIX]:
            return self._open_project(projects[0], [path for path in paths if path not in projects])
        models = [path for path in paths if path.suffix.lower() == MODEL]
        templates = [path for path in paths if path.suffix.lower() in TEMPLATES]
        if images := [path for path in paths if path not in models + templates]:
            self.document.file("Opening", lambda project, job: _images_in(images, job.progress), self._add)
        if models:
            self._exchange.take_model(models[-1])
        if templates:
            self._exchange.take_templates(templates)

    def save_as(self, at_once: bool = False) -> bool:
        """`at_once` waits for the file, and says whether it was written."""
        project_file = self.document.project_file
        start = self.context.folder / f"{self.context.folder.name or 'counts'}{SUFFIX}"
        if not (path := dialogs.choose_name(self.context.parent, "Save the project", start, "Unclump projects")):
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
        if self.document.project_file.named and "saving" not in self.session.errors:
            self.session.tell("Every change is saved as you make it.")
        else:
            self.save_as()

    def _open_folder(self) -> None:
        if folder := dialogs.choose_folder(self.context.parent, "Open a folder of images", self.context.folder):
            self.open([folder])

    def _add(self, found: tuple[list[Path], list[UnclumpError]]) -> None:
        project, numbers = edits.with_files(self.session.project, found[0])
        if numbers:
            self.session.edit("opening images", lambda _: project, frame_id=FrameId(numbers[0]))
        if found[1]:
            self.session.warn(found[1][0])

    def _open_project(self, path: Path, others: Sequence[Path]) -> None:
        def done(opened: OpenedProject) -> None:
            if opened.file and not self._switch(opened, others):
                opened.file.close(None if opened.warning else opened.project)

        if real_path(path) != self.document.project_file.path:
            self.document.file("Opening", lambda project, job: ProjectFile.open(path), done)

    def _relink(self) -> None:
        def done(paths: dict[int, Path]) -> None:
            if not paths:
                return self.session.warn("none of the missing images is in that folder, or in those within it")
            self.session.edit("finding images", lambda project: edits.relinked(project, paths))
            self.session.tell(f"Found {counted(len(paths), 'image')}.")

        if folder := dialogs.choose_folder(self.context.parent, "Where are the images now?", self.context.folder):
            self.document.run(
                "Looking", lambda project, job: locate_missing(project, folder, job.progress), done, taught=False
            )

    def _settle_change(self, name: str, edit: Callable[[Project, int], Project]) -> None:
        """Decide what becomes of the marks on the file that the notice is about."""
        if (file := self.session.changed_file) is not None:
            self.document.project_file.results.forget_failures()
            self.session.edit(name, lambda project: edit(project, file))
            self.session.observe({file: replace(self.session.project.info(file), changed=False)})


def remove_files(session: Session, files: Sequence[int]) -> None:
    session.edit("removing images", lambda project: edits.without_files(project, files))


def _images_in(paths: Sequence[Path], progress: Progress) -> tuple[list[Path], list[UnclumpError]]:
    """The images in some paths. A path that holds none does not stop the others."""
    images, errors = list[Path](), []
    for path in paths:
        try:
            images += find_images(path, progress).values()
        except UnclumpError as error:
            errors.append(error)
    return images, errors
