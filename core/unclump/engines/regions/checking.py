"""What a model finds in the dotted pieces, and its score on their dots."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unclump.data.geometry import values_at
from unclump.engines.regions.octaves import chosen
from unclump.engines.regions.parameters import ModelParameters
from unclump.engines.regions.pieces import Piece
from unclump.engines.regions.sightings import joined, sighted
from unclump.evaluation import Score, match, total
from unclump.parallel import parallel_map
from unclump.progress import Progress, silent


class Guesses(NamedTuple):
    """The objects found in one piece, in its pixels."""

    piece: Piece
    centres: np.ndarray
    diameters: np.ndarray
    chances: np.ndarray


def guesses_in(
    model: ModelParameters, pieces: Sequence[Piece], others: Sequence[Piece] = (), progress: Progress = silent
) -> list[Guesses]:
    """For each of the pieces at the working scale. `others` are those of the other octaves."""
    partners = [
        [other for other in others if other.example == piece.example and other.meets(piece)] for piece in pieces
    ]
    needed = [*pieces, *dict.fromkeys(other for some in partners for other in some)]
    sightings = parallel_map(
        lambda own: sighted(model, own.view, own.core if own.view.octave else own.view.rect)[0], needed, "", progress
    )
    seen, every = dict(zip(needed, sightings, strict=True)), []
    for piece, some in zip(pieces, partners, strict=True):
        choice = chosen(joined(seen[own] for own in sorted((piece, *some), key=lambda own: own.view.octave)), model)
        centres = piece.view.from_image(choice.objects.centres)
        rows = centres, choice.objects.diameters * piece.view.scale.mean(), choice.chances
        every.append(Guesses(piece, *(own[piece.view.rect.grown(2).holds(centres)] for own in rows)))
    return every


def score_of(guesses: Sequence[Guesses], diameter: float) -> Score:
    """On the known parts of the pieces. A pair across the edge goes where its dot is."""

    def scored(piece: Piece, found: np.ndarray) -> Score:
        sizes = piece.view.sizes
        radius = diameter / 2 * (1 if sizes is None else values_at(sizes, piece.dots))
        partners, taught = match(found, piece.dots, radius), piece.teaches(piece.dots)
        matched, true = int((partners[taught] >= 0).sum()), int(taught.sum())
        count = matched + int(piece.teaches(np.delete(found, partners[partners >= 0], 0)).sum())
        return Score(1, count, true, matched, abs(count - true))

    return total(scored(own.piece, own.centres) for own in guesses)
