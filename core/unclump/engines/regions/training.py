"""Learning a model from dots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from unclump.data.dots import MAX_CLASSES, spellings_of
from unclump.engines.regions import ssvm
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.checking import Guesses, guesses_in, score_of
from unclump.engines.regions.coverage import undotted
from unclump.engines.regions.diameter import estimate_diameter
from unclump.engines.regions.fitting import PAPER, TrainingRun, fit_learned, fit_raw
from unclump.engines.regions.learned import LearnedSurface
from unclump.engines.regions.misplacement import fitting_nothing, misplaced
from unclump.engines.regions.model import Model
from unclump.engines.regions.novelty import looks_of
from unclump.engines.regions.octaves import calls_for_finer
from unclump.engines.regions.pieces import Piece, pieces_of
from unclump.engines.regions.preprocessing import BACKGROUND_FRAMES, LEAST_FRAMES, spread
from unclump.engines.regions.shapes import DottedShapes, shapes_at_dots
from unclump.engines.regions.sightings import contrasts_in
from unclump.engines.regions.signal import Signal
from unclump.errors import PartlyDotted, UnclumpError
from unclump.examples import Example
from unclump.images.image import Image
from unclump.progress import Progress, each, part

_HOPELESS = 0.3  # an F1 on held-out dots
_MOST_CHANGE = 1.6  # of the objects' size, between images of one look
_SOME = 5  # examples that tell their look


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
    built_in: Model,
    options: TrainingOptions,
    progress: Progress,
    hand_out: Callable[[Model], None],
) -> Model:
    """The model that `start` becomes with these examples. `hand_out` is given each usable one on the way to it."""
    if start.trained and (options.surface == "raw" or not isinstance(start.surface, LearnedSurface)):
        raise UnclumpError(
            "only a model with the learned surface can be taught further; train a new one on all the dots"
        )
    class_names = _class_names(examples, start, options)
    with threadpool_limits(1):  # these products are too small to share, and sharing would change their rounding
        progress("Measuring the objects", 0.0)
        aimed = _aimed(examples, start, built_in, options)
        preprocessor, rng = aimed.preprocessor, np.random.default_rng(options.seed)
        numbered = each(list(enumerate(examples)), "", part(progress, "Reading the images", 0.0, 0.02))
        every = [
            piece
            for n, one in numbered
            for piece in pieces_of(n, one, preprocessor, range(preprocessor.octaves(one.image).stop))
        ]
        pieces, others = [own for own in every if not own.view.octave], [own for own in every if own.view.octave]
        if not (dots := sum(len(piece.taught) for piece in pieces)):
            raise UnclumpError("no dot lies inside the fully dotted areas and the region of interest")

        looking = part(progress, "Looking at the dots", 0.02, 0.08)
        judge = aimed if preprocessor.flatten else replace(built_in, preprocessor=preprocessor, referee=None)
        guesses = guesses_in(judge, pieces, others, looking)
        doubtful = misplaced(examples, guesses)
        _refuse_partly_dotted(examples, guesses, preprocessor.working_diameter, options.fully_dotted)
        shapes = shapes_at_dots(examples, every, aimed.learned, class_names) if options.surface == "learned" else []
        if shapes and calls_for_finer(np.concatenate([shapes[own.example].diameters_in(own) for own in pieces])):
            finer = [(n, one) for n, one in enumerate(examples) if -1 in preprocessor.octaves(one.image)]
            others += [piece for n, one in finer for piece in pieces_of(n, one, preprocessor, [-1])]

        if not preprocessor.camera.video and preprocessor.camera.perspective is None:
            preprocessor = replace(preprocessor, camera=Camera())  # other images will have another layout
        signal = _signal(examples, pieces, shapes)
        model = replace(
            aimed,
            preprocessor=preprocessor,
            class_names=class_names,
            dots=start.dots + dots,
            seed=options.seed,
            default_reading=examples[0].image.reading.remembered,
            looks=looks_of((piece.view for piece in pieces), aimed.looks),
            signal=signal.joined(aimed.signal) if signal and aimed.signal else signal,
        )
        run = TrainingRun(model, pieces, others, shapes, rng, part(progress, "Learning", 0.08, 1.0), hand_out)
        if options.surface == "raw":
            model = fit_raw(run, options.paper)
        else:
            model = fit_learned(run, score_of(guesses, preprocessor.working_diameter).f1, start.dots)
    if doubtful and model.held_out and model.held_out.f1 < _HOPELESS:
        raise fitting_nothing(doubtful[0])
    run.progress("", 1.0)
    return model


def _aimed(examples: Sequence[Example], start: Model, built_in: Model, options: TrainingOptions) -> Model:
    """The model to start from, looking at these images. One that was taught on their like goes on as it was."""
    for example in examples:
        options.camera.check(example.image)
    if start.trained and not _has_another_look(examples, start, options):
        return start.with_camera(options.camera)
    diameter = options.diameter
    if diameter is None:
        diameter = estimate_diameter(examples, built_in.learned, options.camera)
    images = [example.image for example in examples]
    if options.camera.video:
        images = [*options.frames] or _whole_films(images)
    if not start.trained:
        return start.aimed_at(images, diameter, options.camera, flatten=options.surface == "learned")
    return replace(built_in.aimed_at(images, diameter, options.camera), earlier=start)


def _has_another_look(examples: Sequence[Example], start: Model, options: TrainingOptions) -> bool:
    """Tuning on such images would undo what the model knows, so they get networks of their own."""
    if not (start.preprocessor.camera.is_plain and options.camera.is_plain):
        return False
    image = examples[0].image
    resized = options.diameter and abs(np.log(options.diameter / start.diameter_in(image))) > np.log(_MOST_CHANGE)
    return bool(resized) or np.median([start.strangeness_of(one.image) for one in spread(examples, _SOME)]) > 1


def _refuse_partly_dotted(
    examples: Sequence[Example], guesses: Sequence[Guesses], diameter: float, trusted: bool
) -> None:
    doubted = {number for number, example in enumerate(examples) if example.areas is None and not trusted}
    missing = undotted(guesses, diameter) if doubted else {}
    if partial := doubted & missing.keys():
        example = examples[min(partial)]
        cause = (
            f"is dotted only in part: it has {len(example.dots)} dots, and" if len(example.dots) else "has no dots, but"
        )
        raise PartlyDotted(
            f"{example.image.name} {cause} about {missing[min(partial)]} objects like the dotted ones have none "
            "and would be learned as background"
        )


def _whole_films(images: Sequence[Image]) -> list[Image]:
    """A video's frames from start to end, in place of its few dotted ones. The last of a damaged one is unreadable."""
    films = {image.source: image.reading for image in images if image.source and image.source.times > LEAST_FRAMES}
    frames = [
        Image.of(film, reading, n)
        for film, reading in films.items()
        for n in spread(range(film.times - 1), BACKGROUND_FRAMES)
    ]
    return [image for image in images if image.source not in films] + frames


