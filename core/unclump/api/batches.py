"""Counting or matching many images into a folder of results."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from unclump.api.counting import detector_for
from unclump.data.geometry import ANY_ANGLE
from unclump.digests import digest_of
from unclump.engines.base import Detector
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.model import Model
from unclump.engines.regions.preprocessing import BACKGROUND_FRAMES, spread
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.opening import ImageLike, open_source
from unclump.images.reading import AS_STORED, Reading
from unclump.io.exports import chosen_exports
from unclump.io.exports.results import Row
from unclump.io.inputs import Images, Origin, named_inputs, paths_of
from unclump.io.stored.model import load_model, model_id
from unclump.measuring.rules import Rules
from unclump.pipeline.batch.plan import BatchPlan
from unclump.pipeline.batch.run import run_batch
from unclump.progress import Progress, silent
lazy from unclump.api.matching import Templates, matcher_for, template_files


def count_files(
    images: Images,
    out: str | Path,
    model: Detector | str | Path | None = None,
    *,
    diameter: float | None = None,
    bias: float = 0.0,
    camera: Camera | None = None,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
    rules: Rules | None = None,
    include: str | Path | None = None,
    exclude: str | Path | None = None,
    exports: str | Sequence[str] = (),
    overlays: bool = True,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[Row]:
    """Count many images on all cores, and write the tables, outlines, overlays and exports.

    Parameters
    ----------
    images : path or array, or a list or a dict of them
        Image files and folders, or NumPy, zarr or Dask arrays. A dict gives each the name of its rows and files.
    out : path
        The folder for the results. The same call again resumes where it stopped.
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
    rules : Rules, optional
        Which objects count, and the unit of the tables.
    include, exclude : path, optional
        Count only inside, or nothing inside, the areas in a file or in a folder with a file for each image.
    exports : str or list of str
        Any of "xlsx", "rois", "geojson", "labels" and "coco", or "all".
    overlays : bool
        Whether to draw a picture of each result.
    overwrite : bool
        Replace another job's results, files that were edited, and the rows of images that have gone.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    progress : callable
        Called with a task's name and the share of it that is done. Raise `Cancelled` in it to stop.

    Returns
    -------
    list of Row
        One for each image or frame. One that cannot be counted says why, and the others go on.
    """
    inputs, camera = named_inputs(images, reading, channel_axis), camera or Camera()
    files = [Path(model)] if isinstance(model, str | Path) else []
    loaded = load_model(model) if isinstance(model, str | Path) else model
    detector = detector_for(loaded, diameter, bias, camera, lambda: _background_frames(list(inputs.values()), reading))
    settings = _identity(loaded) | {
        "diameter": diameter and float(diameter),
        "bias": float(bias),
        "video": camera.video,
        "roi": None if camera.roi is None else digest_of(camera.roi),
        "perspective": None if camera.perspective is None else digest_of(camera.perspective),
    }
    plan = BatchPlan(
        inputs=inputs,
        out=out,
        detector=detector,
        settings=settings,
        title="Counting",
        files=files,
        reading=reading,
        rules=rules or Rules(),
        include=include,
        exclude=exclude,
        exports=chosen_exports(exports),
        overlays=overlays,
        overwrite=overwrite,
        scheduler=scheduler,
        progress=progress,
    )
    return run_batch(plan)


def match_files(
    images: Images,
    out: str | Path,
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
    rules: Rules | None = None,
    include: str | Path | None = None,
    exclude: str | Path | None = None,
    exports: str | Sequence[str] = (),
    overlays: bool = True,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[Row]:
    """Find templates in many images on all cores, and write what `count_files` does.

    Parameters
    ----------
    images : path or array, or a list or a dict of them
        Image files and folders, or NumPy, zarr or Dask arrays. A dict gives each the name of its rows and files.
    out : path
        The folder for the results. The same call again resumes where it stopped.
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
    rules : Rules, optional
        Which objects count, and the unit of the tables.
    include, exclude : path, optional
        Count only inside, or nothing inside, the areas in a file or in a folder with a file for each image.
    exports : str or list of str
        Any of "xlsx", "rois", "geojson", "labels" and "coco", or "all".
    overlays : bool
        Whether to draw a picture of each result.
    overwrite : bool
        Replace another job's results, files that were edited, and the rows of images that have gone.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    progress : callable
        Called with a task's name and the share of it that is done. Raise `Cancelled` in it to stop.

    Returns
    -------
    list of Row
        One for each image or frame. One that cannot be counted says why, and the others go on.
    """
    inputs = named_inputs(images, reading, channel_axis)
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
        among=filter(None, paths_of(inputs).values()),
    )
    drawn = [(one.name, one.outline, one.holes, one.pixel_size_um) for one in matcher.templates]
    settings: dict[str, Any] = {"engine": "contours", "template": digest_of(drawn), "scale": scale, "angle": angle}
    settings |= {"mirror": mirror, "min_score": min_score, "seed": seed, "diameter": diameter}
    files = [*template_files(templates), *(one.image.path for one in matcher.templates if one.image and one.image.path)]
    detector = matcher.detached()  # a template that cannot be prepared fails the batch here, and not each image
    plan = BatchPlan(
        inputs=inputs,
        out=out,
        detector=detector,
        settings=settings,
        title="Matching",
        files=files,
        reading=reading,
        rules=rules or Rules(),
        include=include,
        exclude=exclude,
        exports=chosen_exports(exports),
        overlays=overlays,
        overwrite=overwrite,
        scheduler=scheduler,
        progress=progress,
    )
    return run_batch(plan)


def _identity(model: Detector | None) -> dict[str, Any]:
    """How `run.json` names the model that a user gave."""
    if isinstance(model, Model):
        side = model.preprocessor.pixel_size_um
        return {"engine": "regions", "model": model_id(model), "seed": model.seed, "model_pixel_size_um": side}
    return {"engine": type(model).__name__ if model else "regions", "model": model and model.fingerprint}


def _background_frames(origins: Sequence[Origin], reading: Reading) -> list[Image]:
    """Enough of a camera's frames for its background, held in memory. Those that cannot be read are passed over."""
    frames, some = list[Image](), spread(origins, BACKGROUND_FRAMES)
    for origin in some:
        with suppress(UnclumpError):
            source = open_source(origin)
            for frame in spread(range(source.frames(reading)), -(-BACKGROUND_FRAMES // len(some))):
                frames.append(Image.of(source, reading, frame).in_memory())
    return frames or [Image.of(open_source(some[0]), reading)]
