"""An image as the engine sees it: at the working scale, on one scale of brightness."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from unclump.data.geometry import Rect
from unclump.data.rings import mask_of, plain_rings, to_complex
from unclump.data.units import enlargement, side_of
from unclump.engines.regions.camera import Camera
from unclump.errors import PixelSizeNeeded, TooManyChannels, UnclumpError
from unclump.images.image import Image
from unclump.images.source import MAX_PIXELS
from unclump.imaging.exposure import channel_gains, normalised
from unclump.imaging.flattening import Lighting, flattened
from unclump.imaging.resampling import (
    Reducer,
    read_resized,
    read_sample,
    read_zoomed,
    rescale_points,
    resize,
    resized_mask,
)
from unclump.imaging.tiling import even_grid, grid, with_halo

SMALLEST_DIAMETER = 2.0
# Pixels times channels, at the working scale: above which an image is read in bands, and the most that are ever held.
WHOLE_VALUES, MAX_WORKING_VALUES = 40_000_000, 600_000_000
_TILE, _HALO = 640, 48  # working pixels; the halo is about as far as the network sees
_ALIGNMENT = 8  # tiles start on the cells of the network's coarsest level
_WIDE_TILE = 864  # for counting; the most whose layers the system does not take back after each use
BACKGROUND_FRAMES, LEAST_FRAMES = 41, 3  # whose median is a fixed camera's background
_GAIN_IMAGES = 8  # enough to tell a faint channel
_COARSEST, _LEAST_SIDE = 3, 24  # the last octave; and the working pixels that an image must have in one, each way
_MOST_ZOOM = 2.3  # of the finer octave: more would only enlarge noise
_TINT = 4  # of 255 levels


@dataclass(frozen=True, eq=False)
class ScaledImage:
    """A rectangle of an image at the working scale."""

    colours: np.ndarray  # (height, width, channels), mostly from -1 to 1
    change: np.ndarray | None  # the same, less a fixed camera's background
    sizes: np.ndarray | None  # (height, width): an object's size there, over the typical one
    scale: np.ndarray  # working pixels to one of the image's, in x and y
    corner: np.ndarray  # where this rectangle starts, in working pixels
    lighting: Lighting | None = None  # of the whole image, if it was flattened
    octave: int = 0  # how often the working scale was halved for it

    @property
    def rect(self) -> Rect:
        return Rect(0, 0, self.colours.shape[1], self.colours.shape[0])

    @property
    def in_raw_light(self) -> bool:
        """Whether neither flattening nor a fixed camera's background takes the light out of it."""
        return self.lighting is None and self.change is None

    @property
    def place(self) -> Rect:
        """This rectangle, in the whole image's working pixels."""
        left, top = self.corner.astype(int).tolist()
        return Rect(left, top, left + self.rect.width, top + self.rect.height)

    def cut(self, rect: Rect) -> ScaledImage:
        change, sizes = (None if plane is None else plane[rect.slices] for plane in (self.change, self.sizes))
        return replace(
            self, colours=self.colours[rect.slices], change=change, sizes=sizes, corner=self.corner + rect.corner
        )

    def tiles(self, within: Rect, wide: bool = True) -> Iterator[tuple[ScaledImage, Rect]]:
        """Overlapping pieces, each with the rectangle of it that it answers for. Training takes narrow ones."""
        cores = even_grid(within, _WIDE_TILE, 2 * _HALO, _ALIGNMENT) if wide else grid(within, _TILE)
        return ((self.cut(tile.seen), tile.inner) for tile in with_halo(cores, _HALO, self.rect))

    def from_image(self, points: np.ndarray) -> np.ndarray:
        return rescale_points(points, self.scale) - self.corner

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return rescale_points(points + self.corner, 1 / self.scale)

    def mask(self, plane: np.ndarray) -> np.ndarray:
        """A mask of the whole image, at the working scale."""
        return resized_mask(plane, self.rect.width, self.rect.height)


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """How one model looks at images."""

    diameter: float  # of a typical object, in the image's pixels, where the perspective is 1
    zoom: float
    gains: np.ndarray  # one for each channel
    camera: Camera
    background: np.ndarray | None = None  # of a fixed camera, as ScaledImage.colours
    pixel_size_um: float | None = None  # at which the diameter and the zoom hold
    grey: bool = False  # its three channels were equal in every image that it was fitted to
    flatten: bool = True  # take the light out; or else put one range of brightness on the whole image

    @classmethod
    def fitted(
        cls,
        images: Sequence[Image],
        diameter: float,
        camera: Camera,
        working_diameters: tuple[float, float],
        flatten: bool = True,
    ) -> Preprocessor:
        """For these images and others like them, which it resamples until objects are within `working_diameters`."""
        camera.check(images[0])
        typical = diameter * camera.typical_size
        if not SMALLEST_DIAMETER <= typical < np.inf:
            raise UnclumpError(f"objects must be at least {SMALLEST_DIAMETER:g} pixels wide, not {typical:g}")
        zoom = float(np.clip(typical, *working_diameters)) / typical
        channels = min(image.channels for image in images)
        preprocessor = cls(diameter, zoom, np.ones(channels), camera, pixel_size_um=pixel_side(images), flatten=flatten)
        if channels > 1:
            some = spread(images, _GAIN_IMAGES)
            samples = [preprocessor._sample(image) for image in some]
            grey = channels == 3 and all(map(_is_grey, samples, (image.dtype for image in some), strict=False))
            preprocessor = replace(preprocessor, gains=channel_gains(samples), grey=grey)
        if camera.video:
            if len(images) < LEAST_FRAMES:
                raise UnclumpError(f"a video's background takes at least {LEAST_FRAMES} frames, not {len(images)}")
            for image in images:
                if image.rect != images[0].rect:
                    raise UnclumpError(
                        f"{image.name} and {images[0].name} differ in size, so are not frames of one video"
                    )
            frames = [preprocessor.look(image).colours for image in spread(images, BACKGROUND_FRAMES)]
            preprocessor = replace(preprocessor, background=np.median(frames, 0))
        return preprocessor

    @property
    def working_diameter(self) -> float:
        return self.diameter * self.camera.typical_size * self.zoom

    def diameter_in(self, image: Image) -> float:
        """It follows the magnification, if both pixel sizes are known."""
        return self.diameter * enlargement(self.pixel_size_um, image.pixel_size_um)

    @property
    def has_octaves(self) -> bool:
        """A fixed camera has one scale, and so has a model whose light is not taken out."""
        return self.flatten and not self.camera.video and self.camera.perspective is None

    def octaves(self, image: Image) -> range:
        """The scales at which objects may be sought: -1 is twice the working one, and 1 is half."""
        if not self.has_octaves:
            return range(1)
        scene, frame = image.scene, self._working(image.scene)
        finer = 2 * frame.width <= _MOST_ZOOM * scene.width and 4 * frame.width * frame.height <= MAX_PIXELS
        return range(-finer, 1 + int(np.clip(np.log2(min(frame[2:]) / _LEAST_SIDE), 0, _COARSEST)))

    def look(self, image: Image, octave: int = 0, reducer: Reducer | None = None) -> ScaledImage:
        """All that lies above the data bar."""
        self.camera.check(image)
        image = image.scene
        width, height = self._working(image, octave)[2:]
        if width * height * image.channels > MAX_WORKING_VALUES:
            raise UnclumpError(
                f"{image.name} is too large for this, with objects {self.diameter_in(image):g} pixels wide"
            )
        pixels = self._usable(image, (reducer or Reducer(image)).read(width, height))
        scale = np.array([width / image.width, height / image.height])
        (colours, lighting), change, sizes = (
            self._levels(image, pixels, scale[0], self._counted(image, scale)),
            None,
            None,
        )
        if self.background is not None:
            if self.background.shape != colours.shape:
                raise UnclumpError(f"{image.name} is not the size of the video that the model learned from")
            change = _change(colours, self.background)
        if self.camera.perspective is not None:
            relative = self.camera.perspective[: image.height, :, None].astype(np.float32) / self.camera.typical_size
            sizes = np.maximum(resize(relative, width, height)[..., 0], 0.05)
        return ScaledImage(colours, change, sizes, scale, np.zeros(2), lighting, octave)

    def _counted(self, image: Image, scale: np.ndarray) -> np.ndarray | None:
        """The mask of where objects count, at a scale, if that is not everywhere."""
        frame = Rect(0, 0, *np.rint(scale * image.rect[2:]).astype(int).tolist())
        masks = [] if self.camera.roi is None else [resized_mask(self.camera.roi[: image.height], *frame[2:])]
        if image.counted is not None:
            rings = [to_complex(rescale_points(ring, scale)) for ring in plain_rings([image.counted])]
            masks.append(mask_of(rings, frame) > 0)
        return np.logical_and.reduce(masks) if masks else None

    def _levels(
        self,
        image: Image,
        pixels: np.ndarray,
        zoom: float,
        counted: np.ndarray | None = None,
        like: np.ndarray | None = None,
    ) -> tuple[np.ndarray, Lighting | None]:
        """Pixels on the engine's scale of brightness. A part of an image is treated `like` a sample of the whole."""
        whole_numbers = image.dtype.kind in "ui"
        if not self.flatten:
            return normalised(pixels, self.gains, whole_numbers, like), None
        gains = self.gains.astype(np.float32)
        lighting = None if like is None else flattened(like * gains, whole_numbers, zoom=zoom)[1]
        return flattened(pixels * gains if (gains != 1).any() else pixels, whole_numbers, counted, lighting, zoom)

    def bands(
        self, image: Image, octave: int = 0, around: Sequence[np.ndarray] | None = None, reducer: Reducer | None = None
    ) -> Iterator[tuple[ScaledImage, Rect, float]]:
        """The same a band at a time, each with the rectangle of it that it answers for, and the share done with it.

        All but a large image is one band. Of a large one, only what lies `around` some polygons need be read.
        """
        if not self._is_large(image, octave):
            yield (view := self.look(image, octave, reducer)), view.rect, 1.0
            return
        image = image.scene
        span = max(1, round(_HALO * image.width / self._working(image, octave).width))
        scale, like = np.full(2, _HALO / span), self._sample(image, octave)
        frame = Rect(0, 0, *(max(1, side * _HALO // span) for side in image.rect[2:]))
        boxes = [np.append(ring.min(0), ring.max(0)) * scale[0] for ring in around or ()]
        for row in grid(frame, frame.width, _WIDE_TILE):
            core = row if around is None else _reaching(row, boxes)
            if core.width:
                (tile,) = with_halo([core], _HALO, frame)
                pixels = self._usable(image, read_zoomed(image, tile.seen, _HALO, span))
                colours, lighting = self._levels(image, pixels, scale[0], like=like)
                del pixels
                yield (
                    ScaledImage(colours, None, None, scale, tile.seen.corner.astype(float), lighting, octave),
                    tile.inner,
                    row.bottom / frame.height,
                )

    def _is_large(self, image: Image, octave: int = 0) -> bool:
        """A fixed camera's maps are whole anyway."""
        camera, frame = self.camera, self._working(image.scene, octave)
        return camera.is_plain and frame.width * frame.height * image.channels > WHOLE_VALUES

    def _working(self, image: Image, octave: int = 0) -> Rect:
        diameter = self.diameter_in(image)
        too_small = diameter * self.camera.typical_size < SMALLEST_DIAMETER
        if diameter != self.diameter and (too_small or diameter > 2 * max(image.width, image.height)):
            raise PixelSizeNeeded(
                f"by its pixel size, {side_of(image.pixel_size_um):.3g} um, the model's objects would be "
                f"{diameter:.3g} pixels wide in {image.name}; if that size is wrong, give the right one"
            )
        zoom = self.zoom * (self.diameter / diameter) / 2**octave
        frame = Rect(0, 0, *(max(1, round(side * zoom)) for side in (image.width, image.height)))
        if frame.width * frame.height > MAX_PIXELS:
            raise UnclumpError(f"{image.name} is too large for objects {diameter:g} pixels wide; count it in parts")
        return frame

    def _sample(self, image: Image, octave: int = 0) -> np.ndarray:
        """At the working scale: all of it, unless it is large."""
        frame, scene = self._working(image.scene, octave), image.scene
        pixels = (
            read_sample(scene, frame.width / scene.width)
            if self._is_large(image, octave)
            else read_resized(scene, *frame[2:])
        )
        return self._usable(image, pixels)

    def _usable(self, image: Image, pixels: np.ndarray) -> np.ndarray:
        if (len(self.gains), image.channels) == (1, 3) and _is_grey(pixels, image.dtype):
            return np.ascontiguousarray(pixels[..., 1:2])
        if self.grey and image.channels == 1:
            return pixels.repeat(3, 2)
        if image.channels != len(self.gains):
            have = f"{image.channels} channel{'s' * (image.channels != 1)}"
            cause = f"{image.name} has {have}, but the model needs {len(self.gains)}"
            raise TooManyChannels(f"{cause}; choose which") if image.channels > len(self.gains) else UnclumpError(cause)
        return pixels


def _reaching(row: Rect, boxes: Sequence[np.ndarray]) -> Rect:
    """The stretch of a row that boxes reach into, from a whole block on."""
    sides = [side for box in boxes if box[1] - 2 < row.bottom and box[3] + 2 > row.top for side in box[::2].tolist()]
    if not sides:
        return row._replace(right=row.left)
    return row._replace(left=int(min(sides) - 2) // _HALO * _HALO, right=int(max(sides)) + 3).within(row)


def pixel_side(images: Sequence[Image]) -> float | None:
    """The pixel size at which a diameter is stated: that of the first image that has one."""
    return next(filter(None, (side_of(image.pixel_size_um) for image in images)), None)


def _is_grey(pixels: np.ndarray, dtype: np.dtype) -> bool:
    """Whether colour is only how it was saved. Video's rounding tints grey by a few levels."""
    tint = _TINT * (dtype == np.uint8)
    return all(np.abs(pixels[..., k] - pixels[..., k - 1]).max() <= tint for k in range(3))


def _change(frame: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The frame less the background, whose gain and offset are first fitted to the frame's stillest pixels."""
    step = frame.size // 4000 | 1
    seen, usual = frame.ravel()[::step], background.ravel()[::step]
    still = np.ones(len(seen), bool)
    for _ in range(3):
        covariance = np.cov(seen[still], usual[still], bias=True) + 1e-4
        gain = covariance[0, 1] / covariance[1, 1]
        offset = np.mean(seen[still] - gain * usual[still])
        misfit = np.abs(seen - gain * usual - offset)
        still = misfit <= np.quantile(misfit, 0.8)
    return frame - (np.float32(gain) * background + np.float32(offset))


def spread[T](items: Sequence[T], most: int) -> list[T]:
    """At most `most` of the items, evenly spaced."""
    return [items[i] for i in np.unique(np.linspace(0, len(items) - 1, most).round().astype(int))]
