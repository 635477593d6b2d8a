"""How images and results look, the same in overlay pictures and in the window."""

import cv2
import numpy as np

from unclump.data.detections import Detections
from unclump.data.units import MICROMETRES, PixelSize
from unclump.evaluation import Score
from unclump.images.image import Image
from unclump.imaging.resampling import read_resized

Colour = tuple[int, int, int]

# The paper's colours for tuples of 1, 2, 3 and so on: green, blue, purple, yellow, cyan, orange, red.
TUPLE_COLOURS: tuple[Colour, ...] = (
    (40, 220, 80),
    (60, 140, 255),
    (205, 90, 255),
    (255, 220, 30),
    (30, 230, 230),
    (255, 150, 40),
    (255, 60, 60),
)
CLASS_COLOURS: tuple[Colour, ...] = (
    (255, 255, 255),
    (255, 110, 40),
    (0, 200, 255),
    (255, 100, 200),
    (190, 255, 60),
    (255, 220, 120),
    (160, 140, 255),
    (0, 170, 130),
    (170, 170, 170),
)
_LEVELS_SIDE = 1024


def shades_of(found: Detections) -> np.ndarray:
    """For each object, one of TUPLE_COLOURS: by its clump's size or, for matches, by class or else in turn."""
    if not found.placements:
        return np.minimum(found.clump_sizes[found.clumps], len(TUPLE_COLOURS)) - 1
    if len(found.class_names) > 1:
        return found.classes % len(TUPLE_COLOURS)
    return np.lexsort((found.centres[:, 0], found.clumps)).argsort() % len(TUPLE_COLOURS)


def class_colour(index: int) -> Colour:
    return CLASS_COLOURS[index % len(CLASS_COLOURS)]


def display_levels(image: Image) -> tuple[float, float]:
    """The values to show as black and as white. Eight-bit images are shown as they are."""
    if image.dtype == np.uint8:
        return 0.0, 255.0
    image = image.scene
    shrink = max(1.0, max(image.width, image.height) / _LEVELS_SIDE)
    some = read_resized(image, max(1, int(image.width / shrink)), max(1, int(image.height / shrink)))[::3, ::3, :3]
    low, high = np.quantile(some, [0.001, 0.9995])
    return float(low), float(high if high > low else low + 1)


def to_rgb(pixels: np.ndarray, levels: tuple[float, float]) -> np.ndarray:
    """Bytes of red, green and blue: grey for one channel, magenta and green for two, else the first three."""
    low, high = levels
    shown = pixels[..., :3]
    if shown.dtype != np.uint8 or levels != (0, 255):
        shown = np.clip((shown - np.float32(low)) * np.float32(255 / (high - low)) + 0.5, 0, 255).astype(np.uint8)
    if shown.shape[2] == 3:
        return np.ascontiguousarray(shown)
    return cv2.merge([shown[..., 0], shown[..., -1], shown[..., 0]])


def scale_bar(longest: float, pixel_size: PixelSize | None) -> tuple[float, str]:
    """A round length of at most so many pixels across: its pixels, and its label."""
    across = pixel_size[0] if pixel_size else 1.0
    power = 10 ** np.floor(np.log10(longest * across))
    length = power * max(step for step in (1, 2, 5) if step == 1 or step * power <= longest * across)
    if pixel_size is None:
        return length, f"{length:g} px"
    unit = max(
        (u for u in ("um", "mm", "m") if MICROMETRES[u] <= 1.001 * length), key=MICROMETRES.__getitem__, default="nm"
    )
    return length / across, f"{length / MICROMETRES[unit]:g} {unit.replace('u', 'µ')}"


LEAST_CHECKED = 15  # dots; an error that was measured on fewer says nothing


def check_summary(held_out: Score | None) -> str:
    """A model's error on dots that it had not learned from, in words."""
    if held_out is None or held_out.true < LEAST_CHECKED:
        return "There are too few to hold some back for a check."
    missed, extra = held_out.true - held_out.matched, held_out.found - held_out.matched
    return (
        f"On {held_out.true:,} dots held back for a check, it counted {held_out.found:,}: "
        f"{missed:,} missed and {extra:,} extra (F1 {held_out.f1:.2f}). That holds for images like the dotted ones."
    )
