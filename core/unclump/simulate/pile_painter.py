"""Painting objects of any shape, one over another, in a look."""

import string

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.data.rings import mask_of, rect_around, to_points
from unclump.imaging.resampling import rescale_points
from unclump.simulate.layout import field
from unclump.simulate.look import Look
from unclump.simulate.painter import Painter


def _depth(rings: list[np.ndarray], rect: Rect) -> np.ndarray:
    """How far inside the object each pixel lies; below 0 is outside."""
    fine = mask_of([rescale_points(ring, 2) for ring in rings], Rect(*(2 * side for side in rect)))
    inside, outside = (cv2.distanceTransform(mask, cv2.DIST_L2, 5) for mask in (fine, 1 - fine))
    return cv2.resize(inside - outside - fine, (rect.width, rect.height), interpolation=cv2.INTER_AREA) / 2


class PilePainter(Painter):
    def __init__(self, look: Look, rng: np.random.Generator, frame: Rect, diameter: float, picture: np.ndarray):
        super().__init__(look.style, rng, frame, diameter, picture)
        self.look, self.backdrop = look, np.array(look.style.backdrop, np.float32)
        self.fall = complex(*rng.normal(0, 0.025, 2)) * diameter, rng.uniform(0.03, 0.1) * diameter  # of shadows

    def pile(self, objects: list[list[np.ndarray]]) -> np.ndarray:
        """The photograph of the objects, from the bottom one up."""
        self._wear()
        covered = np.zeros(self.labels.shape, np.uint8)
        for rings in objects:
            covered |= mask_of(rings, self.frame)
        self.surround(covered.astype(np.float32))
        for rings in objects:
            rect = rect_around(rings[0], int(0.2 * self.diameter)).within(self.frame)
            if min(rect.width, rect.height) > 1:
                self._lay(rings, rect)
        if self.look.vignette:
            self._vignette()
        self.picture += (self.look.speckle * self.strength * field(self.rng, self.frame, 1.6))[..., None]
        pixels = self.photograph()
        if self.look.lettering:
            self._caption(pixels)
        return pixels[..., self._telling_channel(), None] if self.look.grey else pixels

    def _telling_channel(self) -> int:
        return int(np.abs(self.style.colours[0] - self.backdrop).argmax())

    def _wear(self) -> None:
        """The grain of the backdrop, and scratches on it."""
        look, rng, size = self.look, self.rng, (self.frame.width, self.frame.height)
        if look.streaks:
            stretch = np.array([[rng.uniform(0.04, 0.4)], [rng.uniform(0.5, 1)]])
            turn = cv2.getRotationMatrix2D((0, 0), float(rng.choice([0, rng.uniform(0, 180)])), 1) * stretch
            flags, noise = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, rng.standard_normal((256, 256), np.float32)
            grain = cv2.warpAffine(noise, turn, size, flags=flags, borderMode=cv2.BORDER_WRAP)
            self.picture += (look.streaks * self.strength * grain)[..., None]
        for _ in range(rng.poisson(look.scratches * size[0] * size[1] / self.diameter**2 / 4)):
            start, ink = rng.uniform(0, size), np.zeros(self.labels.shape, np.uint8)
            ends = np.array([start, start + rng.normal(0, 2.5 * self.diameter, 2)], np.int32)
            cv2.polylines(ink, [ends], False, (255,), int(rng.choice([1, 1, 1, 2])), cv2.LINE_AA)
            y, x = np.nonzero(ink)
            self.picture[y, x] += ink[y, x, None] * np.float32(rng.normal(0, 0.6) * self.strength / 255)

    def _lay(self, rings: list[np.ndarray], rect: Rect) -> None:
        look, style, rng, under = self.look, self.style, self.rng, self.picture[rect.slices]
        depth = _depth(rings, rect)
        alpha = np.clip(0.5 + depth / (1 + 4 * style.softness * self.diameter), 0, 1)[..., None]
        rows, columns = np.ogrid[rect.slices]
        offsets = (columns + 1j * rows - rings[0].mean()).astype(np.complex64)
        within = np.clip(depth / max(float(depth.max()), 1), 0, 1)
        colour = style.colours[0] + look.hues * (rng.normal(0, 0.8) + rng.normal(0, 0.6, 3))
        place = offsets / (np.abs(offsets) + 1e-3) * np.maximum(1 - within, np.abs(offsets) / np.abs(offsets).max())
        change = self.body(colour.tolist(), rect, place, depth)
        change *= self._markings(rings, rect, offsets, within)[..., None]
        if look.fringe:
            line = np.exp(-((depth / self.diameter + 0.03) ** 2) / 0.03**2)[..., None]
            under += look.fringe * line * (style.colours[0] - self.backdrop).astype(np.float32) * (1 - alpha)
        if look.drop:
            shift = np.array([[1, 0, self.fall[0].real], [0, 1, self.fall[0].imag]])
            shade = cv2.GaussianBlur(cv2.warpAffine(alpha, shift, depth.shape[::-1]), (0, 0), self.fall[1])
            under *= 1 - look.drop * shade[..., None]
        if look.optics == "absorbing":  # Beer and Lambert's law
            usual = np.clip(style.colours[0] / np.maximum(self.backdrop, 0.02), 0.03, 2)
            layers = change.mean(2, keepdims=True) / np.mean(style.colours[0] - self.backdrop)
            under *= np.exp(alpha * np.clip(layers, -0.2, 9) * np.log(usual).astype(np.float32))
        elif look.optics == "glowing":
            under += alpha * change
        else:
            body = np.clip(self.backdrop + change, 0.02, 1)
            if look.joints:
                body *= self._parts(depth, offsets)[..., None]
            for _ in range(rng.integers(1, 4) * (rng.random() < look.prints)):
                body += self._print(rect)[..., None] * (rng.random(3).astype(np.float32) - body)
            under += alpha * (body - under)

    def _markings(self, rings: list[np.ndarray], rect: Rect, offsets: np.ndarray, within: np.ndarray) -> np.ndarray:
        """What an object's contrast is multiplied by. `within` is 0 on its edge and 1 at its deepest."""
        look, rng, size = self.look, self.rng, self.diameter
        level = 1 + look.roundness * (1.2 * np.sqrt(within * (2 - within)) - 1)
        if look.hollow:
            level += look.hollow * np.clip((within - rng.uniform(0.3, 0.55)) * 8, 0, 1)
        if look.patches:
            for _ in range(rng.integers(4)):
                across = (offsets * np.exp(1j * rng.uniform(0, 7))).real / size - rng.normal(0, 0.25)
                across += rng.normal(0, 0.7) * np.abs(offsets / size) ** 2
                level *= np.exp(rng.normal(0, look.patches) * np.clip(across / rng.uniform(0.02, 0.3), -0.5, 0.5))
        if look.nucleus:
            spot = (offsets / size - complex(*rng.normal(0, 0.07, 2))) * np.exp(1j * rng.uniform(0, 7))
            outside = np.hypot(spot.real, spot.imag * rng.uniform(1, 1.5)) - rng.uniform(0.055, 0.11)
            level += look.nucleus * rng.uniform(0.6, 1.2) * np.clip(0.5 - outside * size, 0, 1)
        if look.creases:
            ink = np.zeros(within.shape, np.uint8)
            for _ in range(rng.integers(9)):
                start = rings[0].mean() + (rng.choice(rings[0]) - rings[0].mean()) * rng.random()
                heading = rng.uniform(0, 7) + rng.normal(0, 0.35, rng.integers(2, 9)).cumsum()
                path = to_points(start + np.exp(1j * heading).cumsum() * size / 12) - rect.corner
                cv2.polylines(ink, [path.astype(np.int32)], False, (int(rng.integers(60, 256)),), 1, cv2.LINE_AA)
            level += cv2.GaussianBlur(ink * np.float32(1.5 * look.creases / 255), (0, 0), rng.uniform(0.5, 1.2))
        return level

    def _parts(self, depth: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The shade of an object whose limbs and whose one face catch the light differently from the rest."""
        rng, radius = self.rng, 0.55 * float(depth.max())
        beyond = cv2.distanceTransform((depth < radius).astype(np.uint8), cv2.DIST_L2, 5) - radius - 1.5
        face = offsets * np.exp(1j * rng.uniform(0, 7)) / (2 * radius + 1) - rng.uniform(0.6, 1.1)
        within = (1 - np.hypot(face.real / rng.uniform(0.15, 0.5), face.imag / 0.85)) * radius
        limbs, shade = rng.normal(0, self.look.joints, 2)
        return np.exp(limbs * np.clip(beyond, 0, 1) + 1.5 * shade * np.clip(within, 0, 1), dtype=np.float32)

    def _print(self, rect: Rect) -> np.ndarray:
        """Lines of writing, or blotches, from 0 to 1."""
        rng, ink = self.rng, np.zeros((rect.height, rect.width), np.uint8)
        if rng.random() < 0.5:
            blotches = field(rng, rect, rng.uniform(0.03, 0.2) * rect.width) - rng.uniform(-0.3, 1.1)
            rows, columns = (np.hanning(side).astype(np.float32) for side in ink.shape)
            return np.clip(4 * (blotches - 3 * (1 - np.outer(rows, columns)) ** 3), 0, 1)
        height = rng.uniform(0.06, 0.14) * rect.height
        for line in range(rng.integers(1, 4)):
            corner = int(rect.width * rng.uniform(0.25, 0.4)), int(0.4 * rect.height + 1.3 * line * height)
            cv2.putText(ink, self._word(), corner, cv2.FONT_HERSHEY_SIMPLEX, height / 22, (255,), 1, cv2.LINE_AA)
        return ink / np.float32(255)

    def _word(self) -> str:
        return "".join(self.rng.choice(list(string.ascii_letters + string.digits * 4), self.rng.integers(1, 7)))

    def _vignette(self) -> None:
        """Light that fades from the middle, perhaps as far as the wall of a well."""
        rng, (rows, columns) = self.rng, np.ogrid[self.frame.slices]
        x = np.abs(columns / self.frame.width - rng.normal(0.5, 0.1))
        y = np.abs(rows / self.frame.height - rng.normal(0.5, 0.1))
        light = np.exp(-self.look.vignette * 5 * (x**2 + y**2))
        if rng.random() < 0.5:
            light *= 1 - 0.75 * np.clip(((x**5 + y**5) ** 0.2 - rng.uniform(0.4, 0.55)) * rng.uniform(20, 90), 0, 1)
        self.picture *= light[..., None].astype(np.float32)

    def _caption(self, pixels: np.ndarray) -> None:
        rng, ink = self.rng, (int(self.rng.choice([0, 255])),) * 3
        for barred in (True, False):
            x, y = (int(side * rng.uniform(0, 0.9)) for side in (self.frame.width, self.frame.height))
            height, font = rng.uniform(0.25, 0.9) * self.diameter, int(rng.choice([0, 2, 3, 4]))
            cv2.putText(
                pixels, self._word()[: 6 if barred else 1], (x, y), font, height / 24, ink, 1 + int(height / 13)
            )
            if barred:
                far = x + int(rng.uniform(1, 3) * self.diameter), y + 5 + int(height * rng.uniform(0.05, 0.3))
                cv2.rectangle(pixels, (x, y + 4), far, ink, -1)
