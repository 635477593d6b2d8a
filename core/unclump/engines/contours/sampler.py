"""Swendsen-Wang cuts (Barbu and Zhu 2003) over the curvelets' labels: the paper's section 2.3.

A label is a candidate, or NOISE, and a candidate is an object while it has a curvelet. Two moves leave the
posterior unchanged. One recolours a cluster of curvelets that collaborate, which splits, merges, regroups,
bears or kills objects according to the labels before and after. The other exchanges whole objects.
"""

from typing import NamedTuple

import numpy as np

from unclump.compiled import inner, kernel

NOISE = -1
_HOT, _COLD = 0.3, 0.005  # log odds; the chain starts from a good state, which more heat would melt
_NEWCOMER = 0.02  # a cluster's vote for a candidate that is not yet an object, against 1 for noise
_EXCHANGES = 0.5  # the share of moves


class Lists(NamedTuple):
    """For each row, some items with a value each."""

    starts: np.ndarray
    items: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, count: int, rows: np.ndarray, items: np.ndarray, values: np.ndarray) -> Lists:
        order = np.argsort(rows, kind="stable")
        return cls(np.append(0, np.bincount(rows, minlength=count).cumsum()), items[order], values[order].astype(float))

    def row(self, index: int) -> np.ndarray:
        return self.items[self.starts[index] : self.starts[index + 1]]


class Posterior(NamedTuple):
    """The energy of a labelling is the costs of its objects, their clashes and the broken bonds, less the gains."""

    costs: np.ndarray  # of each candidate's being an object
    gains: Lists  # for each curvelet: the candidates that may own it, and what that saves over its being noise
    claims: Lists  # the same, for each candidate
    clashes: Lists  # for each candidate: others, and what it costs that both are objects
    bonds: Lists  # for each curvelet: its neighbours, and what it costs that their labels differ
    collaborations: np.ndarray  # for each bond: the chance that it holds a cluster together
    rivals: Lists  # for each candidate: those that it may be exchanged for, with cumulative chances


class _State(NamedTuple):
    labels: np.ndarray
    counts: np.ndarray  # of each candidate's curvelets


@inner(forceinline=True, _nrt=False)
def _gain(posterior: Posterior, curvelet: int, label: int) -> float:
    gains, value = posterior.gains, 0.0 if label == NOISE else -np.inf
    for n in range(gains.starts[curvelet], gains.starts[curvelet + 1]):
        if gains.items[n] == label:
            value = gains.values[n]
    return value


@inner(forceinline=True, _nrt=False)
def _price(posterior: Posterior, counts: np.ndarray, candidate: int) -> float:
    """What a candidate costs beside the other objects."""
    clashes, price = posterior.clashes, posterior.costs[candidate]
    for n in range(clashes.starts[candidate], clashes.starts[candidate + 1]):
        if counts[clashes.items[n]]:
            price += clashes.values[n]
    return price


@inner(_nrt=False)
def _relabel(posterior: Posterior, state: _State, curvelets: np.ndarray, labels: np.ndarray, count: int) -> float:
    """Swap the first `count` labels with those curvelets' own, and return the change in energy."""
    change, bonds = 0.0, posterior.bonds
    for i in range(count):
        curvelet, new = curvelets[i], labels[i]
        old = labels[i] = state.labels[curvelet]
        if old == new:
            continue
        change += _gain(posterior, curvelet, old) - _gain(posterior, curvelet, new)
        for n in range(bonds.starts[curvelet], bonds.starts[curvelet + 1]):
            beside = state.labels[bonds.items[n]]
            change += bonds.values[n] * (int(beside == old) - int(beside == new))
        state.labels[curvelet] = new
        if old != NOISE:
            state.counts[old] -= 1
            if not state.counts[old]:
                change -= _price(posterior, state.counts, old)
        if new != NOISE:
            if not state.counts[new]:
                change += _price(posterior, state.counts, new)
            state.counts[new] += 1
    return change


@inner()
def _state_of(posterior: Posterior, labels: np.ndarray) -> _State:
    counts = np.zeros(len(posterior.costs), np.int64)
    for label in labels:
        if label != NOISE:
            counts[label] += 1
    return _State(labels, counts)


