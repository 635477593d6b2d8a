"""Simulated piles with their templates, and scores of matches against their exact truth."""

from pathlib import Path

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

import unclump
from unclump.data.rings import inward, region_of, spaced, to_complex, to_points
from unclump.evaluation import match_outlines, score_outlines
from unclump.simulate import Kind, Look, Setup, Throw

SHARED = Path(__file__).parents[2] / "shared" / "data"
TOOLS = Setup((Kind("tool", 0, warp=0.02),), Look(), Throw(hidden=0.35), cover=0.24, strangers=0.2)
SIZE, DIAMETER = (400, 300), 48


def pile(seed, setup=TOOLS, size=SIZE, diameter=DIAMETER):
    return setup.pile(seed, size, diameter)


def template(setup=TOOLS, diameter=DIAMETER, kind=0, seed=0, **more):
    """Drawn exactly around one object that lies alone."""
    alone = setup.specimen(seed, diameter, kind)
    outline, *holes = map(to_points, alone.objects[0])
    return unclump.Template(outline, unclump.Image.from_array(alone.pixels), tuple(holes), **more)


def regions(pile):
    return np.array([region_of(rings) for rings in pile.wanted], object)


def f1(found, pile, overlap=0.5):
    return score_outlines(found.outlines.regions(), regions(pile), pile.frame, overlap).f1


def pairs(found, pile):
    """Each match that is right, and its object among all of the pile's."""
    partners = match_outlines(found.outlines.regions(), regions(pile), pile.frame, 0.5)[0]
    return dict(
        zip(partners[partners >= 0].tolist(), np.flatnonzero(pile.kinds >= 0)[partners >= 0].tolist(), strict=True)
    )


def areas(found, pile):
    """For some regions: the area of the objects that they recognise, and that of all objects and all false regions."""
    true = regions(pile)
    partners = match_outlines(found, true, pile.frame, 0.5)[0]
    false = np.delete(found, partners[partners >= 0])
    return shapely.area(true[partners >= 0]).sum(), shapely.area(true).sum() + shapely.area(false).sum()


def depths(found, pile):
    """Of the pairs of right matches that share a twentieth of the smaller one: how many are in order, and all."""
    right, above = pairs(found, pile), set(map(tuple, found.placements.above.tolist()))
    verdicts = [
        (a, b) in above
        for a, upper in right.items()
        for b, lower in right.items()
        if upper > lower
        and (pile.masks[upper] & pile.masks[lower]).sum() > pile.masks[[upper, lower]].sum((1, 2)).min() / 20
    ]
    return np.array([sum(verdicts), len(verdicts)])


def true_labels(stages, pile):
    """For each curvelet, the wanted object along whose visible outline most of it runs, or -1."""
    points = to_complex(stages.points)
    numbers, lengths = np.repeat(np.arange(len(stages.labels)), np.diff(stages.starts)), np.diff(stages.starts)
    normals = 1j * np.concatenate([np.gradient(run) for run in np.split(points, stages.starts[1:-1])])
    shares = [np.full(len(lengths), 0.5)]
    for index in np.flatnonzero(pile.kinds >= 0):
        rings = [spaced(ring, 0.5) for ring in pile.objects[index]]
        edge, facing = np.concatenate(rings), np.concatenate([inward(ring) for ring in rings])
        distances, nearest = KDTree(to_points(edge)).query(stages.points)
        on_it = (distances < 2.5) & pile.shows(index, edge)[nearest] & ((normals / facing[nearest]).real > 0)
        shares.append(np.bincount(numbers, on_it) / lengths)
    return np.argmax(shares, 0) - 1


def right_labels(labels, true):
    """Which curvelets are right, under the naming of the objects that suits them best."""
    table = np.zeros((labels.max() + 2, true.max() + 2))
    np.add.at(table, (labels + 1, true + 1), 1)
    names = np.full(len(table), -2)
    rows, columns = linear_sum_assignment(table[1:, 1:], maximize=True)
    names[0], names[rows + 1] = -1, columns
    return names[labels + 1] == true
