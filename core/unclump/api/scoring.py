"""Scoring a detector against the truth."""

from collections.abc import Sequence

import numpy as np
import shapely

from unclump.api.counting import detect_in
from unclump.engines.base import Detector
from unclump.evaluation import Score, score, score_outlines
from unclump.examples import Example
from unclump.images.opening import open_image
from unclump.images.reading import AS_STORED, Reading
from unclump.progress import Progress, each, silent


def evaluate(
    examples: Sequence[Example],
    model: Detector,
    *,
    radius: float | None = None,
    overlap: float = 0.5,
    reading: Reading = AS_STORED,
    progress: Progress = silent,
) -> dict[str | None, Score]:
    """Score a model or a matcher against dots or outlines. Only fully dotted areas that were searched are scored.

    Parameters
    ----------
    examples : sequence of Example
        The truth. Where all of an example's objects have outlines, they are scored in place of its dots.
    model : Model, Matcher or Detector
        What finds the objects.
    radius : float, optional
        How near a dot a detection must be, in pixels, times the perspective. By default, half the diameter.
    overlap : float
        The intersection over union from which a detection matches an outline.
    reading : Reading
        Choices to lay over those that the images were opened with.
    progress : callable
        Called with a task's name and the share of it that is done. Raise `Cancelled` in it to stop.

    Returns
    -------
    dict of str or None to Score
        The score of all objects under the key None and, if there are several classes, of each under its name.
    """
    scores: dict[str | None, Score] = {}
    for example in each(examples, "Scoring", progress):
        image = open_image(example.image, reading)
        found, frame = detect_in(image, model, AS_STORED, None, None, silent), image.scene.rect
        names = found.class_names if len(found.class_names) > 1 else ()
        dots, classes = example.dots.points, example.dots.class_ids(names)
        seen, true = example.covers(found.centres), example.covers(dots) & frame.grown(1).holds(dots)
        if found.searched is not None:
            true &= shapely.intersects_xy(found.searched, np.rint(dots).clip(0, np.array(frame[2:]) - 1))
        groups: dict[str | None, tuple[np.ndarray, np.ndarray]] = {None: (seen, true)}
        if example.dots.classes is not None or not len(dots):
            groups |= {name: (seen & (found.classes == k), true & (classes == k)) for k, name in enumerate(names)}
        reach = (radius or model.diameter_in(image) / 2) * model.relative_sizes(dots)
        whole = example.outlines if example.outlined.all() else None
        regions = None if whole is None else (found.outlines.regions(), whole)
        for name, (some, theirs) in groups.items():
            scores[name] = scores.get(name, Score()) + (
                score_outlines(regions[0][some], regions[1][theirs], frame, overlap)
                if regions
                else score(found.centres[some], dots[theirs], reach[theirs])
            )
    return scores
