"""Video files, turned as their cameras say."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.errors import UnclumpError
from unclump.images.readers.sequential import Frames, SequentialReader
from unclump.images.source import MAX_FRAMES, RGB_NAMES, Source
from unclump.progress import Progress

_TRIMMABLE = (".mp4", ".mov", ".m4v")  # these keep frames that they do not show
_COUNTED = (*_TRIMMABLE, ".avi")  # these state their frames; others only a duration, which may be the sound's
_SLACK_FRAMES, _SLACK_SECONDS = 2, 0.7  # by which each kind may overstate its length

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # failures reach the user as errors
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def _grabs(path: Path, packets: bool = False) -> Iterator[cv2.VideoCapture]:
    """The capture at each frame, or at each packet with no decoding."""
    name = str(path).encode().decode()  # OpenCV crashes on a name that is not text
    capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1] * packets)
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    try:
        while capture.grab():
            yield capture
    finally:
        capture.release()


def open_source(path: Path, progress: Progress) -> Source:
    """Headers only estimate the number of frames, so they are counted. A video that ends early gets one bad frame."""
    stamps: list[float] = []
    for capture in _grabs(path):
        if not stamps:
            height, width = capture.retrieve()[1].shape[:2]
            rate, promised = capture.get(cv2.CAP_PROP_FPS) or 1.0, capture.get(cv2.CAP_PROP_FRAME_COUNT)
        progress("Opening", min(1, len(stamps) / max(promised, 1)))
        stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        stamps.append(stamps[-1] + 1 / rate if stamps and stamp <= stamps[-1] else stamp)
        if len(stamps) > MAX_FRAMES:
            raise UnclumpError(f"{path} has over the limit of {MAX_FRAMES:,} frames; cut it into parts")
    if not stamps:
        raise ValueError("no frame can be decoded")
    seconds = (np.array(stamps) - stamps[0]).tolist()
    slack = _SLACK_FRAMES if path.suffix.lower() in _COUNTED else _SLACK_SECONDS * rate + 0.01 * promised
    short = max(len(stamps), seconds[-1] * rate + 1) < promised - slack
    if short and path.suffix.lower() in _TRIMMABLE:
        short = sum(1 for _ in _grabs(path, packets=True)) < promised

    def frames() -> Frames:
        for capture in _grabs(path):
            yield lambda: cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)  # noqa: B023 - called before the next

    def decode(time: int, plane: int, rect: Rect) -> np.ndarray:
        if time == len(stamps):
            raise UnclumpError(f"{path} is damaged: it ends after {time:,} of about {promised:,.0f} frames")
        return reader.decode(time, plane, rect)

    reader, times = SequentialReader(frames, (width, height)), len(stamps) + short
    seconds += [seconds[-1] + 1 / rate] * short
    return Source(
        path, "video", (width, height), 3, np.dtype(np.uint8), decode, times, seconds=seconds, channel_names=RGB_NAMES
    )
