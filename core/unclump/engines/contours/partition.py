"""Which candidates are objects, and which curvelets each of them owns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unclump.engines.contours import sampler
from unclump.engines.contours.candidates import Candidates
from unclump.engines.contours.claims import Claims
from unclump.engines.contours.curvelets import Curvelets
from unclump.engines.contours.energy import log_odds, posterior_of
from unclump.engines.contours.sampler import NOISE, Posterior


@dataclass(frozen=True, eq=False)
class Partition:
    candidates: Candidates
    claims: Claims
    odds: np.ndarray  # of each candidate
    posterior: Posterior
    labels: np.ndarray  # of each curvelet: a candidate, or NOISE

    @classmethod
    def greedy(
        cls, candidates: Candidates, claims: Claims, verdicts: np.ndarray, curvelets: Curvelets, exchanges: bool = False
    ) -> Partition:
        """The best candidate first, then each next best that still pays for itself. A chain needs `exchanges`."""
        odds = log_odds(verdicts)
        order = np.argsort(-odds, kind="stable")
        perimeter = np.median(candidates.lengths[order[: max(1, (odds > 0).sum())]]) if len(order) else 1.0
        posterior = posterior_of(candidates, odds, claims, curvelets, float(perimeter), exchanges)
        return cls(candidates, claims, odds, posterior, sampler.greedy(posterior, order))

    def sampled(self, sweeps: int, rng: np.random.Generator) -> Partition:
        """The best state of a chain that starts here."""
        return replace(self, labels=sampler.anneal(self.posterior, self.labels, sweeps, rng))

    @cached_property
    def chosen(self) -> np.ndarray:
        return np.unique(self.labels[self.labels != NOISE])

    def owners_of(self, some: np.ndarray) -> np.ndarray:
        """For each of some candidates, the object that owns most of its curvelets, or NOISE if none has half."""
        candidates, owners = self.claims.candidates, self.labels[self.claims.curvelets]
        pairs, shares = np.unique(np.column_stack([candidates, owners]), axis=0, return_counts=True)
        most = pairs[2 * shares > np.bincount(candidates)[pairs[:, 0]]]
        result = np.full(len(self.candidates), NOISE)
        result[most[:, 0]] = most[:, 1]
        result[self.chosen] = self.chosen
        return result[some]
