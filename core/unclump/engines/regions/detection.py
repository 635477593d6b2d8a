"""Finding the objects in one image."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from unclump.data.detections import Detections
from unclump.data.geometry import DIRECTIONS, RAYS, Rect
from unclump.data.outlines import Outlines
from unclump.engines.regions.candidates import RegionCandidates
from unclump.engines.regions.inference import best_labelling, margins
from unclump.engines.regions.novelty import BLANK, flag_for
from unclump.engines.regions.outlines import snapped
from unclump.engines.regions.parameters import ModelParameters
from unclump.engines.regions.preprocessing import ScaledImage
from unclump.images.image import Image
from unclump.imaging.exposure import is_blank
from unclump.parallel import parallel_map
from unclump.progress import Progress, part, silent

_MARGIN_ODDS = 1.5  # the log odds that a clump's size gains for each unit of the SVM's margin


class TileObjects(NamedTuple):
    """Objects, clump by clump."""

    centres: np.ndarray
    rays: np.ndarray
    classes: np.ndarray
    support: np.ndarray
    leads: np.ndarray  # true for the first object of each clump
    sureness: np.ndarray  # of each object's clump


_NOTHING = TileObjects(
    np.zeros((0, 2)), np.zeros((0, RAYS)), np.zeros(0, int), np.zeros(0), np.zeros(0, bool), np.zeros(0)
)


def labelling(model: ModelParameters, survey: RegionCandidates, core: Rect) -> tuple[np.ndarray, np.ndarray]:
    """Each region's scores, and its tuple size in the best labelling if its middle lies in `core`."""
    scores = model.scores(survey.features)
    return scores, best_labelling(survey.pool.parent, scores) * survey.centred_in(core)


def choose(model: ModelParameters, survey: RegionCandidates, core: Rect) -> TileObjects:
    """The objects of the best labelling, for the clumps whose middle lies in `core`."""
    scores, labels = labelling(model, survey, core)
    sizes, objects = labels[labels > 0], survey.objects_in(labels)
    leads = np.diff(np.repeat(np.arange(len(sizes)), sizes), prepend=-1) > 0
    odds = np.minimum.reduceat(objects.odds, np.flatnonzero(leads)) + _MARGIN_ODDS * (margins(scores, labels) - 1)
    sureness = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
    return TileObjects(
        objects.centres, objects.rays, objects.classes, objects.support, leads, np.repeat(sureness, sizes)
    )


def find_objects(image: Image, model: ModelParameters, progress: Progress = silent) -> Detections:
    """Every object that the model finds in the image."""

    def search(piece: tuple[ScaledImage, Rect]) -> TileObjects | None:
        tile, core = piece
        if is_blank(tile.colours):
            return None
        found = choose(model, model.surface.survey(tile), core)
        return found._replace(centres=tile.to_image(found.centres), rays=found.rays / tile.scale.mean())

    parts, flag, done = [_NOTHING], BLANK, 0.0
    for band, own, share in model.preprocessor.bands(image):
        tiles = list(band.tiles(own))
        results = parallel_map(search, tiles, "Counting", part(progress, "Counting", done, done := share))
        parts += filter(None, results)
        if flag and (searched := [tile for (tile, _), found in zip(tiles, results, strict=True) if found]):
            flag = flag_for(searched, model.looks)
    found, image = TileObjects(*map(np.concatenate, zip(*parts, strict=True))), image.scene
    del parts

    last = np.array([image.width, image.height]) - 1
    centres = np.clip(found.centres, 0, last)
    keep = model.preprocessor.camera.counts(centres)
    _, firsts, clumps = np.unique(np.cumsum(found.leads)[keep], return_index=True, return_inverse=True)
    rays = snapped(image, found.centres[keep], found.rays[keep])
    rings = rays[..., None] * DIRECTIONS
    rings += found.centres[keep, None]
    return Detections(
        centres=centres[keep],
        scores=(found.support * found.sureness)[keep],
        classes=found.classes[keep],
        frames=np.full(len(clumps), image.frame),
        outlines=Outlines.from_array(np.clip(rings, -0.5, last + 0.5, out=rings)),
        clumps=clumps,
        clump_sureness=found.sureness[keep][firsts],
        class_names=model.class_names,
        trained=model.trained,
        searched=model.preprocessor.camera.region,
        flag=flag,
    )
