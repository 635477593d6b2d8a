"""The one path from a frame's file to its rows: read, detect, correct, measure.

It only reads, so it may run in any thread or on any machine.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from unclump.data.frame import FrameDetections
from unclump.engines.base import Detector, found_in
from unclump.images.image import Image
from unclump.images.reading import AS_STORED, Reading
from unclump.images.source_cache import SourceCache
from unclump.io.annotations.dots import areas_on
from unclump.io.annotations.marks import Annotations
from unclump.io.exports.overlay import overlay_bytes
from unclump.io.exports.results import FrameResult
from unclump.io.inputs import Origin
from unclump.io.stored.frame import StoredFrame, restored_frame, stored_frame
from unclump.measuring.counted import apply_rules
from unclump.measuring.measurements import measure_objects
from unclump.measuring.missing import field_of_view
from unclump.measuring.rules import Rules
from unclump.pipeline.cache import CacheSlot
from unclump.pipeline.corrections import Review
from unclump.pipeline.inputs import FileInfo, open_surveyed
from unclump.pipeline.review import reviewed
from unclump.progress import Progress, silent

OPEN_SOURCES = SourceCache()  # shared by all the tasks that this process runs


@dataclass(frozen=True, eq=False)
class FrameTask:
    """One frame to process, with its rules and its review."""

    name: str
    origin: Origin
    info: FileInfo = field(default_factory=FileInfo)
    frame: int = 0
    reading: Reading = AS_STORED
    rules: Rules = field(default_factory=Rules)
    include: Annotations | None = None  # areas from files, which join the rules once they are placed on the image
    exclude: Annotations | None = None
    review: Review | None = None
    slot: CacheSlot | None = None
    overlay: bool = False

    def image(self, detector: Detector, progress: Progress) -> Image:
        source = open_surveyed(self.origin, self.info, OPEN_SOURCES, progress)
        return Image.of(source, source.settled(self.reading, detector.default_reading), self.frame)

    def rules_on(self, image: Image) -> Rules:
        include = areas_on(self.include, image, self.name) if self.include else self.rules.include
        exclude = areas_on(self.exclude, image, self.name) if self.exclude else []
        return replace(self.rules, include=include, exclude=[*self.rules.exclude, *exclude])


class ProcessedFrame(NamedTuple):
    result: FrameResult
    overlay: bytes  # a JPEG, if the task asked for one


def process_frame(detector: Detector, task: FrameTask, progress: Progress = silent) -> ProcessedFrame:
    image = task.image(detector, progress)
    rules, review = task.rules_on(image), task.review
    if review:
        detected = None if review.checked else detect_frame(detector, image, task.slot, progress, rules)
        measured = reviewed(detected, rules, review, image).measured
    else:
        detected = detect_frame(detector, image, task.slot, progress, rules)
        measured = measure_objects(detected.found, detected.field, rules, image)
    overlay = overlay_bytes(image, measured.found, ".jpg") if task.overlay else b""
    return ProcessedFrame(FrameResult.of(image, measured), overlay)


def detect_frame(
    detector: Detector,
    image: Image,
    slot: CacheSlot | None = None,
    progress: Progress = silent,
    rules: Rules | None = None,
) -> FrameDetections:
    """The step that takes the time, and so is cached. Nothing is found where the image has no values.

    The detector is told the areas of the `rules`, so that what lies outside them has no effect on the rest.
    """

    def detect() -> FrameDetections:
        counted = rules.region(image.scene.rect, None) if rules else None
        found = found_in(
            image, detector.detect(image if counted is None else replace(image, counted=counted), progress)
        )
        view = field_of_view(image, found)
        found = found if view.missing is None else apply_rules(found, view, Rules())
        return FrameDetections(found, view, detector.diameter_in(image))

    if slot is None:
        return detect()
    stored = slot.cache.get_or_compute(slot.name, slot.key, StoredFrame, lambda: stored_frame(detect()))
    return restored_frame(stored, image.name)
