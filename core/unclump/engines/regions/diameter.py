"""Estimating the objects' diameter from the image at the dots."""

from collections.abc import Sequence

import numpy as np
import shapely

from unclump.data.geometry import Rect
from unclump.data.units import enlargement
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.growing import ring_diameters
from unclump.engines.regions.learned import LearnedSurface
from unclump.engines.regions.network.network import MARGIN
from unclump.engines.regions.network.planes import bumps, planes_of
from unclump.engines.regions.preprocessing import pixel_side
from unclump.examples import Example
from unclump.imaging.exposure import channel_gains
from unclump.imaging.flattening import flattened
from unclump.imaging.resampling import read_resized, rescale_points

_GUESSES = 4 * 2 ** (np.arange(12) / 1.5)  # 4 to 645 pixels
_SEEN_AT = 13.0  # the working pixels that a guess is resampled to
_SIDE = 72  # working pixels of a window around a dot
_WINDOWS, _FINAL_WINDOWS = 8, 24  # for each guess, and for measuring at the best


def estimate_diameter(examples: Sequence[Example], network: LearnedSurface, camera: Camera) -> float:
    """Find the scale at which the starting network sees objects at the dots, and measure them there."""
    dotted = [example for example in examples if len(example.dots)]
    side = pixel_side([example.image for example in examples])
    if drawn := [_drawn_sizes(example, side, camera) for example in dotted if example.outlined.all()]:
        return round(float(np.median(np.concatenate(drawn))), 1)

    def look(guesses: Sequence[float], windows: int) -> list[tuple[float, float]]:
        """For each guess, how well it fits, and the middle of the range of sizes that it shows."""
        places = [divmod((k + 0.5) * len(dotted) / windows, 1) for k in range(windows)]
        chosen = dict.fromkeys((dotted[int(i)], int(share * len(dotted[int(i)].dots))) for i, share in places)
        seen = [
            [_window(e, e.dots.points[dot], guess, side, network, camera) for guess in guesses] for e, dot in chosen
        ]
        return [
            (float(np.mean(fits)), float(np.sqrt(np.prod(np.quantile(sizes, [0.2, 0.8])))))
            for fits, sizes in (zip(*column, strict=True) for column in zip(*seen, strict=True))
        ]

    widest = max(max(example.image.width, example.image.height) for example in examples)
    _, diameter = max(look([guess for guess in _GUESSES if guess <= max(widest / 1.5, _GUESSES[0])], _WINDOWS))
    for _ in range(2):
        diameter = max(look([diameter * camera.typical_size], _FINAL_WINDOWS)[0][1], _GUESSES[0])
    return round(diameter, 1)


def _drawn_sizes(example: Example, side: float | None, camera: Camera) -> np.ndarray:
    diameters = 2 * np.sqrt(shapely.area(example.outlines) / np.pi)
    return diameters / camera.sizes_at(example.dots.points) / enlargement(side, example.image.pixel_size_um)


def _window(
    example: Example, dot: np.ndarray, guess: float, side: float | None, network: LearnedSurface, camera: Camera
) -> tuple[float, float]:
    """How well the surface around one dot fits the dots there, and their objects' median diameter.

    The guess and the diameter are in pixels of that `side`.
    """
    larger = enlargement(side, example.image.pixel_size_um)
    image, zoom = example.image.scene, _SEEN_AT / (guess * larger)
    x, y = np.clip(np.rint(dot).astype(int), 0, [image.width - 1, image.height - 1])
    rect = Rect(x, y, x + 1, y + 1).grown(int(_SIDE / zoom / 2)).within(image.rect)
    pixels = read_resized(image.cut(rect), max(1, round(rect.width * zoom)), max(1, round(rect.height * zoom)))
    given = planes_of(flattened(pixels * channel_gains([pixels]).astype(np.float32), image.dtype.kind in "ui")[0])
    heights = network.finder.run(given).surface()

    points = example.dots.points[rect.grown(1).holds(example.dots.points)]
    if not len(points):  # the dot lies under the data bar
        return 0.0, guess
    dots = rescale_points(points - rect.corner, zoom)
    wanted = bumps(dots + MARGIN, *heights.shape[::-1])
    # Only the surroundings of the dots are compared, since other objects may have none.
    near = bumps((dots + MARGIN) / 3, heights.shape[1] // 3 + 1, heights.shape[0] // 3 + 1) > 0.4
    seen = heights * near.repeat(3, 0).repeat(3, 1)[: heights.shape[0], : heights.shape[1]]
    fit = 2 * (seen * wanted).sum() / ((seen**2).sum() + (wanted**2).sum() + 1e-9)
    sizes = ring_diameters(network.outline(given, dots)) / zoom
    whole = np.minimum(points, np.array(image.rect[2:]) - points).min(1) > 0.6 * sizes  # not cut by the border
    return float(fit), float(
        np.median((sizes / camera.sizes_at(points))[whole if whole.any() else slice(None)])
    ) / larger
