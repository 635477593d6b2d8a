"""Outlines from shape maps, against shapely and scikit-image."""

import numpy as np
import pytest
import shapely
import shapely.affinity
from scipy import ndimage
from skimage import measure

from unclump.engines.regions.growing import grown_rings, ring_diameters, ring_lengths, rings_of_labels


def blob(seed):
    """The largest piece of a random smooth mask, with its holes filled."""
    pieces = measure.label(
        ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 48)), 4) > 0.03, connectivity=1
    )
    return ndimage.binary_fill_holes(pieces == np.bincount(pieces.ravel())[1:].argmax() + 1)


@pytest.mark.parametrize("seed", range(12))
def test_a_traced_label_lies_on_the_contour_that_scikit_image_finds(seed):
    mask = blob(seed)
    (ring,) = rings_of_labels(mask.astype(np.int32), np.argwhere(mask)[:1, ::-1])
    contour = max(measure.find_contours(np.pad(mask, 1), 0.5), key=len)[:, ::-1] - 1
    assert shapely.distance(shapely.LineString(contour), shapely.points(ring)).max() < 1e-3
    assert np.pi / 4 * ring_diameters(ring[None])[0] ** 2 == pytest.approx(shapely.Polygon(ring).area)
    assert shapely.Polygon(ring).area == pytest.approx(mask.sum(), rel=0.08)


def maps_of(regions, side=64):
    """Exact shape maps of shapely regions, and their centres."""
    y, x = np.indices((side, side))
    maps, centres = np.zeros((side, side, 4), np.float32), shapely.get_coordinates(shapely.centroid(regions))
    for region, centre in zip(regions, centres, strict=True):
        inside, far = shapely.contains_xy(region, x, y), shapely.distance(region.boundary, shapely.points(x, y))
        maps[..., 0] += np.clip(0.5 + np.where(inside, far, -far) / 2, 0, 1)
        maps[..., 1] = np.maximum(maps[..., 1], np.clip(1 - far, 0, 1))
        maps[inside, 2:] = centre - np.column_stack([x[inside], y[inside]])
    return maps.clip([0, 0, -99, -99], [1, 1, 99, 99]).astype(np.float32), centres


@pytest.mark.parametrize("angle", [0, 20, 45, 100])
def test_rods_side_by_side_each_get_their_own_outline(angle):
    rods = [
        shapely.LineString([(18 + shift, y), (38 + shift, y)]).buffer(3)
        for shift, y in ((0, 25.3), (9, 31.3), (2, 37.3))
    ]
    rods = [shapely.affinity.rotate(rod, angle, (32, 32)) for rod in rods]
    rings = grown_rings(*maps_of(rods))
    drawn = shapely.polygons(rings)
    assert (shapely.area(shapely.intersection(drawn, rods)) > 0.88 * shapely.area(shapely.union(drawn, rods))).all()
    np.testing.assert_allclose(ring_lengths(rings), 26, atol=1)


def test_an_object_whose_centre_is_not_given_is_left_to_itself():
    maps, centres = maps_of([shapely.Point(24, 30).buffer(8), shapely.Point(39.5, 30).buffer(8)])
    assert ring_diameters(grown_rings(maps, centres[:1])) == pytest.approx([16], abs=0.6)


def test_centres_that_coincide_or_lie_on_nothing_still_get_rings():
    maps, centres = maps_of([shapely.Point(24, 30).buffer(8)])
    diameters = ring_diameters(grown_rings(maps, np.vstack([centres, centres, [55, 5], [-3, 70]])))
    assert (diameters > 0).all() and (diameters**2).sum() == pytest.approx(16**2, rel=0.1)
    assert grown_rings(maps, np.zeros((0, 2))).shape[0] == 0