@kernel()
def greedy(posterior: Posterior, order: np.ndarray) -> np.ndarray:
    """Labels from letting each candidate in turn take the curvelets that it fits best, if that lowers the energy."""
    claims, nodes = posterior.claims, len(posterior.gains.starts) - 1
    state = _state_of(posterior, np.full(nodes, NOISE))
    taken, labels = np.empty(nodes, np.int64), np.empty(nodes, np.int64)
    for candidate in order:
        count = 0
        for n in range(claims.starts[candidate], claims.starts[candidate + 1]):
            if claims.values[n] > _gain(posterior, claims.items[n], state.labels[claims.items[n]]):
                taken[count], labels[count] = claims.items[n], candidate
                count += 1
        if _relabel(posterior, state, taken, labels, count) >= 0:
            _relabel(posterior, state, taken, labels, count)
    return state.labels


@kernel()
def margins(posterior: Posterior, labels: np.ndarray) -> np.ndarray:
    """For each candidate, how much lower the energy is with it than without it, while the other objects stay."""
    counts, gains = _state_of(posterior, labels).counts, posterior.gains
    result = np.empty(len(counts))
    for candidate in range(len(counts)):
        result[candidate] = -_price(posterior, counts, candidate)
    for curvelet in range(len(labels)):
        for n in range(gains.starts[curvelet], gains.starts[curvelet + 1]):
            other = 0.0
            for m in range(gains.starts[curvelet], gains.starts[curvelet + 1]):
                if m != n and counts[gains.items[m]]:
                    other = max(other, gains.values[m])
            result[gains.items[n]] += max(gains.values[n] - other, 0.0)
    return result


@inner(_nrt=False)
def _cluster(
    posterior: Posterior, state: _State, heat: float, rng: np.random.Generator, work: np.ndarray, marked: np.ndarray
) -> tuple[int, float]:
    """Propose a label for a cluster. Return its size, and the log of the way back's chance over the way there's."""
    bonds, gains, (members, labels) = posterior.bonds, posterior.gains, work
    seed = members[0] = int(rng.random() * len(state.labels))
    old, count, done, marked[seed] = state.labels[seed], 1, 0, True
    while done < count:
        for n in range(bonds.starts[members[done]], bonds.starts[members[done] + 1]):
            other = bonds.items[n]
            if not marked[other] and state.labels[other] == old and rng.random() < posterior.collaborations[n]:
                members[count], marked[other] = other, True
                count += 1
        done += 1

    # Labels are drawn by the cluster's votes for them, which are the same on the way back.
    new, total, vote_new, vote_old = NOISE, 1.0, 1.0, 1.0
    for n in range(gains.starts[seed], gains.starts[seed + 1]):
        label, vote = gains.items[n], 0.0
        for member in members[:count]:
            vote += _gain(posterior, member, label)
        if vote > -np.inf:
            living = state.counts[label] > (count if label == old else 0)  # without this cluster
            vote = np.exp(min(max(vote / heat, -30.0), 30.0)) if living else _NEWCOMER
            total, vote_old = total + vote, vote if label == old else vote_old
            if rng.random() * total < vote:
                new, vote_new = label, vote
    odds = vote_old / vote_new
    for member in members[:count]:
        for n in range(bonds.starts[member], bonds.starts[member + 1]):
            if not marked[bonds.items[n]]:
                beside, cut = state.labels[bonds.items[n]], 1 - posterior.collaborations[n]
                odds *= (cut if beside == new else 1.0) / (cut if beside == old else 1.0)
    for i in range(count):
        labels[i], marked[members[i]] = new, False
    return count * (new != old), np.log(odds)


