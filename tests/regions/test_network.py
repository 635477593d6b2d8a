import numpy as np
import pytest
from scipy import ndimage, special

from unclump.data.geometry import values_at
from unclump.engines.regions.network import unet
from unclump.engines.regions.network.architecture import STARTING_ARCHITECTURE
from unclump.engines.regions.network.crops import FINENESS, Augmentation, TrainingSample, batch_of
from unclump.engines.regions.network.planes import BUMP_MASS, bumps, planes_of
from unclump.nn import kernels, trunk
from unclump.nn.trunk import evaluated

WIDE = STARTING_ARCHITECTURE.widened(planes=6, classes=3)


def reference_trunk(weights, planes):
    """The network in plain float64 NumPy."""
    n, h, w, c = planes.shape
    x = planes.reshape(n, h // 2, 2, w // 2, 2, c).transpose(0, 1, 3, 5, 2, 4).reshape(n, h // 2, w // 2, 4 * c)
    skips = []
    for name in [name for name, array in weights.items() if array.ndim == 4]:
        if name.startswith("down"):
            skips.append(x)
            x = (x[:, ::2, ::2] + x[:, 1::2, ::2] + x[:, ::2, 1::2] + x[:, 1::2, 1::2]) / 4
        k = len(weights[name])
        padded = np.pad(x, ((0, 0), (k // 2,) * 2, (k // 2,) * 2, (0, 0)))
        rows, columns = x.shape[1:3]
        x = weights[f"{name}_bias"] + sum(
            padded[:, j : j + rows, i : i + columns] @ weights[name][j, i] for j in range(k) for i in range(k)
        )
        x = skips.pop() + x.repeat(2, 1).repeat(2, 2) if name.startswith("up") else np.maximum(x, 0)
    return x


def reference_loss(weights, batch):
    features = reference_trunk(weights, batch.planes.astype(float))
    n, h, w, _ = features.shape

    def unfolded(name):
        z = (features @ weights[name] + weights[f"{name}_bias"]).reshape(n, h, w, -1, 2, 2)
        return z.transpose(0, 1, 4, 2, 5, 3).reshape(n, 2 * h, 2 * w, -1)

    z, maps = unfolded("surface")[..., 0], unfolded("shape")
    surface = ((-special.spence(1 + np.exp(z)) - batch.surface * z) * batch.known).sum()  # its slope is softplus - y
    where = [batch.crop, *((batch.points[:, ::-1] - 0.5) / 2).T]
    rows = np.column_stack([ndimage.map_coordinates(plane, where, order=1) for plane in np.moveaxis(features, 3, 0)])
    out = rows @ weights["class"] + weights["class_bias"]
    classes = -special.log_softmax(out, 1)[np.arange(len(out)), batch.classes].sum()
    odds = np.logaddexp(0, maps) - batch.shapes * maps
    offsets = special.huber(unet.OFFSET_KNEE, maps - batch.shapes) * unet.OFFSET_WEIGHT / unet.OFFSET_KNEE
    return surface + 3 * (np.where([True, True, False, False], odds, offsets) * batch.trust).sum() + classes


@pytest.fixture
def weights():
    rng = np.random.default_rng(0)
    wide = unet.widened(unet.random_weights(STARTING_ARCHITECTURE, rng), WIDE)
    return {name: array + rng.normal(0, 0.01, array.shape).astype(np.float32) for name, array in wide.items()}


def test_the_trunk_matches_plain_numpy_on_sides_that_no_tile_divides(weights):
    planes = np.random.default_rng(1).standard_normal((2, 72, 104, 8), np.float32)
    features = trunk.run(WIDE.layers, weights, planes)
    np.testing.assert_allclose(features[:, 1:-1, 1:-1], reference_trunk(weights, planes.astype(float)), atol=1e-3)
    assert not features[:, [0, -1]].any()
    assert not features[:, :, [0, -1]].any()


def test_every_gradient_matches_finite_differences(weights):
    rng = np.random.default_rng(2)
    batch = unet.Minibatch(
        planes=rng.standard_normal((2, 64, 64, 8), np.float32),
        surface=rng.random((2, 64, 64), np.float32),
        known=(rng.random((2, 64, 64)) > 0.3).astype(np.float32),
        crop=rng.integers(2, size=200),
        points=rng.uniform(2, 61, (200, 2)),
        shapes=rng.random((2, 64, 64, 4), np.float32),
        trust=rng.random((2, 64, 64, 4), np.float32),
        classes=rng.integers(3, size=200),
    )
    grads = evaluated(unet.gradient(WIDE, weights, batch, unet.LossWeights(mass=0, shapes=3)))
    assert grads.keys() == weights.keys()
    for name, grad in grads.items():
        way = np.sign(grad) * rng.random(grad.shape) * 1e-7
        up, down = (reference_loss(weights | {name: weights[name] + sign * way}, batch) for sign in (1, -1))
        assert (grad * way).sum() == pytest.approx((up - down) / 2, rel=5e-3), name


def test_widening_leaves_the_output_as_it_was():
    rng = np.random.default_rng(3)
    narrow, planes = unet.random_weights(STARTING_ARCHITECTURE, rng), rng.standard_normal((1, 64, 64, 9), np.float32)
    wider = STARTING_ARCHITECTURE.widened(7, 2)
    np.testing.assert_allclose(
        trunk.run(wider.layers, unet.widened(narrow, wider), planes),
        trunk.run(STARTING_ARCHITECTURE.layers, narrow, planes[..., :6].copy()),
        atol=1e-4,
    )


def test_arrays_start_on_a_cache_line():
    assert all(kernels.bordered(1, side, 8, 32).ctypes.data % 64 == 0 for side in range(1, 9))


def test_a_bump_has_the_mass_of_one_object():
    assert bumps(np.array([[10.3, 20.8], [30, 12]]), 48, 40).sum() == pytest.approx(2 * BUMP_MASS, rel=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_dots_and_shapes_turn_with_their_crop(seed):
    y, x = (np.indices((90 * FINENESS,) * 2) + 0.5) / FINENESS - 45.5
    wedge = np.hypot(x, y) < 10 + 4 * np.cos(np.arctan2(y, x) - 0.5) + 2 * np.sin(2 * np.arctan2(y, x))
    planes = planes_of(wedge.reshape(90, FINENESS, 90, FINENESS).mean((1, 3), np.float32)[..., None])
    everywhere, dots = np.ones((90, 90), np.float32), np.array([[45.0, 45.0]])
    lesson = TrainingSample(
        planes, everywhere, dots, np.array([20.0]), np.zeros(1, int), wedge.astype(np.uint16), everywhere
    )
    plain = Augmentation(gain=0, offset=0, tint=0, noise=0)
    batch = batch_of([(lesson, np.array([41.0, 50.0]))], 64, plain, np.random.default_rng(seed))
    inside, edge = batch.shapes[0, ..., 0], batch.shapes[0, ..., 1]
    assert np.abs(batch.planes[0, ..., 2] - inside).sum() < 0.05 * inside.sum()
    assert (edge[(inside > 0) & (inside < 1)] > 0).all() and not edge[ndimage.binary_erosion(inside == 1)].any()
    votes = np.argwhere(inside > 0)[:, ::-1] + unet.OFFSET_UNIT * batch.shapes[0, inside > 0, 2:]
    assert np.ptp(votes, axis=0).max() < 1e-3
    assert values_at(batch.surface[0], votes[0]) > 0.85


@pytest.mark.parametrize("size", [1, 3])
def test_a_convolution_is_the_same_on_any_number_of_cores(monkeypatch, size):
    rng, results = np.random.default_rng(0), []
    x = np.pad(rng.standard_normal((1, 203, 160, 64), np.float32), ((0, 0), (1, 1), (1, 1), (0, 0)))
    weights, bias = rng.standard_normal((size, size, 64, 64), np.float32), np.ones(64, np.float32)
    for cores in (1, 3):
        monkeypatch.setattr(kernels, "cores", cores.__int__)
        results.append(kernels.convolve(x, weights, bias, 0.0))
    np.testing.assert_array_equal(*results)
