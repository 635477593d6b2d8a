"""The user's choices about how image files are read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from unclump.data.units import PixelSize
from unclump.errors import UnclumpError

PROJECTIONS = ("max", "mean", "min")
STACK_WORDS = (*PROJECTIONS, "time", "channels")


@dataclass(frozen=True)
class Reading:
    """Channels and planes are numbered from 1, as in ImageJ."""

    channels: Sequence[int | str] | None = None  # numbers or names; None takes them all
    stack: int | str | None = None  # a plane, a projection, or that the planes are "time" points or "channels"
    pixel_size_um: float | PixelSize | None = None  # in place of the file's own
    keep_data_bar: bool = False

    def __post_init__(self) -> None:
        if self.channels is not None:
            picks = [self.channels] if isinstance(self.channels, int | str) else self.channels
            object.__setattr__(self, "channels", tuple(picks) or None)
        if not (self.stack in (None, *STACK_WORDS) or (isinstance(self.stack, int) and self.stack > 0)):
            raise UnclumpError(f"the stack takes a plane from 1, or one of {', '.join(STACK_WORDS)}; not {self.stack}")
        if self.pixel_size is not None and not all(1e-7 < side < 1e12 for side in self.pixel_size):
            raise UnclumpError(f"{self.pixel_size_um} is not a pixel's size in micrometres")

    @property
    def pixel_size(self) -> PixelSize | None:
        size = self.pixel_size_um
        if size is None:
            return None
        return (size, size) if isinstance(size, int | float) else (size[0], size[1])

    @property
    def default_reading(self) -> Reading:
        """The choices that a model or a template carries over to other files."""
        return Reading(self.channels, self.stack)


AS_STORED = Reading()
