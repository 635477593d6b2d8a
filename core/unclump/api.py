"""The functions that the command line, the window and users' scripts all call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from unclump.detections import Detections
from unclump.dots import Example
from unclump.errors import UnclumpError
from unclump.evaluation import Score, score
from unclump.image import Image
from unclump.io.dots import read_areas, read_dots, tables_for
from unclump.io.images import find_images, open_image
from unclump.io.models import load_model
from unclump.progress import Progress, each, silent
from unclump.regions.camera import Camera
from unclump.regions.detection import detect
from unclump.regions.model import Model
from unclump_resources import STARTING_MODEL

ImageLike = Image | np.ndarray | str | Path
Paths = str | Path | Iterable[str | Path]


def as_image(image: ImageLike) -> Image:
    if isinstance(image, Image):
        return image
    return Image.from_array(image) if isinstance(image, np.ndarray) else open_image(image)


def named_images(paths: Paths) -> dict[str, Path]:
    return find_images([paths] if isinstance(paths, str | Path) else paths)


@cache
def starting_model() -> Model:
    return load_model(STARTING_MODEL)


def untrained_model(images: Sequence[ImageLike], diameter: float, camera: Camera | None = None) -> Model:
    """The built-in model, for objects about `diameter` pixels wide. A video's background comes from `images`."""
    return starting_model().aimed_at([as_image(image) for image in images], diameter, camera or Camera())


def load_examples(images: Paths, dots: str | Path, areas: str | Path | None = None) -> list[Example]:
    """Image files and folders, each with its STEM.csv from the folder `dots`, and from `areas` if given."""
    files = named_images(images)

    def tables(folder: str | Path, remedy: str) -> list[Path]:
        found = tables_for(files, folder)
        for name, table in found.items():
            if table is None:
                raise UnclumpError(f"{folder} has no {Path(name).stem}.csv for {name}; {remedy}")
        return [table for table in found.values() if table]

    marks = [read_dots(table) for table in tables(dots, "an image with no objects needs one with only the header x,y")]
    regions = (
        [read_areas(table) for table in tables(areas, "every image needs its areas")] if areas else [None] * len(files)
    )
    return list(map(Example, map(open_image, files.values()), marks, regions))


def train(
    examples: Sequence[Example],
    *,
    diameter: float | None = None,
    surface: Literal["learned", "raw"] = "learned",
    camera: Camera | None = None,
    fully_dotted: bool = False,
    seed: int = 0,
    progress: Progress = silent,
    on_model: Callable[[Model], None] = lambda model: None,
) -> Model:
    """Learn a model from dotted examples.

    Without `diameter`, it is measured at the dots. An example without areas that is plainly dotted only in
    part is refused, unless `fully_dotted`. `on_model` is given each usable model on the way to the last.
    """
    from unclump.regions import training

    if surface not in ("learned", "raw"):
        raise UnclumpError(f"the surface must be learned or raw, not {surface}")
    options = training.Options(diameter, surface, camera or Camera(), fully_dotted, seed)
    return training.train(examples, starting_model(), options, progress, on_model)


def count(
    image: ImageLike,
    model: Model | None = None,
    *,
    diameter: float | None = None,
    camera: Camera | None = None,
    progress: Progress = silent,
) -> Detections:
    """Find the objects in an image, with a trained `model` or, given their `diameter`, with the built-in one."""
    image = as_image(image)
    return detect(image, choose_model([image], model, diameter, camera), progress)


def choose_model(
    images: Sequence[ImageLike], model: Model | None, diameter: float | None, camera: Camera | None
) -> Model:
    if model is not None and diameter is None:
        return model.with_camera(camera or Camera())
    if model is None and diameter is not None:
        return untrained_model(images, diameter, camera)
    raise UnclumpError("give either a model or the objects' diameter")


def evaluate(
    examples: Sequence[Example], model: Model, *, radius: float | None = None, progress: Progress = silent
) -> dict[str | None, Score]:
    """The score of all objects under the key None, and of each class under its name if there are several.

    A detection matches a dot within `radius`, by default half the model's diameter, scaled by the perspective.
    Only fully dotted areas and the region of interest are scored.
    """
    camera, names = model.viewer.camera, model.class_names if len(model.class_names) > 1 else ()
    scores: dict[str | None, Score] = {}
    for example in each(examples, "Scoring", progress):
        found, dots, kinds = detect(example.image, model), example.dots.points, example.dots.kinds(names)
        seen, true = example.covers(found.centres), example.covers(dots) & camera.counts(dots)
        groups: dict[str | None, tuple[np.ndarray, np.ndarray]] = {None: (seen, true)}
        if example.dots.classes is not None or not len(dots):
            groups |= {name: (seen & (found.classes == k), true & (kinds == k)) for k, name in enumerate(names)}
        reach = (radius or model.diameter / 2) * camera.sizes_at(dots)
        for name, (some, theirs) in groups.items():
            scores[name] = scores.get(name, Score()) + score(found.centres[some], dots[theirs], reach[theirs])
    return scores
