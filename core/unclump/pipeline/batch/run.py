"""One run of a batch: finding what there is to do, doing it, and writing each result as it comes."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from unclump import version
from unclump.digests import cache_key, digest_of
from unclump.errors import UnclumpError
from unclump.files import path_from, sha256_of
from unclump.io.annotations.sidecars import Sidecars
from unclump.io.exports import EXPORTS
from unclump.io.exports.results import FrameResult, Results, Row
from unclump.io.inputs import paths_of
from unclump.pipeline.batch.absent import kept_inputs, kept_rows
from unclump.pipeline.batch.folder import ResultsFolder, entry_name, written_by
from unclump.pipeline.batch.plan import BatchPlan
from unclump.pipeline.batch.record import InputRecord, RunRecord, now
from unclump.pipeline.batch.surveying import SurveyedInput, survey_inputs
from unclump.pipeline.frame import FrameTask, process_frame
from unclump.pipeline.workers import Workers, cluster_workers, local_workers

_SURVEYING, _WRITING = 0.03, 0.97  # where those steps end and start, as shares of the run


def run_batch(plan: BatchPlan) -> list[Row]:
    """Bring a folder's results up to date, and give the rows of its table of counts."""
    return _BatchRun(plan).run()


class _BatchRun:
    """A run, in the one process that writes. A frame's result is cached last, so one that is in the cache is done."""

    def __init__(self, plan: BatchPlan) -> None:
        self.plan, self.folder, self.paths = plan, ResultsFolder(plan.out, plan.overwrite), paths_of(plan.inputs)
        self.include, self.exclude = (self._areas(place) for place in (plan.include, plan.exclude))
        self.areas = [areas for areas in (self.include, self.exclude) if areas]
        self.settings, self.job_key = self._settings(), cache_key(plan.detector.fingerprint)
        self.surveyed: Mapping[str, SurveyedInput] = {}
        self.rows: dict[tuple[str, int], Row] = {}
        self._hash, self._key = cache(sha256_of), cache(self._input_key)

    def run(self) -> list[Row]:
        plan, folder = self.plan, self.folder
        given = sorted({*plan.files, *(file for areas in self.areas for file in areas.files.values() if file)})
        folder.check([*filter(None, self.paths.values()), *given], self.settings)
        pool = cluster_workers(plan.detector, plan.scheduler) if plan.scheduler else local_workers(plan.detector)
        with pool as workers, folder.locked():
            key = digest_of(self.job_key, self.settings)
            self.surveyed = survey_inputs(plan, workers, folder.cache, key, _SURVEYING)
            run, waiting = self._claim(given)
            exports = written_by(run)
            self._process(workers, run, waiting, [name for name in exports if EXPORTS[name].per_image])
            plan.progress("Writing the tables", _WRITING)
            results = Results([row for one in run.inputs for row in self._rows_of(one)], self._load)
            for name in exports:
                if not EXPORTS[name].per_image:
                    with folder.writing(folder.export_path(name)) as file:
                        EXPORTS[name].write(file, results)
            for one in run.inputs:
                one.counted = sum(not row.error for row in self._rows_of(one))
            run.finished, run.counted = now(), sum(one.counted or 0 for one in run.inputs)
            folder.write_record(run)
        plan.progress(plan.title, 1.0)
        return list(results.rows)

    def _areas(self, place: str | Path | None) -> Sidecars | None:
        if place is None:
            return None
        if not (areas := Sidecars(place, "areas", self.paths)).has_any():
            raise UnclumpError(f"{place} holds no areas for these images")
        return areas

    def _settings(self) -> dict[str, Any]:
        plan = self.plan
        settings = {**vars(plan.reading), **vars(plan.rules), **plan.settings}
        settings["stack"] = plan.reading.stack or plan.detector.default_reading.stack
        for name, areas in (("include", self.include), ("exclude", self.exclude)):
            drawn = settings[name] is not None and list(settings[name])
            settings[name] = areas.place.name if areas else digest_of(drawn) if drawn else None
        return json.loads(json.dumps(settings))

    def _input_key(self, name: str) -> str:
        """A key to all that an input's results depend on. It starts with that of the job."""
        info = self.surveyed[name].info
        areas = [self._hash(file) for areas in self.areas if (file := areas.files[name])]
        used = {**self.settings, "stack": info.planes > 1 and self.settings["stack"]}
        return self.job_key + digest_of(used, info.sha256, areas, self.plan.input_keys.get(name))

    def _claim(self, given: Sequence[Path]) -> tuple[RunRecord, dict[str, list[int]]]:
        """Take the folder for this run, and clear it of what is out of date. Gives the frames that are still to do."""
        folder, root = self.folder, self.plan.root
        present = [InputRecord(name, own.info.sha256 or None, own.frames) for name, own in self.surveyed.items()]
        location = digest_of(path_from(folder.path, root)) if root else ""
        kept = self._keep_absent(present, root if folder.cache.get("location", location, bool) else None)
        waiting, outdated = self._resume([one for one in present if one.image not in kept])
        inputs = {one.image: kept.get(one.image, one) for one in present} | kept
        order = [*folder.earlier_inputs, *inputs] if kept else inputs  # a kept row stays where it was
        run = RunRecord(
            version=version.__version__,
            started=now(),
            settings=self.settings,
            exports=sorted({*self.plan.exports, *folder.carried_exports(self.settings, inputs)}),
            files=_by_bare_name({path: self._hash(path) for path in given}),
            inputs=[inputs[name] for name in dict.fromkeys(order) if name in inputs],
        )
        folder.start(run, outdated)
        folder.cache.put("location", location, True)
        return run, waiting

    def _keep_absent(self, present: Sequence[InputRecord], root: Path | None) -> dict[str, InputRecord]:
        """Take the rows of the images that have gone, and give their records."""
        kept = {}
        for old in kept_inputs(self.folder, present, root):
            for frame, row in enumerate(kept_rows(self.folder, old, self.job_key)):
                self.rows[old.image, frame], kept[old.image] = row, old
        return kept

    def _resume(self, inputs: Sequence[InputRecord]) -> tuple[dict[str, list[int]], list[Path]]:
        """Take the rows that are up to date. Gives each input's other frames, and the files that those outdate."""
        folder, waiting, outdated = self.folder, dict[str, list[int]](), list[Path]()
        for one in inputs:
            name, stale = one.image, list[Path]()
            self.plan.progress("Opening", _SURVEYING)
            if error := self.surveyed[name].error:
                self._fail(name, [0], error)
            for frame in range(one.frames):
                result = folder.cache.get(entry_name(name, frame), self._key(name), FrameResult)
                overlay = folder.overlay_path(name, frame, one.frames)
                if result and (not self.plan.overlays or folder.has(overlay)):
                    self.rows[name, frame] = result.row(name)
                else:
                    waiting.setdefault(name, []).append(frame)
                    stale += [] if result else [overlay]
            outdated += [*stale, *folder.exports_of(name)] if stale else []
        return waiting, outdated

    def _process(
        self, workers: Workers, run: RunRecord, waiting: Mapping[str, list[int]], exports: Sequence[str]
    ) -> None:
        inputs = {one.image: one for one in run.inputs}
        left = Counter({name: len(own) for name, own in waiting.items()})
        total = sum(one.frames or 1 for one in run.inputs)

        def tick() -> None:
            self.plan.progress(self.plan.title, _SURVEYING + (_WRITING - _SURVEYING) * len(self.rows) / total)

        def tasks() -> Iterator[FrameTask]:
            for name, one in inputs.items():
                tick()
                try:
                    yield from self._tasks(name, waiting[name]) if name in waiting else ()
                except UnclumpError as error:
                    self._fail(name, waiting[name], error)
                if name not in waiting:
                    self._export(one, exports)

        largest = max(own.info.size[0] * own.info.size[1] for own in self.surveyed.values())
        for task, outcome in workers.each(process_frame, tasks(), tick, largest):
            name, frame = task.name, task.frame
            if isinstance(outcome, UnclumpError):
                self._fail(name, [frame], outcome)
            else:
                if outcome.overlay:
                    with self.folder.writing(self.folder.overlay_path(name, frame, inputs[name].frames)) as file:
                        file.write(outcome.overlay)
                self.folder.cache.put(entry_name(name, frame), self._key(name), outcome.result)
                self.rows[name, frame] = outcome.result.row(name)
            left[name] -= 1
            if not left[name]:
                self._export(inputs[name], exports)

    def _tasks(self, name: str, frames: Sequence[int]) -> Iterator[FrameTask]:
        plan = self.plan
        include, exclude = (areas.of(name) if areas else None for areas in (self.include, self.exclude))
        if self.include and not include:
            raise UnclumpError(f"{self.include.place} has no areas to include for {name}")
        first = FrameTask(
            name, plan.inputs[name], self.surveyed[name].info, 0, plan.reading, plan.rules, include, exclude
        )
        return (plan.adapt(replace(first, frame=frame, overlay=plan.overlays)) for frame in frames)

    def _fail(self, name: str, frames: Sequence[int], error: UnclumpError) -> None:
        """The table may be passed on, so its errors name none of the user's folders."""
        text = str(error).replace(str(self.paths[name] or name), name)
        for path in (own for areas in self.areas for own in (areas.files[name], areas.place) if own):
            text = text.replace(str(path), path.name)
        for frame in frames:
            number = frame if self.surveyed[name].frames > 1 else None
            self.rows[name, frame] = Row(name, number, error=text, failure=error.reworded(text))

    def _rows_of(self, one: InputRecord) -> list[Row]:
        return [self.rows[one.image, frame] for frame in range(one.frames or 1)]

    def _load(self, row: Row) -> FrameResult:
        if not (entry := self.folder.cache.entry(entry_name(row.image, row.frame or 0), FrameResult)):
            raise UnclumpError(f"{self.folder.path} was changed during the run; run it again")
        return entry[1]

    def _export(self, one: InputRecord, exports: Sequence[str]) -> None:
        """Write an image's missing exports. The others are up to date, since outdated ones are removed first."""
        results = Results([row for row in self._rows_of(one) if not row.error], self._load)
        for name in exports if results.rows else ():
            if not self.folder.has(path := self.folder.export_path(name, one.image)):
                with self.folder.writing(path) as file:
                    EXPORTS[name].write(file, results)


def _by_bare_name(values: Mapping[Path, str]) -> dict[str, str]:
    """Under their files' names alone. A name that comes again gets a number."""
    seen, named = Counter[str](), {}
    for path, value in values.items():
        seen[path.name] += 1
        named[path.name + f" ({seen[path.name]})" * (seen[path.name] > 1)] = value
    return named
