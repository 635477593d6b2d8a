import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image as Picture

import unclump
from scenes import cut_short, discs, save, save_imagej, save_turned, save_video
from unclump import Reading, UnclumpError
from unclump.data.geometry import Rect
from unclump.images import source
from unclump.images.opening import open_source
from unclump.images.readers import sequential

rng = np.random.default_rng(0)


def noise(dtype, *channels):
    return (rng.random((40, 56, *channels)) * (np.iinfo(dtype).max if dtype != np.float32 else 1)).astype(dtype)


def read(path, frame=None, **choices):
    image = unclump.open_image(path, Reading(**choices), frame)
    pixels = image.read()
    assert pixels.shape == (image.height, image.width, image.channels)
    np.testing.assert_array_equal(image.read(Rect(3, 5, 20, 9)), pixels[5:9, 3:20])
    return pixels


@pytest.fixture(params=["whole", "by rectangle"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(source, "WHOLE_BYTES", 10**9 * (request.param == "whole"))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("stored", "kept"), [(1, 1), (2, 1), (3, 3), (4, 3)])
def test_png_keeps_its_depth_and_alpha_is_no_channel(tmp_path, dtype, stored, kept):
    pixels, path = noise(dtype, stored), tmp_path / "клетки é.PNG"
    pixels[..., kept:] = np.iinfo(dtype).max
    path.write_bytes(imagecodecs.png_encode(pixels))
    np.testing.assert_array_equal(read(path), pixels[..., :kept])


@pytest.mark.parametrize(
    ("name", "options"), [("a.png", {}), ("a.webp", {"lossless": True, "exact": True}), ("a.tif", {})]
)
def test_what_lies_under_transparency_is_not_counted(tmp_path, name, options):
    grey, centres = discs(12)
    alpha = np.where(np.arange(128) < 96, 255, 0).astype(np.uint8) * np.ones_like(grey)
    save(tmp_path / name, np.dstack([grey, grey, grey, alpha]), **options)
    assert len(unclump.count(tmp_path / name, diameter=16)) == (centres[:, 0] < 96).sum() == 9


def test_cut_out_objects_stand_out_from_their_transparent_ground(tmp_path):
    alpha = (discs(7)[0] > 120) * np.uint8(255)
    save(tmp_path / "a.png", np.dstack([0 * alpha, alpha]))
    assert len(unclump.count(tmp_path / "a.png", diameter=16)) == 7


@pytest.mark.parametrize("suffix", [".png", ".tif", ".gif", ".bmp"])
def test_a_palette_is_applied(tmp_path, suffix):
    picture = Picture.fromarray(noise(np.uint8, 3)).quantize(16)
    picture.save(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(read(tmp_path / f"a{suffix}"), picture.convert("RGB"))


@pytest.mark.parametrize("code", range(1, 9))
def test_pictures_are_turned_as_their_cameras_say(tmp_path, code, either_way):
    shown = noise(np.uint8, 3)
    stored = save_turned(tmp_path / "a.png", shown, code)
    np.testing.assert_array_equal(read(tmp_path / "a.png"), shown)
    options = {"extratags": [(274, "H", 1, code)], "tile": (16, 16), "resolutionunit": "centimeter"}
    tifffile.imwrite(tmp_path / "a.tif", stored, resolution=(1e4, 5e3), **options)
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), shown)
    assert open_source(tmp_path / "a.tif").pixel_size_um == ((2, 1) if code > 4 else (1, 2))


@pytest.mark.parametrize(
    ("pixels", "first", "options"),
    [
        (noise(np.uint16), False, {"compression": "lzw"}),
        (noise(np.uint16), False, {"byteorder": ">", "bigtiff": True}),
        (noise(np.float32), False, {"tile": (16, 16)}),
        (noise(np.uint8, 3), False, {"photometric": "rgb"}),
        (noise(np.uint8, 4), False, {"photometric": "rgb"}),
        (noise(np.uint16, 3), True, {"photometric": "rgb", "planarconfig": "separate"}),
        (noise(np.uint16, 2), True, {"imagej": True, "metadata": {"axes": "CYX"}}),
        (noise(np.uint16, 5), True, {"ome": True, "metadata": {"axes": "CYX"}, "compression": "zlib"}),
        (noise(np.uint16, 5), False, {}),
    ],
)
def test_tiff_in_its_usual_forms(tmp_path, either_way, pixels, first, options):
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(pixels, 2, 0) if first else pixels, **options)
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), np.atleast_3d(pixels))


