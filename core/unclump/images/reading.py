"""The user's choices about how image files are read."""

from collections.abc import Sequence
from dataclasses import dataclass

from unclump.data.units import PixelSize
from unclump.errors import UnclumpError

PROJECTIONS = ("max", "mean", "min")
STACK_WORDS = (*PROJECTIONS, "time", "channels")


@dataclass(frozen=True)
class Reading:
    """How an image is read. Channels and planes are numbered from 1, as in ImageJ.

    Parameters
    ----------
    channels : sequence of int or str, optional
        The channels to find objects in, by number or by name. All by default. Every channel is measured.
    stack : int or str, optional
        For several planes: a plane; "max", "mean" or "min" for a projection; or "time" or "channels".
    pixel_size_um : float or tuple of float, optional
        A pixel's side, or its width and height, in micrometres, in place of the file's own.
    keep_data_bar : bool
        Search a microscope's panel of text too.
    """

    channels: Sequence[int | str] | None = None
    stack: int | str | None = None
    pixel_size_um: float | PixelSize | None = None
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
    def remembered(self) -> Reading:
        """The choices that a model or a template carries over to other files."""
        return Reading(self.channels, self.stack)


AS_STORED = Reading()
