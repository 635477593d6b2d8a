"""The functions that the command line, the window and users' scripts all call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from unclump.detections import Detections
from unclump.dots import Dots, Example
from unclump.errors import UnclumpError
from unclump.evaluation import Score, score, score_outlines
from unclump.image import Image
from unclump.io.dots import read_areas, read_dots, tables_for
from unclump.io.images import find_images, open_image
from unclump.io.models import load_model
from unclump.progress import Progress, each, silent
from unclump.regions.camera import Camera
from unclump.regions.detection import detect
from unclump.regions.model import Model
from unclump_resources import STARTING_MODEL

if TYPE_CHECKING:
    from unclump.contours.matcher import Matcher
    from unclump.contours.template import Template

    Templates = Template | str | Path | Sequence[Template | str | Path]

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


def load_examples(
    images: Paths,
    dots: str | Path | None = None,
    areas: str | Path | None = None,
    *,
    outlines: str | Path | None = None,
) -> list[Example]:
    """Image files and folders, each with its STEM.csv from the folder `dots` or its STEM.json from `outlines`.

    With `areas`, each also has a STEM.csv there.
    """
    files = named_images(images)

    def tables(folder: str | Path, remedy: str, suffix: str = ".csv") -> list[Path]:
        found = tables_for(files, folder, suffix)
        for name, table in found.items():
            if table is None:
                raise UnclumpError(f"{folder} has no {Path(name).stem}{suffix} for {name}; {remedy}")
        return [table for table in found.values() if table]

    regions = (
        [read_areas(table) for table in tables(areas, "every image needs its areas")] if areas else [None] * len(files)
    )
    if dots and not outlines:
        marks = map(read_dots, tables(dots, "an image with no objects needs one with only the header x,y"))
        return list(map(Example, map(open_image, files.values()), marks, regions))
    if outlines and not dots:
        truths = tables(outlines, "an image with no objects needs one with an empty list of them", ".json")
        return list(map(_outlined, map(open_image, files.values()), truths, regions))
    raise UnclumpError("give either a folder of dots or a folder of outlines")


def _outlined(image: Image, path: Path, areas: list[np.ndarray] | None) -> Example:
    from unclump.io.outlines import read_outlines

    outlines, names = read_outlines(path)
    boxes = outlines.boxes().reshape(-1, 2, 2) if len(outlines) else np.zeros((0, 2, 2))
    shown = np.stack([boxes[:, 0].clip(0), np.minimum(boxes[:, 1], [image.width - 1, image.height - 1])], 1)
    return Example(image, Dots(shown.mean(1), names), areas, outlines)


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


def matcher_for(
    templates: Templates,
    *,
    scale: tuple[float, float] | None = None,
    angle: tuple[float, float] = (-180.0, 180.0),
    mirror: bool = True,
    min_score: float = 0.5,
    seed: int = 0,
) -> Matcher:
    """Templates, or their files, ready to be found in any number of images. Several compete, each as a class.

    Without `scale`, its range follows the matches. Angles are degrees anticlockwise.
    """
    from unclump.contours.matcher import Matcher
    from unclump.contours.template import Ranges, Template
    from unclump.io.outlines import read_templates

    given = [templates] if isinstance(templates, Template | str | Path) else list(templates)
    read = read_templates(one for one in given if not isinstance(one, Template))
    ready = [one for one in given if isinstance(one, Template)]
    return Matcher([*ready, *read], Ranges(scale, angle, mirror), min_score, seed)


def match(image: ImageLike, templates: Templates, *, progress: Progress = silent, **options: Any) -> Detections:
    """Find every copy of the templates in an image, with hidden parts completed. The options are `matcher_for`'s."""
    return matcher_for(templates, **options).match(as_image(image), progress)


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
    camera = model.viewer.camera if isinstance(model, Model) else Camera()
    scores: dict[str | None, Score] = {}
    for example in each(examples, "Scoring", progress):
        found = detect(example.image, model) if isinstance(model, Model) else model.match(example.image)
        names = found.class_names if len(found.class_names) > 1 else ()
        dots, kinds = example.dots.points, example.dots.kinds(names)
        seen, true = example.covers(found.centres), example.covers(dots) & camera.counts(dots)
        groups: dict[str | None, tuple[np.ndarray, np.ndarray]] = {None: (seen, true)}
        if example.dots.classes is not None or not len(dots):
            groups |= {name: (seen & (found.classes == k), true & (kinds == k)) for k, name in enumerate(names)}
        reach = (radius or model.diameter / 2) * camera.sizes_at(dots)
        regions = None if example.outlines is None else (found.outlines.regions(), example.outlines.regions())
        for name, (some, theirs) in groups.items():
            scores[name] = scores.get(name, Score()) + (
                score_outlines(regions[0][some], regions[1][theirs], example.image.rect, overlap)
                if regions
                else score(found.centres[some], dots[theirs], reach[theirs])
            )
    return scores