@pytest.mark.parametrize("mode", ["RGBA", "CMYK", "YCbCr", "1"])
def test_tiff_colour_models_come_out_as_pillow_shows_them(tmp_path, mode):
    picture = Picture.fromarray(noise(np.uint8, 3)).convert(mode)
    picture.save(tmp_path / "a.tif")
    assert np.abs(read(tmp_path / "a.tif") - np.asarray(picture.convert("RGB"))).max() <= 2


def test_white_is_zero(tmp_path):
    tifffile.imwrite(tmp_path / "b.tif", pixels := noise(np.uint8), photometric="miniswhite")
    np.testing.assert_array_equal(read(tmp_path / "b.tif")[..., 0], 255 - pixels)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True}),
        ("CTZYX", {"ome": True, "compression": "zlib"}),
    ],
)
def test_a_hyperstack_gives_any_time_plane_projection_and_channels(tmp_path, either_way, axes, options):
    stack, path = rng.integers(0, 60000, (2, 5, 3, 40, 56), np.uint16), tmp_path / "a.tif"
    stored = stack.transpose(["TZCYX".index(axis) for axis in axes])
    tifffile.imwrite(path, stored, photometric="minisblack", metadata={"axes": axes}, **options)
    own = np.moveaxis(stack[1], 1, -1)
    np.testing.assert_array_equal(read(path, 1, stack=2), own[1])
    np.testing.assert_array_equal(read(path, 1, stack="max", channels=[3, 1]), own.max(0)[..., [2, 0]])
    np.testing.assert_array_equal(read(path, 1, stack="min", channels=2), own.min(0)[..., [1]])
    np.testing.assert_allclose(read(path, 1, stack="mean"), own.mean(0), rtol=1e-5)
    np.testing.assert_array_equal(read(path, 8, stack="time"), own[3])
    assert len(unclump.open_frames(path, Reading(stack="max"))) == 2
    for choices, cause in [
        ({}, "a Z-stack of 5 slices; choose a plane"),
        ({"stack": 6}, "no plane 6"),
        ({"stack": 1, "channels": 4}, "has 3 channels, and no channel 4"),
    ]:
        with pytest.raises(UnclumpError, match=cause):
            read(path, 0, **choices)
    with pytest.raises(UnclumpError, match="has 2 frames; say which"):
        read(path, stack=1)


@pytest.mark.parametrize("appended", [False, True])
def test_pages_with_no_name_are_whatever_the_user_says(tmp_path, appended):
    pages, path = noise(np.uint8, 2), tmp_path / "a.tif"
    for page in np.moveaxis(pages, 2, 0) if appended else [np.moveaxis(pages, 2, 0)]:
        tifffile.imwrite(path, page, append=True)
    with pytest.raises(UnclumpError, match="a stack of 2 pages"):
        read(path)
    np.testing.assert_array_equal(read(path, stack="channels"), pages)
    np.testing.assert_array_equal(read(path, 1, stack="time"), pages[..., 1:])


def test_a_thumbnail_is_passed_over_but_a_second_picture_is_not(tmp_path):
    path, pixels = tmp_path / "a.tif", noise(np.uint8)
    for page in (pixels[:9, :9], pixels, pixels[::2, ::2]):
        tifffile.imwrite(path, page, append=True)
    np.testing.assert_array_equal(read(path)[..., 0], pixels)
    tifffile.imwrite(path, pixels[:33], append=True)
    with pytest.raises(UnclumpError, match="2 pictures of different sizes"):
        read(path)


