"""Results made by hand, of shapes whose measures are known."""

from dataclasses import replace

import numpy as np

from unclump.data.detections import Detections, Placements
from unclump.data.outlines import Outlines


def disc(centre, radius):
    angles = np.arange(180) * (2 * np.pi / 180)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radius + centre


def oblong(centre, length, width, angle=0):
    """Turned anticlockwise as an image is seen."""
    corners = (np.array([-1, 1, 1, -1]) * length + 1j * np.array([-1, -1, 1, 1]) * width) / 2
    corners = corners * np.exp(-1j * np.radians(angle))
    return np.column_stack([corners.real, corners.imag]) + centre


def found_as(*objects, names=("object",)):
    """Each object is a list of rings. They take the classes in turn."""
    count = len(objects)
    centres = np.array([rings[0].mean(0) for rings in objects]).reshape(-1, 2)
    kinds, frames, outlines = np.arange(count) % len(names), np.zeros(count, int), Outlines.from_rings(objects)
    return Detections(centres, np.ones(count), kinds, frames, outlines, np.arange(count), np.ones(count), names)


def lying(found, *above):
    """As matches, with these pairs of an upper and a lower one."""
    none, unseen = np.zeros(len(found)), np.zeros(len(found.outlines.vertices), bool)
    return replace(found, placements=Placements(none, none + 1, none > 0, none, unseen, np.reshape(above, (-1, 2))))
