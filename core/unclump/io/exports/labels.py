"""Writing label images: a TIFF in which each pixel holds the number of its object, or 0."""

from collections.abc import Iterator
from typing import Any, BinaryIO
from uuid import uuid4

import numpy as np
import tifffile

from unclump.data.geometry import Rect
from unclump.imaging.tiling import grid
from unclump.io.exports.results import Results

_TILED_PIXELS = 100_000_000  # a larger image is written in tiles, which plain ImageJ cannot open
_TILE = 2048


def write(file: BinaryIO, results: Results) -> None:
    """An OME-TIFF with a page for each frame. A frame that failed is blank."""
    most = 0
    for last in results:
        most = max(most, len(last.measured.found))
    frame, dtype = Rect(0, 0, *last.size), np.uint16 if most < 2**16 else np.uint32
    tiled = frame.width * frame.height > _TILED_PIXELS
    rects = grid(frame, _TILE) if tiled else [frame]

    def pieces() -> Iterator[np.ndarray]:
        done = 0
        for result in results:
            yield from blanks(result.frame - done)
            yield from (tile.astype(dtype) for tile in result.measured.found.label_tiles(frame, rects))
            done = result.frame + 1
        yield from blanks(last.frames - done)

    def blanks(frames: int) -> Iterator[np.ndarray]:
        return (np.zeros((rect.height, rect.width), dtype) for _ in range(frames) for rect in rects)

    metadata: dict[str, Any] = {"axes": "TYX" if last.frames > 1 else "YX"}
    metadata["UUID"] = str(uuid4())  # tifffile's own would hold the computer's network address
    scale: dict[str, Any] = {}
    if size := last.pixel_size_um:
        metadata |= {"PhysicalSizeX": size[0], "PhysicalSizeY": size[1]}
        scale = {"resolution": (1e4 / size[0], 1e4 / size[1]), "resolutionunit": "centimeter"}
    shape = (*[last.frames] * (last.frames > 1), frame.height, frame.width)
    tifffile.imwrite(
        file,
        pieces(),
        shape=shape,
        dtype=dtype,
        ome=True,
        bigtiff=bool(np.prod(shape, dtype=float) > 2**33),
        photometric="minisblack",
        compression="zlib",
        compressionargs={"level": 1},
        tile=(_TILE, _TILE) if tiled else None,
        metadata=metadata,
        **scale,
    )
