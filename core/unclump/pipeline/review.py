"""From what a detector found in a project's frame to its final count: the minimum score, the rules, the corrections."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from unclump.data.detections import Detections
from unclump.data.frame import FieldOfView, FrameDetections
from unclump.files import decoding
from unclump.images.image import Image
from unclump.io.stored.frame import StoredFrame, restored_frame, stored_frame
from unclump.io.stored.packing import pack, unpack
from unclump.measuring.counted import apply_rules
from unclump.measuring.measurements import Measurements, measure_objects
from unclump.measuring.rules import Rules
from unclump.pipeline.corrections import CheckedObjects, CorrectedObjects, Review, corrected


@dataclass(frozen=True, eq=False)
class ReviewedFrame:
    """A frame's final result."""

    measured: Measurements
    corrected: CorrectedObjects  # the same objects, ready for edits
    field: FieldOfView
    boxes: np.ndarray  # around the outlines

    @property
    def found(self) -> Detections:
        return self.measured.found

    def counts_at(self, point: np.ndarray) -> bool:
        region = self.found.searched
        return bool(self.field.rect.holds(point[None])[0] and (region is None or shapely.intersects_xy(region, *point)))

    def frozen(self) -> CheckedObjects:
        stored = stored_frame(FrameDetections(self.found, self.field, self.corrected.diameter))
        return CheckedObjects(pack(stored), int(self.measured.summary["found"] or 0))

    def doubts(self) -> np.ndarray:
        """The chance that each clump's count is wrong. One that the user has corrected is taken to be right."""
        found, claims = self.found, self.corrected.claims
        doubts = 1 - found.clump_sureness
        seen = np.isin(found.centres @ [1, 1j], [complex(*centre) for centre in claims])
        doubts[found.clumps[seen]] = 0
        return doubts


def reviewed(
    detected: FrameDetections | None, rules: Rules, review: Review, image: Image | None = None
) -> ReviewedFrame:
    """A checked frame needs nothing `detected`, and only its units can change. The `image` adds the intensities."""
    if review.checked:
        with decoding(f"the checked count of {review.name}", "whole"):
            detected = restored_frame(unpack(review.checked.packed, StoredFrame), review.name)
    assert detected
    field = replace(detected.field, name=review.name, pixel_size_um=review.pixel_size_um)
    found = replace(
        detected.found,
        classes=detected.found.classes.clip(max=len(review.class_names) - 1),  # an old result may outlive its class
        class_names=review.class_names,
        pixel_size_um=review.pixel_size_um,
        flag="; ".join(filter(None, (review.flag, detected.found.flag))),
    )
    if review.checked:
        before, final = review.checked.found, CorrectedObjects(found, {}, np.zeros((0, 2)), detected.diameter)
    else:
        found = apply_rules(found.take(found.scores >= review.min_score), field, rules)
        diameter = float(np.median(found.outlines.diameters())) if len(found) else 0.0
        before, final = len(found), corrected(found, review.corrections, review.frame, diameter or detected.diameter)
    lenient = Rules(border="measure" if rules.border == "measure" else "count", unit=rules.unit)
    measured = measure_objects(final.found, field, lenient, image)
    added = int(measured.found.marked("added").sum())
    counts = {"found": before, "added": added, "removed": before + added - len(measured.found)}
    measured = replace(measured, summary={**counts, **measured.summary, "checked": int(bool(review.checked))})
    return ReviewedFrame(measured, replace(final, found=measured.found), field, measured.found.outlines.boxes())
