"""Learning a model from dots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from unclump.dots import MAX_CLASSES, Example
from unclump.errors import UnclumpError
from unclump.evaluation import Score, match, total
from unclump.geometry import values_at
from unclump.progress import Progress, each, part
from unclump.regions import ssvm
from unclump.regions.camera import Camera
from unclump.regions.coverage import undotted
from unclump.regions.detection import choose
from unclump.regions.diameter import estimate_diameter
from unclump.regions.learned import LearnedSurface, planes
from unclump.regions.model import Model
from unclump.regions.network import unet
from unclump.regions.network.crops import Lesson, Variety
from unclump.regions.network.tuning import Tuner, steps_for
from unclump.regions.pieces import Piece, hold_out, pieces_of
from unclump.regions.raw import RawSurface
from unclump.regions.survey import Survey
from unclump.regions.view import Viewer

PAPER = ssvm.Learning(cost=0.1, passes=12)
ADAPTING = ssvm.Learning(cost=0.01, passes=8, penalty="unscaled", rounds=1)
_FIRST_MODEL, _CHECK = 0.12, 0.6  # the shares of the network's steps after which a model is handed out


class PartlyDotted(UnclumpError):
    """An image has many objects like the dotted ones without a dot."""


@dataclass(frozen=True)
class Options:
    """How to train. The defaults serve every kind of image."""

    diameter: float | None = None  # None measures it at the dots
    surface: Literal["learned", "raw"] = "learned"
    camera: Camera = field(default_factory=Camera)
    fully_dotted: bool = False  # trust that an example without areas has a dot on every object
    seed: int = 0
    paper: ssvm.Learning = PAPER  # the SVM of the raw surface


def train(
    examples: Sequence[Example], start: Model, options: Options, progress: Progress, hand_out: Callable[[Model], None]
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
        viewer = Viewer.fitted([example.image for example in examples], diameter, options.camera)
        numbered = each(list(enumerate(examples)), "", part(progress, "Reading the images", 0.0, 0.03))
        pieces = [piece for number, example in numbered for piece in pieces_of(number, example, viewer, class_names)]
        if not (dots := sum(len(piece.taught) for piece in pieces)):
            raise UnclumpError("no dot lies inside the fully dotted areas and the region of interest")

        rays = _first_look(examples, pieces, replace(start, viewer=viewer), options, progress)
        if not viewer.camera.video and viewer.camera.perspective is None:  # other images will have another layout
            viewer = replace(viewer, camera=Camera())
        model, rng = (
            replace(start, viewer=viewer, class_names=class_names, dots=dots),
            np.random.default_rng(options.seed),
        )
        report = part(progress, "Learning", 0.08, 1.0)
        if options.surface == "raw":
            model = _train_raw(model, pieces, options.paper, rng, report, hand_out)
        else:
            model = _train_learned(model, pieces, rays, rng, report, hand_out)
    report("", 1.0)
    return model


def _class_names(examples: Sequence[Example], options: Options) -> tuple[str, ...]:
    dotted = [example for example in examples if len(example.dots)]
    if not dotted:
        raise UnclumpError("there are no dots to learn from")
    for example in examples:
        if example.image.channels != examples[0].image.channels:
            first, other = examples[0].image, example.image
            raise UnclumpError(f"{other.name} has {other.channels} channels, but {first.name} has {first.channels}")
    unnamed = [example for example in dotted if example.dots.classes is None]
    if 0 < len(unnamed) < len(dotted):
        raise UnclumpError(f"the dots of {unnamed[0].image.name} have no classes, but those of other images do")
    names = tuple(sorted({name for example in dotted for name in example.dots.names}))
    if len(names) > MAX_CLASSES:
        raise UnclumpError(f"the dots have {len(names)} classes; the limit is {MAX_CLASSES}")
    if len(names) > 1 and options.surface == "raw":
        raise UnclumpError(f"the dots have {len(names)} classes, which only the learned surface can tell apart")
    return names


def _first_look(
    examples: Sequence[Example], pieces: Sequence[Piece], start: Model, options: Options, progress: Progress
) -> list[np.ndarray]:
    """The starting network's outline at each dot. Refuses an image that it sees to be dotted only in part."""
    assert isinstance(start.surface, LearnedSurface)
    rays, doubted, guesses = [], [], []
    for piece in each(pieces, "", part(progress, "Looking at the dots", 0.03, 0.08)):
        heights, features = start.surface.run(planes(piece.view))
        rays.append(start.surface.describe(features, piece.dots)[0])
        if examples[piece.example].areas is None and not options.fully_dotted:
            doubted.append(piece)
            guesses.append(choose(start, start.surface.read(heights, features), piece.core))
    for number, missing in (undotted(doubted, guesses, start.viewer.working_diameter) if doubted else {}).items():
        example = examples[number]
        raise PartlyDotted(
            f"{example.image.name} is dotted only in part: it has {len(example.dots)} dots, and about {missing} "
            "objects like them have none and would be learned as background"
        )
    return rays


