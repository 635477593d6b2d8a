from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize

from unclump.engines.regions import ssvm
from unclump.engines.regions.inference import best_labelling, best_truth, loss_table, margins, most_violating
from unclump.engines.regions.split import split
from unclump.engines.regions.tree import accumulated

seeds = pytest.mark.parametrize("seed", range(60))
penalties = pytest.mark.parametrize("penalty", ["scaled", "unscaled"])


def forest(seed, most=6):
    """Parents, scores for up to three tuple sizes, and the dots in each region."""
    rng = np.random.default_rng(seed)
    size = rng.integers(1, most + 1)
    parent = np.array([p if (p := rng.integers(i + 1, size + 2)) < size else -1 for i in range(size)], np.int32)
    dots = accumulated(parent, rng.poisson(0.8, (size, 1)).astype(float))[:, 0].astype(int)
    return parent, rng.normal(size=(size, rng.integers(1, 4))), dots


def labellings(parent, largest):
    def ancestors(i):
        return [] if parent[i] < 0 else [parent[i], *ancestors(parent[i])]

    every = product(range(largest + 1), repeat=len(parent))
    return [y for y in every if not any(y[i] and y[a] for i in range(len(y)) for a in ancestors(i))]


def value(scores, y):
    return sum(scores[i, d - 1] for i, d in enumerate(y) if d)


def paper_loss(y, dots, parent, penalty):
    """Equation 2, as printed."""
    chosen = [(held, d) for held, d in zip(dots, y, strict=True) if d]
    delta = sum((d - held) / (held + 1) if d >= held and penalty == "scaled" else abs(d - held) for held, d in chosen)
    return delta + dots[parent < 0].sum() - sum(held for held, _ in chosen)


@seeds
def test_inference_finds_the_best_labelling(seed):
    parent, scores, _ = forest(seed)
    assert tuple(best_labelling(parent, scores)) == max(
        labellings(parent, scores.shape[1]), key=lambda y: value(scores, y)
    )


@seeds
@penalties
def test_loss_augmented_inference_finds_the_most_violating(seed, penalty):
    parent, scores, dots = forest(seed)
    best = max(
        labellings(parent, scores.shape[1]), key=lambda y: value(scores, y) + paper_loss(y, dots, parent, penalty)
    )
    assert tuple(most_violating(parent, scores, loss_table(dots, scores.shape[1], penalty))) == best


@seeds
@penalties
def test_the_latent_step_takes_the_least_loss_then_the_best_score(seed, penalty):
    parent, scores, dots = forest(seed)
    options = labellings(parent, scores.shape[1])
    best = min(options, key=lambda y: (round(paper_loss(y, dots, parent, penalty), 9), -value(scores, y)))
    assert tuple(best_truth(parent, scores, loss_table(dots, scores.shape[1], penalty))) == best


def test_a_margin_is_the_lead_over_the_next_label_or_none():
    scores = np.array([[2.0, 1.5], [9.0, 9.0], [-1.0, 0.7]])
    assert margins(scores, np.array([1, 0, 2])) == pytest.approx([0.5, 0.7])


@pytest.mark.parametrize("seed", range(3))
def test_frank_wolfe_reaches_the_optimum_of_a_general_solver(seed):
    rng, learning = np.random.default_rng(seed), ssvm.SvmSettings(cost=0.5, passes=1500)
    forests = [forest(10 * seed + i, most=4) for i in range(4)]
    blocks = [ssvm.SvmSample(p, rng.standard_normal((len(p), 3), np.float32), dots, 0) for p, _, dots in forests]
    losses, prior = [loss_table(b.dots, 2, "scaled") for b in blocks], rng.normal(0, 0.3, (2, 3))
    truths = [best_truth(b.parent, np.ones(2), table) for b, table in zip(blocks, losses, strict=True)]

    def violations(w):
        return [
            np.array([value(b.features @ w.T + table, y) for y in labellings(b.parent, 2)])
            - value(b.features @ w.T + table, h)
            for b, table, h in zip(blocks, losses, truths, strict=True)
        ]

    def slack_left(x):
        return np.concatenate([slack - v for slack, v in zip(x[6:], violations(x[:6].reshape(2, 3)), strict=True)])

    def cost(w, slacks):
        return ((w.ravel() - prior.ravel()) ** 2).sum() / 2 + learning.cost * sum(slacks)

    best = minimize(lambda x: cost(x[:6], x[6:]), np.zeros(10), constraints={"type": "ineq", "fun": slack_left})
    weights = ssvm.frank_wolfe(blocks, losses, truths, prior, learning, rng)
    assert cost(weights, [v.max() for v in violations(weights)]) == pytest.approx(best.fun, rel=0.01)


def lone_regions(dots, rng):
    features = np.eye(8, dtype=np.float32)[dots] + rng.normal(0, 0.2, (len(dots), 8)).astype(np.float32)
    return ssvm.SvmSample(np.full(len(dots), -1, np.int32), features, dots, int(dots.sum()))


@pytest.mark.parametrize("largest", [1, 2, 5])
def test_the_largest_tuple_follows_the_data_and_is_learned(largest):
    rng = np.random.default_rng(0)
    seen, unseen = (lone_regions(rng.integers(largest + 1, size=400), rng) for _ in range(2))
    weights = ssvm.fit([seen], ssvm.SvmSettings(cost=0.3, passes=20), rng)
    assert len(weights) == largest
    assert (best_labelling(unseen.parent, unseen.features @ weights.T) == unseen.dots).mean() > 0.97


@pytest.mark.parametrize("off", [-0.6, 0.6])
def test_the_bias_brings_the_count_right(off):
    rng = np.random.default_rng(0)
    scores = (rng.normal(off, 1, (1000, 1))).astype(np.float32)
    sample = ssvm.SvmSample(np.full(1000, -1, np.int32), scores, np.zeros(1000, int), 500)
    assert abs((scores + ssvm.counting_bias([sample], np.ones((1, 1))) > 0).sum() - 500) <= 2


def test_k_means_parts_a_region_as_scikit_learn_does():
    from sklearn.cluster import KMeans

    y, x = np.indices((40, 60))
    inside = sum(np.hypot(x - cx, y - cy) < 8 for cx, cy in ((15, 15), (27, 20), (40, 14))) > 0
    centres, cells, masses = split(inside.astype(np.int32) - 1, np.array([3]), np.ones((40, 60), np.float32), 1.0)
    expected = KMeans(3, n_init=5, random_state=0).fit(np.argwhere(inside)[:, ::-1]).cluster_centers_
    np.testing.assert_allclose(sorted(centres.tolist()), sorted(expected.tolist()), atol=0.3)
    assert ((cells > 0) == inside).all()
    assert masses.sum() == inside.sum()


def test_upright_objects_are_parted_side_by_side():
    region = np.zeros((30, 20), np.int32)
    centres, *_ = split(region, np.array([2]), np.ones((30, 20), np.float32), 3.0)
    np.testing.assert_allclose(sorted(centres.tolist()), [[4.5, 14.5], [14.5, 14.5]], atol=0.6)
