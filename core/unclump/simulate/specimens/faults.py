"""What goes wrong between the specimen and the file: dirt, uneven light, the lens, the sensor, and burnt-in marks."""

import cv2
import numpy as np

from unclump.simulate.specimens.specimen import Specimen, mixed


def soiled(s: Specimen, picture: np.ndarray) -> np.ndarray:
    """Dust, fibres, flakes and glare, which are not to be counted."""
    side, spread = s.frame.width, float(picture[::4, ::4].std()) + 0.01
    for chance, draw in ((0.25, _dust), (0.15, _fibre), (0.1, _flake)):
        if s.often(chance):
            ink = np.zeros((side, side), np.uint8)
            draw(s, ink)
            share = s.blur(ink / np.float32(255), s.log(0.01, 0.06))[..., None]
            picture = (
                picture + share * spread * s.log(1, 40)
                if s.often(0.5)
                else picture * (1 - share * s.uniform(0.2, 0.95))
            )
    if s.often(0.45):
        shade = s.noise(4, 15)
        picture = picture * np.exp(s.log(0.03, 0.3) * (np.tanh(4 * shade) if s.often(0.3) else shade))[..., None]
    if s.often(0.12):
        picture = picture + (spread * s.log(0.3, 2.5) * (s.noise(8, 25) + 2))[..., None]
    return picture


def _dust(s: Specimen, ink: np.ndarray) -> None:
    for x, y in s.rng.integers(len(ink), size=(int(s.log(2, 60)), 2)).tolist():
        cv2.circle(ink, (x, y), int(min(s.diameter, 30) * s.uniform(0, 0.09)), s.uniform(80, 255), -1)


def _fibre(s: Specimen, ink: np.ndarray) -> None:
    heading = s.uniform(0, 7) + np.cumsum(s.rng.normal(0, s.uniform(0, 0.25), int(s.uniform(12, 40))))
    path = s.rng.uniform(0, len(ink), 2) + np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), 0) * 8
    cv2.polylines(ink, [path.astype(np.int32)], False, 255, int(s.log(1, 14)), cv2.LINE_AA)


def _flake(s: Specimen, ink: np.ndarray) -> None:
    """Large and ragged."""
    level = s.noise(2, 5) + s.uniform(0.15, 0.4) * s.texture(0.2, 0.6) - s.uniform(1, 2)
    ink[:] = np.clip(level * s.log(1, 8), 0, 1) * (1 - s.covered) * 255


def photographed(s: Specimen, picture: np.ndarray, side: int) -> np.ndarray:
    """Through a lens onto a noisy sensor of that many pixels a side, in grey levels."""
    picture = cv2.GaussianBlur(
        picture, (0, 0), s.log(0.3, 2.0) if s.often(0.85) else s.uniform(0.06, 0.12) * min(s.diameter, 40)
    )
    if s.often(0.15):
        picture = mixed(picture, cv2.GaussianBlur(picture, (0, 0), s.uniform(1.5, 3.5)), s.noise(3, 9).clip(0, 1))
    picture = np.maximum(cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA), 0) ** s.log(0.7, 1.3)
    picture /= max(1.0, float(np.quantile(picture[::2, ::2].max(2), s.uniform(0.85, 0.99))) * s.uniform(0.9, 1.3))
    if s.often(0.2):
        picture += s.uniform(0.3, 1.2) * (picture - cv2.GaussianBlur(picture, (0, 0), s.uniform(0.7, 2)))
    grain = s.rng.standard_normal((side, side, 3 if s.often(0.5) else 1), np.float32)
    grain = np.atleast_3d(cv2.GaussianBlur(grain, (0, 0), s.log(0.2, 1)))
    typical = float(np.median(np.abs(picture[::3, ::3] - np.median(picture[::3, ::3], (0, 1))))) + 0.01
    picture += grain / grain.std() * typical * s.log(0.008, 0.45) * np.sqrt(0.3 + np.clip(picture, 0, 2))
    levels = np.rint(picture * 255 * (s.log(0.3, 1) if s.often(0.2) else 1))
    if s.often(0.25):
        return levels
    levels = levels.clip(0, 255)
    if s.often(0.25):
        jpeg = cv2.imencode(".jpg", levels.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, int(s.uniform(60, 95))])[1]
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.float32)
    return levels


def defaced(s: Specimen, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With hot pixels, a scale bar, a label or padding; and the mask of what those hide."""
    side, ink = len(levels), np.zeros(levels.shape[:2], np.uint8)
    x, y = s.rng.integers(side, size=2).tolist()
    if s.often(0.06):
        cv2.rectangle(ink, (x, y), (x + int(s.uniform(25, 110)), y + int(s.log(1, 12))), 255, -1)
    if s.often(0.05):
        label = f"{s.rng.choice([1, 2, 5, 10, 20, 50, 100, 200, 500])} {s.rng.choice(['um', 'nm', 'mm', 'kV', 'B08'])}"
        cv2.putText(ink, label, (x - 20, y - 4), 0, s.uniform(0.25, 0.8), 255, int(s.uniform(1, 2.5)))
    if s.often(0.03):
        corners = cv2.boxPoints(((x // 2 + 1.5 * side, y), (2 * side, 2 * side), s.maybe(0.5, 0, 90)))
        cv2.fillConvexPoly(ink, corners.astype(np.int32), 255)
    shade = 0 if s.often(0.5) else max(255, levels.max())
    levels = mixed(levels, np.full(3, shade, np.float32), ink / np.float32(255))
    if s.often(0.06):
        levels[tuple(s.rng.integers(side, size=(2, int(s.log(1, 30)))))] = levels.max() * s.log(1, 40)
    return levels, ink > 127
