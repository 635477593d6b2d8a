"""Random, varied crops of dotted images, for the network to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from unclump.compiled import kernel
from unclump.data.geometry import Rect, values_at
from unclump.engines.regions.network.architecture import SHAPE_MAPS
from unclump.engines.regions.network.planes import INSIDE, bumps, network_input
from unclump.engines.regions.network.unet import OFFSET_UNIT, Minibatch
from unclump.imaging.resampling import per_four_channels

EDGE = 2  # pixels at a crop's edge that teach nothing, since their objects are cut
FINENESS = 2  # labels have so many pixels to a working one, each way
SEEN = (2.5, 4.0, 26.0, 36.0), (0, 1, 1, 0)  # by an object's diameter in working pixels: the height of its bump
_USUAL_SIZE = 12.0  # working pixels; the offsets in larger objects count for less
_MISSES, _CARELESS = (0.06, 0.14), 0.25  # diameters by which centres miss the middle; and the share of the second


@dataclass(frozen=True)
class TrainingSample:
    """One image at one scale, with what is known about it."""

    planes: np.ndarray  # (height, width, planes)
    known: np.ndarray  # (height, width) float32: 1 where every object is dotted, else 0
    dots: np.ndarray
    sizes: np.ndarray  # each object's diameter
    classes: np.ndarray
    labels: np.ndarray  # uint16, FINENESS times the size: i + 1 on object i
    trust: np.ndarray  # (height, width) float32: how much the labels count
    octave: int = 0


CropCentre = tuple[TrainingSample, np.ndarray]  # a point of a sample


@dataclass(frozen=True)
class Augmentation:
    """How far crops stray from the images. Spreads are standard deviations."""

    turn: bool = True  # False for scenes that have an up
    exact: float = 0.3  # the share that is only mirrored or turned by right angles, so not blurred
    zoom: float = 0.12
    gain: float = 0.3
    offset: float = 0.08
    tint: float = 0.04
    noise: float = 0.01
    piled: float = 0.0  # the share that is two crops added up, which makes more and larger clumps
    marked: float = 0.0  # the share whose input marks the centres, and that teaches only outlines


def crops_of(
    places: Sequence[CropCentre], side: int, augmentation: Augmentation, rng: np.random.Generator
) -> list[TrainingSample]:
    """One crop around each place. A piled one lies under a crop of the place before."""
    crops = [_crop(*place, side, augmentation, rng) for place in places]
    for i, crop in enumerate(crops):
        if augmentation.piled and rng.random() < augmentation.piled:
            crops[i] = _piled(crop, _crop(*places[i - 1], side, augmentation, rng))
    return crops


def batch_of(
    places: Sequence[CropCentre], side: int, augmentation: Augmentation, rng: np.random.Generator
) -> Minibatch:
    """Crops around the places, with what the network should make of them."""
    crops = crops_of(places, side, augmentation, rng)
    shapes, trust = np.zeros((2, len(crops), side, side, SHAPE_MAPS), np.float32)
    planes, surfaces, known, points, classes = [], [], [], [], []
    for n, crop in enumerate(crops):
        miss = rng.normal(0, _MISSES[int(rng.random() < _CARELESS)], crop.dots.shape)
        found = crop.dots + miss * np.minimum(crop.sizes, 2 * _USUAL_SIZE)[:, None]
        heights, shown = np.interp(crop.sizes, *SEEN), np.ones(len(found), bool)
        if marked := rng.random() < augmentation.marked:
            shown = rng.random(len(found)) >= rng.choice([0, 0.08, 0.6], p=[0.6, 0.33, 0.07])  # as if missed
        pull = np.minimum(1, _USUAL_SIZE / crop.sizes)
        _draw_shapes(crop.labels, found if marked else crop.dots, shown, pull, crop.trust, shapes[n], trust[n])
        planes.append(network_input(crop.planes, found[shown] if marked else None))
        surfaces.append(bumps(crop.dots, side, side, heights))
        known.append(crop.known * np.float32(not marked))
        aimed = (values_at(known[-1], crop.dots) > 0) & (heights > 0.5)
        points.append(found[aimed])
        classes.append(crop.classes[aimed])
    owners = np.repeat(np.arange(len(crops)), [*map(len, points)])
    return Minibatch(
        np.stack(planes),
        np.stack(surfaces),
        np.stack(known),
        shapes,
        trust,
        owners,
        *map(np.concatenate, (points, classes)),
    )


def _crop(
    sample: TrainingSample, centre: np.ndarray, side: int, augmentation: Augmentation, rng: np.random.Generator
) -> TrainingSample:
    exact, mirror = rng.random() < augmentation.exact, 1 - 2 * int(rng.integers(2))
    zoom = 1.0 if exact else np.exp(np.clip(rng.normal(), -2, 2) * augmentation.zoom)
    angle = (rng.integers(4) * np.pi / 2 if exact else rng.uniform(0, 2 * np.pi)) if augmentation.turn else 0.0
    linear = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [mirror, 1]
    shift = side / 2 - linear @ (np.rint(centre) if exact else centre)
    matrix, size = np.column_stack([linear, shift]), (side, side)

    method = cv2.INTER_NEAREST if exact else cv2.INTER_CUBIC
    planes = per_four_channels(lambda some: cv2.warpAffine(some, matrix, size, flags=method), sample.planes)
    gain = np.exp(rng.normal(0, augmentation.gain))
    colours = gain * (np.eye(3) + rng.normal(0, augmentation.tint, (3, 3)))
    offset = rng.normal(0, augmentation.offset)
    offsets = offset + rng.normal(0, augmentation.tint / 2, 3)
    noise = rng.standard_normal((side, side, 1), np.float32) * np.float32(abs(rng.normal(0, augmentation.noise)))
    inside = planes[..., INSIDE : INSIDE + 1]
    planes[..., :INSIDE] = planes[..., : INSIDE + 1] @ np.vstack([colours, offsets], dtype=np.float32) + noise * inside
    planes[..., INSIDE + 1 :] = gain * planes[..., INSIDE + 1 :] + offset * inside

    known, trust = (
        cv2.warpAffine(plane, matrix, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        for plane in (sample.known, sample.trust)
    )
    known[:EDGE] = known[-EDGE:] = known[:, :EDGE] = known[:, -EDGE:] = 0
    fine = np.column_stack([linear, FINENESS * shift + (FINENESS - 1) / 2 * (1 - linear.sum(1))])
    labels = cv2.warpAffine(sample.labels, fine, (FINENESS * side,) * 2, flags=cv2.INTER_NEAREST)
    return TrainingSample(
        planes, known, sample.dots @ linear.T + shift, zoom * sample.sizes, sample.classes, labels, trust
    )


def _piled(under: TrainingSample, over: TrainingSample) -> TrainingSample:
    """Two crops as one double exposure, on a sensor that saturates where either did. It teaches no outlines."""
    both = (under.planes[..., INSIDE] > 0.5) & (over.planes[..., INSIDE] > 0.5)
    if not both.any():
        return under
    planes = under.planes.copy()
    first, second = planes[both, :INSIDE].T.copy(), over.planes[both, :INSIDE].T.copy()
    low, high = np.minimum(first, second).min(1, keepdims=True), np.maximum(first, second).max(1, keepdims=True)
    planes[both, :INSIDE] = np.clip(first + second - np.median(second[:, ::7], 1, keepdims=True), low, high).T
    there = values_at(both, over.dots) & Rect(0, 0, *both.shape).grown(4).holds(over.dots)
    dots, sizes, classes = (
        np.concatenate([getattr(under, name), getattr(over, name)[there]]) for name in ("dots", "sizes", "classes")
    )
    return TrainingSample(planes, under.known * over.known, dots, sizes, classes, under.labels, 0 * under.trust)


@kernel()
def _draw_shapes(
    labels: np.ndarray,
    dots: np.ndarray,
    shown: np.ndarray,
    pull: np.ndarray,
    trusted: np.ndarray,
    shapes: np.ndarray,
    trust: np.ndarray,
) -> None:
    """The shape maps of the objects that are `shown`, and how much each value counts."""
    last, share = len(labels) - 1, 1 / FINENESS**2
    for y in range(len(shapes)):
        for x in range(len(shapes)):
            owner, inside, edge = 0, 0.0, 0.0
            for v in range(FINENESS * y, FINENESS * (y + 1)):
                for u in range(FINENESS * x, FINENESS * (x + 1)):
                    own = labels[v, u]
                    above, below = labels[max(v - 1, 0), u], labels[min(v + 1, last), u]
                    left, right = labels[v, max(u - 1, 0)], labels[v, min(u + 1, last)]
                    edge += share * (own != above or own != below or own != left or own != right)
                    if own and shown[own - 1]:
                        inside += share
                        owner = own if not owner or (own == above and own == left) else owner
            shapes[y, x, 0], shapes[y, x, 1] = inside, edge
            trust[y, x, 0] = trust[y, x, 1] = trusted[y, x]
            if owner:
                shapes[y, x, 2] = (dots[owner - 1, 0] - x) / OFFSET_UNIT
                shapes[y, x, 3] = (dots[owner - 1, 1] - y) / OFFSET_UNIT
                trust[y, x, 2] = trust[y, x, 3] = trusted[y, x] * inside * pull[owner - 1]
