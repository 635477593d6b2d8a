"""Sharing work among cores, and cutting large images into tiles, change no result."""

import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.registry import CPUDispatcher

import piles
import unclump
from truth import DIAMETER, scene
from unclump import parallel
from unclump.data.geometry import Rect
from unclump.engines.contours import edges
from unclump.engines.regions import preprocessing
from unclump.engines.regions.pieces import pieces_of
from unclump.errors import Cancelled
from unclump.evaluation import score, score_outlines
from unclump.imaging.resampling import read_zoomed
from unclump.imaging.tiling import even_grid
from unclump.simulate import Kind


@pytest.fixture(params=[1, 4])
def cores(request, monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: request.param)


def test_shared_work_keeps_its_order_and_may_nest(cores):
    assert parallel.parallel_map(lambda n: sum(parallel.parallel_map(abs, range(n))), range(40)) == [
        sum(range(n)) for n in range(40)
    ]


@pytest.mark.parametrize("by", ["an error", "a cancel"])
def test_shared_work_stops_everywhere_before_it_raises(cores, by):
    done, never = [], threading.Event()

    def work(number):
        never.wait(0.002)
        done.append(1 / (number - 5) if by == "an error" else 0)

    def progress(task, share):
        if by == "a cancel" and share > 0.01:
            raise Cancelled

    with pytest.raises(ZeroDivisionError if by == "an error" else Cancelled):
        parallel.parallel_map(work, range(500), "", progress)
    count = len(done)
    never.wait(0.02)
    assert len(done) == count < 100


@given(st.integers(1, 300), st.integers(1, 300), st.integers(8, 120), st.integers(0, 40), st.sampled_from([1, 8]))
def test_even_tiles_cover_a_rectangle_once(width, height, side, slack, unit):
    counts = np.zeros((height, width), int)
    for tile in even_grid(Rect(0, 0, width, height), side, slack, unit):
        counts[tile.slices] += 1
        assert tile.left % unit == tile.top % unit == 0 and max(tile.width, tile.height) < side + slack + unit
    assert (counts == 1).all()


@pytest.mark.parametrize("span", [31, 48, 69])
def test_zoomed_rectangles_agree_with_the_whole(span):
    image = unclump.Image.from_array(scene(1).pixels)
    frame, part = Rect(0, 0, 320 * 48 // span, 256 * 48 // span), Rect(48, 96, 170, 160)
    assert read_zoomed(image, part, 48, span)[3:-3, 3:-3] == pytest.approx(
        read_zoomed(image, frame, 48, span)[part.slices][3:-3, 3:-3], abs=0.01
    )


@pytest.fixture
def in_bands(monkeypatch):
    def cut():
        monkeypatch.setattr(preprocessing, "WHOLE_VALUES", 1000)
        monkeypatch.setattr(preprocessing, "_WIDE_TILE", 96)

    return cut


def test_a_count_in_small_bands_and_tiles_has_no_seams(model, in_bands):
    slide, reads = scene(7, size=(700, 600)), []
    image = unclump.Image.from_array(slide.pixels)
    whole = unclump.count(image, model)
    in_bands()
    tiled = unclump.count(replace(image, fetch=lambda rect: reads.append(rect) or image.fetch(rect)), model)
    assert score(tiled.centres, whole.centres, DIAMETER / 4).f1 >= 0.99 and tiled.flag == whole.flag
    first = next(number for number, rect in enumerate(reads) if rect.width == 700 and rect.bottom == 600)
    assert max(rect.height for rect in reads[: first + 1]) < 300  # coarser octaves take more of so small an image


def test_only_the_dotted_part_of_a_large_image_is_read_for_training(model, in_bands):
    slide, box = scene(7, size=(700, 600)), Rect(300, 120, 520, 330)
    example = unclump.Example(unclump.Image.from_array(slide.pixels), unclump.Dots(slide.dots), [box.ring])
    in_bands()
    pieces = pieces_of(0, example, model.preprocessor)
    taught = np.concatenate([piece.view.to_image(piece.taught) for piece in pieces])
    assert score(taught, slide.dots[box.holds(slide.dots)], 0.01).f1 > 0.97
    assert max(piece.view.colours.base.shape[1] for piece in pieces) < 320


def test_small_matches_that_call_for_a_closer_look_get_it_in_tiles(monkeypatch):
    pile, matcher, sides = piles.pile(3, size=(640, 480), diameter=27), unclump.matcher_for(piles.template()), []
    maps = edges.edge_maps
    monkeypatch.setattr(
        "unclump.engines.contours.edge_image.edge_maps", lambda *a: sides.append(a[1].shape[1]) or maps(*a)
    )
    whole, widest = matcher.match(image := unclump.Image.from_array(pile.pixels)), max(sides)
    sides.clear()
    monkeypatch.setattr(
        "unclump.engines.contours.matcher.layout",
        lambda frame, zoom, reach: [
            (c, c.grown(50).within(frame)) for c in even_grid(frame, int(400 / zoom), 240 * (zoom <= 1) + 100)
        ],
    )
    assert piles.f1(matcher.match(image), pile) >= piles.f1(whole, pile) - 0.03 > 0.85
    assert len(sides) > 3 and max(sides) < 0.75 * widest


def test_other_input_needs_no_kernel_to_be_compiled_again():
    def compiled():
        named = [
            own for name in list(sys.modules) if name.startswith("unclump.") for own in vars(sys.modules[name]).values()
        ]
        return {(own, form) for own in named if type(own) is CPUDispatcher for form in own.signatures}

    def use(pixels, template, **options):
        image = unclump.Image.from_array(pixels)
        for found in (unclump.count(image, diameter=20), unclump.match(image, template, **options)):
            unclump.measure(image, found)

    use(piles.pile(1).pixels, piles.template())
    first, worms = compiled(), replace(piles.TOOLS, kinds=(Kind("worm", 1),))
    use(np.zeros((16, 16), np.uint16), piles.template())
    use(piles.pile(2).pixels[..., 0].T / 255, piles.template(), scale=(1, 1), angle=(0, 0), mirror=False)
    use(piles.pile(3, worms).pixels, piles.template(worms))
    assert first and compiled() == first


def test_a_match_in_tiles_has_no_seams(monkeypatch):
    pile, matcher = piles.pile(3, size=(1100, 700)), unclump.matcher_for(piles.template())
    image = unclump.Image.from_array(pile.pixels)
    whole = matcher.match(image)
    monkeypatch.setattr(
        "unclump.engines.contours.matcher.layout",
        lambda frame, zoom, reach: [(core, core.grown(int(reach)).within(frame)) for core in even_grid(frame, 550, 0)],
    )
    tiled, stages = matcher.explain(image)
    assert score_outlines(tiled.outlines.regions(), whole.outlines.regions(), pile.frame).f1 >= 0.99
    assert len(tiled.clump_sizes) == pytest.approx(len(whole.clump_sizes), abs=3)
    assert len(tiled.placements.above) == pytest.approx(len(whole.placements.above), rel=0.15)
    owned = stages.labels >= 0
    distances = np.linalg.norm(stages.points[stages.starts[:-1][owned]] - tiled.centres[stages.labels[owned]], axis=1)
    assert owned.sum() > 500 and distances.max() < 100
