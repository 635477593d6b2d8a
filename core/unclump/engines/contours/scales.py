"""The range of scales that is searched when the user gives none: it widens until matches stop piling up at its ends."""

import numpy as np

Scales = tuple[float, float]

FIRST_SCALES = (0.66, 1.5)
_NEAR_END = 1.17  # a match this near an end widens the range
_WIDER = 1.45  # by this much
_WIDEST = 10.0  # the most that a match may differ from its template
_UNSEEN = 3.2  # and how far the range widens while there is no match at all
_RUNG, _LEAST_SIZE, _MOST_OBJECTS = 2.1, 12.0, 10_000  # a drawing is tried at no size at which more would fit


def widened(scales: Scales, found: np.ndarray, possible: Scales) -> Scales:
    """The next range, given the scales of the sure matches so far and those that the image has room and pixels for."""
    (low, high), limit = scales, _WIDEST if len(found) else _UNSEEN
    down = (not len(found) or found.min() < low * _NEAR_END) and low / _WIDER > max(1 / limit, possible[0])
    up = (not len(found) or found.max() > high / _NEAR_END) and high * _WIDER < limit and high < possible[1]
    return low / _WIDER if down else low, high * _WIDER if up else high


def ladder(size: float, width: int, height: int) -> list[float]:
    """The factors by which a drawing of this size is tried, from the largest. FIRST_SCALES span each step."""
    least = max(_LEAST_SIZE, np.sqrt(width * height / _MOST_OBJECTS))
    steps = np.log(np.array([min(width, height) / 2, least]) / size) / np.log(_RUNG)
    return [_RUNG**step for step in range(int(np.floor(steps[0])), int(np.ceil(steps[1])) - 1, -1)]


def added(before: Scales, after: Scales) -> list[Scales]:
    """The parts of a widened range that are new."""
    return [band for band in ((after[0], before[0]), (before[1], after[1])) if band[0] < band[1]]


def steps_of(scales: Scales, step: float) -> np.ndarray:
    """The middles of the fewest equal parts of a range that are no wider than `step`."""
    count = max(1, int(np.ceil(np.log(scales[1] / scales[0]) / np.log(step))))
    return np.geomspace(*scales, 2 * count + 1)[1::2].copy()
