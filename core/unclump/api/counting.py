"""Counting one image with a model."""

from collections.abc import Callable, Sequence
from pathlib import Path

from unclump.data.detections import Detections
from unclump.digests import cache_key
from unclump.engines.base import Detector
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.model import Model, UntrainedDetector
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.opening import ImageLike, open_image
from unclump.images.reading import AS_STORED, Reading
from unclump.io.stored.model import load_model, starting_model
from unclump.pipeline.cache import CacheSlot, FolderStore, ResultCache
from unclump.pipeline.frame import detect_frame
from unclump.pipeline.inputs import image_digest
from unclump.progress import Progress, silent


def count(
    image: ImageLike,
    model: Detector | str | Path | None = None,
    *,
    diameter: float | None = None,
    bias: float = 0.0,
    camera: Camera | None = None,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
    cache: str | Path | None = None,
    progress: Progress = silent,
) -> Detections:
    """Find and outline the objects in an image, with a model that was taught by dots.

    Parameters
    ----------
    image : path, array or Image
        One frame. An array is NumPy, zarr or Dask, of shape (height, width) or (height, width, channels).
    model : Model, Detector or path, optional
        What `train` gave, or its file.
    diameter : float, optional
        In place of a model: the objects' width in pixels, for a first count with no training.
    bias : float
        Above 0, a trained model finds more objects; below 0, fewer. Steps of 0.2 are enough.
    camera : Camera, optional
        A fixed camera's maps, in place of those that the model keeps.
    reading : Reading
        The channels, the plane or projection, and the pixel size.
    channel_axis : int, optional
        An array's axis of channels, if that is not the last.
    cache : path, optional
        A folder in which the result is kept, so that the same search is not made twice.
    progress : callable
        Called with a task's name and the share of it that is done. Raise `Cancelled` in it to stop.

    Returns
    -------
    Detections
        In the image's pixels.
    """
    return detect_in(image, detector_for(model, diameter, bias, camera), reading, channel_axis, cache, progress)


def untrained_model(
    images: Sequence[ImageLike],
    diameter: float,
    camera: Camera | None = None,
    *,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
) -> Model:
    """The built-in model, set up for objects of one size in images like these.

    Parameters
    ----------
    images : list of path, array or Image
        A fixed camera's background is their median.
    diameter : float
        The objects' width in pixels.
    camera : Camera, optional
        What is known about a fixed camera.
    reading : Reading
        The channels, the plane or projection, and the pixel size.
    channel_axis : int, optional
        An array's axis of channels, if that is not the last.

    Returns
    -------
    Model
        Its counts are marked as untrained.
    """
    opened = [open_image(image, reading, channel_axis=channel_axis) for image in images]
    return starting_model().aimed_at(opened, diameter, camera or Camera())


def detector_for(
    model: Detector | str | Path | None,
    diameter: float | None,
    bias: float = 0.0,
    camera: Camera | None = None,
    frames: Callable[[], Sequence[Image]] | None = None,
) -> Detector:
    """The detector that a user's options stand for. An untrained count of a video gets its background from `frames`."""
    camera = camera or Camera()
    if (model is None) == (diameter is None):
        raise UnclumpError("give either a model or the objects' diameter")
    model = load_model(model) if isinstance(model, str | Path) else model
    if isinstance(model, Model):
        return model.with_camera(camera).with_bias(bias)
    if bias or (model is not None and not camera.is_plain):
        raise UnclumpError(f"a {'bias' if bias else 'camera'} needs a trained model")
    if model is not None:
        return model
    assert diameter is not None
    if camera.video and frames:
        return untrained_model(frames(), diameter, camera)
    return UntrainedDetector(starting_model(), float(diameter), camera)


def detect_in(
    image: ImageLike,
    detector: Detector,
    reading: Reading,
    channel_axis: int | None,
    cache: str | Path | None,
    progress: Progress,
) -> Detections:
    """Open an image as a detector needs it, and find its objects."""
    opened, slot = open_image(image, reading, channel_axis=channel_axis, default_reading=detector.default_reading), None
    if cache is not None:
        key = cache_key(detector.fingerprint, image_digest(opened))
        slot = CacheSlot(ResultCache(FolderStore(cache)), key, key)
    return detect_frame(detector, opened, slot, progress).found
