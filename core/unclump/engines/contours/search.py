"""Gathering candidates in one image: votes, fits, and more votes from the edges that are left over."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from unclump.engines.contours.candidates import Candidates
from unclump.engines.contours.claims import Claims
from unclump.engines.contours.edge_image import EdgeImage
from unclump.engines.contours.edges import Plane
from unclump.engines.contours.fitting import FIRST_FIT, LOOSE_FIT, STIFF_FIT, fitted
from unclump.engines.contours.partition import Partition
from unclump.engines.contours.pattern import POINTS
from unclump.engines.contours.poses import Proposals, are_new
from unclump.engines.contours.rpm import Annealing
from unclump.engines.contours.sampler import NOISE
from unclump.engines.contours.scales import Scales
from unclump.engines.contours.sweep import Sweep
from unclump.engines.contours.voting import curvelet_votes
from unclump.nn.trunk import sigmoid
from unclump.parallel import batches, parallel_map
from unclump.progress import Progress, part

_TRIES = 9  # proposals in a round, for each outline's length of unexplained edge
_FEWEST = 40  # so that an image with few edges is still searched well
_ALIKE, _SAME = 0.15, 0.035  # how near two proposals, and two fits, may be
_HOPELESS = -5.0  # log odds
BEYOND_DOUBT = 2.0  # log odds; another round will not unseat such an object
_WELL_OUTLINED = 0.9  # the expected overlap of an object whose rivals are not worth another fit
_CLAIMED = 0.12  # the weight of a curvelet that an object owns
_LEEWAY = 1.06  # by which a fit may pass the ends of a range
_SWOLLEN = 2.0  # the most that a fit's area may differ from that of the shape at rest
_AT_ONCE = 96  # outlines


@dataclass(frozen=True)
class Method:
    """Which parts of the engine run. The benchmark leaves each out in turn, to measure its worth."""

    group: int = 3  # the most curvelets that vote together
    dense: bool = True  # whether whole outlines vote too
    fitted: bool = True  # whether TPS-RPM follows the votes
    sweeps: int = 20  # the length of the chain


@dataclass
class Search:
    """The candidates so far. Scales are relative to the patterns."""

    view: EdgeImage
    sweeps: Sequence[Sweep]  # one for each pattern
    method: Method
    voted: list[tuple[int, Proposals]] = field(default_factory=list)  # by curvelets, for each pattern
    _parts: list[tuple[Candidates, Claims]] = field(default_factory=list)
    _tried: dict[tuple[int, float], np.ndarray] = field(default_factory=dict)

    @property
    def candidates(self) -> Candidates:
        return self._joined()[0]

    @property
    def claims(self) -> Claims:
        return self._joined()[1]

    def _joined(self) -> tuple[Candidates, Claims]:
        if len(self._parts) > 1:
            lots, claims = map(list, zip(*self._parts, strict=True))
            self._parts = [(Candidates.joined(lots), Claims.joined(claims, [len(lot) for lot in lots]))]
        return self._parts[0]

    @cached_property
    def _body(self) -> np.ndarray:
        return self.view.maps[..., Plane.BODY].copy()

    def propose(self, scales: Scales, partition: Partition | None, fresh: bool, progress: Progress) -> None:
        """One round of votes, which favours the curvelets that the partition leaves as noise.

        Curvelets vote only for `fresh` scales, and bent shapes are tried only after the first round.
        """
        curvelets, method = self.view.curvelets, self.method
        labels = np.full(len(curvelets), NOISE) if partition is None else partition.labels
        free = np.where(labels == NOISE, 1, _CLAIMED)
        for kind, sweep in enumerate(self.sweeps):
            start, middle, end = (kind + np.array([0, 0.4, 1])) / len(self.sweeps)
            length, parts = sweep.pattern.perimeter * np.sqrt(scales[0] * scales[1]), []
            count = _FEWEST + int(_TRIES * (curvelets.masses @ free) / length)
            if fresh:
                votes = curvelet_votes(curvelets, sweep.pattern, sweep.ranges, scales, 3 * count, method.group)
                self.voted.append((kind, top := votes.best(count, _ALIKE)))
                parts.append(top.take(slice(count // 3)) if method.dense else top)
            if method.dense:
                voting, bent = part(progress, "Voting", start, middle), partition is not None
                parts.append(
                    sweep.votes(curvelets, free, self._body, scales, bent, 2 * count, voting).best(count, _ALIKE)
                )
            starts = Proposals.joined(parts)
            outlines, hands, _ = starts.take(self._untried(kind, starts.outlines, _ALIKE / 2))
            selves = np.full(len(hands), NOISE)
            self._admit(kind, outlines, hands, labels, selves, FIRST_FIT, part(progress, "Fitting", middle, end))

    def polish(self, partition: Partition, last: bool, progress: Progress) -> None:
        """Fit the objects and their rivals again, each to its own curvelets and those that are free.

        Each starts afresh, loosely, from where the scorer would have it. The `last` time it also goes on from where it
        is, and starts stiffly, which keeps a hidden part from shrinking onto the edge that hides it.
        """
        every, chosen = partition.candidates, partition.chosen
        worth = np.append(chosen, np.argsort(-partition.odds, kind="stable"))
        worth = worth[are_new(every.outlines[worth], _ALIKE, len(chosen))]
        owners = partition.owners_of(worth)
        finished = (partition.odds > BEYOND_DOUBT) & (sigmoid(every.verdicts[:, 1]) > _WELL_OUTLINED)
        hopeful = (owners == worth) | (owners == NOISE) | ~finished[owners]
        for kind, sweep in enumerate(self.sweeps if self.method.fitted else ()):
            own = hopeful & (every.kinds[worth] == kind)
            some, selves = every.take(worth[own]), owners[own]
            rests = sweep.pattern.at_rest(some.corrected, some.hands)[0]
            fits = (
                [(rests, STIFF_FIT), (rests, LOOSE_FIT), (some.outlines, LOOSE_FIT)] if last else [(rests, LOOSE_FIT)]
            )
            for n, (starts, annealing) in enumerate(fits):
                start, end = (kind + np.array([n, n + 1]) / len(fits)) / len(self.sweeps)
                refitting = part(progress, "Fitting", start, end)
                self._admit(kind, starts, some.hands, partition.labels, selves, annealing, refitting)

    def _admit(
        self,
        kind: int,
        starts: np.ndarray,
        hands: np.ndarray,
        labels: np.ndarray,
        selves: np.ndarray,
        annealing: Annealing,
        progress: Progress,
    ) -> None:
        """Fit outlines, scorer those that are new and within the ranges, and keep those that have some hope."""
        pattern, targets, outlines = self.sweeps[kind].pattern, self.view.curvelets.sparse_targets, starts.copy()
        targets = targets._replace(owners=labels[targets.owners])

        def fit(some: slice) -> None:
            outlines[some] = fitted(pattern, starts[some], hands[some], targets, selves[some], annealing)

        def scorer(some: slice) -> tuple[Candidates, Claims]:
            judged = Candidates.judged(self.view, kind, pattern, outlines[some], hands[some])
            hopeful = judged.take(judged.verdicts[:, 0] > _HOPELESS)
            return hopeful, hopeful.claims(self.view.curvelets)

        parallel_map(fit, batches(len(starts) * self.method.fitted, _AT_ONCE), "", part(progress, "Fitting", 0, 0.5))
        kept = self._within_ranges(kind, outlines, hands)
        kept[kept] = self._untried(kind, outlines[kept], _SAME)
        outlines, hands = outlines[kept], hands[kept]
        self._parts += parallel_map(scorer, batches(len(outlines), _AT_ONCE), "", part(progress, "Judging", 0.5, 1))

    def _within_ranges(self, kind: int, outlines: np.ndarray, hands: np.ndarray) -> np.ndarray:
        pattern, ranges = self.sweeps[kind].pattern, self.sweeps[kind].ranges
        turns, (least, most) = pattern.at_rest(outlines, hands)[1], ranges.scale or (0, np.inf)
        swelling = pattern.areas(outlines) / (np.abs(turns) ** 2 + 1e-12)
        sized = (np.abs(turns) > least / _LEEWAY) & (np.abs(turns) < most * _LEEWAY)
        turned = np.abs(np.angle(turns / ranges.heading)) <= ranges.swing + np.log(_LEEWAY)
        return sized & turned & (swelling < _SWOLLEN) & (swelling > 1 / _SWOLLEN)

    def _untried(self, kind: int, outlines: np.ndarray, tolerance: float) -> np.ndarray:
        earlier = self._tried.get((kind, tolerance), np.zeros((0, POINTS), complex))
        new = are_new(np.vstack([earlier, outlines]), tolerance, len(earlier))[len(earlier) :]
        self._tried[kind, tolerance] = np.vstack([earlier, outlines[new]])
        return new
