import numpy as np
import pytest
from scipy.spatial import KDTree

from projects import FIRST, fixed, outcome, sized
from unclump.data.detections import Detections
from unclump.data.geometry import DIRECTIONS, Rect, points_of
from unclump.data.outlines import Outlines
from unclump.errors import UnclumpError
from unclump.pipeline.corrections import corrected
from unclump.project import edits
from unclump.project.values import SizeLine

DIAMETER = 20
SEEDS = pytest.mark.parametrize("seed", range(25))


def discs(centres):
    outlines = Outlines.from_array(centres[:, None] + DIAMETER / 2 * DIRECTIONS)
    return Detections.from_outlines(outlines, centres)


def crowd(rng):
    """Centres that are as close as those of overlapping objects."""
    points = []
    for point in rng.uniform(0, 150, (300, 2)):
        if all(np.hypot(*(point - other)) > 0.5 * DIAMETER for other in points):
            points.append(point)
    return np.array(points)


def review(centres, corrections=()):
    return corrected(discs(centres), corrections, 0, DIAMETER)


def shaken(centres, rng):
    """As another model would find them, in another order."""
    return rng.permutation(centres + rng.uniform(-1, 1, centres.shape))


def same(found, truth):
    return len(found) == len(truth) and len(set(KDTree(truth).query(found.centres)[1])) == len(truth)


@SEEDS
def test_whatever_is_found_later_the_corrected_count_is_the_true_one(seed):
    rng = np.random.default_rng(seed)
    points = rng.permutation(crowd(rng))
    missed, false, plain = points[:6], points[6:12], points[12:]
    first, corrections = np.vstack([false, plain]), ()
    for point in points_of(missed):
        corrections = review(first, corrections).adding(corrections, point, 0)
    for point in false:
        now = review(first, corrections)
        corrections = now.removing(corrections, [int(KDTree(now.found.centres).query(point)[1])])
    for _ in range(5):
        later = np.vstack([plain, missed[rng.random(6) < 0.5], false[rng.random(6) < 0.5]])
        assert same(review(shaken(later, rng), corrections).found, np.vstack([missed, plain]))


def test_an_added_object_takes_the_outline_of_a_later_detection():
    corrections = review(np.zeros((0, 2))).adding((), (50, 50), 1)
    alone, absorbed = review(np.zeros((0, 2)), corrections).found, review(np.array([[53.0, 48]]), corrections).found
    assert (alone.added.tolist(), alone.unsized.tolist(), alone.classes.tolist()) == ([True], [True], [1])
    assert (absorbed.added.tolist(), absorbed.centres.tolist(), absorbed.classes.tolist()) == ([False], [[53, 48]], [1])


@pytest.mark.parametrize("by", [4, 60])
def test_a_moved_object_counts_once_wherever_it_is_found_next(by):
    start, end = np.array([[50.0, 50]]), np.array([[50.0 + by, 50]])
    corrections = review(start).moving((), [0], (end - start)[0])
    for later in (start, end, np.zeros((0, 2))):
        assert review(later, corrections).found.centres.tolist() == end.tolist()


def test_removing_an_added_object_leaves_no_trace():
    corrections = review(none := np.zeros((0, 2))).adding((), (5, 5), 0)
    assert review(none, corrections).removing(corrections, [0]) == ()


def test_the_counts_add_up_and_an_added_object_has_no_size(slides):
    project = sized("images")
    before = outcome(project).measured.summary
    project = fixed(project, FIRST, lambda own, corrections: own.removing(corrections, [3, 4]))
    project = fixed(project, FIRST, lambda own, corrections: own.adding(corrections, (160.0, 3.0), 0))
    after = outcome(project).measured
    assert [after.summary[name] for name in ("found", "added", "removed", "count")] == [
        *(before["count"], 1, 2, before["count"] - 1)
    ]
    assert np.isnan(after.objects["diameter_px"][-1]) and not after.sized[-1]


def test_a_checked_image_is_frozen_until_it_is_released(slides):
    project = sized("images")
    seen = outcome(project)
    project = project.with_annotations(FIRST, checked=seen.frozen()).with_settings(size=SizeLine((0, 0), (45, 0), 1))
    project = edits.with_limits(project, None, exclude=(points_of(Rect(0, 0, 160, 256).ring),))
    assert np.array_equal(outcome(project).found.outlines.vertices, seen.found.outlines.vertices)
    with pytest.raises(UnclumpError, match="frozen"):
        fixed(project, FIRST, lambda own, corrections: own.removing(corrections, [0]))
    assert len(outcome(project.with_annotations(FIRST, checked=None)).found) < 0.7 * len(seen.found)
