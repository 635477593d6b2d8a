"""A frame's detections as a project stores them, both in a checked image and among its results.

Saved files depend on every name in these schemas, so none may change. A new field needs a default.
"""

import msgspec
import numpy as np
import shapely

from unclump.data.detections import Detections, Placements
from unclump.data.frame import FieldOfView, FrameDetections
from unclump.data.geometry import Rect
from unclump.data.outlines import Outlines


class StoredOutlines(msgspec.Struct):
    vertices: np.ndarray
    ring_starts: np.ndarray
    object_starts: np.ndarray


class StoredPlacements(msgspec.Struct):
    angles: np.ndarray
    scales: np.ndarray
    mirrored: np.ndarray
    hidden: np.ndarray
    unseen: np.ndarray
    above: np.ndarray


class StoredDetections(msgspec.Struct):
    centres: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    frames: np.ndarray
    outlines: StoredOutlines
    clumps: np.ndarray
    clump_sureness: np.ndarray
    class_names: tuple[str, ...]
    pixel_size_um: tuple[float, float] | None = None
    trained: bool = True
    placements: StoredPlacements | None = None
    flag: str = ""
    added: np.ndarray | None = None
    unsized: np.ndarray | None = None
    completed: bool = False
    image_shape: tuple[int, int] | None = None
    doubt: tuple[float, float] | None = None


class StoredFrame(msgspec.Struct):
    found: StoredDetections
    scene: tuple[int, int]  # the width and height of what lies above any data bar
    usual: float  # the diameter that was looked for
    searched: bytes | None = None  # regions, as WKB
    missing: bytes | None = None


def stored_frame(detected: FrameDetections) -> StoredFrame:
    found, field = detected.found, detected.field
    outlines, poses = found.outlines, found.placements
    stored = StoredDetections(
        centres=found.centres,
        scores=found.scores,
        classes=found.classes,
        frames=found.frames,
        outlines=StoredOutlines(outlines.vertices, outlines.ring_starts, outlines.object_starts),
        clumps=found.clumps,
        clump_sureness=found.clump_sureness,
        class_names=found.class_names,
        pixel_size_um=field.pixel_size_um,
        trained=found.trained,
        placements=StoredPlacements(poses.angles, poses.scales, poses.mirrored, poses.hidden, poses.unseen, poses.above)
        if poses
        else None,
        flag=found.flag,
        added=found.added,
        unsized=found.unsized,
        completed=found.completed,
        image_shape=found.image_shape,
        doubt=found.doubt,
    )
    searched, missing = shapely.to_wkb([found.searched, field.missing])
    return StoredFrame(stored, (field.rect.width, field.rect.height), detected.diameter, searched, missing)


def restored_frame(frame: StoredFrame, name: str) -> FrameDetections:
    """`name` is what messages call its image."""
    stored, (searched, missing) = frame.found, shapely.from_wkb([frame.searched, frame.missing])
    found = Detections(
        centres=stored.centres,
        scores=stored.scores,
        classes=stored.classes,
        frames=stored.frames,
        outlines=Outlines(*msgspec.structs.astuple(stored.outlines)),
        clumps=stored.clumps,
        clump_sureness=stored.clump_sureness,
        class_names=stored.class_names,
        pixel_size_um=stored.pixel_size_um,
        trained=stored.trained,
        placements=Placements(*msgspec.structs.astuple(stored.placements)) if stored.placements else None,
        searched=searched,
        flag=stored.flag,
        added=stored.added,
        unsized=stored.unsized,
        completed=stored.completed,
        image_shape=stored.image_shape,
        doubt=stored.doubt,
    )
    return FrameDetections(
        found, FieldOfView(name, Rect(0, 0, *frame.scene), stored.pixel_size_um, missing), frame.usual
    )
