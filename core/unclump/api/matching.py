"""Finding the copies of templates."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from unclump.api.counting import detect_in
from unclump.data.detections import Detections
from unclump.data.geometry import ANY_ANGLE
from unclump.data.units import side_of
from unclump.engines.contours.matcher import Matcher
from unclump.engines.contours.template import Ranges, Template
from unclump.files import real_path
from unclump.images.opening import ImageLike
from unclump.images.reading import AS_STORED, Reading
from unclump.io.templates import read_templates
from unclump.progress import Progress, silent

Templates = Template | str | Path | Sequence[Template | str | Path]


def matcher_for(
    templates: Templates,
    *,
    scale: tuple[float, float] | None = None,
    angle: tuple[float, float] = ANY_ANGLE,
    mirror: bool = True,
    min_score: float = 0.5,
    seed: int = 0,
    diameter: float | None = None,
    template_image: ImageLike | None = None,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
    among: Iterable[Path] = (),
) -> Matcher:
    """Prepare templates once, to be found in any number of images.

    Parameters
    ----------
    templates : Template or path, or a list of them
        Several compete, and each name is a class.
    scale : tuple of float, optional
        The least and the greatest size of a match over the template's. By default the range follows the matches.
    angle : tuple of float
        The least and the greatest rotation, in degrees anticlockwise.
    mirror : bool
        Whether to find mirror images too.
    min_score : float
        The minimum score of a match, from 0 to 1.
    seed : int
        The same seed and input give the same matches.
    diameter : float, optional
        The objects' width in pixels, in place of the templates' own.
    template_image : path, array or Image, optional
        The image that files of outlines were drawn on.
    reading : Reading
        How the images that files of outlines were drawn on are read.
    channel_axis : int, optional
        The axis of channels of a `template_image` that is an array, if that is not the last.
    among : list of path
        The files to be searched. The pixel size of `reading` holds for a template that was drawn on one of them.

    Returns
    -------
    Matcher
        Its `match` searches an image.
    """
    every = [one for one in _listed(templates) if isinstance(one, Template)]
    every += read_templates(template_files(templates), reading, template_image, channel_axis=channel_axis)
    if side := side_of(reading.pixel_size):
        searched = set(map(real_path, among))
        overridden = [bool(one.image and one.image.path and real_path(one.image.path) in searched) for one in every]
        every = [replace(one, pixel_size_um=side) if flag else one for one, flag in zip(every, overridden, strict=True)]
    remembered = next((one.image.reading.remembered for one in every if one.image), AS_STORED)
    matcher = Matcher(every, Ranges(scale, angle, mirror), min_score, seed, default_reading=remembered)
    return matcher.sized(diameter) if diameter else matcher


def match(
    image: ImageLike,
    templates: Templates,
    *,
    scale: tuple[float, float] | None = None,
    angle: tuple[float, float] = ANY_ANGLE,
    mirror: bool = True,
    min_score: float = 0.5,
    seed: int = 0,
    diameter: float | None = None,
    template_image: ImageLike | None = None,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
    cache: str | Path | None = None,
    progress: Progress = silent,
) -> Detections:
    """Find every copy of the templates in an image, with hidden parts completed.

    Parameters
    ----------
    image : path, array or Image
        One frame. An array is NumPy, zarr or Dask, of shape (height, width) or (height, width, channels).
    templates : Template or path, or a list of them
        Several compete, and each name is a class.
    scale : tuple of float, optional
        The least and the greatest size of a match over the template's. By default the range follows the matches.
    angle : tuple of float
        The least and the greatest rotation, in degrees anticlockwise.
    mirror : bool
        Whether to find mirror images too.
    min_score : float
        The minimum score of a match, from 0 to 1.
    seed : int
        The same seed and input give the same matches.
    diameter : float, optional
        The objects' width in pixels, in place of the templates' own.
    template_image : path, array or Image, optional
        The image that files of outlines were drawn on.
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
        In the image's pixels, with whole outlines and `placements`.
    """
    matcher = matcher_for(
        templates,
        scale=scale,
        angle=angle,
        mirror=mirror,
        min_score=min_score,
        seed=seed,
        diameter=diameter,
        template_image=template_image,
        reading=reading,
        channel_axis=channel_axis,
        among=[Path(image)] if isinstance(image, str | Path) else [],
    )
    return detect_in(image, matcher, reading, channel_axis, cache, progress)


def template_files(templates: Templates) -> list[Path]:
    return [Path(one) for one in _listed(templates) if isinstance(one, str | Path)]


def _listed(templates: Templates) -> Sequence[Template | str | Path]:
    return templates if isinstance(templates, Sequence) and not isinstance(templates, str) else [templates]
