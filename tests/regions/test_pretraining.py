"""The network that users run, against the one in PyTorch that trains its starting weights."""

import numpy as np
import pytest

from lessons import crop_batches
from unclump.engines.regions.network import unet
from unclump.engines.regions.network.architecture import STARTING_ARCHITECTURE
from unclump.nn.trunk import evaluated

torch = pytest.importorskip("torch")
pretraining = pytest.importorskip("pretraining")


def test_both_networks_have_one_gradient():
    rng = np.random.default_rng(0)
    weights, batch = unet.random_weights(STARTING_ARCHITECTURE, rng), next(crop_batches(rng))
    ours = evaluated(unet.gradient(STARTING_ARCHITECTURE, weights, batch, pretraining.LOSS_WEIGHTS))

    theirs = {name: torch.tensor(array, requires_grad=True) for name, array in weights.items()}
    planes, wanted = pretraining.packed(batch).float().tensor_split([batch.planes.shape[3]], 3)
    out = pretraining.outputs(STARTING_ARCHITECTURE, theirs, planes)
    out.backward(pretraining.errors(out.detach(), wanted))
    for name in (name for name in weights if not name.startswith("class")):
        assert np.linalg.norm(ours[name] - theirs[name].grad.numpy()) < 0.01 * np.linalg.norm(ours[name]), name
