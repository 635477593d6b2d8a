"""The thin-plate spline against SciPy's, and TPS-RPM on points whose partners are known."""

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

import pointsets
from unclump.data.rings import resampled, to_complex, to_points
from unclump.engines.contours import rpm
from unclump.simulate import Kind


def scattered(rng, count):
    return to_complex(rng.random((count, 2)))


@pytest.mark.parametrize("seed", range(5))
def test_points_are_carried_by_the_thin_plate_spline(seed):
    rng = np.random.default_rng(seed)
    anchors, points = 40 * scattered(rng, 12), 40 * scattered(rng, 30)
    moved, size = anchors + 3 * scattered(rng, 12), np.abs(anchors - anchors.mean()).mean()
    spline = RBFInterpolator(to_points(anchors / size), moved, smoothing=rpm.SLACK, kernel="thin_plate_spline")
    assert rpm.carrying(anchors, points) @ moved == pytest.approx(spline(to_points(points / size)))


def test_the_modes_are_not_affine_and_cost_equal_bending_energy():
    points = scattered(np.random.default_rng(0), 20)
    modes, plane = rpm.bending_modes(points, 6), np.column_stack([np.ones(20), to_points(points)])
    distances = np.abs(points[:, None] - points) + 1e-300
    system = np.block([[distances**2 * np.log(distances), plane], [plane.T, np.zeros((3, 3))]])
    energies = modes.T @ np.linalg.inv(system)[:20, :20] @ modes  # Bookstein's bending energy
    assert plane.T @ modes == pytest.approx(0, abs=1e-9)
    assert energies / energies[0, 0] == pytest.approx(np.eye(6), abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_a_warped_and_partly_hidden_shape_is_found_among_outliers(seed):
    rng = np.random.default_rng(seed)
    model = resampled(Kind("creature", seed).member(rng)[0], 400)[np.sort(rng.permutation(400)[:90])]
    true = model * np.exp(0.1j) + 0.06 * np.sin(3 * model.real) * 1j + 0.05 * np.cos(3 * model.imag)
    scene = rng.permutation(np.append(true[15:], 2 * scattered(rng, 25) - (1 + 1j)))
    cool = pointsets.ANNEALING._replace(first=0.15, clutter=1, stiffness=10)  # as from a voted pose
    spline, affine = (np.abs(pointsets.registered(model, scene, modes, cool) - true)[15:].mean() for modes in (40, 0))
    assert spline < min(0.015, affine / 2)


@pytest.mark.skipif(not pointsets.FOLDER.is_dir(), reason="the public point sets are absent")
@pytest.mark.parametrize("series", pointsets.SERIES)
def test_the_spline_beats_an_affine_fit_on_the_public_series(series):
    spline, affine = (np.median(pointsets.errors("fish", series, 2, range(1, 8), modes=modes)) for modes in (40, 0))
    assert spline < min(0.02, 0.75 * affine)
