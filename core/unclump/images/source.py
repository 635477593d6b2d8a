"""An image file with all its time points, planes and channels, and the images that a user's choices make of it."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, reduce
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from unclump.data.geometry import Rect
from unclump.data.orientation import Orientation
from unclump.data.units import PixelSize
from unclump.errors import UnclumpError
from unclump.images.databar import find_data_bar
from unclump.images.image import Image
from unclump.images.reading import AS_STORED, PROJECTIONS, Reading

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


@dataclass(frozen=True, eq=False)
class Source:
    """The sizes are those of the displayed picture. Time points and planes are numbered from 0 here."""

    path: Path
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

    def __post_init__(self) -> None:
        if self.times * self.planes > MAX_FRAMES:
            raise UnclumpError(f"{self.path} has {self.times * self.planes:,} frames; the limit is {MAX_FRAMES:,}")
        Image(self.path.name, *self.size, self.channels, self.dtype, lambda rect: self.fetch(0, 0, rect))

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
            raise UnclumpError(
                f"{self.path} is {kind}; choose a plane (--stack {(self.planes + 1) // 2}) or a projection "
                "(--stack max, mean or min), or say that they are time points or channels (--stack time or channels)"
            )
        if isinstance(reading.stack, int) and 1 < self.planes < reading.stack:
            raise UnclumpError(f"{self.path} has {self.planes} planes, so there is no plane {reading.stack}")
        return self.times * (self.planes if reading.stack == "time" else 1)

    def settled(self, reading: Reading, default_reading: Reading) -> Reading:
        """The user's choices, with the `default_reading` of a model or a template where there are none."""
        reading = replace(reading, stack=reading.stack or default_reading.stack)
        if reading.channels or not default_reading.channels:
            return reading
        count = self._channel_count(reading)
        extracted = len(default_reading.channels) == count and None in map(
            self._channel_finder(count), default_reading.channels
        )
        return reading if extracted else replace(reading, channels=default_reading.channels)

    def places(self, reading: Reading, frame: int) -> tuple[int, range]:
        """The time point and the planes that make one image."""
        if not 0 <= frame < (frames := self.frames(reading)):
            raise UnclumpError(f"{self.path} has no frame {frame}; its last is {frames - 1}")
        if reading.stack == "time":
            time, plane = divmod(frame, self.planes)
            return time, range(plane, plane + 1)
        if isinstance(reading.stack, int) and self.planes > 1:
            return frame, range(reading.stack - 1, reading.stack)
        return frame, range(self.planes)

    def image(self, reading: Reading = AS_STORED, frame: int = 0) -> Image:
        """One frame, whose pixels are decoded when first read."""
        (time, planes), picks = self.places(reading, frame), self.picks(reading)
        method = reading.stack if len(planes) > 1 else None
        dtype = np.dtype(np.float32) if method == "mean" else self.dtype

        def compose(rect: Rect) -> np.ndarray:
            layers = (self._opaque(self.fetch(time, plane, rect)) for plane in planes)
            if method == "mean":
                pixels = np.asarray(sum(layer.astype(np.float32) / len(planes) for layer in layers))
            elif method in PROJECTIONS:
                pixels = reduce(np.fmax if method == "max" else np.fmin, layers)
            else:
                pixels = np.dstack(list(layers)) if method else next(layers)
            return pixels[..., picks] if reading.channels else pixels

        fetch = compose
        if not self.by_rectangle or self.rect.width * self.rect.height * len(picks) * dtype.itemsize <= WHOLE_BYTES:
            whole = kept(lambda: np.ascontiguousarray(compose(self.rect)))
            fetch = lambda rect: whole()[rect.slices]  # noqa: E731
        name = f"{self.path.name}, frame {frame}" if self.frames(reading) > 1 else self.path.name
        pixel_size = reading.pixel_size or self.pixel_size_um
        image = Image(name, *self.size, len(picks), dtype, fetch, pixel_size, frame, self, reading)
        return image if reading.keep_data_bar else replace(image, find_bar=cache(lambda: self._data_bar(image)))

    def picks(self, reading: Reading) -> list[int]:
        """The chosen channels, from 0."""
        count = self._channel_count(reading)
        picks, find = [], self._channel_finder(count)
        for pick in reading.channels or range(1, count + 1):
            if (number := find(pick)) is None:
                named = f" ({', '.join(self.channel_names)})" * bool(self.channel_names)
                raise UnclumpError(f"{self.path} has {count} channel{'s' * (count > 1)}{named}, and no channel {pick}")
            picks.append(number)
        return picks

    def _channel_count(self, reading: Reading) -> int:
        return (self.channels - self.has_alpha) * (self.planes if reading.stack == "channels" else 1)

    def _channel_finder(self, count: int) -> Callable[[int | str], int | None]:
        numbers = {name.casefold(): number for number, name in enumerate(self.channel_names[:count])}
        numbers |= {str(number + 1): number for number in range(count)}
        return lambda pick: numbers.get(str(pick).casefold())

    def _data_bar(self, image: Image) -> Rect | None:
        if rows := self.calibration.scan_height:
            return Rect(0, rows, *self.size) if rows < self.size[1] else None
        return find_data_bar(image) if self.times == 1 else None

    def _opaque(self, pixels: np.ndarray) -> np.ndarray:
        """Without the alpha channel: the colour under a transparent pixel is arbitrary, and would show as objects."""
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


_recent = threading.local()
_alive: WeakValueDictionary[object, np.ndarray] = WeakValueDictionary()


def kept(decode: Callable[[], np.ndarray]) -> Callable[[], np.ndarray]:
    """Remembers its array while it is among the last two that some thread asked for, however many images are open."""

    lock = threading.Lock()

    def remembered() -> np.ndarray:
        with lock:
            if (array := _alive.get(decode)) is None:
                array = _alive[decode] = decode()
        recent = vars(_recent).setdefault("arrays", deque(maxlen=2))
        if not (recent and recent[-1] is array):
            recent.append(array)
        return array

    return remembered
