"""Pictures that stand for objects: dot masks, label images, silhouettes, and masks of an area."""

from itertools import zip_longest
from pathlib import Path

import cv2
import numpy as np
import shapely
from scipy import ndimage

from unclump.data.rings import region_of_mask
from unclump.errors import UnclumpError
from unclump.images.readers import open_file
from unclump.images.source import Source
from unclump.io.annotations.marks import Annotations, Mark, StackPosition, Wanted

_MOST_CLASSES = 16
_PIECES_A_LABEL = 1.5  # on average; with more, a value is a class or a shade and not one object
_LEAST_TRANSPARENT = 0.1  # of a picture whose shape is in its alpha channel
_FLAT, _FLAT_SHARE = 6, 0.75  # a mask's ground is within so many of 255 levels of one value, on this share of it
_SPECK = 0.02  # of the largest silhouette's area
_SOLID = 0.6  # a patch of one value meets another on less than this share of its pixels
_WHITES = (0xFF, 0xFFFF, 0xFFFFFF)
_TOUCHING = np.ones((3, 3))


class Photograph(UnclumpError):
    """A picture that stands for no objects."""


def read(path: Path, wanted: Wanted) -> Annotations:
    source = open_file(path)
    marks, kind = [], "mask"
    for time in range(source.times):
        pixels = np.max([source.fetch(time, plane, source.rect) for plane in range(source.planes)], 0)
        if wanted == "areas":
            found = [Mark(region_of_mask(_area(source, pixels)))]
        else:
            kind, labels, names = _objects(source, pixels, wanted)
            shapes = _centres(labels) if wanted == "dots" else _outlines(labels)
            found = [Mark(shape, name) for shape, name in zip_longest(shapes, names or ())]
        marks += [mark._replace(place=StackPosition(frame=time if source.times > 1 else None)) for mark in found]
    if kind == "silhouette":
        largest = max((mark.shape.area for mark in marks), default=0)
        marks = [mark for mark in marks if mark.shape.area >= _SPECK * largest]
    return Annotations(path, kind, marks, images={None: source.size}, to_scale=kind != "silhouette")


def _area(source: Source, pixels: np.ndarray) -> np.ndarray:
    """The brighter of two tones, unless ImageJ only shows its 255 as black; or all the objects of another mask."""
    if source.indices and np.isin(stored := source.indices(), (0, 255)).all():
        return stored > 0
    shade = _shades(source, pixels)
    if len(tones := np.unique(shade)) <= 2:
        return (shade == tones[-1]) & (shade > 0)
    kind, labels, _ = _objects(source, pixels, "areas")
    return shade > tones[-1] / 2 if kind == "silhouette" else labels > 0


def _clear(source: Source, pixels: np.ndarray) -> np.ndarray | None:
    """The transparent pixels, if there are enough for the shape to be in the alpha channel."""
    if not source.has_alpha:
        return None
    clear = pixels[..., -1] < pixels[..., -1].max() / 2
    return clear if clear.mean() > _LEAST_TRANSPARENT else None


def _shades(source: Source, pixels: np.ndarray) -> np.ndarray:
    """One plane that shows the shape: the alpha channel if much is transparent, or else the brightest colour."""
    if _clear(source, pixels) is not None:
        return pixels[..., -1].astype(np.float32)
    return np.nan_to_num(pixels[..., : source.channels - source.has_alpha].max(2).astype(np.float32))


def _objects(source: Source, pixels: np.ndarray, wanted: Wanted) -> tuple[str, np.ndarray, list[str] | None]:
    """What kind of picture it is; its objects, numbered from 1 in the file's order; and their classes."""
    plain = "dot mask" if wanted == "dots" else "silhouette"
    codes = _codes(source, pixels)
    values, ranks = np.unique(codes, return_inverse=True)
    ground = _ground(values, ranks)
    ranks = np.where(ranks == ground, 0, ranks + (ranks < ground))
    values = np.append(0, values[np.arange(len(values)) != ground])
    if len(values) <= 2:
        return plain, _pieces(ranks > 0, wanted), None
    if source.format != "JPEG" and (values == np.rint(values)).all() and _are_solid(ranks):
        boxes = ndimage.find_objects(ranks)
        pieces = sum(ndimage.label(ranks[box] == n, _TOUCHING)[1] for n, box in enumerate(boxes, 1))
        if pieces <= _PIECES_A_LABEL * len(boxes):
            return "label image", ranks, None
        if len(boxes) <= _MOST_CLASSES:
            labels, names = np.zeros(ranks.shape, np.int32), list[str]()
            for rank, value in enumerate(values[1:].tolist(), 1):
                own = _pieces(ranks == rank, wanted)
                labels += np.where(own > 0, own + len(names), 0)
                names += [
                    f"#{int(value):06x}" if values[-1] > 255 and source.channels > 2 else str(int(value))
                ] * own.max()
            return "mask of classes", labels, names
    return plain, _pieces(_parted(source, pixels), wanted), None


