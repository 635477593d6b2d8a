"""What was found in one frame of a file, as the writers of every format take it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from unclump.data.orientation import Orientation
from unclump.data.units import PixelSize
from unclump.images.image import Image
from unclump.measuring.report import Measurements


@dataclass(frozen=True, eq=False)
class Result:
    """It holds all that an export needs of the image, so that one can be written without reading that again."""

    measured: Measurements
    size: tuple[int, int]
    pixel_size_um: PixelSize | None
    orientation: Orientation
    frame: int
    frames: int  # of its file
    seconds: float | None

    @classmethod
    def of(cls, image: Image, measured: Measurements) -> Result:
        size, source = (image.width, image.height), image.source
        assert source
        seconds = round(source.seconds[source.places(image.reading, image.frame)[0]], 6) if source.seconds else None
        frames = source.frames(image.reading)
        return cls(measured, size, image.pixel_size_um, source.orientation, image.frame, frames, seconds)

    def rings(self, shift: float, as_stored: bool = False) -> list[list[np.ndarray]]:
        """Each object's outer ring and holes, for a program whose coordinates are ours less `shift`."""
        outlines = self.measured.found.outlines
        vertices = self.orientation.stored(outlines.vertices, self.size) if as_stored else outlines.vertices
        moved = replace(outlines, vertices=(vertices - shift).round(2))
        return [moved.rings(index) for index in range(len(moved))]


Results = Callable[[], Iterable[Result]]  # a file's frames in order, read afresh at each call
