"""Simulated scenes, seen as the region engine would see a user's image at one of its scales."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import skimage.data

from unclump.engines.regions.network.blanks import blank_sample
from unclump.engines.regions.network.crops import FINENESS, TrainingSample
from unclump.engines.regions.network.planes import planes_of
from unclump.imaging.exposure import compress_tails
from unclump.imaging.flattening import flattened
from unclump.imaging.resampling import rescale_points, resize
from unclump.simulate import Scene, Style, render
from unclump.simulate.specimens.catalogue import specimen

SIDE = 128  # working pixels
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "moon", "page", "rocket", "text")
_DIAMETERS = ((4, 8), (8, 22), (22, 44), (44, 90)), (0.09, 0.78, 0.1, 0.03)  # in working pixels, and their shares
_BLANK = 0.025  # lessons of nothing but noise, for each other one
_STYLED = 0.3  # the share of scenes that are of star-shaped objects, in a random style
_SPOTS, _SPOTS_SPACING = 0.2, 0.3  # the share of those that are points of light, too close to tell apart
_EMPTY, _GREY, _MISJUDGED = 0.06, 0.3, 0.25  # and that hold nothing, have one channel, or have the wrong contrast


def photographs() -> list[np.ndarray]:
    return [getattr(skimage.data, name)() for name in PHOTOGRAPHS]


def lessons(rng: np.random.Generator) -> Iterator[TrainingSample]:
    backdrops = photographs()
    while True:
        if rng.random() < _BLANK:
            yield blank_sample(3 * SIDE // 4, rng)
        low, high = _DIAMETERS[0][rng.choice(len(_DIAMETERS[0]), p=_DIAMETERS[1])]
        scene = scene_of(rng, SIDE if low >= 8 else SIDE // 2, low * (high / low) ** rng.random(), backdrops)
        levels = flattened(scene.pixels, whole_numbers=True)[0]
        if len(scene.dots) and rng.random() < _MISJUDGED:
            levels = compress_tails(levels * np.float32(np.exp(rng.uniform(-1.3, 1.3))))
        areas = np.bincount(scene.labels.ravel(), minlength=len(scene.dots) + 1)[1:] / FINENESS**2
        everywhere, sizes = np.ones(levels.shape[:2], np.float32), 2 * np.sqrt(np.maximum(areas, 1) / np.pi)
        labels, classes = scene.labels.astype(np.uint16), np.zeros(len(sizes), int)
        yield TrainingSample(planes_of(levels), everywhere, scene.dots, sizes, classes, labels, everywhere)


def scene_of(rng: np.random.Generator, side: int, diameter: float, backdrops: list[np.ndarray]) -> Scene:
    """A square scene of any kind, with labels FINENESS times as fine as its pixels."""
    empty = rng.random() < _EMPTY
    if 8 <= diameter <= 22 and rng.random() < _STYLED:
        style, side, spots = Style.random(rng), 3 * side // 4, rng.random() < _SPOTS
        while spots and style.spacing > _SPOTS_SPACING:
            style = Style.random(rng)
        style = replace(style, cover=0) if empty else style
        scene = render(style, rng, (FINENESS * side,) * 2, FINENESS * min(diameter, 16), backdrops)
        pixels = resize(scene.pixels.astype(np.float32), side, side)
        scene = replace(scene, pixels=pixels, dots=rescale_points(scene.dots, 1 / FINENESS))
    else:
        scene = specimen(rng, side, diameter, None, backdrops, empty)
    if rng.random() < _GREY:
        return replace(scene, pixels=np.ascontiguousarray(scene.pixels[..., scene.pixels.std((0, 1)).argmax(), None]))
    return scene
