"""The latent structured SVM (Arteta et al. 2013, equation 6), by block-coordinate Frank-Wolfe.

Weights are (D, features): row d - 1 scores a region as a tuple of d objects.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.svm import LinearSVC

from unclump.engines.regions.inference import Penalty, best_labelling, best_truth, loss_table, most_violating
from unclump.engines.regions.tree import holders
from unclump.progress import Progress, part, silent

_KINSHIP = 2.0  # the distance in tuple size over which weights are shared
_BIAS_REACH = 2.0  # twice the SVM's margin
_BLOCK = 120  # regions in one block of the solver
_SETTLED = 0.02  # the share of the true regions that may still change when the latent rounds stop
_START_SAMPLE = 8000  # regions enough for the first weights
_COVERED = 0.995  # D is the least that leaves this share of the reachable dots within reach
LARGEST_TUPLE = 12


@dataclass(frozen=True)
class SvmSample:
    """The candidate regions of one dotted piece of an image."""

    parent: np.ndarray
    features: np.ndarray
    dots: np.ndarray  # in each region
    total: int  # in the piece, in a region or not


@dataclass(frozen=True)
class SvmSettings:
    """How the SVM is trained. Changing `penalty`, `latent` and `largest` gives the paper's ablation."""

    cost: float  # of one unit of loss, against half the squared distance from the prior weights
    passes: int
    penalty: Penalty = "scaled"
    latent: bool = True
    largest: int | None = None  # D; None takes it from the data
    rounds: int = 3
    sharing: float = 0.0  # how much neighbouring tuple sizes learn from each other's examples
    detail: float = 0.0  # what the latent step adds for each region, so that small tuples win close calls


def choose_largest(samples: Sequence[SvmSample]) -> int:
    """The least D for which larger tuples would reach hardly any more dots."""

    def reached(largest: int) -> float:
        tables = [(s.parent, -loss_table(s.dots, largest, "unscaled")) for s in samples]
        return sum(_entries(table, best_labelling(parent, table)) for parent, table in tables)

    most = reached(LARGEST_TUPLE)
    return next(d for d in range(1, LARGEST_TUPLE + 1) if reached(d) >= _COVERED * most)


def one_versus_rest(samples: Sequence[SvmSample], largest: int, rng: np.random.Generator) -> np.ndarray:
    """For each tuple size, a linear SVM that tells the regions with that many dots from all others."""
    features, dots = np.concatenate([s.features for s in samples]), np.concatenate([s.dots for s in samples])
    some = rng.permutation(len(dots))[:_START_SAMPLE]
    weights = np.zeros((largest, features.shape[1]))
    for d in range(1, largest + 1):
        if len(np.unique(wanted := dots[some] == d)) == 2:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a start need not converge
                svm = LinearSVC(C=0.1, dual=False, tol=1e-2, fit_intercept=False).fit(features[some], wanted)
            weights[d - 1] = svm.coef_[0]
    return weights


def fit(
    samples: Sequence[SvmSample],
    learning: SvmSettings,
    rng: np.random.Generator,
    prior: np.ndarray | None = None,
    progress: Progress = silent,
) -> np.ndarray:
    """Weights that choose labellings of low loss. They start from `prior` and keep near it, if there is one."""
    if prior is None:
        weights = one_versus_rest(samples, learning.largest or choose_largest(samples), rng)
        prior = np.zeros_like(weights)
    else:
        weights = prior
    blocks = [block for sample in samples for block in _blocks(sample)]
    losses = [loss_table(block.dots, len(weights), learning.penalty) for block in blocks]

    def impute() -> list[np.ndarray]:
        """Without the latent step, the truth is the labelling with the most regions."""
        scores = (
            b.features @ weights.T + learning.detail if learning.latent else np.ones(len(weights)) for b in blocks
        )
        return [best_truth(b.parent, s, table) for b, s, table in zip(blocks, scores, losses, strict=True)]

    truths = impute()
    for turn in range(learning.rounds):
        report = part(progress, "", turn / learning.rounds, (turn + 1) / learning.rounds)
        weights = frank_wolfe(blocks, losses, truths, prior, learning, rng, report)
        before, truths = truths, impute()
        changed = sum(np.count_nonzero(a != b) for a, b in zip(before, truths, strict=True))
        if changed <= _SETTLED * sum(map(np.count_nonzero, truths)):
            break
    return weights


