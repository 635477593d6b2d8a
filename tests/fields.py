"""Fluorescent fields whose objects are known exactly."""

import cv2
import numpy as np
import shapely
import shapely.affinity

import unclump

GROUND, LIGHT = 200, 900


def spots(seed, diameters, side=360):
    """Rows of x, y and diameter, of discs that stay apart, the largest first."""
    rng, placed = np.random.default_rng(seed), []
    for size in sorted(diameters, reverse=True):
        tries = rng.uniform(size / 2 + 4, side - size / 2 - 4, (500, 2))
        placed.append(
            next(
                (x, y, size) for x, y in tries if all(np.hypot(x - u, y - v) > (size + d) / 2 + 4 for u, v, d in placed)
            )
        )
    return np.array(placed)


def ovals(rows, width=None):
    """Discs or, with a width, rods that are as long as their rows say."""
    discs = [shapely.affinity.scale(shapely.Point(x, y).buffer(0.5), size, width or size) for x, y, size in rows]
    return [shapely.affinity.rotate(disc, 67 * number) for number, disc in enumerate(discs)]


def glowing(regions, side=360, lights=LIGHT, ground=GROUND, seed=0):
    """A noisy 16-bit picture of shapely regions."""
    fine = np.zeros((3 * side, 3 * side), np.float32)
    for region, light in zip(regions, np.broadcast_to(lights, len(regions)), strict=True):
        rings = [
            np.rint((3 * shapely.get_coordinates(ring) + 1) * 8).astype(np.int32) for ring in shapely.get_rings(region)
        ]
        cv2.fillPoly(fine, rings, float(light), shift=3)
    level = cv2.GaussianBlur(cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA), (0, 0), 0.9) + ground
    return np.random.default_rng(seed).poisson(level).astype(np.uint16)


def field(seed, count=50, **options):
    """A picture of discs about 20 pixels wide, and their rows."""
    rows = spots(seed, np.linspace(17, 23, count))
    return glowing(ovals(rows), seed=seed, **options), rows


def dotted(pixels, rows, name="field"):
    return unclump.Example(unclump.Image.from_array(pixels, name), rows[:, :2])
