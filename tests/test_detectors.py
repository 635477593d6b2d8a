"""The contract that every `Detector` keeps, and the cache that relies on it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely

import unclump
import unclump_resources
from projects import sized
from scenes import discs, save
from shapes import disc
from unclump import version
from unclump.api.counting import detector_for
from unclump.engines.combined import CompletingDetector
from unclump.evaluation import score
from unclump.project.detectors import ProjectDetector

PIXELS, CENTRES = discs(9, size=(192, 160), radius=12)
IMAGE, DIAMETER = unclump.Image.from_array(PIXELS, pixel_size_um=0.5), 24


@pytest.fixture(scope="module")
def detectors(tmp_path_factory):
    examples = [unclump.Example(*discs(14, seed, (256, 192), 12)) for seed in (1, 2)]
    learned, raw = (unclump.train(examples, diameter=DIAMETER, surface=own) for own in ("learned", "raw"))
    matcher = unclump.matcher_for(unclump.Template(disc(examples[0].dots.points[0], 12), examples[0].image))
    folder = save(tmp_path_factory.mktemp("images") / "a.png", PIXELS).parent
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")
    exec(page.split("```py\n")[1].split("```")[0], recipe := {})
    return {
        "recipe": recipe["ThresholdDetector"](DIAMETER),
        "learned": learned,
        "raw": raw,
        "untrained": detector_for(None, DIAMETER),
        "matcher": matcher,
        "completing": CompletingDetector(learned, matcher),
        "project": ProjectDetector(sized(folder, DIAMETER)),
    }


@pytest.fixture(params=["learned", "raw", "untrained", "matcher", "completing", "project", "recipe"])
def detector(request, detectors):
    return detectors[request.param]


def test_it_finds_plain_objects_and_describes_each_one(detector):
    assert isinstance(detector, unclump.Detector)
    found = unclump.count(IMAGE, detector)
    assert score(found.centres, CENTRES, 4).f1 == 1
    assert {len(own) for own in (found.scores, found.classes, found.frames, found.clumps, found.outlines)} == {9}
    assert ((found.scores >= 0) & (found.scores <= 1)).all() and sum(found.counts.values()) == 9
    assert shapely.contains_xy(found.outlines.regions(), found.centres).all()
    assert (found.image_shape, found.pixel_size_um) == (PIXELS.shape, (0.5, 0.5))
    assert found.outlines.diameters() == pytest.approx(DIAMETER, rel=0.2)
    assert detector.diameter_in(IMAGE) == pytest.approx(DIAMETER, rel=0.1)


def test_it_finds_nothing_in_a_blank_image(detector):
    found = unclump.count(np.full((90, 120), 40, np.uint8), detector)
    assert (len(found), len(found.outlines), found.to_labels().any()) == (0, 0, False)


def test_it_gives_the_same_result_in_any_thread_and_keeps_its_fingerprint(detector):
    before, alone = detector.fingerprint, detector.detect(IMAGE)
    with ThreadPoolExecutor(3) as threads:
        for found in threads.map(detector.detect, [IMAGE] * 3):
            np.testing.assert_array_equal(found.outlines.vertices, alone.outlines.vertices)
    assert detector.fingerprint == before


def test_it_reports_its_progress_and_can_be_cancelled(detector):
    shares = []
    detector.detect(IMAGE, lambda _, share: shares.append(share))
    assert shares and 0 <= min(shares) <= max(shares) <= 1

    def cancel(*_):
        raise unclump.Cancelled

    with pytest.raises(unclump.Cancelled):
        detector.detect(IMAGE, cancel)


def test_it_serves_a_batch_and_a_score(detector, tmp_path):
    assert [row.count for row in unclump.count_files([PIXELS], tmp_path, detector)] == [9]
    assert unclump.evaluate([unclump.Example(PIXELS, CENTRES)], detector)[None].f1 == 1


def test_no_two_share_a_fingerprint(detectors):
    every = [*detectors.values(), replace(detectors["learned"], bias=0.2), replace(detectors["matcher"], seed=1)]
    assert len({one.fingerprint for one in every}) == len(every)


class Counting(unclump.Detector):
    fingerprint, searches = "counting", 0

    def detect(self, image, progress=None):
        self.searches += 1
        return unclump.Detections.from_outlines(unclump.Outlines.from_rings([[disc(at, 12)] for at in CENTRES]))

    def diameter_in(self, image):
        return DIAMETER


def test_a_cached_result_serves_only_the_same_pixels_version_and_weights(tmp_path, monkeypatch):
    detector, other_weights = Counting(), tmp_path / "weights"
    other_weights.write_bytes(b"new")

    def searches(pixels=PIXELS, **options):
        before, found = detector.searches, unclump.count(pixels, detector, cache=tmp_path / "cache", **options)
        np.testing.assert_allclose(found.centres, CENTRES, atol=1e-6)
        return detector.searches - before

    assert [searches(), searches(PIXELS.copy()), searches(PIXELS[::-1])] == [1, 0, 1]
    assert searches(reading=unclump.Reading(pixel_size_um=2)) == 1
    monkeypatch.setattr(version, "__version__", "99")
    assert [searches(), searches()] == [1, 0]
    monkeypatch.setattr(unclump_resources, "WEIGHTS", (other_weights,))
    assert [searches(), searches()] == [1, 0]
    for entry in (tmp_path / "cache").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    assert searches() == 1