@inner(_nrt=False)
def _exchange(
    posterior: Posterior, state: _State, heat: float, rng: np.random.Generator, work: np.ndarray, marked: np.ndarray
) -> tuple[int, float]:
    """Propose that a candidate is born or dies, and that up to two of its rivals do the opposite.

    The curvelets that any of them claims are dealt out afresh, by their gains, among the objects and noise.
    """
    rivals, claims, gains, counts = posterior.rivals, posterior.claims, posterior.gains, state.counts
    first = second = third = int(rng.random() * len(counts))
    low, high = rivals.starts[first], rivals.starts[first + 1]
    for n in range(int(rng.random() * 3) if high > low else 0):
        drawn, at = rng.random(), low
        while at < high - 1 and rivals.values[at] < drawn:
            at += 1
        other = rivals.items[at]
        if (counts[other] > 0) == (counts[first] > 0):
            return 0, 0.0
        second, third = other if n == 0 else second, other

    (members, labels), count, odds = work, 0, 0.0
    for candidate in (first, second, third):
        for curvelet in claims.items[claims.starts[candidate] : claims.starts[candidate + 1]]:
            if not marked[curvelet]:
                members[count], marked[curvelet] = curvelet, True
                count += 1
    for i in range(count):
        curvelet, labels[i], before, after = members[i], NOISE, 1.0, 1.0
        chance_old, chance_new, marked[curvelet] = 1.0, 1.0, False
        for n in range(gains.starts[curvelet], gains.starts[curvelet + 1]):
            label = gains.items[n]
            is_object, turned = counts[label] > 0, (label == first) | (label == second) | (label == third)
            if is_object or turned:
                weight = np.exp(min(gains.values[n] / heat, 200.0))
                before, chance_old = (
                    before + weight * is_object,
                    weight if label == state.labels[curvelet] else chance_old,
                )
                if is_object != turned:
                    after += weight
                    if rng.random() * after < weight:
                        labels[i], chance_new = label, weight
        odds += np.log(chance_old / before * after / chance_new)

    return count * _leads_back(state, members, labels, count, (first, second, third)), odds


@inner(_nrt=False)
def _leads_back(
    state: _State, members: np.ndarray, labels: np.ndarray, count: int, turned: tuple[int, int, int]
) -> bool:
    """Whether the labels bear or kill the turned candidates and no others. Only then can an exchange undo them."""
    counts, exact = state.counts, True
    were = counts[turned[0]] > 0, counts[turned[1]] > 0, counts[turned[2]] > 0
    for sign in (1, -1):  # there and back
        for i in range(count):
            for label, step in ((labels[i], sign), (state.labels[members[i]], -sign)):
                counts[label] += step * (label != NOISE)
        if sign == 1:
            for n in range(3):
                exact &= (counts[turned[n]] > 0) != were[n]
            for i in range(count):
                old = state.labels[members[i]]
                exact &= old == NOISE or old == turned[0] or old == turned[1] or old == turned[2] or counts[old] > 0
    return exact


@kernel()
def walk(
    posterior: Posterior, labels: np.ndarray, heats: np.ndarray, steps: int, exchanges: float, rng: np.random.Generator
) -> np.ndarray:
    """Take `steps` moves at each heat, changing `labels` in place, and return the best labels that were seen."""
    state = _state_of(posterior, labels)
    work, marked = np.empty((2, len(labels)), np.int64), np.zeros(len(labels), np.bool_)
    best, stale, is_stale, behind, above = labels.copy(), np.empty(len(labels), np.int64), marked.copy(), 0, 0.0
    for heat in heats:
        for _ in range(steps):
            if rng.random() < exchanges:
                count, odds = _exchange(posterior, state, heat, rng, work, marked)
            else:
                count, odds = _cluster(posterior, state, heat, rng, work, marked)
            if not count:
                continue
            change = _relabel(posterior, state, work[0], work[1], count)
            if np.log(rng.random() + 1e-300) > odds - change / heat:
                _relabel(posterior, state, work[0], work[1], count)
                continue
            above += change
            for curvelet in work[0, :count]:
                if not is_stale[curvelet]:
                    stale[behind], is_stale[curvelet] = curvelet, True
                    behind += 1
            if above < -1e-9:
                for curvelet in stale[:behind]:
                    best[curvelet], is_stale[curvelet] = labels[curvelet], False
                behind, above = 0, 0.0
    return best


def anneal(posterior: Posterior, start: np.ndarray, sweeps: int, rng: np.random.Generator) -> np.ndarray:
    """The best labels that a cooling chain sees, in `sweeps` moves for each candidate and curvelet."""
    if not len(start) or not len(posterior.costs):
        return start
    return walk(
        posterior, start.copy(), np.geomspace(_HOT, _COLD, sweeps), len(start) + len(posterior.costs), _EXCHANGES, rng
    )
