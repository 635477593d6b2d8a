"""The objects that one scale shows, before the scales are compared."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from unclump.data.geometry import Rect, values_at
from unclump.engines.regions.candidates import RegionCandidates
from unclump.engines.regions.growing import CORNERS, grown_rings, ring_diameters
from unclump.engines.regions.inference import best_labelling, margins
from unclump.engines.regions.parameters import ModelParameters
from unclump.engines.regions.preprocessing import ScaledImage

_MARGIN_ODDS = 1.5  # the log odds that a clump's size gains for each unit of the SVM's margin
_LEAST_COARSE, _MOST_FINE = 9.5, 18.0  # working pixels; the working scale itself sees any others better
CUES = 7
_ACROSS = 0.5, 2.0  # the share of the way from a centre to its outline; and the working pixels beyond that


class Sightings(NamedTuple):
    """Objects, clump by clump, in the image's pixels."""

    centres: np.ndarray
    rings: np.ndarray  # (objects, CORNERS, 2)
    classes: np.ndarray
    support: np.ndarray
    clumps: np.ndarray  # rising
    sureness: np.ndarray  # of each object's clump
    octaves: np.ndarray
    coarseness: np.ndarray  # the image's pixels to one of that octave's
    contrasts: np.ndarray  # how much brighter it is than what lies around it
    cues: np.ndarray  # (objects, CUES): how clearly the network sees it

    def take(self, keep: np.ndarray) -> Sightings:
        return Sightings(*(rows[keep] for rows in self))

    @property
    def diameters(self) -> np.ndarray:
        return ring_diameters(self.rings)

    @property
    def uncut(self) -> np.ndarray:
        """Which of them the image's border does not cut."""
        return self.cues[:, -1] == 0


def joined(parts: Iterable[Sightings]) -> Sightings:
    numbers, counts = np.zeros(0), np.zeros(0, int)
    every = [
        Sightings(
            np.zeros((0, 2)),
            np.zeros((0, CORNERS, 2)),
            counts,
            numbers,
            counts,
            numbers,
            counts,
            numbers,
            numbers,
            np.zeros((0, CUES)),
        )
    ]
    first = 0
    for own in parts:
        every.append(own._replace(clumps=own.clumps + first))
        first += int(own.clumps.max(initial=-1)) + 1
    return Sightings(*map(np.concatenate, zip(*every, strict=True)))


def labelling(model: ModelParameters, survey: RegionCandidates) -> tuple[np.ndarray, np.ndarray]:
    """Each region's scores, and its tuple size in the best labelling."""
    scores = model.scores(survey.features)
    return scores, best_labelling(survey.pool.parent, scores)


def sighted(model: ModelParameters, tile: ScaledImage, core: Rect) -> tuple[Sightings, float]:
    """The objects of the best labelling, for the clumps whose middle lies in `core`.

    With them comes the surface's mass there, in objects, that lies in regions which were passed over.
    """
    survey = model.surface.survey(tile)
    scores, labels = labelling(model, survey)
    inner = survey.centred_in(core)
    passed_over = survey.mass_left(labels, inner)
    if not labels.any():
        return joined([]), passed_over
    sizes, objects = labels[labels > 0], survey.objects_in(labels)
    clumps = np.repeat(np.arange(len(sizes)), sizes)
    odds = np.minimum.reduceat(objects.odds, np.cumsum(sizes) - sizes) + _MARGIN_ODDS * (margins(scores, labels) - 1)
    keep = inner[labels > 0][clumps]
    if objects.shapes is None or model.referee is None:
        rings, cues = objects.rings(), np.zeros((len(clumps), CUES))
    else:
        maps = objects.shapes()
        rings = rough = grown_rings(maps, objects.centres)
        if (keep & in_its_octave(tile.octave, ring_diameters(rough))).any():
            rings = objects.rings()
        peaks = values_at(survey.heights, objects.centres + survey.margin)
        cues = _cues(maps, objects.centres, rings, rough, peaks)
    return Sightings(
        tile.to_image(objects.centres),
        tile.to_image(rings),
        objects.classes,
        objects.support,
        clumps,
        1 / (1 + np.exp(-np.clip(odds, -30, 30)))[clumps],
        np.full(len(clumps), tile.octave),
        np.full(len(clumps), 1 / tile.scale.mean()),
        contrasts_in(tile, objects.centres, rings),
        cues,
    ).take(keep), passed_over


def contrasts_in(view: ScaledImage, centres: np.ndarray, rings: np.ndarray) -> np.ndarray:
    """How much brighter each object is than what lies around it. All is in the view's pixels and levels."""
    spokes = rings[:, ::4] - centres[:, None]
    beyond = 1 + _ACROSS[1] / (np.linalg.norm(spokes, axis=2, keepdims=True) + 1)
    inner, outer = (values_at(view.colours, centres[:, None] + share * spokes) for share in (_ACROSS[0], beyond))
    return (inner - outer).mean((1, 2))


def in_its_octave(octaves: np.ndarray | int, diameters: np.ndarray) -> np.ndarray:
    """Whether an object of so many working pixels may be taken from that octave. Any other is only a witness."""
    return np.where(octaves > 0, diameters > _LEAST_COARSE, (octaves == 0) | (diameters < _MOST_FINE))


def _cues(maps: np.ndarray, centres: np.ndarray, rings: np.ndarray, rough: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """How well the finder's own shape maps, and the `rough` rings that grow on them, bear out each outline."""
    spokes, diameters = rings[:, ::2] - centres[:, None], ring_diameters(rings) + 0.5
    within, edges = values_at(maps, centres[:, None] + 0.6 * spokes), values_at(maps, rings[:, ::2])[..., 1]
    astray = np.linalg.norm(0.6 * spokes + within[..., 2:], axis=2).mean(1) / diameters
    length = np.linalg.norm(rings - np.roll(rings, 1, 1), axis=2).sum(1)
    cut = ~Rect(1, 1, maps.shape[1] - 1, maps.shape[0] - 1).holds(rings[:, ::2].reshape(-1, 2)).reshape(edges.shape)
    change = np.abs(np.log((ring_diameters(rough) + 0.5) / diameters))
    return np.column_stack(
        [peaks, within[..., 0].mean(1), edges.mean(1), astray, change, np.pi * diameters / (length + 2), cut.mean(1)]
    ).clip(0, 1.5)