def _ground(values: np.ndarray, ranks: np.ndarray) -> int:
    """Which of the values is the background: white or 0, or the rim's of two. One past the last if there is none."""
    rim = int(np.bincount(_rim(ranks)).argmax())
    if len(values) <= 2 or (rim == len(values) - 1 and values[rim] in _WHITES):
        return rim
    return 0 if values[0] == 0 else len(values)


def _codes(source: Source, pixels: np.ndarray) -> np.ndarray:
    """One number for each colour. Under transparency there is none, and a palette only shows the stored numbers."""
    if source.indices and source.times == source.planes == 1 and not source.has_alpha:
        return source.indices()
    colours = pixels[..., : source.channels - source.has_alpha]
    if (colours == colours[..., :1]).all():
        codes = np.nan_to_num(colours[..., 0])
    else:
        codes = (
            colours[..., :3].astype(np.int64)
            @ (np.iinfo(pixels.dtype).max + 1) ** np.arange(colours[..., :3].shape[2])[::-1]
        )
    if (clear := _clear(source, pixels)) is not None:
        return np.where(clear, 0, np.maximum(codes, 1))
    return codes


def _rim(plane: np.ndarray) -> np.ndarray:
    return np.concatenate([plane[0], plane[-1], plane[:, 0], plane[:, -1]])


def _are_solid(ranks: np.ndarray) -> bool:
    """Whether values come in patches or alone, and not as the shades of a soft edge or of a photograph."""
    left, right = ranks[:, :-1], ranks[:, 1:]
    sizes, meeting = np.bincount(ranks.ravel()), (left != right) & (left > 0) & (right > 0)
    contacts = np.bincount(left[meeting], minlength=len(sizes)) + np.bincount(right[meeting], minlength=len(sizes))
    return bool(np.median(contacts[1:] / sizes[1:]) < _SOLID)


def _parted(source: Source, pixels: np.ndarray) -> np.ndarray:
    """The objects of a picture with two tones and soft edges: whatever differs from its rim."""
    shade = _shades(source, pixels)
    if not source.has_alpha or not np.array_equal(shade, pixels[..., -1]):
        colours = np.nan_to_num(pixels[..., : source.channels - source.has_alpha].astype(np.float32))
        shade = np.abs(colours - np.median(_rim(colours), 0)).max(2)
    shade *= 255 / max(shade.max(), 1e-30)
    objects = cv2.threshold(shade.astype(np.uint8), 0, 1, cv2.THRESH_OTSU)[1]
    if (shade[objects == 0] < _FLAT * (1 + (source.format == "JPEG"))).mean() < _FLAT_SHARE:
        raise Photograph(f"{source.label} looks like a photograph, not a mask, a label image or a silhouette")
    return objects > 0


def _pieces(mask: np.ndarray, wanted: Wanted) -> np.ndarray:
    """Where most dots are single pixels, two that touch are still two."""
    labels, count = ndimage.label(mask, _TOUCHING)
    if wanted == "dots" and count and np.median(np.bincount(labels.ravel())[1:]) == 1:
        return np.cumsum(mask).reshape(mask.shape) * mask
    return labels


def _centres(labels: np.ndarray) -> list[shapely.Geometry]:
    rows, columns = np.nonzero(labels)
    sizes, x, y = (np.bincount(labels[rows, columns], weights)[1:] for weights in (None, columns, rows))
    return list(shapely.points(x / sizes, y / sizes))


def _outlines(labels: np.ndarray) -> list[shapely.Geometry]:
    return [
        shapely.transform(region_of_mask(labels[rows, columns] == label), np.array([columns.start, rows.start]).__add__)
        for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1)
    ]
