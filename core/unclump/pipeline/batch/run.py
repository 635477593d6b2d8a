"""One run of a batch: what there is to do, doing it, and writing each result as it comes."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unclump.errors import UnclumpError
from unclump.files import path_from, sha256_of, stamp_of, write_file
from unclump.io.exports.results import Result
from unclump.pipeline.batch.folder import FOR_EACH, Folder, Input, Run, can_name
from unclump.pipeline.batch.job import Job, Outcome, Survey, Task
from unclump.pipeline.batch.plan import Options, Plan, digest_of
from unclump.pipeline.batch.records import Record, read_record, write_record
from unclump.pipeline.batch.tables import Row, Tables
from unclump.pipeline.batch.workers import Workers, cluster_workers, local_workers

if TYPE_CHECKING:
    from unclump.io.annotations.sidecars import Sidecars

_WRITERS = {
    "objects": "annotations.readers.native",
    "rois": "annotations.readers.imagej",
    "geojson": "annotations.readers.qupath",
    "labels": "exports.labels",
}
_SURVEYING, _WRITING = 0.03, 0.97  # where those steps end and start, as shares of the run


class Batch:
    """Only this process writes. A frame's record is written last, so one that has a record is done."""

    def __init__(self, files: Mapping[str, Path], root: Path, out: str | Path, plan: Plan, options: Options) -> None:
        self.files, self.root, self.folder, self.plan, self.options = files, root, Folder(out), plan, options
        self.areas = [self._companions(place) for place in (options.include, options.exclude)]
        self.surveys: dict[str, Survey] = {}
        self.rows: dict[tuple[str, int], Row] = {}
        self._hash = cache(sha256_of)

    def run(self) -> list[Row]:
        options, folder, job = self.options, self.folder, self.plan.job
        given = [*self.plan.files, *{file for own in self.areas if own for file in own.files.values() if file}]
        folder.check([*self.files.values(), *given], settings := self._settings(), options.overwrite)
        pool = cluster_workers(job, options.scheduler) if options.scheduler else local_workers(job)
        with pool as workers, folder.locked():
            self._survey(workers, {} if folder.changed(settings) else folder.surveys())
            run = Run(
                version=job.version,
                started=_now(),
                settings=settings,
                exports=list(options.exports),
                files={path_from(folder.path, path.absolute()): self._hash(path) for path in sorted(given)},
                folder=path_from(folder.path, self.root),
                inputs=[Input(name, survey.sha256 or None, survey.frames) for name, survey in self.surveys.items()],
            )
            folder.claim(run, self.surveys, options.overwrite)
            keys = {name: self._key(name, settings) for name in self.files}
            self._search(workers, keys, ["objects", *(kind for kind in run.exports if kind in FOR_EACH)])
            options.progress("Writing the tables", _WRITING)
            places = [(name, frame) for name, survey in self.surveys.items() for frame in range(survey.frames or 1)]
            rows = [self.rows[place] for place in places]
            Tables(rows, lambda: (self._result(*place) for place in places)).write(folder.path, run.exports)
            run.finished, run.counted = _now(), sum(not row.error for row in rows)
            folder.write_run(run)
        options.progress(self.plan.task, 1.0)
        return rows

    def _companions(self, place: str | Path | None) -> Sidecars | None:
        if place is None:
            return None
        from unclump.io.annotations.sidecars import Sidecars

        areas = Sidecars(place, "areas", self.files)
        if not areas.has_any():
            raise UnclumpError(f"{place} holds no areas for these images")
        return areas

    def _settings(self) -> dict[str, Any]:
        reading, rules = self.options.reading, self.options.rules
        settings = {**self.plan.settings, **vars(reading), **vars(rules)}
        settings["stack"] = reading.stack or self.plan.job.default_reading.stack
        for name, own in zip(("include", "exclude"), self.areas, strict=True):
            drawn = settings[name] is not None and list(settings[name])
            settings[name] = own.place.name if own else digest_of(drawn) if drawn else None
        return json.loads(json.dumps(settings))

    def _key(self, name: str, settings: Mapping[str, Any]) -> str:
        """Of all that a file's results depend on."""
        survey = self.surveys[name]
        areas = [self._hash(file) for own in self.areas if own and (file := own.files[name])]
        used = {**settings, "stack": survey.is_stack and settings["stack"]}
        return digest_of(self.plan.job.version, used, self.plan.digest, survey.sha256, areas, self.plan.own.get(name))

    def _survey(self, workers: Workers, earlier: Mapping[str, Survey]) -> None:
        """Hash and open each file that has changed since the earlier run did so."""
        known: dict[str, Survey] = {}
        for name, path in self.files.items():
            with suppress(UnclumpError):
                if not can_name(name):
                    known[name] = Survey(error=f"the name of {name} is too long to name its results by")
                elif name in earlier and not earlier[name].error and earlier[name].stamp == stamp_of(path):
                    known[name] = earlier[name]

        def tick() -> None:
            self.options.progress("Opening", _SURVEYING * len(known) / len(self.files))

        tasks = [Task(name, path) for name, path in self.files.items() if name not in known]
        for task, survey in workers.each(Job.survey, tasks, lambda error: Survey(error=error), tick):
            known[task.name] = survey
        self.surveys = {name: known[name] for name in self.files}

    def _search(self, workers: Workers, keys: Mapping[str, str], exports: Sequence[str]) -> None:
        left: Counter[str] = Counter()  # each file's frames that are not done
        total = sum(survey.frames or 1 for survey in self.surveys.values())

        def tick() -> None:
            self.options.progress(self.plan.task, _SURVEYING + (_WRITING - _SURVEYING) * len(self.rows) / total)

        def tasks() -> Iterator[Task]:
            for name, survey in self.surveys.items():
                tick()
                stale = [frame for frame in range(survey.frames) if not self._take_up(name, frame, keys[name])]
                if not (stale or survey.error):
                    self._export(name, exports)
                    continue
                self.folder.remove(name, stale, survey.frames)
                try:
                    first = self._task(name)
                except UnclumpError as error:
                    self.rows |= {(name, frame): self._row(name, frame, error=str(error)) for frame in stale or [0]}
                    continue
                left[name] = len(stale)
                yield from (replace(first, frame=frame) for frame in stale)

        largest = max(survey.pixels for survey in self.surveys.values())
        for task, outcome in workers.each(Job.search, tasks(), lambda error: Outcome(error=error), tick, largest):
            self._store(task, outcome, keys[task.name])
            left[task.name] -= 1
            if not left[task.name]:
                self._export(task.name, exports)

    def _task(self, name: str) -> Task:
        if error := self.surveys[name].error:
            raise UnclumpError(error)
        include, exclude = (own.of(name) if own else None for own in self.areas)
        if self.areas[0] and not include:
            raise UnclumpError(f"{self.areas[0].place} has no areas to include for {name}")
        return Task(name, self.files[name], self.surveys[name].stamp, 0, include, exclude)

    def _take_up(self, name: str, frame: int, key: str) -> bool:
        """Whether an earlier run left all of this frame's result, up to date."""
        record = read_record(self.folder.record(name, frame))
        if record is None or record.key != key:
            return False
        overlay = self.folder.overlay(name, frame, self.surveys[name].frames)
        if self.options.overlays and not 0 < record.overlay_bytes == _size_of(overlay):
            return False
        self.rows[name, frame] = self._row(name, frame, record.result)
        return True

    def _store(self, task: Task, outcome: Outcome, key: str) -> None:
        name, frame = task.name, task.frame
        if outcome.overlay:
            write_file(self.folder.overlay(name, frame, self.surveys[name].frames), outcome.overlay)
        if outcome.result:
            write_record(self.folder.record(name, frame), Record(key, len(outcome.overlay), outcome.result))
        self.rows[name, frame] = self._row(name, frame, outcome.result, outcome.error)

    def _row(self, name: str, frame: int, result: Result | None = None, error: str = "") -> Row:
        row = Row(name, frame if self.surveys[name].frames > 1 else None, error=error)
        return replace(row, counts=result.measured.found.counts, flag=result.measured.found.flag) if result else row

    def _result(self, name: str, frame: int) -> Result | None:
        if self.rows[name, frame].error:
            return None
        if (record := read_record(self.folder.record(name, frame))) is None:
            raise UnclumpError(f"{self.folder.path} was changed during the run; run it again")
        return record.result

    def _export(self, name: str, kinds: Sequence[str]) -> None:
        """Those that are there are up to date, since they are removed before any of their frames is redone."""
        frames = [frame for frame in range(self.surveys[name].frames) if not self.rows[name, frame].error]
        for kind in kinds if frames else ():
            if not _size_of(path := self.folder.export(kind, name)):
                writer = import_module(f"unclump.io.{_WRITERS[kind]}")
                writer.write(path, lambda: (self._result(name, frame) for frame in frames))


def _size_of(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
