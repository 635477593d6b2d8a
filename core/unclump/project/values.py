"""The parts of a project, as they are stored. None ever changes: an edit makes a new one, which is all that undo needs.

A class is a number, its `kind`, so that it can be renamed without learning or searching again.
"""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import msgspec
import numpy as np

from unclump.data.dots import DEFAULT_CLASS, MAX_CLASSES
from unclump.data.geometry import covered
from unclump.files import Stamp
from unclump.images.image import MAX_PIXELS
from unclump.images.source import MAX_FRAMES

_Number = Annotated[float, msgspec.Meta(gt=-1e12, lt=1e12)]
_Positive = Annotated[float, msgspec.Meta(gt=0, lt=1e12)]
_Side = Annotated[int, msgspec.Meta(ge=0, le=MAX_PIXELS)]
_Frames = Annotated[int, msgspec.Meta(ge=1, le=MAX_FRAMES)]
Kind = Annotated[int, msgspec.Meta(ge=0, lt=MAX_CLASSES)]
Point = tuple[_Number, _Number]
Ring = Annotated[tuple[Point, ...], msgspec.Meta(min_length=3)]


def key_of(*parts: object) -> str:
    return hashlib.blake2b(msgspec.msgpack.encode(parts), digest_size=16).hexdigest()


def points_of(array: np.ndarray) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in np.asarray(array, float).round(2).tolist())


def array_of(points: Iterable[Point]) -> np.ndarray:
    return np.array(list(points), float).reshape(-1, 2)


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
    x: _Number
    y: _Number
    kind: Kind = 0


class DottedArea(Immutable, frozen=True):
    ring: Ring
    done: bool = False  # every object in it has a dot


class Correction(NamedTuple):
    """One correction. It stands for whatever object an engine finds within reach of it."""

    at: Point
    reach: _Positive
    does: Literal["keep", "remove", "notice"]  # the last is a neighbour, which the other two must leave alone
    kind: Kind = 0  # of an object that is kept
    to: Point | None = None  # where that has been moved


class CheckedObjects(Immutable, frozen=True):
    """An image's objects as they stood when the user vouched for them."""

    finding: bytes  # a packed Finding
    found: int  # before the corrections


class FrameAnnotations(Immutable, frozen=True):
    """The user's marks on one image."""

    dots: tuple[Dot, ...] = ()
    areas: tuple[DottedArea, ...] = ()
    fixes: tuple[Correction, ...] = ()
    checked: CheckedObjects | None = None

    @cached_property
    def table(self) -> np.ndarray:
        """Each dot's x, y and kind."""
        return np.array(self.dots, float).reshape(-1, 3)

    @cached_property
    def taught(self) -> np.ndarray:
        """Which dots lie in areas that are done."""
        return covered((np.array(area.ring) for area in self.areas if area.done), self.table[:, :2])

    @cached_property
    def boxed(self) -> np.ndarray:
        """Which lie in any area."""
        return covered((np.array(area.ring) for area in self.areas), self.table[:, :2])

    @cached_property
    def lesson(self) -> str:
        """A key to what it teaches, if it has an area that is done."""
        done = [area.ring for area in self.areas if area.done]
        return key_of(done, self.table[self.taught].tobytes()) if done else ""

    @cached_property
    def review(self) -> str:
        """A key to what it changes in a result."""
        return self.checked.key if self.checked else key_of(self.fixes)


class AreasAndScale(Immutable, frozen=True):
    """Where objects count, and how large a pixel is: for one file, or for all."""

    include: tuple[Ring, ...] = ()
    exclude: tuple[Ring, ...] = ()
    pixel_size_um: _Positive | None = None


class InputFile(Immutable, frozen=True):
    path: bytes  # as the system spells it, which need not be Unicode
    limits: AreasAndScale = AreasAndScale()
    listed: bool = True  # or else it is kept only for a template that was drawn on it


class FileInfo(Immutable, frozen=True):
    """What was last seen of a file. One that has gone keeps its facts, and gains an error."""

    stamp: Stamp | None = None
    sha256: str = ""
    size: tuple[_Side, _Side] = (0, 0)
    times: _Frames = 1
    planes: _Frames = 1
    pixel_size_um: tuple[_Positive, _Positive] | None = None
    error: str = ""
    missing: bool = False
    changed: bool = False  # since it was added, and the user has not yet seen that


class DrawnTemplate(Immutable, frozen=True):
    """A template."""

    outline: Ring
    holes: tuple[Ring, ...] = ()
    kind: Kind = 0
    place: FrameId | None = None  # of the image that it was drawn on
    pixel_size_um: _Positive | None = None  # of one that has no image
    to_scale: bool = True
    used: bool = True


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


class Settings(Immutable, frozen=True):
    """What holds for every image."""

    engine: Literal["dots", "outline"] = "dots"
    classes: Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=MAX_CLASSES)] = (DEFAULT_CLASS,)

    channels: tuple[int | str, ...] | None = None
    stack: int | str | None = None
    keep_data_bar: bool = False

    size: SizeLine | None = None  # of a typical object; with a perspective, of a near one
    far: SizeLine | None = None
    fixed_camera: bool = False
    complete: bool = False  # the templates give whole outlines to what the dots find

    templates: tuple[DrawnTemplate, ...] = ()
    scale: tuple[float, float] | None = None
    angle: tuple[float, float] = (-180.0, 180.0)
    mirror: bool = True
    min_score: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5

    limits: AreasAndScale = AreasAndScale()
    min_size: str | None = None
    max_size: str | None = None
    border: Literal["count", "measure", "drop"] = "count"
    unit: Literal["nm", "um", "mm", "m"] = "um"
