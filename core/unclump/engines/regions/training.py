"""Learning a model from dots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from unclump.data.dots import MAX_CLASSES, spellings_of
from unclump.engines.regions import ssvm
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.coverage import undotted
from unclump.engines.regions.detection import TileObjects, choose
from unclump.engines.regions.diameter import estimate_diameter
from unclump.engines.regions.fitting import PAPER, TrainingRun, fit_learned, fit_raw
from unclump.engines.regions.learned import LearnedSurface, planes
from unclump.engines.regions.model import Model
from unclump.engines.regions.novelty import looks_of
from unclump.engines.regions.pieces import Piece, pieces_of
from unclump.engines.regions.preprocessing import BACKGROUND_FRAMES, LEAST_FRAMES, spread
from unclump.errors import PartlyDotted, UnclumpError
from unclump.examples import Example
from unclump.images.image import Image
from unclump.parallel import parallel_map
from unclump.progress import Progress, each, part


@dataclass(frozen=True)
class TrainingOptions:
    """How to train. The defaults serve every kind of image."""

    diameter: float | None = None  # None measures it at the dots
    surface: Literal["learned", "raw"] = "learned"
    camera: Camera = field(default_factory=Camera)
    fully_dotted: bool = False  # trust that an example without areas has a dot on every object
    seed: int = 0
    frames: Sequence[Image] = ()  # of a fixed camera, for its background; by default those of the examples' files
    paper: ssvm.SvmSettings = PAPER  # the SVM of the raw surface


def train(
    examples: Sequence[Example],
    start: Model,
    options: TrainingOptions,
    progress: Progress,
    hand_out: Callable[[Model], None],
) -> Model:
    """The model for these examples. `hand_out` is given each usable one on the way to it."""
    class_names = _class_names(examples, options)
    assert isinstance(start.surface, LearnedSurface)
    with threadpool_limits(1):  # these products are too small to share, and sharing would change their rounding
        progress("Measuring the objects", 0.0)
        for example in examples:
            options.camera.check(example.image)
        diameter = options.diameter
        if diameter is None:
            diameter = estimate_diameter(examples, start.surface, options.camera)
        images = [example.image for example in examples]
        if options.camera.video:
            images = [*options.frames] or _whole_films(images)
        preprocessor = start.aimed_at(images, diameter, options.camera).preprocessor
        numbered = each(list(enumerate(examples)), "", part(progress, "Reading the images", 0.0, 0.03))
        pieces = [
            piece for number, example in numbered for piece in pieces_of(number, example, preprocessor, class_names)
        ]
        if not (dots := sum(len(piece.taught) for piece in pieces)):
            raise UnclumpError("no dot lies inside the fully dotted areas and the region of interest")

        rays = _first_look(examples, pieces, replace(start, preprocessor=preprocessor), options, progress)
        if (
            not preprocessor.camera.video and preprocessor.camera.perspective is None
        ):  # other images will have another layout
            preprocessor = replace(preprocessor, camera=Camera())
        model = replace(
            start,
            preprocessor=preprocessor,
            class_names=class_names,
            dots=dots,
            seed=options.seed,
            default_reading=examples[0].image.reading.remembered,
        )
        model = replace(model, looks=looks_of(piece.view for piece in pieces))
        run = TrainingRun(
            model, pieces, np.random.default_rng(options.seed), part(progress, "Learning", 0.08, 1.0), hand_out
        )
        model = fit_raw(run, options.paper) if options.surface == "raw" else fit_learned(run, rays)
    run.progress("", 1.0)
    return model


def _whole_films(images: Sequence[Image]) -> list[Image]:
    """A video's frames from start to end, in place of its few dotted ones. The last of a damaged one is unreadable."""
    films = {image.source: image.reading for image in images if image.source and image.source.times > LEAST_FRAMES}
    frames = [
        Image.of(film, reading, n)
        for film, reading in films.items()
        for n in spread(range(film.times - 1), BACKGROUND_FRAMES)
    ]
    return [image for image in images if image.source not in films] + frames


def _class_names(examples: Sequence[Example], options: TrainingOptions) -> tuple[str, ...]:
    dotted = [example for example in examples if len(example.dots)]
    if not dotted:
        raise UnclumpError("there are no dots to learn from")
    for example in examples:
        counts = {example.image.channels, examples[0].image.channels}
        if len(counts) > 1 and counts != {1, 3}:  # the preprocessor tells grey that was saved as RGB from colour
            first, other = examples[0].image, example.image
            raise UnclumpError(f"{other.name} has {other.channels} channels, but {first.name} has {first.channels}")
    unnamed = [example for example in dotted if example.dots.classes is None]
    if 0 < len(unnamed) < len(dotted):
        raise UnclumpError(f"the dots of {unnamed[0].image.name} have no classes, but those of other images do")
    spellings = spellings_of([name for example in dotted for name in example.dots.names])
    names = tuple(spellings[key] for key in sorted(spellings))
    if len(names) > MAX_CLASSES:
        raise UnclumpError(f"the dots have {len(names)} classes; the limit is {MAX_CLASSES}")
    if len(names) > 1 and options.surface == "raw":
        raise UnclumpError(f"the dots have {len(names)} classes, which only the learned surface can tell apart")
    return names


def _first_look(
    examples: Sequence[Example], pieces: Sequence[Piece], start: Model, options: TrainingOptions, progress: Progress
) -> list[np.ndarray]:
    """The starting network's outline at each dot. Refuses an image that it sees to be dotted only in part."""
    assert isinstance(start.surface, LearnedSurface)
    doubted = {n for n, example in enumerate(examples) if example.areas is None and not options.fully_dotted}
    surface = start.surface

    def look(piece: Piece) -> tuple[np.ndarray, TileObjects | None]:
        heights, features = surface.run(planes(piece.view))
        guess = choose(start, surface.read(heights, features), piece.core) if doubted else None
        return surface.describe(features, piece.dots)[0], guess

    seen = parallel_map(look, pieces, "", part(progress, "Looking at the dots", 0.03, 0.08))
    rays, guesses = [lengths for lengths, _ in seen], [guess for _, guess in seen if guess]
    missing = undotted(pieces, guesses, start.preprocessor.working_diameter) if doubted else {}
    if partial := doubted & missing.keys():
        example = examples[min(partial)]
        raise PartlyDotted(
            f"{example.image.name} is dotted only in part: it has {len(example.dots)} dots, and about "
            f"{missing[min(partial)]} objects like them have none and would be learned as background"
        )
    return rays
