"""How each match lies, relative to its template."""

from unclump.measuring.counted import Columns, CountedObjects


def columns(objects: CountedObjects) -> Columns:
    if not (poses := objects.found.placements):
        return {}
    return {"angle_deg": poses.angles.round(1), "scale": poses.scales.round(3), "mirrored": poses.mirrored * 1}
