"""Running on all the images, and writing the results."""

from __future__ import annotations

import shlex
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

import unclump.project
from unclump.errors import FolderTaken, UnclumpError
from unclump.project.project import Project
from unclump_desktop import dialogs
from unclump_desktop.jobs import Job
from unclump_desktop.state.session import Notice, Step
from unclump_desktop.state.words import counted, printable

if TYPE_CHECKING:
    from unclump.pipeline.batch import Row
    from unclump_desktop.window import Window

EXPORTS = {
    "xlsx": ("Excel workbook", "The counts and the objects, as XLSX"),
    "overlays": ("Overlay pictures", "Each image with its outlines"),
    "rois": ("ImageJ ROIs", "A RoiSet for each image"),
    "geojson": ("QuPath GeoJSON", "The outlines of each image"),
    "labels": ("Label images", "A TIFF for each image, with a number for each object"),
    "coco": ("COCO JSON", "All the outlines in one file"),
}


class ResultCommands:
    def __init__(self, window: Window) -> None:
        self.window, self.document, self.session = window, window.document, window.document.session
        self.exports = {"xlsx", "overlays"}
        self.out: Path | None = None  # where they were last written
        add, running = window.commands.add, self.document.user_tasks["running"]

        def ready() -> bool:
            project = self.session.project
            return (
                bool(self.session.place and (project.finder or project.lessons or self.session.sheet.checked))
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
        ledger = self.document.project_file.ledger
        ledger.forget_failures()
        self.session.set(step=Step.RESULTS)

        def work(project: Project, job: Job) -> None:
            unclump.project.running.search_all(project, ledger, job.progress)

        self.document.run("Counting", work, lambda _: None)

    def _choose(self) -> None:
        if out := dialogs.choose_folder(
            self.window, "Choose a folder for the results", self.out or self.window.files.folder
        ):
            self._export(out, overwrite=False)

    def _export(self, out: Path, overwrite: bool) -> None:
        ledger, extras, overlays = (
            self.document.project_file.ledger,
            sorted(self.exports - {"overlays"}),
            "overlays" in self.exports,
        )

        def work(project: Project, job: Job) -> list[Row]:
            options = {"exports": extras, "overlays": overlays, "overwrite": overwrite, "progress": job.progress}
            return unclump.project.running.export(project, ledger, out, True, **options)

        def done(rows: list[Row]) -> None:
            self.out, failures = out, [row.error for row in rows if row.error]
            text = (
                f"Wrote the results in {out}"
                + f". {counted(len(failures), 'image')} failed: {''.join(failures[:1])}" * bool(failures)
            )
            self.session.set(notice=Notice(text, bool(failures), "show results"))

        def failed(error: UnclumpError) -> None:
            if not isinstance(error, FolderTaken):
                self.session.warn(error)
            elif (
                dialogs.ask(self.window, printable(f"{out} holds other results. Replace them?"), "Keep them", "Replace")
                == "Replace"
            ):
                self._export(out, overwrite=True)

        self.document.run("Exporting", work, done, failed)
