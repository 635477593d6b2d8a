"""PNG, JPEG, BMP, WebP and GIF, still or animated."""

import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageFile
lazy import imagecodecs

from unclump.data.geometry import Rect
from unclump.data.orientation import Orientation
from unclump.errors import UnclumpError
from unclump.images.pixel_cache import cached_pixels
from unclump.images.readers.sequential import Frames, SequentialReader
from unclump.images.source import RGB_NAMES, Source
from unclump.progress import Progress

MAX_DECODED_PIXELS = 500_000_000  # since these formats are decoded whole
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP")
_ORIENTATION = 274  # the EXIF tag

PIL.Image.MAX_IMAGE_PIXELS = MAX_DECODED_PIXELS // 2  # Pillow warns above that, and refuses at twice as many
warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)


def _opened(path: Path) -> PIL.ImageFile.ImageFile:
    try:
        return PIL.Image.open(path, formats=_FORMATS)
    except PIL.Image.DecompressionBombError as error:
        raise UnclumpError(
            f"{path} is over the limit of {MAX_DECODED_PIXELS:,} pixels; save it as a tiled TIFF"
        ) from error


def open_source(path: Path, progress: Progress) -> Source:
    with _opened(path) as header:
        size, kind = header.size, str(header.format).replace("MPO", "JPEG").replace("WEBP", "WebP")
        times = 1 if kind == "JPEG" else getattr(header, "n_frames", 1)  # a phone adds previews and depth maps
        orientation = Orientation.of(header.getexif().get(_ORIENTATION) if "exif" in header.info else 1)
        layout = str(np.ravel(np.array(header.tile[0].args))[0]) if kind == "PNG" and times == 1 else ""
        deep, is_palette = layout.endswith(";16B"), header.mode == "P"
        has_alpha = header.mode.endswith("A") if deep else header.has_transparency_data
        grey = layout.startswith("LA") or header.mode in ("1", "L", "LA", "I", "I;16")
        if is_palette and times == 1:
            grey = not np.ptp(np.reshape(header.getpalette() or [], (-1, 3)), axis=1).any()
    mode = ("L" if grey else "RGB") + "A" * has_alpha

    def pixels_of(picture: PIL.Image.Image) -> np.ndarray:
        return np.atleast_3d(np.asarray(picture if picture.mode == mode else picture.convert(mode)))

    def still() -> np.ndarray:
        if deep or layout == mode:  # Pillow is slower, and would cut 16-bit colour to 8
            return np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))[..., : len(mode)]
        with _opened(path) as picture:
            return pixels_of(picture)

    def frames() -> Frames:
        with _opened(path) as picture:
            for time in range(times):
                picture.seek(time)
                yield lambda: pixels_of(picture)

    def indices() -> np.ndarray:
        with _opened(path) as picture:
            return np.asarray(picture)

    def decode(time: int, plane: int, rect: Rect) -> np.ndarray:
        return whole()[rect.slices]

    whole = cached_pixels(still)
    return Source(
        path,
        kind,
        size,
        len(mode),
        np.dtype(np.uint16 if deep else np.uint8),
        decode if times == 1 else SequentialReader(frames, size).decode,
        times=times,
        has_alpha=has_alpha,
        orientation=orientation,
        channel_names=() if grey else RGB_NAMES,
        indices=indices if is_palette else None,
    )
