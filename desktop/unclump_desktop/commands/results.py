"""Running on all the images, and writing the results."""

import shlex
import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from unclump.errors import FolderTaken, UnclumpError
from unclump.io.exports import EXPORTS, OPTIONAL
from unclump.project.project import Project
from unclump_desktop import dialogs
from unclump_desktop.commands.context import Context
from unclump_desktop.jobs import Job
from unclump_desktop.state.notices import Notice
from unclump_desktop.state.session import Step
from unclump_desktop.state.words import counted, printable
lazy from unclump.io.exports.results import Row
lazy from unclump.project.running import export_project, search_all

EXPORT_BOXES = {name: (EXPORTS[name].title, EXPORTS[name].about) for name in OPTIONAL}
EXPORT_BOXES["overlays"] = ("Overlay pictures", "Each image with its outlines")


class ResultCommands:
    def __init__(self, context: Context) -> None:
        self.context, self.document, self.session = context, context.document, context.session
        self.exports = {"xlsx", "overlays"}
        self.out: Path | None = None  # where they were last written
        add, running = context.commands.add, self.document.user_tasks["running"]

        def ready() -> bool:
            project = self.session.project
            return (
                bool(
                    self.session.frame_id
                    and (project.detector_key or project.training_key or self.session.annotations.checked)
                )
                and not running
            )

        add("run", "Run on all", self._run, "play", ["Ctrl+R"], ready, about="Count every image that is not up to date")
        add("stop", "Stop", self.document.stop, "stop", ["Ctrl+."], lambda: any(self.document.user_tasks.values()))
        add(
            "export",
            "Export the results…",
            self._choose,
            "export",
            ["Ctrl+E"],
            ready,
            about="Write the tables, and all that is ticked, into a folder",
        )
        add(
            "show results",
            "Show the folder",
            lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.out))),
            when=lambda: self.out,
        )

    @property
    def command(self) -> str:
        """The one that repeats the run, if the project has a name."""
        if not self.document.project_file.named:
            return ""
        path, extras = self.document.project_file.path, ",".join(sorted(self.exports - {"overlays"}))
        words = ["unclump", "run", str(path), *["--export", extras] * bool(extras)]
        words += [*["--no-overlays"] * ("overlays" not in self.exports), "-o", str(self.out or path.parent / "results")]
        return printable(subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words))

    def _run(self) -> None:
        results = self.document.project_file.results
        results.forget_failures()
        self.session.set(step=Step.RESULTS)

        def work(project: Project, job: Job) -> None:
            search_all(project, results, job.progress)

        self.document.run("Counting", work, lambda _: None)

    def _choose(self) -> None:
        if out := dialogs.choose_folder(
            self.context.parent, "Choose a folder for the results", self.out or self.context.folder
        ):
            self._export(out, overwrite=False)

    def _export(self, out: Path, overwrite: bool) -> None:
        results = self.document.project_file.results
        extras = sorted(self.exports - {"overlays"})
        overlays = "overlays" in self.exports

        def work(project: Project, job: Job) -> list[Row]:
            return export_project(project, results, out, extras, overlays, overwrite, job.progress)

        def done(rows: list[Row]) -> None:
            self.out, failures = out, [row.error for row in rows if row.error]
            kept = {row.image for row in rows if row.kept}
            text = (
                f"Wrote the results in {out}"
                + f". It keeps the earlier rows of {counted(len(kept), 'image')} that cannot be found" * bool(kept)
                + f". {counted(len(failures), 'image')} failed: {''.join(failures[:1])}" * bool(failures)
            )
            self.session.set(notice=Notice(text, bool(failures), ("show results",)))

        def failed(error: UnclumpError) -> None:
            if not isinstance(error, FolderTaken):
                self.session.warn(error)
            elif (
                dialogs.ask(
                    self.context.parent,
                    printable(f"{out} holds {error.contents}. Replace what is there?"),
                    "Keep it",
                    "Replace",
                )
                == "Replace"
            ):
                self._export(out, overwrite=True)

        self.document.run("Exporting", work, done, failed)
