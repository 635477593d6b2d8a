"""The parts of a project. None ever changes: an edit makes a new one, which is all that undo needs.

A class is known by its number, its `class_id`, so that it can be renamed without training or searching again.
"""

import hashlib
from collections.abc import Collection
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import msgspec
import numpy as np

from unclump.data.dots import DEFAULT_CLASS
from unclump.data.geometry import ANY_ANGLE, Point, covered
from unclump.pipeline.corrections import CheckedObjects, Correction

Ring = tuple[Point, ...]


def key_of(*parts: object) -> str:
    """A quick hash of plain values. Saved projects hold keys that it made, so it must not change."""
    return hashlib.blake2b(msgspec.msgpack.encode(parts), digest_size=16).hexdigest()


def without(items: tuple[Any, ...], gone: Collection[int]) -> tuple[Any, ...]:
    gone = set(gone)
    return tuple(item for n, item in enumerate(items) if n not in gone)


class Immutable(msgspec.Struct, frozen=True, dict=True):
    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    @cached_property
    def key(self) -> str:
        return key_of(self)


class FrameId(NamedTuple):
    """One image: a file of the project, by its number, and a frame of that."""

    file: int
    frame: int = 0


class Dot(NamedTuple):
    x: float
    y: float
    class_id: int = 0


class DottedArea(Immutable, frozen=True):
    ring: Ring
    done: bool = False  # every object in it has a dot


class FrameAnnotations(Immutable, frozen=True):
    """The user's marks on one image."""

    dots: tuple[Dot, ...] = ()
    areas: tuple[DottedArea, ...] = ()
    corrections: tuple[Correction, ...] = ()
    checked: CheckedObjects | None = None
    made_on: str = ""  # the SHA-256 that the image's file had then, if that is known

    @property
    def is_blank(self) -> bool:
        return not (self.dots or self.areas or self.is_reviewed)

    @property
    def is_reviewed(self) -> bool:
        return bool(self.corrections or self.checked)

    @cached_property
    def unreviewed(self) -> FrameAnnotations:
        return self.but(corrections=(), checked=None)

    @cached_property
    def table(self) -> np.ndarray:
        """Each dot's x, y and class id."""
        return np.array(self.dots, float).reshape(-1, 3)

    @cached_property
    def taught(self) -> np.ndarray:
        """Which dots lie in areas that are done."""
        return covered((area.ring for area in self.areas if area.done), self.table[:, :2])

    @cached_property
    def boxed(self) -> np.ndarray:
        """Which dots lie in any area."""
        return covered((area.ring for area in self.areas), self.table[:, :2])

    @cached_property
    def training_key(self) -> str:
        """A key to the dots and areas that a model learns from, if any area is done."""
        done = [area.ring for area in self.areas if area.done]
        return key_of(done, self.table[self.taught].tobytes()) if done else ""

    @cached_property
    def review_key(self) -> str:
        """A key to what the corrections, or the check, change in a result."""
        return key_of(self.checked or self.corrections)


class AreasAndScale(Immutable, frozen=True):
    """Where objects count, and how large a pixel is: for one file, or for all."""

    include: tuple[Ring, ...] = ()
    exclude: tuple[Ring, ...] = ()
    pixel_size_um: float | None = None


class InputFile(Immutable, frozen=True):
    path: bytes  # as the system spells it, which need not be Unicode
    limits: AreasAndScale = AreasAndScale()
    listed: bool = True  # or else it is kept only for a template that was drawn on it


class DrawnTemplate(Immutable, frozen=True):
    outline: Ring
    holes: tuple[Ring, ...] = ()
    class_id: int = 0
    frame_id: FrameId | None = None  # of the image that it was drawn on
    pixel_size_um: float | None = None  # of one that has no image
    to_scale: bool = True
    used: bool = True
    made_on: str = ""  # the SHA-256 that the image's file had then, if that is known


class SizeLine(Immutable, frozen=True):
    """A line across one object."""

    start: Point
    end: Point
    file: int

    @property
    def length(self) -> float:
        return float(np.hypot(*np.subtract(self.end, self.start)))

    @property
    def middle(self) -> np.ndarray:
        return np.mean([self.start, self.end], 0)


class ModelOrigin(Immutable, frozen=True):
    """Where a project's model came from."""

    model_id: str
    training_key: str | None  # the project's, when it was trained or imported; None for one on the way to the last
    sized_on: int | None = None  # the file whose pixel size it follows; None keeps the model's own
    pixel_size_um: float | None = None


class Settings(Immutable, frozen=True):
    """What holds for every image."""

    teaching: Literal["dots", "outline"] = "dots"
    classes: tuple[str, ...] = (DEFAULT_CLASS,)

    channels: tuple[int | str, ...] | None = None
    stack: int | str | None = None
    keep_data_bar: bool = False

    size: SizeLine | None = None  # of a typical object; with a perspective, of a near one
    far: SizeLine | None = None
    fixed_camera: bool = False
    complete: bool = False  # the templates give whole outlines to what the dots find

    templates: tuple[DrawnTemplate, ...] = ()
    scale: tuple[float, float] | None = None
    angle: tuple[float, float] = ANY_ANGLE
    mirror: bool = True
    min_score: float = 0.5

    limits: AreasAndScale = AreasAndScale()
    min_size: str | None = None
    max_size: str | None = None
    border: Literal["count", "measure", "drop"] = "count"
    unit: Literal["nm", "um", "mm", "m"] = "um"
