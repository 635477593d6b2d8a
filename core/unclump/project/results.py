"""From what an engine found in an image to its final count: the least score, the rules, and the corrections."""

from __future__ import annotations

from dataclasses import dataclass, replace

import msgspec
import numpy as np
import shapely

from unclump.data.detections import Detections
from unclump.data.geometry import Rect
from unclump.images.image import Image
from unclump.io.stored.packing import pack, unpack
from unclump.measuring.report import Measurements, counted, measure
from unclump.measuring.rules import Rules
from unclump.measuring.shapes import shapes_of
from unclump.project.corrections import CorrectedObjects, corrected
from unclump.project.project import Project
from unclump.project.values import CheckedObjects, FrameId


class FrameDetections(msgspec.Struct):
    """Objects, with all that is needed to count and size them without the image. Their classes are kinds."""

    found: Detections
    scene: tuple[int, int]  # the width and height of what lies above any data bar
    usual: float  # the diameter that was looked for
    searched: bytes | None = None  # that region, as WKB

    @classmethod
    def of(cls, found: Detections, scene: tuple[int, int], usual: float) -> FrameDetections:
        return cls(replace(found, searched=None), scene, usual, None if found.searched is None else found.searched.wkb)


@dataclass(frozen=True, eq=False)
class ReviewedFrame:
    """An image's final result."""

    measured: Measurements
    corrected: CorrectedObjects  # the same objects, ready for edits
    scene: Rect
    boxes: np.ndarray  # around the outlines

    @property
    def found(self) -> Detections:
        return self.measured.found

    def counts_at(self, point: np.ndarray) -> bool:
        region = self.found.searched
        return bool(self.scene.holds(point[None])[0] and (region is None or shapely.intersects_xy(region, *point)))

    def frozen(self) -> CheckedObjects:
        finding = FrameDetections.of(self.found, (self.scene.width, self.scene.height), self.corrected.usual)
        return CheckedObjects(pack(finding), int(self.measured.summary["found"] or 0))

    def doubts(self) -> np.ndarray:
        """The chance that each clump's count is wrong. One that the user has corrected is taken to be right."""
        found, claims = self.found, self.corrected.claims
        doubts = 1 - found.clump_sureness
        seen = np.isin(found.centres @ [1, 1j], [complex(*centre) for centre in claims])
        doubts[found.clumps[seen]] = 0
        return doubts


def outcome_of(
    project: Project, place: FrameId, finding: FrameDetections | None, image: Image | None = None
) -> ReviewedFrame:
    """A checked image needs no `finding`, and only its units can change. With the `image`, values are measured too."""
    sheet, settings, rules = project.sheet(place), project.settings, project.rules(place.file)
    finding = unpack(sheet.checked.finding, FrameDetections) if sheet.checked else finding
    assert finding
    blank = Image.from_array(np.broadcast_to(np.uint8(0), finding.scene[::-1]), project.path(place.file).name)
    canvas = image or replace(blank, pixel_size_um=project.pixel_size(place.file))
    found = replace(
        finding.found,
        classes=finding.found.classes.clip(max=len(settings.classes) - 1),  # an old one may outlive its class
        class_names=settings.classes,
        pixel_size_um=canvas.pixel_size_um,
        searched=shapely.from_wkb(finding.searched),
    )
    if sheet.checked:
        before, fixed = sheet.checked.found, CorrectedObjects(found, {}, np.zeros((0, 2)), finding.usual)
    else:
        found = counted(canvas, found.take(found.scores >= settings.min_score * (found.source == "template")), rules)
        before, fixed = len(found), corrected(found, sheet.fixes, place.frame, _usual(found) or finding.usual)
    lenient = Rules(border="measure" if rules.border == "measure" else "count", unit=rules.unit)
    measured = measure(canvas, fixed.found, lenient, means=image is not None)
    final, added = len(measured.found), int(measured.found.marked("added").sum())
    counts = {"found": before, "added": added, "removed": before + added - final}
    measured = replace(measured, summary={**counts, **measured.summary, "checked": int(bool(sheet.checked))})
    return ReviewedFrame(measured, replace(fixed, found=measured.found), blank.rect, measured.found.outlines.boxes())


def _usual(found: Detections) -> float:
    return float(np.median(shapes_of(found.outlines).diameter)) if len(found) else 0.0