def test_channels_go_by_name(tmp_path):
    pixels, names = noise(np.uint16, 2), {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", np.moveaxis(pixels, 2, 0), metadata=names)
    np.testing.assert_array_equal(read(tmp_path / "a.ome.tif", channels="gfp"), pixels[..., 1:])
    np.testing.assert_array_equal(
        read(save(tmp_path / "a.png", rgb := noise(np.uint8, 3)), channels="Blue"), rgb[..., 2:]
    )


def text_tag(code, text):
    return {"extratags": [(code, "s", 0, text, True)]}


def map_tags(system, unit):
    keys = (1, 1, 0, 2, 3072, 0, 1, system, 3076, 0, 1, unit)
    return {"extratags": [(33550, "d", 3, (0.5, 0.5, 0), True), (34735, "H", 12, keys, True)]}


def imagej(unit, resolution, **more):
    return {"imagej": True, "resolution": resolution, "metadata": {"unit": unit, **more}}


@pytest.mark.parametrize(
    ("options", "size"),
    [
        *((imagej(unit, (4, 2)), (0.25, 0.5)) for unit in ("um", "micron", "microns", "\\u00B5m", "micrometer")),
        (imagej("nm", (0.5, 0.5)), (0.002, 0.002)),
        (imagej("mm", (10, 10), yunit="um"), (100, 0.1)),
        (imagej("cm", (50, 50)), (200, 200)),
        *((imagej(unit, (300, 300)), None) for unit in ("inch", "pixel", "px", "1/nm")),
        (imagej("cm", (118.11, 118.11)), None),
        ({"ome": True, "metadata": {"PhysicalSizeX": 0.3, "PhysicalSizeY": 0.4}}, (0.3, 0.4)),
        ({"ome": True, "metadata": {"PhysicalSizeX": 2, "PhysicalSizeXUnit": "Å"}}, (2e-4, 2e-4)),
        ({"ome": True, "metadata": {"PhysicalSizeX": 1, "PhysicalSizeXUnit": "pixel"}}, None),
        *(({"resolution": (dpi, dpi), "resolutionunit": "inch"}, None) for dpi in (72, 300, 50800)),
        *(({"resolution": (dots, dots), "resolutionunit": "centimeter"}, None) for dots in (28.35, 59, 1889.76)),
        ({"resolution": (2e4, 2e4), "resolutionunit": "centimeter"}, (0.5, 0.5)),
        (text_tag(34682, "[Scan]\nPixelWidth=2e-008\nPixelHeight=2e-008\n"), (0.02, 0.02)),
        (text_tag(34118, "0\nAP_PIXEL_SIZE\nPixel Size = 7 nm\n"), (0.128, 0.128)),
        (
            text_tag(34118, "0\nAP_PIXEL_SIZE\nPixel Size = 7 nm\nAP_IMAGE_PIXEL_SIZE\nImage Pixel Size = 9 nm\n"),
            (0.009,) * 2,
        ),
        ({"extratags": [(50431, "B", 37, b"\0PixelSizeX=3e-9\r\nPixelSizeY=3.0e-9\r\n", True)]}, (0.003, 0.003)),
        ({"description": "Aperio Image Library|MPP = 0.499", "metadata": None}, (0.499, 0.499)),
        (map_tags(32611, 9001), (5e5, 5e5)),
        (map_tags(3857, 9001), None),
        (text_tag(34682, "[Scan]\nPixelWidth=wide\n"), None),
    ],
)
def test_the_pixel_size_is_the_calibration_and_never_dpi(tmp_path, options, size):
    tifffile.imwrite(tmp_path / "a.tif", noise(np.uint8), **options)
    assert unclump.open_image(tmp_path / "a.tif").pixel_size_um == (size and pytest.approx(size))
    assert unclump.open_image(tmp_path / "a.tif", Reading(pixel_size_um=3)).pixel_size_um == (3, 3)


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.jpg"])
@pytest.mark.parametrize(("paper", "bar"), [(0, Rect(0, 256, 384, 288)), (255, Rect(30, 246, 330, 280))])
def test_a_data_bar_is_found_and_not_searched(tmp_path, name, paper, bar):
    pixels, centres = discs(60, size=(384, 288))
    pixels[bar.slices] = paper
    cv2.putText(pixels, "5 kV  x3000  OO 88 OO 10 um", (bar.left + 8, bar.top + 24), 0, 0.6, 255 - paper, 1)
    image = unclump.open_image(
        save(tmp_path / name, pixels, quality=98) if "jpg" in name else save(tmp_path / name, pixels)
    )
    assert image.data_bar == pytest.approx(bar, abs=9 * ("jpg" in name))
    found = unclump.count(image, diameter=16)
    assert found.centres[:, 1].max() < bar.top
    assert len(found) == pytest.approx((centres[:, 1] < bar.top).sum(), abs=1)
    assert unclump.measure(image, found).summary["searched_area_px2"] == 384 * image.data_bar.top
    assert unclump.open_image(tmp_path / name, Reading(keep_data_bar=True)).data_bar is None


def test_a_plain_margin_or_flat_ground_is_no_data_bar(tmp_path):
    pixels = discs(100, size=(384, 288))[0]
    for picture in (np.pad(pixels, 30), (pixels > 120) * np.uint8(255), np.pad(pixels, 30, constant_values=255)):
        assert unclump.open_image(save(tmp_path / "a.png", picture)).data_bar is None


def numbered(count):
    return [np.full((48, 64), 20 + 5 * n, np.uint8) for n in range(count)]


@pytest.mark.parametrize(
    ("name", "codec", "times"),
    [
        ("a.mp4", "libx264", None),
        ("é.MOV", "libx264", [n * n for n in range(40)]),
        ("a.avi", "mpeg4", None),
        ("a.webm", "libvpx", None),
    ],
)
def test_video_frames_come_in_any_order(tmp_path, monkeypatch, name, codec, times):
    monkeypatch.setattr(sequential, "_BUFFER_FRAMES", 4)
    frames = unclump.open_frames(
        save_video(tmp_path / name, numbered(40), codec, times, g="12", **{"qmax": "2"} if codec == "mpeg4" else {})
    )
    assert frames[0].source.seconds == pytest.approx(np.divide(times or range(40), 10))
    for at in rng.permutation(40):
        assert frames[at].read().mean() == pytest.approx(20 + 5 * at, abs=2.4)


def test_frames_that_were_trimmed_off_are_neither_counted_nor_missed(tmp_path):
    frames = unclump.open_frames(save_video(tmp_path / "a.mp4", numbered(30), times=range(-7, 23)))
    assert [round((frame.read().mean() - 20) / 5) for frame in frames] == list(range(7, 30))


def test_a_video_that_is_cut_short_ends_in_a_bad_frame(tmp_path):
    cut_short(path := save_video(tmp_path / "a.avi", [discs(5, n)[0] for n in range(40)], "mpeg4"), 0.7)
    with pytest.raises(UnclumpError, match=r"ends after \d+ of about 40 frames"):
        unclump.open_frames(path)[-1].read()


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animation_has_frames(tmp_path, name):
    first, *rest = numbered(4)
    save(tmp_path / name, first, save_all=True, append_images=list(map(Picture.fromarray, rest)), lossless=True)
    assert [frame.read().mean() for frame in unclump.open_frames(tmp_path / name)[::-1]] == [35, 30, 25, 20]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".webp", ".gif"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix, share):
    cut_short(path := save(tmp_path / f"a{suffix}", noise(np.uint8, 3)), share)
    with pytest.raises(UnclumpError, match="is damaged" if share else "is empty"):
        unclump.open_image(path).read()


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {"metadata": None, "compression": "zlib"}, {}])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_a_stack_that_is_cut_short_is_not_taken_for_a_smaller_one(tmp_path, options, share):
    tifffile.imwrite(path := tmp_path / "a.tif", np.moveaxis(noise(np.uint16, 7), 2, 0), **options)
    cut_short(path, share)
    with pytest.raises(UnclumpError, match="is damaged"):
        read(path, stack="max")


