"""Hashing and opening a batch's inputs, before any is searched."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from unclump.digests import digest_of
from unclump.engines.base import Detector
from unclump.errors import UnclumpError
from unclump.files import sha256_of, stamp_of
from unclump.pipeline.batch.folder import can_name
from unclump.pipeline.batch.plan import BatchPlan
from unclump.pipeline.cache import ResultCache
from unclump.pipeline.frame import OPEN_SOURCES, FrameTask
from unclump.pipeline.inputs import FileInfo, survey
from unclump.pipeline.workers import Workers
from unclump.progress import Progress


class SurveyedInput(NamedTuple):
    info: FileInfo  # it has a hash unless the input cannot be read at all
    frames: int = 0
    error: UnclumpError | None = None


def survey_inputs(
    plan: BatchPlan, workers: Workers, cache: ResultCache, key: str, share: float
) -> dict[str, SurveyedInput]:
    """Survey the inputs, as that `share` of the work. Only files touched since a run with that `key` are read."""
    earlier = cache.get("inputs", key, dict[str, tuple[FileInfo, int]]) or {}
    known: dict[str, SurveyedInput] = {}
    for name, origin in plan.inputs.items():
        with suppress(UnclumpError):
            if not can_name(name):
                cause = f"the name {name} is too long, or leads out of the folder, so no results can go by it"
                known[name] = SurveyedInput(FileInfo(), error=UnclumpError(cause))
            elif (
                (old := earlier.get(digest_of(name))) and isinstance(origin, Path) and old[0].stamp == stamp_of(origin)
            ):
                known[name] = SurveyedInput(*old)

    def tick() -> None:
        plan.progress("Opening", share * len(known) / len(plan.inputs))

    tasks = [FrameTask(name, origin, reading=plan.reading) for name, origin in plan.inputs.items() if name not in known]
    for task, outcome in workers.each(_survey_input, tasks, tick):
        known[task.name] = SurveyedInput(FileInfo(), error=outcome) if isinstance(outcome, UnclumpError) else outcome
    cache.put("inputs", key, {digest_of(name): own[:2] for name, own in known.items() if not own.error})
    return {name: known[name] for name in plan.inputs}


def _survey_input(detector: Detector, task: FrameTask, progress: Progress) -> SurveyedInput:
    info = survey(task.origin, FileInfo(), OPEN_SOURCES, progress)
    if info.error and isinstance(task.origin, Path):
        error = UnclumpError(info.error.replace(task.origin.name, task.name, 1))
        with suppress(UnclumpError):
            info = replace(info, sha256=sha256_of(task.origin))
        return SurveyedInput(info, error=error)
    try:
        image = replace(task, info=info).image(detector, progress)
    except UnclumpError as error:
        return SurveyedInput(info, error=error)
    return SurveyedInput(info, info.frames(image.reading.stack))
