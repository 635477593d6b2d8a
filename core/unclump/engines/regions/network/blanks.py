"""Empty fields, from which the network learns that an empty image counts 0."""

import cv2
import numpy as np

from unclump.engines.regions.network.architecture import BASE_PLANES
from unclump.engines.regions.network.crops import FINENESS, TrainingSample
from unclump.engines.regions.network.planes import planes_of
from unclump.imaging.flattening import flattened
from unclump.imaging.resampling import resize


def blank_sample(side: int, rng: np.random.Generator, planes: int = BASE_PLANES) -> TrainingSample:
    """Faint noise, grey or coloured and more or less smooth; perhaps on uneven light, rounded, or saved as JPEG."""
    stored = round(side * 2 ** rng.uniform(-1, 1))
    noise = rng.standard_normal((stored, stored, rng.choice([1, 3])), np.float32)
    noise = np.atleast_3d(cv2.GaussianBlur(noise, (0, 0), rng.uniform(0.1, 1.2)))
    noise += np.linspace(0, rng.choice([0, rng.uniform(0, 10)]), stored, dtype=np.float32)[:, None, None]
    if rng.random() < 0.5:
        levels = np.clip(noise * np.exp(rng.uniform(-0.5, 2)) + rng.uniform(0, 20), 0, 255).astype(np.uint8)
        jpeg = cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))])[1]
        pixels = np.atleast_3d(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED), np.float32))
    else:
        pixels = np.rint(noise * np.float32(np.exp(rng.uniform(-1, 4))))
    given = planes_of(flattened(resize(pixels, side, side), whole_numbers=True)[0])
    given, known = np.pad(given, ((0, 0), (0, 0), (0, planes - BASE_PLANES))), np.ones((side, side), np.float32)
    nothing = np.zeros((0, 2)), np.zeros(0), np.zeros(0, int), np.zeros((FINENESS * side,) * 2, np.uint16)
    return TrainingSample(given, known, *nothing, known)
