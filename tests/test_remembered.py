"""What models and templates carry from the images that taught them: magnification, channels, and their look."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import piles
import unclump
from scenes import discs, save, save_imagej, save_video, table
from truth import CROWDED, DIAMETER, f1, scene
from unclump import Reading
from unclump.io.annotations.dots import write_dots


def enlarged(pixels, factor):
    return cv2.resize(
        pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    )


def stack_of(slide, factor=1):
    """Two slices of two channels, of which the second shows the cells."""
    cells = 255 - enlarged(slide.pixels, factor)[..., 1]
    return [[cells[::-1], cells // 2], [cells[:, ::-1], cells]]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A model of one channel of stacks at two magnifications, after a trip through its file."""
    folder = tmp_path_factory.mktemp("taught")
    for seed, factor in ((1, 1), (2, 2)):
        slide = scene(seed, size=(256, 160))
        save_imagej(folder / f"in/{seed}.tif", stack_of(slide, factor), "ZCYX", 0.4 / factor)
        write_dots(folder / f"dots/{seed}.csv", unclump.Dots((slide.dots + 0.5) * factor - 0.5))
    examples = unclump.load_examples(folder / "in", folder / "dots", reading=Reading(channels=2, stack="max"))
    unclump.save_model(unclump.train(examples, seed=3), folder / "m.unclump")
    return unclump.load_model(folder / "m.unclump")


@pytest.mark.parametrize("factor", [0.5, 1, 3])
def test_a_model_follows_the_magnification_and_keeps_its_channels(taught, tmp_path, factor):
    slide = scene(9)
    assert (taught.diameter, taught.seed) == (pytest.approx(DIAMETER, rel=0.15), 3)
    found = unclump.count(save_imagej(tmp_path / "a.tif", stack_of(slide, factor), "ZCYX", 400 / factor, "nm"), taught)
    assert f1(replace(found, centres=(found.centres + 0.5) / factor - 0.5), slide) > 0.93
    assert not found.flag


def test_a_channel_that_was_saved_alone_or_as_grey_colour_is_counted(taught, tmp_path):
    cells = stack_of(slide := scene(9))[1][1]
    assert f1(unclump.count(save(tmp_path / "a.png", cells), taught), slide) > 0.93
    assert f1(unclump.count(np.dstack([cells] * 3), taught), slide) > 0.93


def test_a_model_of_grey_images_counts_a_grey_video(taught, tmp_path):
    slide = scene(9)
    film = save_video(tmp_path / "a.avi", [stack_of(slide)[1][1]], "mpeg4", qmax="2")
    assert f1(unclump.count(film, replace(taught, default_reading=Reading())), slide) > 0.93


def test_one_dotted_frame_of_a_video_teaches_a_fixed_camera(tmp_path):
    frames, dots = zip(*(discs(6, seed, (192, 128)) for seed in range(9)), strict=True)
    film = save_video(tmp_path / "a.mp4", frames)
    (tmp_path / "a.csv").write_text("frame,x,y\n" + "".join(f"2,{x},{y}\n" for x, y in dots[2]))
    examples = unclump.load_examples(film, tmp_path / "a.csv")
    model = unclump.train(examples, diameter=16, surface="raw", camera=unclump.Camera(video=True))
    assert [row.count for row in unclump.count_files(film, tmp_path / "out", model)] == [pytest.approx(6, abs=1)] * 9


def test_a_pixel_size_that_cannot_be_right_is_refused(taught):
    for pixel in (350, 1e-4):
        with pytest.raises(unclump.UnclumpError, match="if that size is wrong"):
            unclump.count(unclump.Image.from_array(np.zeros((99, 99)), pixel_size_um=pixel), taught)


