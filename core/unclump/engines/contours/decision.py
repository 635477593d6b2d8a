"""Choosing among the candidates: roughly between rounds of votes, and with all the evidence at the end."""

import numpy as np

from unclump.engines.contours import scorer
from unclump.engines.contours.candidates import Candidates
from unclump.engines.contours.context import context_of
from unclump.engines.contours.curvelets import Curvelets
from unclump.engines.contours.partition import Partition
from unclump.engines.contours.sampler import NOISE
from unclump.engines.contours.search import BEYOND_DOUBT, Search

# Log odds
_WORTH_A_LOOK = -2.0
_LENIENCE = 0.5  # doubtful objects, too, explain what is missing from others
_VIABLE = -3.5
_CLUTTER = 2.0  # against every candidate, where most edges belong to no object
_ODDNESS = 6.0  # against one that is e times too distorted

_CLUTTERED = (0.45, 0.8)  # the shares of unowned edge at which that first counts, and counts in full
_FRUITFUL = 1.05  # objects for each sure one that was known before, above which another round is worth it
_ODD = 2.0  # a misfit this many times the usual is too much
_QUORUM = 4  # objects enough to say what is usual
_EXACT = 0.004  # a misfit that is as good as none


def first_choice(search: Search) -> Partition:
    """The greedy choice, by what each candidate's own strip shows."""
    return _greedy(search, search.candidates.verdicts, _WORTH_A_LOOK)


def contexts(search: Search, looks: np.ndarray) -> np.ndarray:
    """What the likely objects say of each candidate."""
    verdicts, least = search.candidates.verdicts + np.array([_LENIENCE, 0]), _WORTH_A_LOOK / 2 + _LENIENCE
    chosen = np.flatnonzero(verdicts[:, 0] > least)[_greedy(search, verdicts, least).chosen]
    return context_of(search.view, search.candidates, search.claims, chosen, looks)


def last_choice(search: Search, looks: np.ndarray, rng: np.random.Generator) -> Partition:
    """The chain's best partition, once each candidate has been weighed among the rest."""
    every, curvelets = search.candidates, search.view.curvelets
    verdicts = scorer.reconsider(scorer.scorer_weights(), every.verdicts, contexts(search, looks))
    verdicts[:, 0] -= _doubts(every, _greedy(search, verdicts, 0), curvelets)
    return _greedy(search, verdicts, _VIABLE, exchanges=True).sampled(search.method.sweeps, rng)


def is_settled(before: Partition, after: Partition, curvelets: Curvelets) -> bool:
    """Whether a round of votes has left hardly any object new or doubtful, and too few edges for another round."""
    sure = min(len(before.chosen), int((after.odds[after.chosen] > BEYOND_DOUBT).sum()))
    return len(after.chosen) <= _FRUITFUL * sure and _unowned(after, curvelets) < _CLUTTERED[0]


def _unowned(partition: Partition, curvelets: Curvelets) -> float:
    return float(curvelets.masses[partition.labels == NOISE].sum() / (curvelets.masses.sum() + 1))


def _greedy(search: Search, verdicts: np.ndarray, least: float, exchanges: bool = False) -> Partition:
    likely = verdicts[:, 0] > least
    some, claims = search.candidates.take(likely), search.claims.of_those(likely)
    return Partition.greedy(some, claims, verdicts[likely], search.view.curvelets, exchanges)


def _doubts(every: Candidates, sure: Partition, curvelets: Curvelets) -> np.ndarray:
    """Two priors that simulated piles do not teach strongly enough.

    The more unexplained edges there are, the more of them line up by chance. And among objects that are
    all alike, one that is far more distorted is a stranger.
    """
    doubts, objects = (
        np.full(len(every), np.interp(_unowned(sure, curvelets), _CLUTTERED, (0, _CLUTTER))),
        sure.candidates.take(sure.chosen),
    )
    for kind in np.flatnonzero(np.bincount(objects.kinds) >= _QUORUM):
        limit, own = _ODD * (np.median(objects.misfits[objects.kinds == kind]) + _EXACT), every.kinds == kind
        doubts[own] += _ODDNESS * np.log(np.maximum(every.misfits[own] / limit, 1))
    return doubts
