"""Importing and exporting the models, templates and dots that the command line and other programs share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from unclump.project.project import Project
from unclump_desktop import dialogs
from unclump_desktop.commands.context import Context
from unclump_desktop.jobs import Job
from unclump_desktop.state.session import Step
from unclump_desktop.state.words import printable
lazy from unclump.project import exchange
lazy from unclump.project.exchange import Edit

MODEL, TEMPLATES = ".unclump", (".json", ".geojson", ".svg", ".roi", ".zip")


class ExchangeCommands:
    def __init__(self, context: Context) -> None:
        self.context, self.document, self.session = context, context.document, context.session
        session, add = self.session, partial(context.commands.add, when=lambda: self.session.frame_id)
        add("import model", "A model…", self._import_model)
        add("import templates", "Templates…", self._import_templates, "import", about="Import outlines")
        add("import dots", "A folder of dots…", self._import_dots)
        add("export model", "The model…", self._export_model, when=lambda: session.project.active_model)
        add(
            "export templates",
            "The templates…",
            self._export_templates,
            when=lambda: session.project.settings.templates,
        )
        add("export dots", "The dots…", self._export_dots, when=lambda: session.project.annotated)

    def take_model(self, path: Path) -> None:
        self._take_in("importing a model", lambda project, job: exchange.model_from(path))

    def _take_in(self, name: str, read: Callable[[Project, Job], Edit]) -> None:
        self.document.file("Importing", read, lambda edit: self.session.edit(name, edit, step=Step.TEACH))

    def take_templates(self, paths: Sequence[Path]) -> None:
        self._take_in(
            "importing templates",
            lambda project, job: exchange.templates_from(paths, project.default_reading),
        )

    def _import_model(self) -> None:
        if paths := dialogs.choose_files(
            self.context.parent, "Import a model", self.context.folder, f"Files (*{MODEL})"
        ):
            self.take_model(paths[-1])

    def _import_templates(self) -> None:
        if paths := dialogs.choose_files(
            self.context.parent, "Import outlines, drawings or masks", self.context.folder
        ):
            self.take_templates(paths)

    def _import_dots(self) -> None:
        image_cache = self.document.updater.image_cache
        if folder := dialogs.choose_folder(self.context.parent, "Import a folder of dots", self.context.folder):
            self._take_in(
                "importing dots",
                lambda project, job: exchange.dots_from(project, image_cache, folder, job.progress),
            )

    def _export_model(self) -> None:
        if path := dialogs.choose_name(
            self.context.parent, "Export the model", self.context.folder / f"model{MODEL}", "Unclump models"
        ):
            self._write(path, (), lambda project: exchange.write_model(project, path))

    def _export_templates(self) -> None:
        image_cache = self.document.updater.image_cache
        if folder := dialogs.choose_folder(
            self.context.parent, "Export the templates into a folder", self.context.folder
        ):
            files = exchange.template_files(self.session.project, folder)
            self._write(folder, files, lambda project: exchange.write_templates(project, image_cache, folder))

    def _export_dots(self) -> None:
        if folder := dialogs.choose_folder(self.context.parent, "Export the dots into a folder", self.context.folder):
            files = exchange.dot_files(self.session.project, folder)
            self._write(folder, files, lambda project: exchange.write_marks(project, folder))

    def _write(self, where: Path, files: Iterable[Path], write: Callable[[Project], None]) -> None:
        there = [printable(path.name) for path in files if path.exists()]
        if not there or dialogs.ask(
            self.context.parent, f"Replace {there[0]}{' and others' * (len(there) > 1)}?", "Replace"
        ):
            self.document.run(
                "Exporting", lambda project, job: write(project), lambda _: self.session.tell(f"Wrote {where}")
            )