def test_an_image_unlike_those_learned_from_is_flagged_in_its_row(model, tmp_path, run):
    from skimage import data

    like = [scene(7).pixels, scene(8, size=(900, 500)).pixels // 2]
    unlike = [scene(7, CROWDED).pixels, data.astronaut(), 255 - like[0], cv2.GaussianBlur(like[0], (0, 0), 7)]
    for number, pixels in enumerate(like + unlike):
        save(tmp_path / f"in/{number}.png", pixels)
    unclump.save_model(model, tmp_path / "m.unclump")
    status, out, _ = run(f"count {tmp_path}/in --model {tmp_path}/m.unclump -o {tmp_path}/out")
    assert (status, "Check 2.png, which is of the other polarity" in out) == (0, True)
    flags = [row["flag"] for row in table(tmp_path / "out/counts.csv")]
    assert flags[:2] == ["", ""] and all(flags[2:]) and flags[3].startswith("unlike")


@pytest.mark.parametrize("factor", [0.6, 4])
def test_a_template_follows_the_magnification(tmp_path, factor):
    drawn, pile = piles.template(), piles.pile(1)
    path = save_imagej(tmp_path / "a.tif", drawn.image.fetch(drawn.image.rect), "YXS", 2)
    unclump.write_template(tmp_path / "t.json", unclump.Template(drawn.outline, unclump.open_image(path)))
    image = unclump.Image.from_array(enlarged(pile.pixels, factor), pixel_size_um=2 / factor)
    found = unclump.match(image, tmp_path / "t.json", scale=(0.75, 1.35))
    outlines = replace(found.outlines, vertices=(found.outlines.vertices + 0.5) / factor - 0.5)
    assert piles.f1(replace(found, outlines=outlines), pile) > 0.9
    assert np.median(found.placements.scales) == pytest.approx(1, abs=0.15)


def test_a_template_keeps_its_frame_and_channels_and_a_corrected_pixel_size_holds_for_it(bins, run):
    drawn, pile = piles.template(), bins["a"].pixels
    alone = np.pad(
        own := drawn.image.fetch(drawn.image.rect),
        [(0, a - b) for a, b in zip(pile.shape, own.shape, strict=True)],
        "edge",
    )
    save_imagej("film.tif", np.moveaxis([pile, alone], 3, 1), "TCYX", 9)
    image = unclump.open_image("film.tif", Reading(channels=[2, 3]), 1)
    unclump.write_template("t.json", unclump.Template(drawn.outline, image))
    np.testing.assert_array_equal(unclump.read_template("t.json").image.read(), alone[..., 1:])
    assert run("match film.tif --template t.json --pixel-size 0.1 -o out")[0] == 0
    assert [int(row["count"]) for row in table("out/counts.csv")] == [pytest.approx(len(bins["a"].wanted), abs=1), 1]
    assert [name[-1] for name in table("out/objects.csv")[0] if name.startswith("mean")] == ["1", "2", "3"]


@pytest.mark.parametrize(("factor", "options"), [(9, ""), (0.3, ""), (9, f"--diameter {piles.DIAMETER}")])
def test_a_drawing_of_any_size_finds_its_objects(bins, run, factor, options):
    points = " ".join(f"{x},{y}" for x, y in piles.template().outline * factor)
    Path("tool.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg"><polygon points="{points}"/></svg>')
    assert json.loads(run(f"evaluate bins/a.png --outlines truth --template tool.svg --json {options}")[1])["f1"] > 0.9


def grey_example(seed, channels):
    slide = scene(seed)
    pixels = slide.pixels[..., [1] * channels]
    return unclump.Example(unclump.Image.from_array(pixels), unclump.Dots(slide.dots))


@pytest.mark.parametrize(
    "taught_on", [None, (3, 3), (3, 1), (1, 3)], ids=["released", "rgb", "rgb first", "grey first"]
)
def test_grey_pictures_count_alike_whether_they_were_saved_as_grey_or_as_rgb(taught_on):
    if taught_on:
        examples = [grey_example(seed, channels) for seed, channels in enumerate(taught_on, 3)]
        model = unclump.train(examples, diameter=DIAMETER, surface="raw")
    else:
        model = unclump.load_model(Path(__file__).parent / "fixtures/grey-1.unclump")
    grey, rgb = (unclump.count(grey_example(9, channels).image, model) for channels in (1, 3))
    assert len(grey) > 40 and grey.centres == pytest.approx(rgb.centres)


def test_a_model_that_learned_from_colour_refuses_grey(raw_model):
    with pytest.raises(unclump.UnclumpError, match="has 1 channel, but the model needs 3"):
        unclump.count(grey_example(9, 1).image, raw_model)


@pytest.mark.parametrize("reading", ["--channels 2", "--channels 3,2"])
def test_every_channel_is_measured_whichever_the_objects_are_found_in(tmp_path, monkeypatch, run, reading):
    monkeypatch.chdir(tmp_path)
    nuclei = discs(5)[0]
    save_imagej("a.tif", [np.full_like(nuclei, 7), nuclei, nuclei // 2, np.full_like(nuclei, 99)], "CYX")
    assert run(f"count a.tif --diameter 16 {reading} -o out")[0] == 0
    means = [[float(row[f"mean_channel_{n}"]) for n in range(1, 5)] for row in table("out/objects.csv")]
    np.testing.assert_allclose(means, [[7, 190, 95, 99]] * 5, rtol=0.04)
