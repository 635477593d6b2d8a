"""Finding the objects in one image."""

import numpy as np

from unclump.data.detections import Detections
from unclump.data.outlines import Outlines
from unclump.engines.regions.doubt import doubt_of, flag_for
from unclump.engines.regions.edges import snap
from unclump.engines.regions.octaves import chosen
from unclump.engines.regions.parameters import ModelParameters
from unclump.engines.regions.search import searched
from unclump.engines.regions.sifting import sifted
from unclump.images.image import Image
from unclump.progress import Progress, silent


def find_objects(image: Image, model: ModelParameters, progress: Progress = silent) -> Detections:
    """Every object that the model finds in the image."""
    search = searched(image, model, progress)
    choice, flag = sifted(chosen(search.seen, model), search, model, image.dtype)
    found, doubt, image = choice.objects, doubt_of(choice, search), image.scene
    _, firsts, clumps = np.unique(found.clumps, return_index=True, return_inverse=True)
    snap(image, found.rings, found.coarseness)
    return Detections(
        centres=found.centres,
        scores=found.support * found.sureness,
        classes=found.classes,
        frames=np.full(len(clumps), image.frame),
        outlines=Outlines.from_array(np.clip(found.rings, *image.rect.ring[::2], out=found.rings)),
        clumps=clumps,
        clump_sureness=found.sureness[firsts],
        class_names=model.class_names,
        trained=model.trained,
        searched=model.preprocessor.camera.region,
        flag=flag or flag_for(choice, doubt, search, model.signal, image.dtype),
        doubt=(round(doubt.fewer, 3), round(doubt.more, 3)),
    )
