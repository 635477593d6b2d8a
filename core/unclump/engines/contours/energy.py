"""The posterior over partitions of the curvelets (the paper's equations 2 to 4), in log odds.

An object costs the scorer's odds against it, which hold the prior on the count and the likelihood of the fit.
It also pays for every curvelet along it that it does not own: the completeness term. Unowned curvelets pay
as noise, neighbours that carry each other on pay to differ, and two objects cannot lie in one place.
"""

import numpy as np

from unclump.engines.contours.candidates import Candidates
from unclump.engines.contours.claims import Claims
from unclump.engines.contours.curvelets import Curvelets
from unclump.engines.contours.sampler import Lists, Posterior
from unclump.nn.trunk import sigmoid

TWINS = 0.58  # two outlines with more overlap than this are of one object
_RIVALS = 0.12  # and with more than this, one may be exchanged for the other
_WHOLE = 14.0  # what owning the curvelets of a whole outline is worth
_INDIFFERENT = 0.42  # the fit at which a curvelet may as well be noise
_FAINT = 0.25  # a faint one must fit better, as if it had this much more of the mass that it lacks
_FORFEIT = 3.0  # the multiple of its odds that an object loses with all its curvelets, so that sharing never pays
_NOISE = 3.0  # what it costs to leave the curvelets of a whole outline as noise
_ENOUGH = 0.35  # the share of an outline at which that pays for an object's prior cost
_BOND = 0.3  # what it costs that a clear, smooth contour changes its label
_CLASH = 40.0  # more than any object is worth
_DOUBTFUL = 1.5  # log odds; what an outline has above this counts only as far as it is accurate
_CERTAIN = 8.0  # and beyond this much more, nothing is gained
_BARELY = 0.45  # the expected overlap of an outline that is barely right
_HOLDING = (0.15, 0.6)  # the chance that two curvelets that vote alike move as one, and more if they run smoothly
_TIGHTNESS = 6.0  # what a perfect outline is worth over a barely right one


def log_odds(verdicts: np.ndarray) -> np.ndarray:
    """What speaks for each candidate: that it is real and, if so, that it is outlined well.

    Two loose outlines of one object, each surely real, must be worth less than one good one.
    """
    real, accuracy = (
        verdicts[:, 0].astype(float),
        np.clip(2 * sigmoid(verdicts[:, 1].astype(float)) - 2 * _BARELY, 0, None) ** 2,
    )
    surplus = 0.5 * np.clip(real - _DOUBTFUL, 0, _CERTAIN) + _TIGHTNESS * sigmoid(real - _DOUBTFUL)
    return np.minimum(real, _DOUBTFUL) + accuracy * surplus


def overlaps(one: Candidates, other: Candidates, pairs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The intersection over union of pairs, from the share of the first that lies in the second."""
    both = np.minimum(shares * one.areas[pairs[0]], other.areas[pairs[1]])
    return both / (one.areas[pairs[0]] + other.areas[pairs[1]] - both + 1e-9)


def posterior_of(
    candidates: Candidates, odds: np.ndarray, claims: Claims, curvelets: Curvelets, perimeter: float, exchanges: bool
) -> Posterior:
    """`perimeter` is that of a typical object. Only a chain needs the rivals for `exchanges`, which are many."""
    count, nodes = len(candidates), len(curvelets)
    masses, lengths = curvelets.masses[claims.curvelets], curvelets.lengths[claims.curvelets]
    surplus = masses * claims.fits - _INDIFFERENT * (masses + _FAINT * (lengths - masses))
    shares = surplus / (1 - _INDIFFERENT) / perimeter
    held = np.bincount(claims.candidates, shares.clip(0), count)
    gains = _WHOLE * shares + shares.clip(0) * (_FORFEIT * odds.clip(0) / (held + 1e-9))[claims.candidates]
    costs = np.bincount(claims.candidates, gains.clip(0), count) - odds - _NOISE * (held - _ENOUGH)
    clashes, rivals = _rivalries(candidates, odds, _RIVALS if exchanges else TWINS)
    by_curvelet = Lists.of(nodes, claims.curvelets, claims.candidates, gains)
    by_candidate = Lists.of(count, claims.candidates, claims.curvelets, gains)
    return Posterior(costs, by_curvelet, by_candidate, clashes, *_bonds(curvelets, claims, odds), rivals)


def _rivalries(candidates: Candidates, odds: np.ndarray, least: float) -> tuple[Lists, Lists]:
    """The clashes between twins; and the chances of proposing each exchange, by overlap and by odds."""
    count, pairs = len(candidates), candidates.near(candidates)
    pairs = pairs[:, pairs[0] < pairs[1]]
    boxes, areas = candidates.boxes[pairs], candidates.areas[pairs]
    most = (boxes[..., 2:].min(0) - boxes[..., :2].max(0)).prod(1)  # that the two can have in common
    pairs = pairs[:, most > least * (areas.sum(0) - most)]
    shared = overlaps(candidates, candidates, pairs, candidates.hold(pairs[1], candidates.inner, pairs[0]).mean(1))
    (one, other), shared = np.hstack([pairs, pairs[::-1]]), np.tile(shared, 2)
    twins, close = shared > TWINS, shared > least
    rivals = Lists.of(count, one[close], other[close], (shared * (sigmoid(odds[other]) + 0.02))[close])
    sums, sizes = np.append(0, rivals.values.cumsum()), np.diff(rivals.starts)
    chances = (sums[1:] - sums[rivals.starts[:-1]].repeat(sizes)) / np.diff(sums[rivals.starts]).repeat(sizes)
    return Lists.of(count, one[twins], other[twins], np.full(twins.sum(), _CLASH)), rivals._replace(values=chances)


def _bonds(curvelets: Curvelets, claims: Claims, odds: np.ndarray) -> tuple[Lists, np.ndarray]:
    """Between neighbours that vote alike at all: what it costs to part them, and the chance that they move as one."""
    pairs, smoothness = curvelets.graph
    alike = _collaboration(pairs, claims, odds, len(curvelets))
    clear = np.minimum(curvelets.masses / curvelets.lengths, 1)[pairs].min(1)
    linked = np.tile(alike > 0, 2)
    these, those = np.vstack([pairs, pairs[:, ::-1]])[linked].T
    costs, holding = (
        Lists.of(len(curvelets), these, those, np.tile(values, 2)[linked])
        for values in (_BOND * (smoothness * clear) ** 3, alike * (_HOLDING[0] + _HOLDING[1] * smoothness))
    )
    return costs, holding.values


def matching_rows(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every i and j for which left[i] equals right[j]."""
    order = np.argsort(right, kind="stable")
    first, last = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    i = np.repeat(np.arange(len(left)), last - first)
    return i, order[np.arange(len(i)) + np.repeat(last - (last - first).cumsum(), last - first)]


def _collaboration(pairs: np.ndarray, claims: Claims, odds: np.ndarray, nodes: int) -> np.ndarray:
    """For pairs of curvelets, the share of their votes that go to the same candidates."""
    votes = claims.fits * sigmoid(odds[claims.candidates])
    votes /= np.bincount(claims.curvelets, votes, nodes)[claims.curvelets] + 1e-12
    pair, claim = matching_rows(pairs[:, 0], claims.curvelets)
    both, fellow = matching_rows(
        claims.candidates[claim] * nodes + pairs[pair, 1], claims.candidates * nodes + claims.curvelets
    )
    return np.bincount(pair[both], np.minimum(votes[claim[both]], votes[fellow]), len(pairs))
