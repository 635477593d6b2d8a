"""A partition as the `Detections` that every engine returns."""

from collections.abc import Sequence

import numpy as np
import shapely

from unclump.data.detections import Detections, Placements
from unclump.data.outlines import Outlines
from unclump.data.rings import to_points
from unclump.engines.contours import sampler
from unclump.engines.contours.candidates import Candidates
from unclump.engines.contours.completion import completed
from unclump.engines.contours.depth import layering
from unclump.engines.contours.partition import Partition
from unclump.engines.contours.preparation import PreparedTemplate
from unclump.engines.contours.search import Search
from unclump.images.image import Image
from unclump.nn.trunk import sigmoid


def scored(partition: Partition, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The candidates that score at least `least`, best first, and their scores.

    A score is the chance of an object while the others stay. Weaker matches than the partition's own are
    added where they have edges of their own, and never displace those.
    """
    margins = sampler.margins(partition.posterior, partition.labels)
    clashes, claims, taken = partition.posterior.clashes, partition.posterior.claims, np.zeros(len(margins), bool)
    taken[partition.chosen] = True
    scores = np.where(taken, sigmoid(margins).clip(0.5), sigmoid(margins).clip(max=0.499))
    order, owned = np.argsort(-scores, kind="stable"), partition.labels != sampler.NOISE
    for weak in order[len(partition.chosen) : (scores >= least).sum()]:
        curvelets = claims.row(weak)
        if not taken[clashes.row(weak)].any() and 2 * owned[curvelets].sum() < len(curvelets):
            taken[weak], owned[curvelets] = True, True
    order = order[taken[order] & (scores[order] >= least)]
    return order, scores[order]


def detections_of(
    image: Image,
    search: Search,
    found: Candidates,
    scores: np.ndarray,
    prepared: Sequence[PreparedTemplate],
    names: tuple[str, ...],
) -> Detections:
    objects = [
        completed(search.view, found.take(np.array([n])), search.sweeps[kind].pattern, prepared[kind].offset)
        for n, kind in enumerate(found.kinds)
    ]
    layers = layering(objects, search.view, image.rect)
    clumps, sureness = clumps_of(layers.touching, scores)
    sizes = np.array([study.template.size for study in prepared])[found.kinds]
    return Detections(
        centres=shapely.get_coordinates(shapely.centroid(layers.regions)),
        scores=scores,
        classes=np.array([names.index(study.template.name) for study in prepared])[found.kinds],
        frames=np.full(len(objects), image.frame),
        outlines=Outlines.from_rings([[to_points(ring) for ring in o.rings] for o in objects]),
        clumps=clumps,
        clump_sureness=sureness,
        class_names=names,
        placements=Placements(
            angles=-np.degrees(np.angle(found.turns)),
            scales=np.sqrt(shapely.area(layers.regions)) / sizes,
            mirrored=found.hands < 0,
            hidden=layers.hidden,
            unseen=np.concatenate([np.zeros(0, bool), *(flags for rings in layers.unseen for flags in rings)]),
            above=layers.above,
        ),
    )


def clumps_of(touching: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each object, from 0, that those which touch share; and each clump's sureness."""
    roots = np.arange(len(scores))  # SciPy's search would slow the start
    while len(touching) and (roots[touching[:, 0]] != roots[touching[:, 1]]).any():
        np.minimum.at(roots, roots[touching].ravel(), roots[touching].min(1).repeat(2))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    clumps = np.unique(roots, return_inverse=True)[1]
    sureness = np.ones(clumps.max(initial=-1) + 1)
    np.multiply.at(sureness, clumps, scores)
    return clumps, sureness
