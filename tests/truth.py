"""Simulated examples, and scores of detections against their exact truth."""

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

import unclump
from unclump.evaluation import match, score
from unclump.simulate import Style, render

DIAMETER = 20
CELLS = Style()
CROWDED = Style(
    mixing="glowing",
    colours=((0.1, 0.6, 0.2),),
    backdrop=(0.02, 0.05, 0.05),
    spacing=0.2,
    blur=0.12,
    cover=0.14,
    clumping=0.35,
)
TWO_KINDS = Style(colours=((0.45, 0.25, 0.6), (0.6, 0.4, 0.2)))


def scene(seed, style=CELLS, size=(320, 256), diameter=DIAMETER):
    return render(style, seed, size, diameter)


def example(scene, names=None):
    classes = names and [names[kind] for kind in scene.classes]
    return unclump.Example(unclump.Image.from_array(scene.pixels), unclump.Dots(scene.dots, classes))


def f1(found, scene, diameter=DIAMETER):
    return score(found.centres, scene.dots, diameter / 2).f1


def ious(found, scene, diameter=DIAMETER):
    """For each true object that was found, how well its outline covers its visible pixels."""
    fine, values = 4, []
    for number, partner in enumerate(match(found.centres, scene.dots, diameter / 2)):
        if partner >= 0:
            ring, pixels = found.outlines.rings(partner)[0], np.argwhere(scene.labels == number + 1)[:, ::-1]
            low = np.floor(np.vstack([ring, pixels]).min(0)).astype(int) - 1
            width, height = np.ceil(np.vstack([ring, pixels]).max(0)).astype(int) + 2 - low
            drawn, true = np.zeros((height * fine, width * fine), np.uint8), np.zeros((height, width), bool)
            cv2.fillPoly(drawn, [np.rint((ring - low + 0.5) * fine - 0.5).astype(np.int32)], 1)
            drawn = drawn.reshape(height, fine, width, fine).mean((1, 3)) > 0.5
            true[tuple((pixels - low).T[::-1])] = True
            values.append((drawn & true).sum() / (drawn | true).sum())
    return values


def miscounted(found, scene, diameter=DIAMETER):
    """For each clump, whether its size is wrong: it has an object too many, or a missed one is nearest to it."""
    distances = np.linalg.norm(found.centres[:, None] - scene.dots, axis=2)
    rows, columns = linear_sum_assignment(np.where(distances <= diameter / 2, distances, 1e6))
    near = distances[rows, columns] <= diameter / 2
    owners = np.where(distances.min(0) <= 0.75 * diameter, distances.argmin(0), -1)
    owners[columns[near]] = rows[near]
    return np.bincount(found.clumps[owners[owners >= 0]], minlength=len(found.clump_sizes)) != found.clump_sizes


def share_among_least_sure(sureness, wrong):
    """The share of the wrong clumps that lie in the least sure tenth."""
    return wrong[np.argsort(sureness)[: round(len(wrong) / 10)]].sum() / wrong.sum()
