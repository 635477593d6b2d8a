"""Random, varied crops of dotted images, for the network to learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from unclump.data.geometry import ANGLES, DIRECTIONS, Rect, rays_towards, values_at
from unclump.engines.regions.network.unet import SIGMA, Minibatch
from unclump.imaging.resampling import per_four_channels

INSIDE = 3  # the plane that is 1 on the image and 0 beyond it; colours come before it, and extras after
EDGE = 2  # pixels at a crop's edge that teach nothing, since their objects are cut


@dataclass(frozen=True)
class TrainingSample:
    """One image at the working scale, with what is known about it."""

    planes: np.ndarray  # (height, width, planes)
    known: np.ndarray  # (height, width) float32: 1 where every object is dotted, else 0
    dots: np.ndarray
    rays: np.ndarray
    classes: np.ndarray


CropCentre = tuple[TrainingSample, np.ndarray]  # a point of a lesson


@dataclass(frozen=True)
class Augmentation:
    """How far crops stray from the images. Spreads are standard deviations."""

    turn: bool = True  # False for scenes that have an up
    exact: float = 0.3  # the share that is only mirrored or turned by right angles, so not blurred
    zoom: float = 0.12
    gain: float = 0.15
    offset: float = 0.08
    tint: float = 0.04
    noise: float = 0.01
    piled: float = 0.0  # the share that is two crops added up, which makes more and larger clumps


def planes_of(colours: np.ndarray, *extras: np.ndarray) -> np.ndarray:
    """The network's input for (height, width, channels) normalised pixels."""
    channels = list(cv2.split(colours))
    rgb = channels[:3] if len(channels) >= 3 else [channels[0], sum(channels) / len(channels), channels[-1]]
    return cv2.merge([*rgb, np.ones_like(channels[0]), *channels[3:], *extras])


def bumps(dots: np.ndarray, width: int, height: int, step: int = 1) -> np.ndarray:
    """The surface that the network should give: a Gaussian of height 1 at each dot, every `step` pixels."""
    across = np.exp(-np.minimum((np.arange(0, width, step) - dots[:, :1]) ** 2 / (2 * SIGMA**2), 20), dtype=np.float32)
    down = np.exp(-np.minimum((np.arange(0, height, step) - dots[:, 1:]) ** 2 / (2 * SIGMA**2), 20), dtype=np.float32)
    return down.T @ across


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
    points = [_aim(crop, rng) for crop in crops]
    return Minibatch(
        planes=np.stack([crop.planes for crop in crops]),
        surface=np.stack([bumps(crop.dots, side, side) for crop in crops]),
        known=np.stack([crop.known for crop in crops]),
        crop=np.repeat(np.arange(len(crops)), [len(classes) for *_, classes in points]),
        points=np.concatenate([at for at, _, _ in points]),
        rays=np.concatenate([rays for _, rays, _ in points]),
        classes=np.concatenate([classes for *_, classes in points]),
    )


def _crop(
    sample: TrainingSample, centre: np.ndarray, side: int, augmentation: Augmentation, rng: np.random.Generator
) -> TrainingSample:
    exact, mirror = rng.random() < augmentation.exact, rng.choice([-1, 1])
    zoom = 1.0 if exact else np.exp(np.clip(rng.normal(), -2, 2) * augmentation.zoom)
    angle = (rng.integers(4) * np.pi / 2 if exact else rng.uniform(0, 2 * np.pi)) if augmentation.turn else 0.0
    linear = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [mirror, 1]
    shift = side / 2 - linear @ (np.rint(centre) if exact else centre)
    matrix, size = np.column_stack([linear, shift]), (side, side)

    planes = per_four_channels(lambda some: cv2.warpAffine(some, matrix, size, flags=cv2.INTER_CUBIC), sample.planes)
    gain = np.exp(rng.normal(0, augmentation.gain))
    colours = gain * (np.eye(3) + rng.normal(0, augmentation.tint, (3, 3)))
    offset = rng.normal(0, augmentation.offset)
    offsets = offset + rng.normal(0, augmentation.tint, 3)
    noise = rng.standard_normal((side, side, 1), np.float32) * np.float32(abs(rng.normal(0, augmentation.noise)))
    inside = planes[..., INSIDE : INSIDE + 1]
    planes[..., :INSIDE] = planes[..., : INSIDE + 1] @ np.vstack([colours, offsets], dtype=np.float32) + noise * inside
    planes[..., INSIDE + 1 :] = gain * planes[..., INSIDE + 1 :] + offset * inside

    known = cv2.warpAffine(sample.known, matrix, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    known[:EDGE] = known[-EDGE:] = known[:, :EDGE] = known[:, -EDGE:] = 0
    dots = sample.dots @ linear.T + shift
    near = Rect(0, 0, side, side).grown(int(3 * SIGMA)).holds(dots)
    sources = ANGLES - angle if mirror > 0 else np.pi - (ANGLES - angle)
    return TrainingSample(
        planes, known, dots[near], zoom * rays_towards(sample.rays[near], sources), sample.classes[near]
    )


def _piled(under: TrainingSample, over: TrainingSample) -> TrainingSample:
    """Two crops as one double exposure, on a sensor that saturates where either did."""
    both = (under.planes[..., INSIDE] > 0.5) & (over.planes[..., INSIDE] > 0.5)
    if not both.any():
        return under
    planes = under.planes.copy()
    first, second = planes[both, :INSIDE].T.copy(), over.planes[both, :INSIDE].T.copy()
    low, high = np.minimum(first, second).min(1, keepdims=True), np.maximum(first, second).max(1, keepdims=True)
    planes[both, :INSIDE] = np.clip(first + second - np.median(second[:, ::7], 1, keepdims=True), low, high).T
    there = values_at(both, over.dots)
    return TrainingSample(
        planes,
        under.known * over.known,
        np.concatenate([under.dots, over.dots[there]]),
        np.concatenate([under.rays, over.rays[there]]),
        np.concatenate([under.classes, over.classes[there]]),
    )


def _aim(crop: TrainingSample, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points that miss the dots a little, as detections will, with the rays and the classes to find there."""
    use = values_at(crop.known, crop.dots) > 0
    rays = crop.rays[use]
    miss = rng.normal(0, 0.12, (len(rays), 2)) * rays.min(1, keepdims=True)
    return crop.dots[use] + miss, np.maximum(rays - miss @ DIRECTIONS.T, 0.3), crop.classes[use]
