"""A picture of an image with what was found in it."""

from functools import partial

import cv2
import numpy as np

from unclump.data.detections import Detections
from unclump.data.rings import plain_rings
from unclump.display import TUPLE_COLOURS, class_colour, display_levels, shades_of, to_rgb
from unclump.images.image import Image
from unclump.imaging.resampling import read_resized, rescale_points
from unclump.io.exports.legend import UNSEARCHED, with_legend

_LONGEST_SIDE = 4096
_SMALL_OBJECT = 13  # pixels; the picture of smaller objects is enlarged, so that outlines do not hide them
_SUBPIXEL = 3  # bits
_DASH = 4  # pixels


def overlay_bytes(image: Image, found: Detections, suffix: str) -> bytes:
    boxes = found.outlines.boxes()
    typical = np.median(boxes[:, 2] - boxes[:, 0]) if len(found) else np.inf
    zoom = min(2.0 if typical < _SMALL_OBJECT else 1.0, _LONGEST_SIDE / max(image.width, image.height))
    size = max(1, round(image.width * zoom)), max(1, round(image.height * zoom))
    pixels = image.fetch(image.rect) if zoom >= 1 and image.dtype == np.uint8 else read_resized(image, *size)
    picture = cv2.resize(to_rgb(pixels, display_levels(image)), size)
    if shaded := found.searched is not None or image.data_bar is not None:
        _shade(picture, image, found, zoom)
    if len(found):
        _draw(picture, found, zoom, thickness=1 + int(typical * zoom > 50))
    picture = with_legend(picture, found, zoom, image.pixel_size_um, shaded)
    return cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()


def _placed(points: np.ndarray, zoom: float) -> np.ndarray:
    return np.rint(rescale_points(points, zoom) * 2**_SUBPIXEL).astype(np.int32)


def _shade(picture: np.ndarray, image: Image, found: Detections, zoom: float) -> None:
    """Veil what was not searched."""
    searched = np.zeros(picture.shape[:2], np.uint8)
    for ring in [image.scene.rect.ring] if found.searched is None else plain_rings([found.searched]):
        cv2.fillPoly(searched, [_placed(ring, zoom)], (1,), shift=_SUBPIXEL)
    veiled = cv2.transform(picture, np.column_stack([np.eye(3), UNSEARCHED]) / 2)
    cv2.copyTo(veiled, 1 - searched, picture)


def _draw(picture: np.ndarray, found: Detections, zoom: float, thickness: int) -> None:
    placed = partial(_placed, zoom=zoom)
    if found.placements:
        for index, shade in enumerate(shades_of(found)):
            for line, hidden in found.stretches(index):
                parts = [placed(part) for part in (_dashes(line, _DASH / zoom) if hidden else [line])]
                cv2.polylines(
                    picture, parts, False, TUPLE_COLOURS[shade], 1 if hidden else thickness, cv2.LINE_AA, _SUBPIXEL
                )
    else:
        vertices, starts = placed(found.outlines.vertices), found.outlines.ring_starts.tolist()
        shades = np.repeat(shades_of(found), np.diff(found.outlines.object_starts))
        for shade in np.unique(shades):
            rings = [vertices[starts[r] : starts[r + 1]] for r in np.flatnonzero(shades == shade).tolist()]
            cv2.polylines(picture, rings, True, TUPLE_COLOURS[shade], thickness, cv2.LINE_8, _SUBPIXEL)

    many = len(found.class_names) > 1
    for kind in np.unique(found.classes):
        dots = list(placed(found.centres[found.classes == kind])[:, None])
        for colour, width in (((0, 0, 0), 3 + many), (class_colour(kind), 1 + many)):
            cv2.polylines(picture, dots, True, colour, width + thickness - 1, cv2.LINE_8, _SUBPIXEL)
    if found.placements:
        return
    sizes = found.clump_sizes
    for size, (x, y) in zip(sizes[sizes > 1], placed(found.clump_centres[sizes > 1]) >> _SUBPIXEL, strict=True):
        for colour, shift in (((0, 0, 0), 1), ((255, 255, 255), 0)):
            corner = (int(x) + 5 * thickness + shift, int(y) - 5 * thickness + shift)
            cv2.putText(picture, str(size), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.4 * thickness, colour, thickness)


def _dashes(line: np.ndarray, length: float) -> list[np.ndarray]:
    along = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    ends = np.arange(0, along[-1] + 1e-9, 2 * length)[:, None] + [0, 0.75 * length]
    return list(np.stack([np.interp(ends, along, axis) for axis in line.T], 2))
