import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image as Picture

import unclump
from unclump.geometry import Rect
from unclump.io import images

rng = np.random.default_rng(0)


def noise(dtype, *channels):
    return (rng.random((40, 56, *channels)) * (np.iinfo(dtype).max if dtype != np.float32 else 1)).astype(dtype)


def read(path):
    image = unclump.open_image(path)
    pixels = image.read()
    assert pixels.shape == (image.height, image.width, image.channels)
    np.testing.assert_array_equal(image.read(Rect(3, 5, 20, 9)), pixels[5:9, 3:20])
    return pixels


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("stored", "kept"), [(1, 1), (2, 1), (3, 3), (4, 3)])
def test_png_keeps_its_depth_and_drops_transparency(tmp_path, dtype, stored, kept):
    pixels, path = noise(dtype, stored), tmp_path / "клетки é.PNG"
    path.write_bytes(imagecodecs.png_encode(pixels))
    np.testing.assert_array_equal(read(path), pixels[..., :kept])


def test_a_palette_is_applied(tmp_path):
    picture = Picture.fromarray(noise(np.uint8, 3)).quantize(16)
    picture.save(tmp_path / "a.png")
    np.testing.assert_array_equal(read(tmp_path / "a.png"), picture.convert("RGB"))
    picture.save(tmp_path / "a.tif")
    np.testing.assert_array_equal(read(tmp_path / "a.tif") // 256, picture.convert("RGB"))


def test_jpeg_is_turned_as_its_camera_says(tmp_path):
    pixels, exif = np.zeros((40, 56, 3), np.uint8), Picture.Exif()
    pixels[:16, :16], exif[274] = 255, 6
    Picture.fromarray(pixels).save(tmp_path / "a.jpg", exif=exif)
    np.testing.assert_allclose(read(tmp_path / "a.jpg"), np.rot90(pixels, -1), atol=8)


@pytest.mark.parametrize("whole", [True, False], ids=["whole", "by rectangle"])
@pytest.mark.parametrize(
    ("pixels", "first", "options"),
    [
        (noise(np.uint16), False, {"compression": "lzw"}),
        (noise(np.float32), False, {"tile": (16, 16)}),
        (noise(np.uint8, 3), False, {"photometric": "rgb"}),
        (noise(np.uint8, 4), False, {"photometric": "rgb"}),
        (noise(np.uint16, 3), True, {"photometric": "rgb", "planarconfig": "separate"}),
        (noise(np.uint16, 2), True, {"imagej": True, "metadata": {"axes": "CYX"}}),
        (noise(np.uint16, 5), True, {}),
        (noise(np.uint16, 5), False, {}),
    ],
)
def test_tiff_in_its_usual_forms(tmp_path, monkeypatch, whole, pixels, first, options):
    monkeypatch.setattr(images, "_WHOLE_TIFF_BYTES", 10**9 * whole)
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(pixels, 2, 0) if first else pixels, **options)
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), np.atleast_3d(pixels))


def test_tiff_drops_an_opaque_alpha_and_turns_white_is_zero(tmp_path):
    pixels = noise(np.uint8, 3)
    Picture.fromarray(pixels).convert("RGBA").save(tmp_path / "a.tif")
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), pixels)
    tifffile.imwrite(tmp_path / "b.tif", pixels[..., 0], photometric="miniswhite")
    np.testing.assert_array_equal(read(tmp_path / "b.tif"), 255 - pixels[..., :1])


def test_a_stack_is_refused_rather_than_cut_to_its_first_plane(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((5, 40, 56), np.uint8), imagej=True, metadata={"axes": "ZYX"})
    with pytest.raises(unclump.UnclumpError, match="a stack of 5 planes"):
        unclump.open_image(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix, share):
    path = tmp_path / f"a{suffix}"
    Picture.fromarray(noise(np.uint8, 3)).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(unclump.UnclumpError, match="is damaged"):
        unclump.open_image(path).read()


def test_images_are_named_from_their_common_folder_and_results_are_passed_over(tmp_path):
    for name in (
        "x/a.png",
        "y/a.png",
        "y/B.JPG",
        "y/._a.png",
        "y/notes.txt",
        "out/overlays/a.jpg",
        "out/objects/a.json",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert list(images.find_images([tmp_path])) == ["x/a.png", "y/B.JPG", "y/a.png"]
    assert list(images.find_images([tmp_path / "x/a.png", tmp_path / "x"])) == ["a.png"]
