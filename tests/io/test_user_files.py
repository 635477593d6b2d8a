"""Files as users bring them, each against its known reading. They are not part of the project, and may be absent."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import unclump
from unclump.images.readers import open_file

FILES = Path(__file__).parents[3] / "shared/data/files"
EXPECTED = json.loads((FILES / "expected.json").read_text("utf-8")) if FILES.exists() else {}


def cases(folder):
    names = [name for name in EXPECTED if name.startswith(folder)]
    return pytest.mark.parametrize(("path", "want"), [(FILES / name, EXPECTED[name]) for name in names], ids=names)


@cases("images")
def test_images(path, want):
    about, source = unclump.inspect(path), open_file(path)
    channels = 1 if want.get("grey_ok") else want["channels"]
    assert [about[name] for name in ("width", "height", "channels", "frames", "dtype")] == [
        *(want["width"], want["height"], channels, want["frames"], want["dtype"])
    ]
    assert about["pixel_size_um"] == (want["pixel_size_um"] and pytest.approx(want["pixel_size_um"], rel=1e-3))
    assert about["data_bar"] == (want.get("data_bar") and pytest.approx(want["data_bar"], abs=1))
    assert [about[end] for end in ("min", "max") if end in want] == [want[e] for e in ("min", "max") if e in want]
    for probe in want["probes"]:
        value = source.fetch(probe.get("t", 0), probe.get("z", 0), source.rect)[probe["y"], probe["x"]]
        assert np.abs(value[probe.get("c", slice(None))].astype(float) - probe["value"]).max() <= want["tolerance"]


@cases("dots")
def test_dots(path, want):
    about = unclump.inspect(path, "dots", FILES / want["image"] if "image" in want else None)
    assert (about["count"], about["classes"]) == (want["count"], want["classes"])
    np.testing.assert_allclose(about["dots"][:5], want["first"], atol=want["tolerance"])
    np.testing.assert_allclose(np.mean(about["dots"], 0), want["mean_xy"], atol=want["tolerance"])
    assert (about["dot_classes"] or [])[:5] == want.get("first_classes", [])
    assert (about["planes"] or [])[:5] == want.get("first_planes", [])
    assert about["images"] == want.get("per_image", about["images"])


@cases("outlines")
def test_outlines(path, want):
    outlines = unclump.inspect(path, "outlines")["outlines"]
    for got, true in zip(outlines, want["outlines"], strict=True):
        assert [got[name] for name in ("class", "parts", "holes")] == [true["class"], true["parts"], true["holes"]]
        assert got["area"] == pytest.approx(true["area"], rel=want["area_tolerance"])
        assert got["bbox"] == pytest.approx(true["bbox"], abs=want["tolerance"])
    templates = unclump.read_templates([path])
    assert Counter(one.name for one in templates) == Counter(one["class"] or "object" for one in outlines)
    for template, true in zip(templates, want["outlines"], strict=True):
        assert true["parts"] > 1 or template.shape.area == pytest.approx(true["area"], rel=0.03)
