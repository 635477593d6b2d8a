"""Teaching by outlines, teaching a model further, and dots that would teach it wrongly."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely

import unclump
from fields import dotted, field, glowing, ovals, spots
from scenes import save_imagej
from truth import CROWDED, DIAMETER, TWO_KINDS, example, f1, scene
from unclump.errors import DotsMisplaced, PartlyDotted
from unclump.io.annotations.dots import write_dots


def haloed(seed):
    """Bright cores in dimmer bodies, the rows of the cores, and their outlines. The user wants only the cores."""
    rows = spots(seed, np.linspace(24, 30, 45))
    cores = rows * [1, 1, 0.6]
    return glowing(ovals(rows) + ovals(cores), lights=[600] * 45 + [900] * 45, seed=seed), cores, ovals(cores)


def write_outlines(path, regions):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps({"objects": [{"outline": list(region.exterior.coords)} for region in regions]}))


@pytest.mark.parametrize(("options", "drawn"), [("", 45), ("--dots dots", 5)], ids=["alone", "a few among dots"])
def test_outlines_teach_where_the_edge_is(tmp_path, monkeypatch, run, options, drawn):
    monkeypatch.chdir(tmp_path)
    pixels, cores, regions = haloed(1)
    save_imagej("in/a.tif", pixels)
    write_dots("dots/a.csv", unclump.Dots(cores[:, :2]))
    write_outlines("drawn/a.json", regions[:: 45 // drawn])
    assert run(f"train in {options} --outlines drawn -o m.unclump")[0] == 0
    unseen, cores, _ = haloed(2)
    assert np.median(unclump.count(unseen, diameter=22).outlines.diameters()) > 1.4 * np.median(cores[:, 2])
    found = unclump.count(unseen, "m.unclump")
    assert len(found) == len(cores)
    assert np.median(found.outlines.diameters()) == pytest.approx(np.median(cores[:, 2]), rel=0.08)


def test_outlines_that_hold_no_dot_are_refused(slides):
    write_outlines("drawn/a.json", [shapely.box(-0.4, -0.4, 0.6, 0.6)])
    with pytest.raises(unclump.UnclumpError, match="no outline around any dot"):
        unclump.load_examples("images", "dots", outlines="drawn")


def test_a_model_that_is_taught_further_keeps_what_it_knew(tmp_path):
    first, second, crowded = scene(1, TWO_KINDS, (480, 400)), scene(2, TWO_KINDS), scene(9, CROWDED, (500, 500))
    purple = unclump.train([unclump.Example(first.pixels, first.dots[first.classes == 0])], diameter=DIAMETER)
    unclump.save_model(purple, tmp_path / "m.unclump")
    further = unclump.train([example(scene(seed, CROWDED)) for seed in (1, 2)], start=tmp_path / "m.unclump")
    only_purple = replace(second, dots=second.dots[second.classes == 0])
    assert (
        f1(unclump.count(second.pixels, further), only_purple)
        > f1(unclump.count(second.pixels, purple), only_purple) - 0.03
    )
    assert f1(unclump.count(crowded.pixels, further), crowded) > 0.85
    assert further.dots > purple.dots and not unclump.count(second.pixels, further).flag


def test_a_released_model_is_taught_further_and_keeps_its_classes(slides, run):
    fixtures = Path(__file__).parents[1] / "fixtures"
    status, _, errors = run(f"train images --dots dots --from {fixtures}/learned-1.unclump -o m.unclump")
    assert (status, "tells dead, live apart" in errors) == (1, True)
    assert (
        "only a model with the learned surface"
        in run(f"train images --dots dots --from {fixtures}/raw-1.unclump -o m.unclump")[2]
    )
    model = unclump.train([example(scene(5, TWO_KINDS), ["live", "Dead"])], start=fixtures / "learned-1.unclump")
    assert model.class_names == ("dead", "live")
    assert unclump.evaluate([example(scene(6, TWO_KINDS), ["live", "dead"])], model)["dead"].f1 > 0.9


def test_a_full_image_with_no_dots_is_refused_by_name():
    with pytest.raises(PartlyDotted, match="second has no dots"):
        unclump.train([dotted(*field(1)), dotted(field(2)[0], np.zeros((0, 3)), "second")])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[:, 1::-1], "x and y are swapped"),
        (lambda rows: [0, 359] + rows[:, :2] * [1, -1], "y is counted from the bottom"),
        (lambda rows: field(9)[1], "fit nothing"),
        (lambda rows: rows / 2, "fit nothing"),
    ],
    ids=["swapped", "upside down", "of another image", "at another scale"],
)
@pytest.mark.parametrize("alone", [True, False])
def test_dots_that_miss_their_objects_are_refused_by_name(change, cause, alone):
    pixels, rows = field(3)
    examples = [dotted(*field(1))] * (not alone) + [dotted(pixels, change(rows), "wrong")]
    with pytest.raises(DotsMisplaced, match=f"dots of wrong .*{cause}"):
        unclump.train(examples, diameter=20, fully_dotted=True)


def test_an_error_is_not_stated_from_a_handful_of_dots(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    for name, count in (("few", 20), ("many", 100)):
        pixels, rows = field(1, count)
        save_imagej(f"{name}.tif", pixels)
        write_dots(f"{name}.csv", unclump.Dots(rows[:, :2]))
    assert "too few to hold some back" in run("train few.tif --dots few.csv --surface raw -o few.unclump")[1]
    assert "for images like the dotted ones" in run("train many.tif --dots many.csv --surface raw -o many.unclump")[1]


def test_a_model_goes_on_from_images_of_other_channels_and_sizes_and_is_saved_whole(model, tmp_path):
    pixels, rows = field(1)
    further = unclump.train([dotted(cv2.resize(pixels, None, fx=2, fy=2), 2 * rows + 0.5)], start=model)
    unclump.save_model(further, tmp_path / "m.unclump")
    known, (unseen, rows) = scene(2).pixels, field(2)
    assert np.array_equal(unclump.count(known, tmp_path / "m.unclump").centres, unclump.count(known, model).centres)
    assert len(unclump.count(cv2.resize(unseen, None, fx=2, fy=2), tmp_path / "m.unclump")) == len(rows)
    assert len(unclump.count(known, further, bias=-5)) < len(unclump.count(known, further))
