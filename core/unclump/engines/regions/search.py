"""Looking through one image at every scale that it calls for."""

from dataclasses import dataclass, field

import numpy as np
import shapely

from unclump.data.geometry import Rect
from unclump.engines.regions.novelty import strangeness
from unclump.engines.regions.octaves import calls_for_finer
from unclump.engines.regions.parameters import ModelParameters
from unclump.engines.regions.preprocessing import ScaledImage
from unclump.engines.regions.sightings import Sightings, joined, sighted
from unclump.images.image import Image
from unclump.imaging.exposure import is_blank
from unclump.imaging.flattening import Lighting
from unclump.imaging.resampling import Reducer
from unclump.parallel import parallel_map
from unclump.progress import Progress, part, silent

_COARSER_SHARE = 0.7  # of the progress, for all but the finer octave


@dataclass
class Findings:
    """What the scales of an image show."""

    seen: Sightings = field(default_factory=lambda: joined([]))  # the finest first
    loose_masses: dict[int, float] = field(default_factory=dict)  # for each octave: what no sighting explains
    lightings: dict[int, Lighting] = field(default_factory=dict)
    familiar: set[int] = field(default_factory=set)  # the octaves at which it looks like those that taught the model
    blank: bool = True  # nothing stands out from the noise, at the working scale


def searched(image: Image, model: ModelParameters, progress: Progress = silent) -> Findings:
    """Only sightings whose centres lie where objects count are kept."""
    search, reducer, scene = Findings(), Reducer(image.scene), image.scene

    def sight(piece: tuple[ScaledImage, Rect]) -> tuple[Sightings, float] | None:
        tile, core = piece
        return None if tile.lighting is None and is_blank(tile.colours) else sighted(model, tile, core)

    def at(octave: int, start: float, end: float) -> Sightings:
        parts: list[tuple[Sightings, float]] = []
        done, report = 0.0, part(progress, "Counting", start, end)
        for band, own, share in model.preprocessor.bands(image, octave, reducer=reducer):
            tiles = list(band.tiles(own))
            results = parallel_map(sight, tiles, "Counting", part(report, "Counting", done, done := share))
            parts += filter(None, results)
            if views := [tile for (tile, _), result in zip(tiles, results, strict=True) if result]:
                if octave not in search.familiar and strangeness(views, model.looks) <= 1:
                    search.familiar.add(octave)
                search.blank &= bool(octave or (band.lighting and band.lighting.blank))
            if band.lighting:
                search.lightings[octave] = band.lighting
        seen = joined(own for own, _ in parts)
        np.clip(seen.centres, 0, [scene.width - 1, scene.height - 1], out=seen.centres)
        counted = model.preprocessor.camera.counts(seen.centres)
        if scene.counted is not None:
            counted &= shapely.intersects_xy(scene.counted, seen.centres)
        search.loose_masses[octave] = sum(mass for _, mass in parts) * (counted.sum() + 1) / (len(counted) + 1)
        return seen.take(counted)

    octaves = model.preprocessor.octaves(image)
    share = _COARSER_SHARE if -1 in octaves else 1.0
    levels = [at(n, share * (1 - 4.0**-n), share * (1 - 4.0 ** -(n + 1))) for n in range(octaves.stop)]
    whole = levels[0].take(levels[0].uncut)
    if -1 in octaves and calls_for_finer(whole.diameters / whole.coarseness):
        levels.insert(0, at(-1, share, 1.0))
    search.seen = joined(levels)
    progress("Counting", 1.0)
    return search