def _class_names(examples: Sequence[Example], start: Model, options: TrainingOptions) -> tuple[str, ...]:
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
    known = start.class_names if start.trained else ()
    if len(known) > 1 and unnamed:
        raise UnclumpError(
            f"the model tells {', '.join(known)} apart, but the dots of {unnamed[0].image.name} have no classes"
        )
    names = (*known, *(spellings[key] for key in sorted(spellings.keys() - spellings_of(known).keys())))
    if known and unnamed:
        return known
    if len(names) > MAX_CLASSES:
        raise UnclumpError(f"the dots have {len(names)} classes; the limit is {MAX_CLASSES}")
    if len(names) > 1 and options.surface == "raw":
        raise UnclumpError(f"the dots have {len(names)} classes, which only the learned surface can tell apart")
    return names


def _signal(examples: Sequence[Example], pieces: Sequence[Piece], shapes: Sequence[DottedShapes]) -> Signal | None:
    dotted = [piece for piece in pieces if len(piece.taught) and piece.view.lighting and piece.view.change is None]
    contrasts = [
        contrasts_in(p.view, p.dots, p.view.from_image(shapes[p.example].rings[p.numbers]))[p.teaches(p.dots)]
        for p in dotted
    ]
    strengths = [piece.view.lighting.contrast for piece in dotted if piece.view.lighting]
    return Signal.of(strengths, examples[0].image.dtype, np.concatenate(contrasts)) if dotted else None