def frank_wolfe(
    blocks: Sequence[SvmSample],
    losses: Sequence[np.ndarray],
    truths: Sequence[np.ndarray],
    prior: np.ndarray,
    learning: SvmSettings,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> np.ndarray:
    """The structured SVM for fixed truths (Lacoste-Julien et al. 2013), with later passes weighted more."""
    sizes = np.arange(1, len(prior) + 1)[:, None]
    kinship = (np.eye(len(prior)) + learning.sharing * np.exp(-((sizes - sizes.T) ** 2) / (2 * _KINSHIP**2))).astype(
        np.float32
    )
    weights, mean = prior.astype(np.float32), prior.astype(np.float32)
    shares, share_losses = np.zeros((len(blocks), *prior.shape), np.float32), np.zeros(len(blocks))
    true_losses = [_entries(table, truth) for table, truth in zip(losses, truths, strict=True)]
    for done in range(learning.passes):
        progress("", done / learning.passes)
        for b in rng.permutation(len(blocks)):
            features = blocks[b].features
            rival = most_violating(blocks[b].parent, features @ weights.T, losses[b])
            differ = np.flatnonzero(rival != truths[b])
            signs = (truths[b][differ] == sizes).astype(np.float32) - (rival[differ] == sizes)
            towards = (learning.cost * signs) @ features[differ] - shares[b]
            loss_gain = learning.cost * (_entries(losses[b], rival) - true_losses[b]) - share_losses[b]
            move = kinship @ towards
            gap = loss_gain - float(np.vdot(towards, weights))
            if gap > 0:
                step = min(1.0, gap / (float(np.vdot(towards, move)) + 1e-12))
                shares[b] += step * towards
                weights += step * move
                share_losses[b] += step * loss_gain
        mean += (weights - mean) * (3 / (done + 3))
    return mean


def counting_bias(samples: Sequence[SvmSample], weights: np.ndarray, usual: float = 0.0) -> float:
    """The score to add for each object so that the samples' count comes out right, to within one.

    More bias trades precision for recall. Of the biases that will do, this is the nearest to `usual`.
    """
    tables = [(s.parent, s.features @ weights.T) for s in samples]
    sizes, wanted = np.arange(1, len(weights) + 1), sum(s.total for s in samples)

    def excess(bias: float) -> int:
        return sum(int(best_labelling(parent, scores + bias * sizes).sum()) for parent, scores in tables) - wanted

    way = -float(np.sign(excess(usual)))
    near, far = usual, usual + _BIAS_REACH * way
    for _ in range(12):
        middle = (near + far) / 2
        near, far = (middle, far) if -way * excess(middle) > 1 else (near, middle)
    return far


def _entries(table: np.ndarray, labels: np.ndarray) -> float:
    chosen = np.flatnonzero(labels)
    return float(table[chosen, labels[chosen] - 1].sum())


def _blocks(sample: SvmSample) -> list[SvmSample]:
    """The sample's trees in small groups. Score and loss are sums over trees, so each is an example of its own."""
    tree = holders(sample.parent, sample.parent < 0)[:-1]
    order = np.argsort(tree, kind="stable")
    position = np.append(np.argsort(order), -1)
    starts = np.flatnonzero(np.diff(tree[order], prepend=-1))
    cuts = [*starts[np.unique(starts // _BLOCK, return_index=True)[1]], len(order)]
    blocks = []
    for first, last in pairwise(cuts):
        nodes = order[first:last]
        parent = np.maximum(position[sample.parent[nodes]] - first, -1).astype(np.int32)
        blocks.append(SvmSample(parent, sample.features[nodes], sample.dots[nodes], 0))
    return blocks
