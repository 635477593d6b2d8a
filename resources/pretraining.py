"""Training the region engine's network from random weights on simulated scenes, with PyTorch, on a GPU if there is one.

The network and its loss are those of `unet.py`, which users' machines run without a framework. A test compares them.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional

from lessons import SIDE, crop_batches
from unclump.engines.regions.network import unet
from unclump.engines.regions.network.architecture import SHAPE_MAPS, Architecture
from unclump.nn.trunk import Weights

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ON_GPU = DEVICE.type == "cuda"
CROPS = 48  # a step
POOL = 80_000 if ON_GPU else 8_000  # crops in memory, of 0.4 MB each; fresh ones replace the oldest
LOSS_WEIGHTS = unet.LossWeights(mass=2, shapes=0.15, classes=0)
_FIRST_BATCHES, _STEPS_TO_BATCH = 60, 8  # of fresh crops: before the first step, and how seldom from then on
_DECAY, _MOMENTUM, _SQUARE_MOMENTUM = 0.1, 0.95, 0.99
_WARM_UP, _TRUSTING = 300, 3000  # steps; during the second, a new network believes every crop
# By how well the surface fits a crop, how much the crop counts. Objects that cannot be seen would teach the network to
# find some in any texture.
_FIT, _LEAST_SAY, _FEW = (0.15, 0.35), 0.08, 12


class Phase(NamedTuple):
    steps: int
    rates: tuple[float, float]  # at its start and its end
    fresh: bool = False  # whether it starts from random weights


class _Crops(torch.utils.data.IterableDataset[Tensor]):
    """Batches of (crops, side, side, planes), whose last planes say what the network should make of the first."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def __iter__(self) -> Iterator[Tensor]:
        worker = torch.utils.data.get_worker_info()
        cv2.setNumThreads(0)
        threadpool_limits(1)
        return map(packed, crop_batches(np.random.default_rng([self._seed, worker.id if worker else 0])))


def packed(batch: unet.Minibatch) -> Tensor:
    planes = [batch.planes, batch.surface[..., None], batch.known[..., None], batch.shapes, batch.trust]
    return torch.from_numpy(np.concatenate(planes, 3)).half()


class Pool:
    """The latest simulated crops, which every core but one goes on making."""

    def __init__(self, seed: int) -> None:
        workers = max(1, len(os.sched_getaffinity(0)) - 1)
        self._batches = iter(torch.utils.data.DataLoader(_Crops(seed), None, num_workers=workers, pin_memory=ON_GPU))
        first = torch.cat(list(islice(self._batches, _FIRST_BATCHES)))
        self._crops, self._made = first.new_empty((POOL, *first.shape[1:]), device=DEVICE), 0
        self._add(first)
        self._draws = 0

    def _add(self, crops: Tensor) -> None:
        places = (torch.arange(len(crops), device=DEVICE) + self._made) % POOL
        self._crops[places] = crops.to(DEVICE, non_blocking=True)
        self._made += len(crops)

    def draw(self) -> Tensor:
        self._draws += 1
        if self._draws % _STEPS_TO_BATCH == 0:
            self._add(next(self._batches))
        return self._crops[torch.randint(min(self._made, POOL), (CROPS,), device=DEVICE)]


