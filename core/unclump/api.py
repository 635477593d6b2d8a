"""The functions that the command line, the window and users' scripts all call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from unclump.data.detections import Detections
from unclump.data.dots import Example
from unclump.data.units import side_of
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.detection import detect
from unclump.engines.regions.model import Model
from unclump.errors import UnclumpError
from unclump.evaluation import Score, score, score_outlines
from unclump.images.image import Image
from unclump.images.readers import open_image
from unclump.images.reading import AS_STORED, Reading
from unclump.io.stored.model import starting_model
from unclump.progress import Progress, each, silent

if TYPE_CHECKING:
    from unclump.engines.contours.matcher import Matcher
    from unclump.engines.contours.template import Template

    Templates = Template | str | Path | Sequence[Template | str | Path]

ImageLike = Image | np.ndarray | str | Path


def as_image(image: ImageLike, reading: Reading = AS_STORED, default_reading: Reading = AS_STORED) -> Image:
    """A file is read with the `default_reading` of the model or the template that will look at it."""
    if isinstance(image, Image):
        return image
    return (
        Image.from_array(image)
        if isinstance(image, np.ndarray)
        else open_image(image, reading, default_reading=default_reading)
    )


def untrained_model(images: Sequence[ImageLike], diameter: float, camera: Camera | None = None) -> Model:
    """The built-in model, for objects about `diameter` pixels wide. A video's background comes from `images`."""
    return starting_model().aimed_at([as_image(image) for image in images], diameter, camera or Camera())


def train(
    examples: Sequence[Example],
    *,
    diameter: float | None = None,
    surface: Literal["learned", "raw"] = "learned",
    camera: Camera | None = None,
    frames: Sequence[Image] = (),
    fully_dotted: bool = False,
    seed: int = 0,
    progress: Progress = silent,
    on_model: Callable[[Model], None] = lambda model: None,
) -> Model:
    """Learn a model from dotted examples.

    Without `diameter`, it is measured at the dots. An example without areas that is plainly dotted only in
    part is refused, unless `fully_dotted`. `on_model` is given each usable model on the way to the last.
    A fixed camera's background comes from its `frames`, or else from the examples' files.
    """
    from unclump.engines.regions import training

    if surface not in ("learned", "raw"):
        raise UnclumpError(f"the surface must be learned or raw, not {surface}")
    options = training.TrainingOptions(diameter, surface, camera or Camera(), fully_dotted, seed, frames)
    return training.train(examples, starting_model(), options, progress, on_model)


def count(
    image: ImageLike,
    model: Model | None = None,
    *,
    diameter: float | None = None,
    camera: Camera | None = None,
    reading: Reading = AS_STORED,
    progress: Progress = silent,
) -> Detections:
    """Find the objects in an image, with a trained `model` or, given their `diameter`, with the built-in one."""
    image = as_image(image, reading, model.default_reading if model else AS_STORED)
    return detect(image, choose_model([image], model, diameter, camera), progress)


def choose_model(
    images: Sequence[ImageLike], model: Model | None, diameter: float | None, camera: Camera | None
) -> Model:
    if model is not None and diameter is None:
        return model.with_camera(camera or Camera())
    if model is None and diameter is not None:
        return untrained_model(images, diameter, camera)
    raise UnclumpError("give either a model or the objects' diameter")


def matcher_for(
    templates: Templates,
    *,
    scale: tuple[float, float] | None = None,
    angle: tuple[float, float] = (-180.0, 180.0),
    mirror: bool = True,
    min_score: float = 0.5,
    seed: int = 0,
    diameter: float | None = None,
    template_image: str | Path | None = None,
    reading: Reading = AS_STORED,
    among: Iterable[Path] = (),
) -> Matcher:
    """Templates, or their files, ready to be found in any number of images. Several compete, each as a class.

    Without `scale`, its range follows the matches. Angles are degrees anticlockwise. A `diameter` in pixels takes
    the place of the templates' own size. Files of outlines were drawn on `template_image`, if that is given. Their
    images are read by `reading`, whose pixel size holds only for one that is `among` the files to be searched.
    """
    from unclump.engines.contours.matcher import Matcher
    from unclump.engines.contours.template import Ranges, Template
    from unclump.io.templates import read_templates

    every = [one for one in _listed(templates) if isinstance(one, Template)]
    every += read_templates(template_files(templates), reading, template_image)
    if side := side_of(reading.pixel_size):
        searched = {path.resolve() for path in among}
        overridden = [bool(one.image and one.image.path and one.image.path.resolve() in searched) for one in every]
        every = [replace(one, pixel_size_um=side) if flag else one for one, flag in zip(every, overridden, strict=True)]
    default_reading = next((one.image.reading.default_reading for one in every if one.image), AS_STORED)
    matcher = Matcher(every, Ranges(scale, angle, mirror), min_score, seed, default_reading=default_reading)
    return matcher.sized(diameter) if diameter else matcher


def template_files(templates: Templates) -> list[Path]:
    return [Path(one) for one in _listed(templates) if isinstance(one, str | Path)]


def _listed(templates: Templates) -> Sequence[Template | str | Path]:
    return templates if isinstance(templates, Sequence) and not isinstance(templates, str) else [templates]


def match(image: ImageLike, templates: Templates, *, progress: Progress = silent, **options: Any) -> Detections:
    """Find every copy of the templates in an image, with hidden parts completed. The options are `matcher_for`'s."""
    matcher = matcher_for(templates, among=[Path(image)] if isinstance(image, str | Path) else [], **options)
    return matcher.match(as_image(image, options.get("reading", AS_STORED), matcher.default_reading), progress)


def evaluate(
    examples: Sequence[Example],
    model: Model | Matcher,
    *,
    radius: float | None = None,
    overlap: float = 0.5,
    progress: Progress = silent,
) -> dict[str | None, Score]:
    """The score of all objects under the key None, and of each class under its name if there are several.

    A detection matches a dot within `radius`, by default half the model's diameter, scaled by the perspective.
    It matches an outline at an intersection over union of `overlap`. Only fully dotted areas and the region of
    interest are scored.
    """
    camera = model.preprocessor.camera if isinstance(model, Model) else Camera()
    scores: dict[str | None, Score] = {}
    for example in each(examples, "Scoring", progress):
        found = detect(example.image, model) if isinstance(model, Model) else model.match(example.image)
        names = found.class_names if len(found.class_names) > 1 else ()
        dots, kinds = example.dots.points, example.dots.kinds(names)
        seen, true = example.covers(found.centres), example.covers(dots) & camera.counts(dots)
        true &= example.image.scene.rect.grown(1).holds(dots)
        groups: dict[str | None, tuple[np.ndarray, np.ndarray]] = {None: (seen, true)}
        if example.dots.classes is not None or not len(dots):
            groups |= {name: (seen & (found.classes == k), true & (kinds == k)) for k, name in enumerate(names)}
        reach = (radius or model.diameter_in(example.image) / 2) * camera.sizes_at(dots)
        regions = None if example.outlines is None else (found.outlines.regions(), example.outlines)
        for name, (some, theirs) in groups.items():
            scores[name] = scores.get(name, Score()) + (
                score_outlines(regions[0][some], regions[1][theirs], example.image.scene.rect, overlap)
                if regions
                else score(found.centres[some], dots[theirs], reach[theirs])
            )
    return scores
