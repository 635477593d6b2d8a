"""An image as the contour engine sees it: at a working scale, as maps of edges and as curvelets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from unclump.engines.contours.curvelets import Curvelets, find_curvelets
from unclump.engines.contours.edges import edge_maps
from unclump.engines.contours.template import Template
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.imaging.exposure import channel_gains, normalised
from unclump.imaging.resampling import read_resized, rescale_points
from unclump.nn.trunk import Weights, stored_weights
from unclump.progress import Progress, silent
from unclump_resources import EDGE_WEIGHTS

MAX_WORKING_PIXELS = 100_000_000
USUAL_SIZE = 48.0  # working pixels, the root of a typical object's area
_SMALL_SIZE = 38.0  # smaller ones are enlarged to this
_SMALLEST_SIZE = 24.0  # and so that the smallest that is looked for is this large
_NARROWEST = 7.0  # and the typical one this wide
_MOST_ZOOM = 4.0


def edge_weights() -> Weights:
    return stored_weights(EDGE_WEIGHTS)


def working_zoom(templates: Sequence[Template], scales: tuple[float, float]) -> float:
    """How much larger than an image its working copy is."""
    middle = float(np.sqrt(scales[0] * scales[1]))
    sizes = np.array([template.size for template in templates])
    typical, narrowest = middle * np.exp(np.log(sizes).mean()), middle * min(t.width for t in templates)
    zoom = np.clip(typical, _SMALL_SIZE, USUAL_SIZE) / typical
    return float(min(max(zoom, _SMALLEST_SIZE / (scales[0] * sizes.min()), _NARROWEST / narrowest), _MOST_ZOOM))


def three_colours(pixels: np.ndarray) -> np.ndarray:
    """Any number of channels as three: fewer are repeated, and more are averaged in runs."""
    channels = pixels.shape[2]
    if channels <= 3:
        return np.ascontiguousarray(pixels[..., [0, channels // 2, -1]])
    return np.dstack([run.mean(2) for run in np.array_split(pixels, 3, 2)])


@dataclass(frozen=True, eq=False)
class EdgeImage:
    maps: np.ndarray  # (height, width, planes)
    colours: np.ndarray  # (height, width, 3), smoothed, in the image's own units
    span: float  # half the range of those
    zooms: tuple[float, float]  # across and down

    @classmethod
    def of(
        cls,
        image: Image,
        zoom: float,
        contrast: np.ndarray,
        progress: Progress = silent,
        like: np.ndarray | None = None,
    ) -> EdgeImage:
        """`contrast` is the change in colour from around an object to inside it, or zeros.

        A tile is exposed `like` a sample of its whole image.
        """
        width, height = max(2, round(image.width * zoom)), max(2, round(image.height * zoom))
        if width * height > MAX_WORKING_PIXELS:
            raise UnclumpError(
                f"{image.name} is too large to search for so small a shape: it would be {width:,} x {height:,} "
                f"at the working scale, and the limit is {MAX_WORKING_PIXELS:,} pixels"
            )
        pixels = three_colours(read_resized(image, width, height))
        like = pixels if like is None else three_colours(like)
        gains = channel_gains([like])
        levels = normalised(pixels, gains, image.dtype.kind != "f", like)
        polarity = contrast * gains / (np.linalg.norm(contrast * gains) + 1e-30)
        span = float(pixels[::4, ::4].std((0, 1)).sum() / (levels[::4, ::4].std((0, 1)).sum() + 1e-9)) + 1e-30
        maps = edge_maps(edge_weights(), levels, polarity, progress)
        return cls(maps, cv2.GaussianBlur(pixels, (0, 0), 0.9), span, (width / image.width, height / image.height))

    @cached_property
    def curvelets(self) -> Curvelets:
        return find_curvelets(self.maps)

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return rescale_points(points, 1 / self.zooms[0]).real + 1j * rescale_points(points, 1 / self.zooms[1]).imag

    def from_image(self, points: np.ndarray) -> np.ndarray:
        return rescale_points(points, self.zooms[0]).real + 1j * rescale_points(points, self.zooms[1]).imag
