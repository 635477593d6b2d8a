"""The work on one file or one frame. It only reads, so it may run in any thread or on any machine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

import unclump
from unclump.api import untrained_model
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.detection import detect
from unclump.engines.regions.model import Model
from unclump.errors import Cancelled, UnclumpError
from unclump.files import Stamp, sha256_of, stamp_of
from unclump.images.image import Image
from unclump.images.reading import AS_STORED, Reading
from unclump.images.source_cache import SourceCache
from unclump.io.exports.overlay import overlay_bytes
from unclump.io.exports.results import Result
from unclump.measuring.report import Measurements, measure
from unclump.measuring.rules import Rules
from unclump.progress import Progress

if TYPE_CHECKING:
    from unclump.engines.contours.matcher import Matcher
    from unclump.io.annotations.marks import Annotations

T = TypeVar("T")
_sources = SourceCache()
close_files = _sources.clear


class Survey(msgspec.Struct):
    """What is known of a file before it is searched."""

    stamp: Stamp | None = None
    sha256: str = ""
    frames: int = 0
    pixels: int = 0
    is_stack: bool = False
    error: str = ""


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    path: Path
    stamp: Stamp | None = None
    frame: int = 0
    include: Annotations | None = None
    exclude: Annotations | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    result: Result | None = None
    overlay: bytes = b""
    error: str = ""


@dataclass(frozen=True, eq=False)
class Job:
    """What is the same for every frame of a batch."""

    finder: Model | Matcher | float  # a diameter aims the built-in model at each image afresh
    camera: Camera = field(default_factory=Camera)
    reading: Reading = AS_STORED
    default_reading: Reading = AS_STORED
    rules: Rules = field(default_factory=Rules)
    overlays: bool = True
    version: str = unclump.__version__

    def survey(self, task: Task, progress: Progress) -> Survey:
        known = Survey()

        def look() -> Survey:
            known.stamp, known.sha256 = stamp_of(task.path), sha256_of(task.path)
            source = _sources.open(task.path, known.stamp, progress)
            reading = source.settled(self.reading, self.default_reading)
            source.picks(reading)
            known.frames, known.pixels = source.frames(reading), source.size[0] * source.size[1]
            known.is_stack = source.planes > 1
            return known

        return self._guarded(task, look, lambda error: msgspec.structs.replace(known, error=error))

    def measured(self, task: Task, progress: Progress) -> tuple[Image, Measurements]:
        source, finder = _sources.open(task.path, task.stamp, progress), self.finder
        image = source.image(source.settled(self.reading, self.default_reading), task.frame)
        rules = self._rules(task, image)
        if isinstance(finder, int | float):
            finder = untrained_model([image], finder, self.camera)
        found = detect(image, finder, progress) if isinstance(finder, Model) else finder.match(image, progress)
        return image, measure(image, found, rules)

    def search(self, task: Task, progress: Progress) -> Outcome:
        def look() -> Outcome:
            image, measured = self.measured(task, progress)
            overlay = overlay_bytes(image, measured.found, ".jpg") if self.overlays else b""
            return Outcome(Result.of(image, replace(measured, found=replace(measured.found, searched=None))), overlay)

        return self._guarded(task, look, lambda error: Outcome(error=error))

    def _rules(self, task: Task, image: Image) -> Rules:
        rules = self.rules
        if task.include or task.exclude:
            from unclump.io.annotations.dots import areas_on

            include, exclude = (
                areas_on(areas, image, task.name) if areas else [] for areas in (task.include, task.exclude)
            )
            rules = replace(
                rules, include=include if task.include else rules.include, exclude=[*rules.exclude, *exclude]
            )
        return rules

    def _guarded(self, task: Task, work: Callable[[], T], failed: Callable[[str], T]) -> T:
        """Whatever goes wrong with one file must not stop the others."""
        if self.version != unclump.__version__:
            raise UnclumpError(f"a worker has Unclump {unclump.__version__}, but this is {self.version}")
        try:
            return work()
        except Cancelled:
            raise
        except UnclumpError as error:
            return failed(str(error).replace(str(task.path), task.name))
        except MemoryError:
            return failed(f"there is not enough memory for {task.name}")
        except Exception as error:
            return failed(f"{task.name} met a fault in Unclump: {error!r:.200}")
