"""What the window's commands do: the session, joined to the core by background jobs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

import unclump
from unclump.dots import DEFAULT_CLASS, Example
from unclump.errors import UnclumpError
from unclump.io.folders import find_images, names_of
from unclump.io.images import open_source
from unclump.progress import Progress, each
from unclump_desktop.jobs import Job, Runner
from unclump_desktop.state import Entry, Marks, Session, Teaching

if TYPE_CHECKING:
    from unclump.batch import Row
    from unclump.contours.stages import Stages
    from unclump.regions.model import Model
    from unclump_desktop.state import Finder

AREAS_FOLDER = "areas"


class Document(QObject):
    """`unclump` is used through its lazy names, so that the engine is first imported on a job's thread."""

    changed = Signal()
    told = Signal(str)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.session = Session()
        self.session.observers += [self._count_if_needed, self.changed.emit]
        self.working = Runner(self)  # training and batches, which the user starts and may stop
        self.counting = Runner(self)  # the image on show
        self._counting: tuple[Entry, Finder] | None = None
        self._openers: list[Runner] = []

    def close(self) -> None:
        for runner in (self.working, self.counting, *self._openers):
            runner.close()

    def open(self, paths: Sequence[Path]) -> None:
        """Open images, folders of them, models and templates. A file that cannot be read does not stop the others."""

        def work(job: Job) -> None:
            images, errors = [], []
            for model in (path for path in paths if path.suffix == ".unclump"):
                job.send(self.session.use_model, unclump.load_model(model))
                job.send(self.session.teach_by, Teaching.DOTS)
            others = [path for path in paths if path.suffix not in (".unclump", ".json")]
            for path in each(list(find_images(others).values()) if others else [], "Opening", job.progress):
                try:
                    images.append((path, _still(path)))
                except UnclumpError as error:
                    errors.append(str(error))
            job.send(self.session.add, images)
            for template in (path for path in paths if path.suffix == ".json"):
                job.send(self._add_saved, unclump.read_template(template), template.stem)
            if errors:
                raise UnclumpError(errors[0] + f" (and {len(errors) - 1} more)" * (len(errors) > 1))

        self._openers.append(Runner(self))
        self._openers[-1].start(work, lambda _: None, self.failed.emit)

    def add_outline(self, outline: np.ndarray) -> None:
        """Make a template of what was drawn on the current image, or say why it will not do."""
        if entry := self.session.current:
            try:
                self._add_template(unclump.Template(outline, entry.image), "shape")
            except UnclumpError as error:
                self.failed.emit(f"{str(error)[0].upper()}{str(error)[1:]}.")

    def _add_template(self, template: unclump.Template, name: str) -> None:
        """It becomes a class of its own."""
        name, taken = (
            name if template.name == DEFAULT_CLASS else template.name,
            {t.name for t in self.session.templates},
        )
        free = next(option for option in chain([name], (f"{name} {n}" for n in count(2))) if option not in taken)
        self.session.use_templates([*self.session.templates, replace(template, name=free)])

    def _add_saved(self, template: unclump.Template, name: str) -> None:
        self._add_template(template, name)
        self.session.saved_templates.add(self.session.templates[-1])
        self.session.teach_by(Teaching.OUTLINE)

    def template_files(self, folder: Path) -> dict[unclump.Template, Path]:
        """Where saving would put each template."""
        stems = [re.sub(r"[^\w -]", "_", template.name) for template in self.session.templates]
        return {
            template: folder / f"{stem if stems.count(stem) == 1 else f'{stem}-{number}'}.json"
            for number, (template, stem) in enumerate(zip(self.session.templates, stems, strict=True), 1)
        }

    def save_templates(self, folder: Path) -> bool:
        """Write the files that `unclump match --template` reads."""

        def save() -> None:
            for template, path in self.template_files(folder).items():
                unclump.write_template(path, template)
                self.session.saved_templates.add(template)

        return self._attempt(save, f"Saved the templates in {folder}.")

    def train(self) -> None:
        examples = self.session.examples

        def work(job: Job) -> Model:
            from unclump.regions.training import PartlyDotted

            job.progress("Preparing", 0.0)
            try:
                return unclump.train(
                    examples, progress=job.progress, on_model=lambda model: job.send(self.session.use_model, model)
                )
            except PartlyDotted as error:
                raise UnclumpError(f"{error}. Drag an area around the part that you have dotted.") from error

        self.working.start(work, self.session.use_model, self.failed.emit)

    def count_all(self, out: Path, overwrite: bool) -> None:
        paths, finder = [entry.path for entry in self.session.entries], self.session.finder

        def done(rows: list[Row]) -> None:
            from unclump.batch import total_of

            text, errors = f"{total_of(rows)}; see {out}.", [row.error for row in rows if row.error]
            (self.failed if errors else self.told).emit(" ".join([text, *errors[:1]]))

        def work(job: Job) -> list[Row]:
            if isinstance(finder, tuple):
                return unclump.match_files(paths, out, finder, overwrite=overwrite, progress=job.progress)
            return unclump.count_files(paths, out, finder, overwrite=overwrite, progress=job.progress)

        self.working.start(work, done, self.failed.emit)

    def save_model(self, path: Path) -> None:
        model = self.session.model
        if model is not None:
            self._attempt(lambda: unclump.save_model(model, path), f"Saved the model as {path}.")

    def dot_files(self, folder: Path) -> dict[Entry, Path]:
        """Where saving would put the dots of each image that has marks, or had."""
        named = self._named()
        stems = [Path(name).with_suffix("").as_posix() for name in named]
        unique = len(set(stems)) == len(stems)
        return {
            entry: folder / f"{stem if unique else name}.csv"
            for stem, (name, entry) in zip(stems, named.items(), strict=True)
            if entry.marks or entry.saved
        }

    def save_dots(self, folder: Path) -> bool:
        """Write the tables that `unclump train --dots FOLDER --areas FOLDER/areas` reads."""

        from unclump.io.dots import write_areas, write_dots

        def save() -> None:
            for entry, path in self.dot_files(folder).items():
                areas = [entry.image.rect.ring] if entry.marks.areas is None else entry.marks.areas
                write_dots(path, entry.marks.dots)
                write_areas(folder / AREAS_FOLDER / path.relative_to(folder), areas)
                entry.saved = entry.marks

        return self._attempt(save, f"Saved the dots in {folder}.")

    def load_dots(self, folder: Path) -> None:
        """Take the dots and areas of each open image that has a table in `folder`. It can be undone."""

        from unclump.io.companions import Companions
        from unclump.io.dots import areas_on, dots_of, marks_on
        from unclump.rings import plain_rings

        def load() -> None:
            named, loaded = self._named(), {}
            paths = {name: entry.path for name, entry in named.items()}
            truths = Companions(folder, "dots", paths)
            areas = Companions(folder / AREAS_FOLDER, "areas", paths) if (folder / AREAS_FOLDER).is_dir() else None
            for name, entry in named.items():
                if truth := truths.of(name):
                    dots = Example(entry.image, dots_of(marks_on(truth, entry.image, "dots", name), truth.path)).dots
                    known = areas.of(name) if areas else None
                    loaded[name] = Marks(
                        dots, tuple(plain_rings(areas_on(known, entry.image, name))) if known else None
                    )
            if not loaded:
                raise UnclumpError(f"{folder} has no table named like one of the open images")
            for name, marks in loaded.items():
                named[name].saved = marks
                self.session.edit(named[name], marks)

        self._attempt(load, f"Loaded the dots in {folder}.")

    def _named(self) -> dict[str, Entry]:
        entries = self.session.entries
        return dict(zip(names_of([entry.path for entry in entries]), entries, strict=True))

    def _attempt(self, action: Callable[[], None], success: str) -> bool:
        try:
            action()
        except UnclumpError as error:
            self.failed.emit(str(error))
            return False
        self.changed.emit()
        self.told.emit(success)
        return True

    def _count_if_needed(self) -> None:
        session, entry, finder = self.session, self.session.current, self.session.finder
        if entry is None or finder is None or session.is_up_to_date(entry):
            self.counting.cancel()
        elif not (self.counting.busy and self._counting == (entry, finder)):
            self._counting = entry, finder
            self.counting.start(
                lambda job: _find(entry.image, finder, job.progress),
                lambda result: session.record(entry, finder, *result),
                lambda error: session.record(entry, finder, None, error=error),
            )


def _still(path: Path) -> unclump.Image:
    source = open_source(path)
    if source.times * source.planes > 1:
        raise UnclumpError(f"{path} is a stack or a video, which only the command line counts; see unclump count -h")
    return source.image()


def _find(image: unclump.Image, finder: Finder, progress: Progress) -> tuple[unclump.Detections, Stages | None]:
    if isinstance(finder, tuple):
        return _matcher(finder).explain(image, progress)
    return unclump.count(image, finder, progress=progress), None


@lru_cache(maxsize=1)
def _matcher(templates: tuple[unclump.Template, ...]) -> unclump.Matcher:
    return unclump.matcher_for(templates)
