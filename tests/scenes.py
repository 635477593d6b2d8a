"""Quick images of plain discs, and files made of them."""

import csv
import sys
from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import Image as Picture

RADIUS = 8
COMMAND = str(Path(sys.executable).with_name("unclump"))


def discs(count, seed=0, size=(128, 96), radius=RADIUS):
    """Bright discs well apart and clear of the border, and their centres."""
    rng, step = np.random.default_rng(seed), 4 * radius
    cells = np.mgrid[: size[0] // step, : size[1] // step].reshape(2, -1).T
    centres = rng.permutation(cells)[:count] * step + step // 2 + rng.integers(-3, 4, (count, 2))
    pixels = np.full(size[::-1], 40, np.uint8)
    for centre in centres.tolist():
        cv2.circle(pixels, centre, radius, 200, -1)
    noisy = cv2.GaussianBlur(pixels, (0, 0), 0.8) + rng.normal(0, 3, pixels.shape)
    return noisy.round().astype(np.uint8), centres.astype(float)


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Picture.fromarray(pixels).save(path, **options)
    return Path(path)


def save_imagej(path, pixels, axes="YX", pixel=None, unit="um", **metadata):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    across, down = np.broadcast_to(pixel or 1, 2)
    metadata |= {"axes": axes} | ({"unit": unit} if pixel else {})
    tifffile.imwrite(path, np.asarray(pixels), imagej=True, resolution=(1 / across, 1 / down), metadata=metadata)
    return Path(path)


def save_turned(path, shown, code):
    """A PNG whose stored pixels are displayed as `shown` under that EXIF orientation. Pillow says how they lie."""
    from PIL import ImageOps

    exif = Picture.Exif()
    exif[274] = {6: 8, 8: 6}.get(code, code)
    stored = np.asarray(ImageOps.exif_transpose(Picture.open(save(path, shown, exif=exif))))
    exif[274] = code
    save(path, stored, exif=exif)
    return stored


def save_video(path, frames, codec="libx264", times=None, **options):
    """By PyAV, at 10 frames a second unless each frame's time is given in tenths."""
    from fractions import Fraction

    import av

    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=10, options=options)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape
        for pixels, time in zip(frames, times or range(len(frames)), strict=True):
            frame = av.VideoFrame.from_ndarray(np.dstack([pixels] * 3), "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 10)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return Path(path)


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def cut_short(path, share=0.6):
    content = Path(path).read_bytes()
    Path(path).write_bytes(content[: int(share * len(content))])


def mixed_folder(top, count):
    """So many files of all kinds, of which every 17th is damaged. Gives the names of those."""
    damaged = []
    for n in range(count):
        pixels, path = discs(n % 7, n, (96, 64))[0], Path(top, f"day {n % 5}", f"{n // 5}")
        if n % 100 == 50:
            path = save_video(path.with_suffix(".mp4"), [pixels, pixels[::-1], pixels[:, ::-1]])
        elif n % 6 == 0:
            path = save_imagej(path.with_suffix(".tif"), pixels * np.uint16(40), pixel=0.3)
        elif n % 6 == 1:
            path = save_imagej(path.with_suffix(".TIF"), [pixels, pixels.T.reshape(64, 96)], "TYX")
        else:
            path = save(path.with_suffix([".png", ".jpg", ".bmp", ".webp"][n % 6 - 2]), pixels)
        if n % 17 == 3:
            cut_short(path, n % 3 / 4)
            damaged.append(path.relative_to(top).as_posix())
    return damaged


def contents(folder):
    """Every result in a folder but the record of the run, which has its times."""
    files = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if not name.startswith((".progress", "run.json"))}
