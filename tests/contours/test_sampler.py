"""The chain, against exact enumeration on tiny graphs."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

import piles
import unclump
from unclump.engines.contours import sampler
from unclump.engines.contours.decision import first_choice
from unclump.engines.contours.sampler import NOISE, Lists, Posterior

NODES, CANDIDATES = 5, 3


def tiny(seed):
    """A random posterior, and the energy of each of its labellings, worked out from the definition."""
    rng = np.random.default_rng(seed)
    gains = np.where(rng.random((NODES, CANDIDATES)) < 0.7, rng.normal(0.5, 0.8, (NODES, CANDIDATES)), np.nan)
    costs, clashes = rng.uniform(0, 2, CANDIDATES), np.triu(rng.uniform(0, 1.5, (CANDIDATES,) * 2), 1)
    bonds = np.triu(rng.uniform(0.1, 0.8, (NODES, NODES)) * (rng.random((NODES, NODES)) < 0.6), 1)
    holding = np.triu(rng.uniform(0.2, 0.8, (NODES, NODES)), 1) * (bonds > 0)

    def lists(table, present):
        return Lists.of(len(table), *np.nonzero(present), table[present])

    others = ~np.eye(CANDIDATES, dtype=bool)
    posterior = Posterior(
        costs,
        lists(gains, ~np.isnan(gains)),
        lists(gains.T, ~np.isnan(gains.T)),
        lists(clashes + clashes.T, others),
        lists(bonds + bonds.T, bonds + bonds.T > 0),
        lists(holding + holding.T, bonds + bonds.T > 0).values,
        lists(others, others)._replace(values=np.tile([0.3, 1.0], CANDIDATES)),
    )
    energies = {}
    for labels in product(range(NOISE, CANDIDATES), repeat=NODES):
        objects = sorted(set(labels) - {NOISE})
        energy = costs[objects].sum() + sum(clashes[pair] for pair in combinations(objects, 2))
        energy += (bonds * np.not_equal.outer(labels, labels)).sum()
        energy -= sum(gains[node, label] for node, label in enumerate(labels) if label != NOISE)
        if not np.isnan(energy):
            energies[labels] = energy
    return posterior, energies


@pytest.mark.parametrize("exchanges", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_the_chain_visits_each_labelling_as_often_as_the_posterior_says(seed, exchanges):
    (posterior, energies), heat, draws = tiny(seed), 0.8, 20_000
    labels, rng, visits = np.full(NODES, NOISE), np.random.default_rng(seed), Counter()
    for _ in range(draws):
        sampler.walk(posterior, labels, np.array([heat]), 60, exchanges, rng)
        visits[tuple(labels.tolist())] += 1
    exact = np.exp(-np.array(list(energies.values())) / heat)
    exact /= exact.sum()
    seen = np.array([visits[labels] for labels in energies]) / draws
    assert seen.sum() == pytest.approx(1)
    chance_error = np.sqrt(2 * exact / np.pi / draws).sum()  # that of as many independent draws
    assert np.abs(seen - exact).sum() < 1.5 * chance_error


@pytest.mark.parametrize("seed", range(20))
def test_slow_annealing_returns_the_best_labelling(seed):
    posterior, energies = tiny(seed)
    best = sampler.anneal(posterior, np.full(NODES, NOISE), 3000, np.random.default_rng(seed))
    assert energies[tuple(best.tolist())] == pytest.approx(min(energies.values()))


def test_the_best_state_is_kept_when_the_chain_moves_on():
    posterior, energies = tiny(0)
    labels = np.full(NODES, NOISE)
    best = sampler.walk(posterior, labels, np.array([5.0]), 20_000, 0.5, np.random.default_rng(0))
    assert energies[tuple(best.tolist())] == min(energies.values()) < energies[tuple(labels.tolist())]


def test_the_chain_repairs_a_deliberately_wrong_start():
    search = unclump.Matcher([piles.template()]).search(unclump.Image.from_array(piles.pile(1).pixels))
    right = first_choice(search).sampled(40, np.random.default_rng(0))
    posterior, wrong = right.posterior, np.full(len(right.labels), NOISE)
    for candidate in np.argsort(-right.odds):  # every curvelet goes to the worst candidate that will have it
        wrong[posterior.claims.row(candidate)] = candidate
    assert (wrong == right.labels)[right.labels != NOISE].mean() < 0.2

    repaired, again = (sampler.anneal(posterior, wrong, 150, np.random.default_rng(1)) for _ in range(2))
    assert piles.right_labels(repaired, np.unique(right.labels, return_inverse=True)[1] - 1).mean() > 0.95
    assert len(set(repaired)) == len(set(right.labels))
    assert (repaired == again).all()