def outputs(architecture: Architecture, weights: dict[str, Tensor], planes: Tensor) -> Tensor:
    """(crops, 1 + SHAPE_MAPS, side, side): the surface before its softplus, and the shape maps."""

    def convolved(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
        kernel = kernel.permute(3, 2, 0, 1).to(x.dtype, memory_format=torch.channels_last)
        return functional.conv2d(x, kernel, bias.to(x.dtype), padding=kernel.shape[2] // 2)

    x = functional.pixel_unshuffle(planes.permute(0, 3, 1, 2), 2).contiguous(memory_format=torch.channels_last)
    skips = []
    for layer in architecture.layers:
        if layer.resample == "down":
            skips.append(x)
            x = functional.avg_pool2d(x, 2)
        x = convolved(x, weights[layer.name], weights[f"{layer.name}_bias"])
        x = x.relu_() if layer.activation == "relu" else x
        x = functional.interpolate(x, scale_factor=2) + skips.pop() if layer.resample == "up" else x
    heads, biases = (torch.cat([weights[f"surface{end}"], weights[f"shape{end}"]], -1) for end in ("", "_bias"))
    return functional.pixel_shuffle(x.float().permute(0, 2, 3, 1).matmul(heads).add(biases).permute(0, 3, 1, 2), 2)


def errors(out: Tensor, wanted: Tensor, least_say: Tensor | float = 1.0) -> Tensor:
    """The loss's gradient at the outputs. A crop whose bumps the surface lacks counts as little as `least_say`."""
    bumps, known, shapes, trust = wanted.permute(0, 3, 1, 2).split([1, 1, SHAPE_MAPS, SHAPE_MAPS], 1)
    line = torch.arange(out.shape[2], device=out.device)
    spread = torch.exp(-(((line[:, None] - line) / unet.NEIGHBOURHOOD) ** 2) / 2)
    blur = spread / (unet.NEIGHBOURHOOD * np.sqrt(2 * np.pi))
    surface = functional.softplus(out[:, :1])
    error = (surface - bumps) * known
    error = error + LOSS_WEIGHTS.mass * known * (blur @ error @ blur)
    chances = out[:, 1:3].sigmoid() - shapes[:, :2]
    offsets = unet.OFFSET_WEIGHT * ((out[:, 3:] - shapes[:, 2:]) / unet.OFFSET_KNEE).clamp(-1, 1)

    relief = (bumps - blur @ bumps @ blur) * known
    fit = ((surface * relief).sum((1, 2, 3), True) + _FEW) / ((relief * relief).sum((1, 2, 3), True) + _FEW)
    say = ((fit - _FIT[0]) / (_FIT[1] - _FIT[0])).clamp(0, 1) * (1 - least_say) + least_say
    return say * torch.cat([error, LOSS_WEIGHTS.shapes * trust * torch.cat([chances, offsets], 1)], 1)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Nearly the closest matrix whose singular values are all 1, by Newton and Schulz's iteration."""
    x = (matrix / (matrix.norm() + 1e-12)).to(torch.bfloat16 if ON_GPU else torch.float32)
    for _ in range(5):
        square = x.T @ x
        x = torch.addmm(x, x, torch.addmm(square, square, square, beta=-4.775, alpha=2.0315), beta=3.4445)
    return x


class Learner:
    """Moves the convolutions by Muon (Jordan et al. 2024), and the heads and biases by Adam."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self._architecture = architecture
        self._weights = {name: torch.tensor(array, device=DEVICE).requires_grad_() for name, array in weights.items()}
        self._momenta = {name: torch.zeros_like(own) for name, own in self._weights.items() if own.ndim == 4}
        self._rate, self._least_say = torch.zeros((), device=DEVICE), torch.ones((), device=DEVICE)
        others = [own for name, own in self._weights.items() if name not in self._momenta]
        self._adam = torch.optim.Adam(others, self._rate, (_MOMENTUM, _SQUARE_MOMENTUM), fused=True, capturable=ON_GPU)
        self._crops = torch.zeros((CROPS, SIDE, SIDE, architecture.layers[0].inputs // 4 + 2 + 2 * SHAPE_MAPS))
        self._crops = self._crops.to(DEVICE)
        self._run = _recorded(self._step) if ON_GPU else self._step

    @property
    def weights(self) -> Weights:
        return {name: own.detach().cpu().numpy() for name, own in self._weights.items()}

    def learn(self, crops: Tensor, phase: Phase, step: int) -> None:
        self._crops.copy_(crops)
        self._rate.fill_(float(np.interp(step, (0, phase.steps), phase.rates)) * min(1, (step + 1) / _WARM_UP))
        self._least_say.fill_(1.0 if phase.fresh and step < _TRUSTING else _LEAST_SAY)
        self._run()

    def _step(self) -> None:
        given = self._architecture.layers[0].inputs // 4
        planes = self._crops[..., :given].to(torch.bfloat16 if ON_GPU else torch.float32)
        for own in self._weights.values():
            own.grad = None
        out = outputs(self._architecture, self._weights, planes)
        out.backward(errors(out.detach(), self._crops[..., given:], self._least_say))
        self._adam.step()
        with torch.no_grad():
            for name, momentum in self._momenta.items():
                own = self._weights[name]
                assert own.grad is not None
                ahead = own.grad.lerp(momentum.lerp_(own.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(0, 2)
                move = torch.add(_DECAY * own, _orthogonal(ahead).view_as(own), alpha=0.2 * len(ahead) ** 0.5)
                own.addcmul_(move, self._rate, value=-1)


def _recorded(step: Callable[[], None]) -> Callable[[], None]:
    """The step as one CUDA graph. Its kernels are so small that starting each would take longer than running it."""
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        step()
    return graph.replay