def _train_learned(
    model: Model,
    pieces: list[Piece],
    rays: list[np.ndarray],
    rng: np.random.Generator,
    progress: Progress,
    hand_out: Callable[[Model], None],
) -> Model:
    """Tune the network without the held-out dots, check it on them, and finish on all."""
    assert isinstance(model.surface, LearnedSurface)
    # The network goes on being asked for the outlines that it gave at the start, so as not to forget how.
    inputs = {piece.view: (planes(piece.view), lengths) for piece, lengths in zip(pieces, rays, strict=True)}

    def lessons(some: list[Piece]) -> list[Lesson]:
        return [
            Lesson(inputs[p.view][0], p.known.astype(np.float32), p.dots, inputs[p.view][1], p.classes) for p in some
        ]

    learn, check = hold_out(pieces, model.viewer.camera.video)
    start = unet.widened(model.surface.weights, inputs[pieces[0].view][0].shape[2], len(model.class_names))
    tuner = Tuner(start, steps_for(model.dots), Variety(turn=not model.viewer.camera.video), rng)
    hand_out(replace(model, surface=LearnedSurface(tuner.advance(lessons(learn), _FIRST_MODEL, progress))))

    early, _ = _adapted(model, tuner.advance(lessons(learn), _CHECK, progress), learn, rng)
    early = replace(early, held_out=_checked(early, check, [early.surface.survey(p.view) for p in check]))
    hand_out(early)
    final, _ = _adapted(model, tuner.advance(lessons(pieces), 1.0, progress), pieces, rng)
    return replace(final, held_out=early.held_out)


def _adapted(model: Model, weights: unet.Weights, pieces: list[Piece], rng: np.random.Generator):
    surface = LearnedSurface(weights)
    samples = [_sample(piece, surface.survey(piece.view)) for piece in pieces]
    tuples = ssvm.fit(samples, ADAPTING, rng, prior=model.tuples)
    return replace(model, surface=surface, tuples=tuples, bias=ssvm.counting_bias(samples, tuples)), samples


def _train_raw(
    model: Model,
    pieces: list[Piece],
    learning: ssvm.Learning,
    rng: np.random.Generator,
    progress: Progress,
    hand_out: Callable[[Model], None],
) -> Model:
    """The paper's method: once without the held-out dots, to check it, and once on all."""
    surface = RawSurface.fitted(
        [p.view for p in pieces], [p.taught for p in pieces], model.viewer.working_diameter, rng
    )
    surveys = {p.view: surface.survey(p.view) for p in each(pieces, "", part(progress, "", 0.0, 0.1))}

    def fitted(some: list[Piece], report: Progress) -> Model:
        samples = [_sample(piece, surveys[piece.view]) for piece in some]
        if not any(sample.dots.any() for sample in samples):
            raise UnclumpError("no dot lies on anything brighter or darker than its surroundings")
        tuples = ssvm.fit(samples, learning, rng, progress=report)
        return replace(model, surface=surface, tuples=tuples, bias=ssvm.counting_bias(samples, tuples))

    learn, check = hold_out(pieces, model.viewer.camera.video)
    early = fitted(learn, part(progress, "", 0.1, 0.5))
    early = replace(early, held_out=_checked(early, check, [surveys[piece.view] for piece in check]))
    hand_out(early)
    return replace(fitted(pieces, part(progress, "", 0.5, 1.0)), held_out=early.held_out)


def _sample(piece: Piece, survey: Survey) -> ssvm.Sample:
    return survey.sample(piece.dots, piece.known, piece.core)


def _checked(model: Model, pieces: list[Piece], surveys: list[Survey]) -> Score | None:
    """The model's score on the known parts of some pieces. A pair across the edge goes where its dot is."""
    scores = []
    for piece, survey in zip(pieces, surveys, strict=True):
        found, sizes = choose(model, survey, piece.view.rect).centres, piece.view.sizes
        radius = model.viewer.working_diameter / 2 * (1 if sizes is None else values_at(sizes, piece.dots))
        partners, taught = match(found, piece.dots, radius), piece.teaches(piece.dots)
        matched, true = int((partners[taught] >= 0).sum()), int(taught.sum())
        count = matched + int(piece.teaches(np.delete(found, partners[partners >= 0], 0)).sum())
        scores.append(Score(1, count, true, matched, abs(count - true)))
    return total(scores) if scores else None
