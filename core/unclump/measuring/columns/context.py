"""How each object stands among the others, and in its image."""

import numpy as np

from unclump.measuring.counted import Columns, CountedObjects


def columns(objects: CountedObjects) -> Columns:
    found = objects.found
    own = {
        "hidden_share": found.placements.hidden.round(3) if found.placements else np.full(len(found), np.nan),
        "clump": found.clumps + 1,
        "clump_size": found.clump_sizes[found.clumps],
        "on_border": objects.on_border.astype(int),
    }
    return own if found.added is None else own | {"added": found.added.astype(int)}
