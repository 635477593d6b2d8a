"""An image file or an array with all its time points, planes and channels, and the frames that are read from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unclump.data.geometry import Rect
from unclump.data.orientation import Orientation
from unclump.data.units import PixelSize
from unclump.errors import NoSuchChannel, NoSuchPlane, StackNotChosen, UnclumpError
from unclump.images.reading import PROJECTIONS, Reading

MAX_PIXELS = 4_000_000_000
MAX_CHANNELS = 64
MAX_FRAMES = 1_000_000  # time points times planes
WHOLE_BYTES = 256_000_000  # a larger image is read a rectangle at a time, if its format allows
RGB_NAMES = ("red", "green", "blue")
_SAMPLE_SIDE = 1024


class Calibration(NamedTuple):
    """What a file says of its scale. Pairs are across and down the stored pixels."""

    pixel_size_um: PixelSize | None = None
    origin: str = ""  # which part of the file says so
    imagej_pixel: tuple[float, float] | None = None  # a pixel's size in the unit of ImageJ's Results
    imagej_zero: tuple[float, float] = (0.0, 0.0)  # the pixel that they are measured from
    scan_height: int | None = None  # the rows above the data bar


def check_limits(name: str, width: int, height: int, channels: int, dtype: np.dtype) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise UnclumpError(f"{name} is {width} x {height}; the limit is {MAX_PIXELS:,} pixels")
    if not 0 < channels <= MAX_CHANNELS:
        raise UnclumpError(f"{name} has {channels} channels; the limit is {MAX_CHANNELS}")
    if dtype.kind not in "buif":
        raise UnclumpError(f"{name} holds {dtype} values, which are not brightnesses")


@dataclass(frozen=True, eq=False)
class Source:
    """The sizes are those of the displayed picture. Time points and planes are numbered from 0 here."""

    path: Path | None  # None for an array
    format: str
    stored_size: tuple[int, int]
    channels: int  # with the alpha channel
    dtype: np.dtype
    decode: Callable[[int, int, Rect], np.ndarray]  # (height, width, channels) of stored pixels at a time and a plane
    times: int = 1
    planes: int = 1
    is_depth: bool = False  # the file says that its planes are slices
    has_alpha: bool = False
    by_rectangle: bool = False  # a rectangle costs less than the whole
    orientation: Orientation = field(default_factory=Orientation)
    calibration: Calibration = field(default_factory=Calibration)
    seconds: Sequence[float] | None = None  # of each time point
    channel_names: tuple[str, ...] = ()
    indices: Callable[[], np.ndarray] | None = None  # the stored values, if a palette or an inversion hides them
    no_data: int | None = None  # the whole number that stands for a missing value
    array_name: str = ""

    def __post_init__(self) -> None:
        if self.times * self.planes > MAX_FRAMES:
            raise UnclumpError(f"{self.label} has {self.times * self.planes:,} frames; the limit is {MAX_FRAMES:,}")
        check_limits(self.name, *self.size, self.channels, self.dtype)

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.array_name

    @property
    def label(self) -> str:
        """What a message calls it."""
        return str(self.path or self.array_name)

    @cached_property
    def size(self) -> tuple[int, int]:
        width, height = self.orientation.pair(self.stored_size)
        return int(width), int(height)

    @property
    def rect(self) -> Rect:
        return Rect(0, 0, *self.size)

    @property
    def pixel_size_um(self) -> PixelSize | None:
        return self.calibration.pixel_size_um and self.orientation.pair(self.calibration.pixel_size_um)

    def fetch(self, time: int, plane: int, rect: Rect) -> np.ndarray:
        """Every channel of a rectangle, as it is displayed."""
        corners = self.orientation.stored(np.array([rect[:2], np.subtract(rect[2:], 1)]), self.size)
        stored = Rect(*corners.min(0).tolist(), *(corners.max(0) + 1).tolist())
        return self.orientation.pixels(self.decode(time, plane, stored))

    def frames(self, reading: Reading) -> int:
        """How many images it makes. A stack with no choice is refused."""
        if self.planes > 1 and reading.stack is None:
            kind = f"a Z-stack of {self.planes} slices" if self.is_depth else f"a stack of {self.planes} pages"
            remedy = "choose a plane or a projection, or say that they are time points or channels"
            raise StackNotChosen(f"{self.label} is {kind}; {remedy}", self.planes)
        if isinstance(reading.stack, int) and 1 < self.planes < reading.stack:
            raise NoSuchPlane(f"{self.label} has {self.planes} planes, so there is no plane {reading.stack}")
        return self.times * (self.planes if reading.stack == "time" else 1)

    def settled(self, reading: Reading, default_reading: Reading) -> Reading:
        """The user's choices, with the `default_reading` of a model or a template where there are none."""
        reading = replace(reading, stack=reading.stack or default_reading.stack)
        if reading.channels or not default_reading.channels:
            return reading
        count = self.channel_count(reading)
        lacking = None in map(self._channel_finder(count), default_reading.channels)
        extracted = lacking and (len(default_reading.channels) == count or not self.path)  # already, by the user
        return reading if extracted else replace(reading, channels=default_reading.channels)

    def planes_of(self, reading: Reading, frame: int) -> tuple[int, range]:
        """The time point and the planes that make one image."""
        if not 0 <= frame < (frames := self.frames(reading)):
            raise UnclumpError(f"{self.label} has no frame {frame}; its last is {frames - 1}")
        if reading.stack == "time":
            time, plane = divmod(frame, self.planes)
            return time, range(plane, plane + 1)
        if isinstance(reading.stack, int) and self.planes > 1:
            return frame, range(reading.stack - 1, reading.stack)
        return frame, range(self.planes)

    def compose(self, reading: Reading, frame: int, rect: Rect) -> np.ndarray:
        """A rectangle of one frame, with every channel but the alpha channel."""
        time, planes = self.planes_of(reading, frame)
        layers = (self._opaque(self.fetch(time, plane, rect)) for plane in planes)
        if len(planes) == 1:
            return next(layers)
        if reading.stack == "mean":
            return np.asarray(sum(layer.astype(np.float32) / len(planes) for layer in layers))
        if reading.stack in PROJECTIONS:
            return reduce(np.fmax if reading.stack == "max" else np.fmin, layers)
        return np.dstack(list(layers))

    @property
    def marks_missing(self) -> bool:
        """Whether it can mark pixels as missing, by transparency or by a no-data value."""
        return self.no_data is not None or (self.has_alpha and self._backing is not None)

    def missing(self, reading: Reading, frame: int, rect: Rect) -> np.ndarray:
        """Which pixels of a rectangle it marks so, in every plane of the frame."""

        def missing_in(pixels: np.ndarray) -> np.ndarray:
            return pixels[..., -1] == 0 if self.has_alpha else np.equal(pixels, self.no_data or 0).all(2)

        time, planes = self.planes_of(reading, frame)
        return reduce(np.logical_and, (missing_in(self.fetch(time, plane, rect)) for plane in planes))

    def picks(self, reading: Reading) -> list[int]:
        """The chosen channels, from 0."""
        count = self.channel_count(reading)
        picks, find = [], self._channel_finder(count)
        for pick in reading.channels or range(1, count + 1):
            if (number := find(pick)) is None:
                named = f" ({', '.join(self.channel_names)})" * bool(self.channel_names)
                raise NoSuchChannel(
                    f"{self.label} has {count} channel{'s' * (count > 1)}{named}, and no channel {pick}"
                )
            picks.append(number)
        return picks

    def channel_count(self, reading: Reading) -> int:
        return (self.channels - self.has_alpha) * (self.planes if reading.stack == "channels" else 1)

    def _channel_finder(self, count: int) -> Callable[[int | str], int | None]:
        numbers = {name.casefold(): number for number, name in enumerate(self.channel_names[:count])}
        numbers |= {str(number + 1): number for number in range(count)}
        return lambda pick: numbers.get(str(pick).casefold())

    def _opaque(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels without their alpha. The colour under a transparent one is arbitrary, and would show as objects."""
        if not self.has_alpha:
            return pixels
        colours, clear = pixels[..., :-1].copy(), pixels[..., -1] < (full := np.iinfo(self.dtype).max)
        if clear.any() and (backing := self._backing) is not None:
            cover = pixels[clear][:, -1:] / np.float32(full)
            colours[clear] = np.rint(colours[clear] * cover + backing * (1 - cover))
        return colours

    @cached_property
    def _backing(self) -> np.ndarray | None:
        """The usual colour if little is transparent; else the black or white that cut-out objects stand out from."""
        middle = Rect(*(side // 2 for side in self.size * 2)).grown(2 * _SAMPLE_SIDE).within(self.rect)
        some = self.fetch(0, 0, middle if self.by_rectangle else self.rect)
        step, full = max(some.shape) // _SAMPLE_SIDE + 1, np.iinfo(self.dtype).max
        seen = (some := some[::step, ::step])[..., -1] > full / 2
        if not seen.any():  # a program that leaves the fourth byte empty
            return None
        usual = np.median(some[seen][:, :-1], 0)
        return usual if seen.mean() > 0.5 else np.full_like(usual, full * (usual.mean() < full / 2))
