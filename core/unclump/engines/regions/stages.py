"""The paper's views of one count, for a viewer: the surface, the candidate regions, and those that were chosen."""

from dataclasses import dataclass

import numpy as np

from unclump.engines.regions.parameters import ModelParameters
from unclump.engines.regions.sightings import labelling
from unclump.engines.regions.tree import holders
from unclump.images.image import Image
from unclump.imaging.exposure import is_blank
from unclump.progress import Progress, each, silent


@dataclass(frozen=True, eq=False)
class RegionStages:
    """Planes at the working scale. Regions are numbered from 1, and 0 is none."""

    scale: np.ndarray  # working pixels to one of the image's, in x and y
    surface: np.ndarray  # from 0 to 1
    smallest: np.ndarray  # the smallest candidate that holds each pixel
    largest: np.ndarray
    chosen: np.ndarray
    sizes: np.ndarray  # the tuple size of the chosen region

    @classmethod
    def of(cls, image: Image, model: ModelParameters, progress: Progress = silent) -> RegionStages:
        view, numbered = model.preprocessor.look(image), 1
        shape = view.colours.shape[:2]
        surface, (smallest, largest, chosen) = np.zeros(shape, np.float32), np.zeros((3, *shape), np.int32)
        sizes = np.zeros(shape, np.uint8)
        for tile, core in each(list(view.tiles(view.rect)), "Drawing the steps", progress):
            if tile.lighting is None and is_blank(tile.colours):
                continue
            survey = model.surface.survey(tile)
            pool, labels = survey.pool, labelling(model, survey)[1] * survey.centred_in(core)
            inner, place = (slice(survey.margin, -survey.margin or None),) * 2, tile.cut(core).place.slices
            owner = pool.owner[inner]
            surface[place] = survey.heights[inner][core.slices]
            for plane, own in ((smallest, owner), (largest, holders(pool.parent, pool.parent < 0)[owner])):
                plane[place] = np.where(own < 0, 0, own + numbered)[core.slices]
            held = holders(pool.parent, labels > 0)[owner]  # a chosen region may reach beyond the core
            chosen[tile.place.slices][held >= 0] = held[held >= 0] + numbered
            sizes[tile.place.slices][held >= 0] = labels[labels > 0][held[held >= 0]]
            numbered += len(pool)
        low, high = np.quantile(surface[::2, ::2], [0, 0.999])
        return cls(view.scale, np.clip((surface - low) / max(high - low, 0.2), 0, 1), smallest, largest, chosen, sizes)
