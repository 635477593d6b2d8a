"""What the user gives the contour engine: drawn outlines, and where to look for their copies."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from unclump.data.dots import DEFAULT_CLASS
from unclump.data.geometry import ANY_ANGLE
from unclump.data.rings import largest_part, region_of, rings_of, to_complex
from unclump.data.units import side_of
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.opening import open_image

MAX_VERTICES = 100_000
MAX_HOLES = 4  # the largest are matched
SMALLEST_SIZE = 5.0  # pixels, the root of the area
THINNEST = 1.2  # pixels, the mean width
SCALES = (0.02, 50.0)
_FARTHEST = 1e7  # pixels from the origin
_SLIP = 0.04  # a loop with less than this share of the area is a slip of the hand
_PINHOLE = 0.01  # and a hole with less than this is too small to match
_LOG = logging.getLogger(__name__)
_GAPS = (0.4, 0.8, 1.6, 3.2)  # widths of the discs that may close the gaps between an object's pieces, over its size


@dataclass(frozen=True, eq=False, repr=False)
class Template:
    """An outline around one object, whose copies `match` finds.

    Parameters
    ----------
    outline : numpy.ndarray
        Shape (corners, 2): x and y in pixels. It may be shaky, and may cross itself.
    image : Image, array or path, optional
        The image that it was drawn on, which makes matches more exact. For a `reading` or a `channel_axis`, pass it
        through `open_image`.
    holes : tuple of numpy.ndarray
        More outlines, inside the first.
    name : str
        The class of its matches.
    pixel_size_um : float, optional
        The side of its pixels in micrometres. By default, its image's.
    to_scale : bool
        False for a drawing, whose size says nothing of the objects'.
    """

    outline: np.ndarray
    image: Image | None = None
    holes: tuple[np.ndarray, ...] = ()
    name: str = DEFAULT_CLASS
    pixel_size_um: float | None = None
    to_scale: bool = True
    shape: shapely.Polygon = field(init=False, repr=False)  # what was meant: one piece, with no crossings

    def __post_init__(self) -> None:
        if self.image is not None:
            object.__setattr__(self, "image", open_image(self.image))
        rings = [_checked(ring) for ring in (self.outline, *self.holes)]
        object.__setattr__(self, "outline", rings[0])
        object.__setattr__(self, "holes", tuple(rings[1:]))
        object.__setattr__(self, "shape", _untangled(rings))
        if self.image and not self.pixel_size_um:
            object.__setattr__(self, "pixel_size_um", side_of(self.image.pixel_size_um))
        if self.size < SMALLEST_SIZE:
            raise UnclumpError(
                f"the outline is too small: it holds {self.size**2:.0f} pixels, and needs {SMALLEST_SIZE**2:.0f}"
            )
        if self.width < THINNEST:
            raise UnclumpError("the outline has almost no area; draw around the object, not along it")
        if self.image and not self.shape.intersects(shapely.Polygon(self.image.rect.ring)):
            raise UnclumpError(f"the outline lies outside its image, {self.image.name}")

    def __repr__(self) -> str:
        drawn_on = f", on {self.image.name}" if self.image else ""
        return f"<Template {self.name!r}: {self.shape.area:,.0f} px2, {len(self.holes)} holes{drawn_on}>"

    @property
    def size(self) -> float:
        """The root of its area."""
        return float(np.sqrt(self.shape.area))

    @property
    def width(self) -> float:
        """The width of a strip with its area and its length of outline."""
        return float(2 * self.shape.area / self.shape.simplify(self.size / 20).length)

    @property
    def rings(self) -> list[np.ndarray]:
        return rings_of(self.shape)

    def enlarged(self, factor: float) -> Template:
        """As if it were drawn at so many times the magnification, on no image."""
        holes, side = tuple(hole * factor for hole in self.holes), self.pixel_size_um and self.pixel_size_um / factor
        return replace(self, outline=self.outline * factor, image=None, holes=holes, pixel_size_um=side)


def _checked(ring: np.ndarray) -> np.ndarray:
    try:
        points = np.array(ring, float)
    except TypeError, ValueError:
        points = np.zeros(1)
    if points.size and (points.ndim != 2 or points.shape[1] != 2 or not (np.abs(points) < _FARTHEST).all()):
        raise UnclumpError("an outline must be a list of x, y pairs in pixels")
    if not 3 <= len(points) <= MAX_VERTICES:
        raise UnclumpError(f"an outline needs from 3 to {MAX_VERTICES:,} points, and this one has {len(points):,}")
    return points


def joined_pieces(region: shapely.Geometry) -> shapely.Polygon:
    """One object whose outline is in pieces, as where another lay across it, with the gaps between them filled."""
    if largest_part(region).area > (1 - _PINHOLE) * region.area:
        return largest_part(region)
    pieces, size = shapely.get_parts(shapely.get_parts(region)), np.sqrt(region.area)
    for radius in np.multiply(_GAPS, size / 2):
        gaps = shapely.buffer(shapely.get_parts(region.buffer(radius).buffer(-radius) - region), size / 1000)
        touched = np.bincount(shapely.STRtree(pieces).query(gaps, "intersects")[0], minlength=len(gaps))
        whole = largest_part(shapely.union_all([region, *gaps[touched > 1]]))
        if (region - whole).area < _PINHOLE * region.area:
            _LOG.warning("A template's outline is in %d pieces, which were joined across their gaps.", len(pieces))
            return whole
    raise UnclumpError(
        f"the outline is in {len(pieces)} pieces that lie far apart; outline the object in one piece, "
        "or make each piece a template of its own"
    )


def _untangled(rings: list[np.ndarray]) -> shapely.Polygon:
    region = region_of([to_complex(ring) for ring in rings])
    if region.area < 1e-6:
        raise UnclumpError("the outline has no area; draw all the way around the object")
    lobes = [part for part in shapely.get_parts(region) if part.area > _SLIP * region.area]
    shape = largest_part(region)
    if len(lobes) > 1:
        touch = np.sqrt(region.area) / 100
        joined = shapely.union_all(lobes).buffer(touch)
        shape = joined if isinstance(joined, shapely.Polygon) else joined_pieces(region.buffer(touch))
    holes = sorted(map(shapely.Polygon, shape.interiors), key=lambda hole: -hole.area)[: MAX_HOLES * (len(rings) > 1)]
    return shapely.Polygon(shape.exterior, [hole.exterior for hole in holes if hole.area > _PINHOLE * shape.area])


@dataclass(frozen=True)
class Ranges:
    """How a match may differ from its template. Angles are in degrees, anticlockwise as the image is seen."""

    scale: tuple[float, float] | None = None  # without one, the range follows the matches
    angle: tuple[float, float] = ANY_ANGLE
    mirror: bool = True

    def __post_init__(self) -> None:
        if self.scale and not SCALES[0] <= self.scale[0] <= self.scale[1] <= SCALES[1]:
            raise UnclumpError(f"the scales must be the least and then the greatest, from {SCALES[0]} to {SCALES[1]:g}")
        if not -720 <= self.angle[0] <= self.angle[1] <= 720:
            raise UnclumpError("the angles must be the least and then the greatest, such as -20 and 20")

    @property
    def heading(self) -> complex:
        """The middle angle, as the factor that turns x + iy by it."""
        return complex(np.exp(-1j * np.radians(np.mean(self.angle))))

    @property
    def swing(self) -> float:
        """How far a match may turn from there, in radians."""
        return float(min(np.radians(self.angle[1] - self.angle[0]) / 2, np.pi))
