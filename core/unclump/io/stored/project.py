"""What each part of a project's file holds, as MessagePack.

Saved files depend on every name, order and value here, so none may change. A new field needs a default.
"""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

FORMAT_VERSION = 1

_Number = Annotated[float, Meta(gt=-1e12, lt=1e12)]
_Positive = Annotated[float, Meta(gt=0, lt=1e12)]
_Side = Annotated[int, Meta(ge=0, le=4_000_000_000)]
_Frames = Annotated[int, Meta(ge=1, le=1_000_000)]
_Class = Annotated[int, Meta(ge=0, lt=64)]
_Point = tuple[_Number, _Number]
_Ring = Annotated[tuple[_Point, ...], Meta(min_length=3)]
_Dot = tuple[_Number, _Number, _Class]
_Correction = tuple[_Point, _Positive, Literal["keep", "remove", "notice"], _Class, _Point | None]


class StoredArea(Struct):
    ring: _Ring
    done: bool = False


class StoredCheck(Struct):
    finding: bytes  # a packed StoredFrame
    found: int


class StoredAnnotations(Struct):
    """The part `work/sheet/FILE/FRAME`."""

    dots: tuple[_Dot, ...] = ()
    areas: tuple[StoredArea, ...] = ()
    fixes: tuple[_Correction, ...] = ()  # where, its reach, what it does, the class, and where it was moved to
    checked: StoredCheck | None = None
    sha256: str | UnsetType = UNSET  # of the file that they were made on


class StoredLimits(Struct, frozen=True):
    include: tuple[_Ring, ...] = ()
    exclude: tuple[_Ring, ...] = ()
    pixel_size_um: _Positive | None = None


class StoredFile(Struct):
    """The part `work/file/FILE`."""

    path: bytes  # from the project's folder
    limits: StoredLimits = StoredLimits()
    listed: bool = True


class StoredFileInfo(Struct):
    """The part `work/facts/FILE`."""

    stamp: tuple[int, int, int, int] | None = None
    sha256: str = ""
    size: tuple[_Side, _Side] = (0, 0)
    times: _Frames = 1
    planes: _Frames = 1
    pixel_size_um: tuple[_Positive, _Positive] | None = None
    error: str = ""
    missing: bool = False
    changed: bool = False


class StoredDrawing(Struct):
    outline: _Ring
    holes: tuple[_Ring, ...] = ()
    kind: _Class = 0
    place: tuple[int, int] | None = None  # a file and a frame
    pixel_size_um: _Positive | None = None
    to_scale: bool = True
    used: bool = True
    sha256: str | UnsetType = UNSET  # of the file that it was drawn on


class StoredLine(Struct):
    start: _Point
    end: _Point
    file: int


class StoredOrigin(Struct):
    """The part `work/origin`. Beside it, `work/model` holds a model's file."""

    fingerprint: str
    lessons: str | None
    sized_on: int | None = None
    pixel_size_um: float | None = None


class StoredSettings(Struct):
    """The part `work/settings`."""

    engine: Literal["dots", "outline"] = "dots"
    classes: Annotated[tuple[str, ...], Meta(min_length=1, max_length=64)] = ("object",)
    channels: tuple[int | str, ...] | None = None
    stack: int | str | None = None
    keep_data_bar: bool = False
    size: StoredLine | None = None
    far: StoredLine | None = None
    fixed_camera: bool = False
    complete: bool = False
    templates: tuple[StoredDrawing, ...] = ()
    scale: tuple[float, float] | None = None
    angle: tuple[float, float] = (-180.0, 180.0)
    mirror: bool = True
    min_score: Annotated[float, Meta(ge=0, le=1)] = 0.5
    limits: StoredLimits = StoredLimits()
    min_size: str | None = None
    max_size: str | None = None
    border: Literal["count", "measure", "drop"] = "count"
    unit: Literal["nm", "um", "mm", "m"] = "um"
