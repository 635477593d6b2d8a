"""Each object's score and centre."""

from unclump.measuring.counted import DIGITS, Columns, CountedObjects, rounded


def columns(objects: CountedObjects) -> Columns:
    centres, own = objects.found.centres, {"score": objects.found.scores.round(3)}
    for unit, pixel in reversed(objects.pixel_sizes.items()):
        x, y = (centres.round(2) if unit == "px" else rounded(centres * pixel, DIGITS + 1)).T
        own |= {f"x_{unit}": x, f"y_{unit}": y}
    return own