@pytest.mark.parametrize(
    ("name", "vendor"), [("a.czi", "Zeiss CZI"), ("a.ND2", "Nikon"), ("a.lif", "Leica"), ("a.dm4", "Gatan")]
)
def test_a_vendors_format_is_named_with_its_remedy(tmp_path, name, vendor):
    (tmp_path / name).write_bytes(b"its own header")
    with pytest.raises(UnclumpError, match=f"{vendor}.*Bio-Formats"):
        unclump.open_image(tmp_path / name)


def test_a_header_that_claims_too_much_is_refused_before_decoding(tmp_path):
    png = bytearray(save(tmp_path / "a.png", noise(np.uint8)).read_bytes())
    png[16:24] = struct.pack(">II", 40_000, 40_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    for name, side in (("a.tif", 100_000), ("b.tif", 60_000)):
        tifffile.imwrite(tmp_path / name, noise(np.uint8), compression="zlib", metadata=None)
        with tifffile.TiffFile(tmp_path / name, mode="r+") as tiff:
            for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                tiff.pages[0].tags[tag].overwrite(side)
    save_imagej(tmp_path / "c.tif", [noise(np.uint8)] * 2, "TYX")
    with tifffile.TiffFile(tmp_path / "c.tif", mode="r+") as tiff:
        tiff.pages[0].tags["ImageDescription"].overwrite("ImageJ=1.54\nimages=900000000\nframes=900000000\n")
    for name in ("a.png", "a.tif", "b.tif", "c.tif"):
        with pytest.raises(UnclumpError, match=r"limit|cut short"):
            open_source(tmp_path / name)


@pytest.mark.parametrize("missing", [np.nan, -9999])
@pytest.mark.parametrize("sign", [1, -1])
def test_missing_values_make_no_objects_and_hide_none(tmp_path, missing, sign):
    pixels, centres = discs(12)
    pixels = sign * pixels.astype(np.float32)
    pixels[:, 96:] = pixels[28:36, 28:36] = missing
    tifffile.imwrite(tmp_path / "a.tif", pixels, **text_tag(42113, str(missing)))
    assert len(unclump.count(tmp_path / "a.tif", diameter=16)) == (centres[:, 0] < 96).sum()
