"""The two ways of fitting a model to dotted pieces: the learned surface, and the paper's raw one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from unclump.data.geometry import Rect
from unclump.engines.regions import ssvm
from unclump.engines.regions.candidates import RegionCandidates
from unclump.engines.regions.checking import guesses_in, score_of
from unclump.engines.regions.learned import LearnedSurface, fit_tuples
from unclump.engines.regions.model import Model
from unclump.engines.regions.network.crops import SEEN, TrainingSample
from unclump.engines.regions.network.network import Network
from unclump.engines.regions.network.tuning import Tuner, augmentation_for, schedule_for
from unclump.engines.regions.pieces import Piece, hold_out, without
from unclump.engines.regions.raw import RawSurface
from unclump.engines.regions.shapes import DottedShapes, sample_of
from unclump.errors import UnclumpError
from unclump.evaluation import Score
from unclump.parallel import parallel_map
from unclump.progress import Progress, each, part

PAPER = ssvm.SvmSettings(cost=0.04, passes=30, rounds=4, sharing=20, detail=0.5)
_ADAPTING = ssvm.SvmSettings(cost=0.05, passes=8, penalty="unscaled", rounds=1)
_FEW_DOTS, _PILES = 1500, 100  # with fewer dots, the SVM also learns from so many piled crops
_GUESSED = 0.3  # how far the outliner's own outlines are trusted, if the user has drawn none
_MARKED = 0.4
_HELD_OUT_SAY = 0.6  # in the raw surface's bias
_FIRST, _SECOND = 0.1, 0.6  # the shares of the network's steps after which a model is handed out
_EARLY_DOTS, _FINAL_DOTS = 600, 6000  # enough to fit the SVM of a model on the way, and of the last


@dataclass(frozen=True)
class TrainingRun:
    """What both ways are given."""

    model: Model  # the built-in one, already looking at the user's images
    pieces: list[Piece]  # at the working scale
    others: list[Piece]  # at the other octaves
    shapes: list[DottedShapes]
    rng: np.random.Generator
    progress: Progress
    hand_out: Callable[[Model], None]

    def stage(self, start: float, end: float) -> Progress:
        return part(self.progress, "", start, end)


def fit_learned(run: TrainingRun, starting_f1: float, earlier_dots: int) -> Model:
    """Tune the finder without the held-out dots, check it on them, and finish on all."""
    model, upright = run.model, run.model.preprocessor.camera.video
    assert isinstance(model.surface, LearnedSurface)
    outliner, outlined = model.surface.outliner, any(shapes.drawn.any() for shapes in run.shapes)
    guessed = 0.0 if outlined else _GUESSED
    everything = [sample_of(piece, run.shapes[piece.example], guessed) for piece in run.pieces + run.others]
    samples = dict(zip((piece.view for piece in run.pieces + run.others), everything, strict=True))

    def narrowed(piece: Piece) -> TrainingSample:
        known, sample = piece.answered.astype(np.float32), samples[piece.view]
        return replace(sample, known=known, trust=sample.trust * known)

    def adapted(
        finder: Network, pieces: list[Piece], enough: int, progress: Progress, piles: Sequence[TrainingSample] = ()
    ) -> Model:
        surface = LearnedSurface(finder, finder if outlined else outliner)

        def taught(piece: Piece) -> ssvm.SvmSample:
            seen = np.interp(samples[piece.view].sizes, *SEEN) > 0.5
            return surface.survey(piece.view).sample(piece.dots[seen], piece.known, piece.core)

        own = parallel_map(taught, _with_about(enough, pieces, run.rng), "", progress)
        tuples = fit_tuples(own + parallel_map(partial(_crop_sample, surface), piles), _ADAPTING, run.rng, model.tuples)
        return replace(model, surface=surface, tuples=tuples, bias=ssvm.counting_bias(own, tuples, model.bias))

    learn, check = hold_out(run.pieces, upright)
    learning = [narrowed(piece) for piece in learn + [without(piece, check) for piece in run.others]]
    start = model.surface.finder.widened(everything[0].planes.shape[2], len(model.class_names))
    pixels = sum(int(piece.answered.sum()) for piece in run.pieces)
    augmentation = replace(augmentation_for(everything, upright), marked=_MARKED * outlined)
    schedule = schedule_for(model.dots - earlier_dots, pixels, len(model.class_names), starting_f1, augmentation.piled)
    tuner = Tuner(start, schedule, augmentation, run.rng)
    for begin, end in ((0.0, _FIRST), (_FIRST, _SECOND)):
        early = adapted(tuner.advance(learning, end, run.stage(begin, end)), learn, _EARLY_DOTS, run.stage(end, end))
        held_out = _checked(early, check, run.others)
        run.hand_out(replace(early, held_out=held_out))
    finder = tuner.advance(everything, 1.0, run.stage(_SECOND, 0.97))
    # The network knows the clumps of a small set by heart, so they would teach the SVM nothing about doubt.
    piles = tuner.piles(everything, _PILES if model.dots < _FEW_DOTS else 0)
    return replace(adapted(finder, run.pieces, _FINAL_DOTS, run.stage(0.97, 1.0), piles), held_out=held_out)


def fit_raw(run: TrainingRun, learning: ssvm.SvmSettings) -> Model:
    """The paper's method: once without the held-out dots, to check it, and once on all."""
    pieces, preprocessor = run.pieces, run.model.preprocessor
    surface = RawSurface.fitted(
        [p.view for p in pieces], [p.taught for p in pieces], preprocessor.working_diameter, run.rng
    )
    surveys = {piece.view: surface.survey(piece.view) for piece in each(pieces, "", run.stage(0.0, 0.1))}

    def fitted(some: list[Piece], progress: Progress) -> Model:
        samples = [_sample(piece, surveys[piece.view]) for piece in some]
        if not any(sample.dots.any() for sample in samples):
            raise UnclumpError("no dot lies on anything brighter or darker than its surroundings")
        tuples = ssvm.fit(samples, learning, run.rng, progress=progress)
        return replace(run.model, surface=surface, tuples=tuples, bias=ssvm.counting_bias(samples, tuples))

    learn, check = hold_out(pieces, preprocessor.camera.video)
    early = fitted(learn, run.stage(0.1, 0.5))
    held_out = _checked(early, check)
    run.hand_out(replace(early, held_out=held_out))
    final = fitted(pieces, run.stage(0.5, 1.0))
    # This SVM is surer of the regions that it learned from than of new ones, so the held-out dots have a say.
    shift = ssvm.counting_bias([_sample(p, surveys[p.view]) for p in check], early.tuples) - early.bias if check else 0
    return replace(final, bias=final.bias + _HELD_OUT_SAY * shift, held_out=held_out)


def _with_about(dots: int, pieces: list[Piece], rng: np.random.Generator) -> list[Piece]:
    """Random pieces, until they hold this many dots."""
    shuffled = [pieces[i] for i in rng.permutation(len(pieces))]
    return shuffled[: np.searchsorted(np.cumsum([len(piece.taught) for piece in shuffled]), dots) + 1]


def _sample(piece: Piece, survey: RegionCandidates) -> ssvm.SvmSample:
    return survey.sample(piece.dots, piece.known, piece.core)


def _crop_sample(surface: LearnedSurface, crop: TrainingSample) -> ssvm.SvmSample:
    """Objects that the crop's edge cuts are left out."""
    whole = Rect(0, 0, *crop.known.shape)
    survey = surface.survey_planes(crop.planes)
    return survey.sample(crop.dots[whole.holds(crop.dots)], crop.known > 0, whole.grown(-8))


def _checked(model: Model, pieces: list[Piece], others: Sequence[Piece] = ()) -> Score | None:
    return score_of(guesses_in(model, pieces, others), model.preprocessor.working_diameter) if pieces else None
