"""The points and areas that a file of any format holds, and how they come to lie on an image."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import shapely

from unclump.errors import UnclumpError
from unclump.image import Image
from unclump.io.folders import stems_of
from unclump.source import COLOURS

Wanted = Literal["dots", "outlines", "areas"]
CORNER = -0.5  # the shift from a program in which an integer is a pixel's top left corner
ELSEWHERE = -1  # the frame of a mark on a plane that is not read
_FARTHEST = 1e12
_ROUND = np.exp(2j * np.pi * np.arange(128) / 128)


class Place(NamedTuple):
    """Where in a stack a mark lies, from 0, by whichever its program counts."""

    frame: int | None = None  # as in Unclump's results
    time: int | None = None
    plane: int | None = None
    page: int | None = None  # in ImageJ's order: channels, then planes, then time points

    def frame_of(self, image: Image) -> int | None:
        """Its frame in the image's file, as that is read. None if it may be any."""
        source, (frame, time, plane, page) = image.source, self
        if source is None or frame is not None:
            return frame
        if page is not None:
            time, plane = divmod(page // (1 if source.channel_names == COLOURS else source.channels), source.planes)
        time, plane = time if source.times > 1 else 0, plane if source.planes > 1 else 0
        if image.reading.stack == "time":
            return None if time is None or plane is None else time * source.planes + plane
        return time if plane is None or plane in source.places(image.reading, 0)[1] else ELSEWHERE


class Mark(NamedTuple):
    shape: shapely.Geometry  # a point, or an area as it was drawn
    name: str | None = None  # its class
    image: str | None = None  # as the file names it
    place: Place = Place()

    @property
    def region(self) -> shapely.Geometry:
        """The area with its crossings and spikes resolved."""
        return shapely.make_valid(self.shape, method="structure", keep_collapsed=False)


@dataclass(frozen=True, eq=False)
class Annotations:
    """Marks, in the coordinates of the program that made them until they are placed `on` an image."""

    path: Path
    format: str
    marks: Sequence[Mark]
    shift: float = 0.0  # to add to x and y, in pixels
    unit: Literal["px", "um", "imagej"] = "px"  # ImageJ's is that of the image's calibration, and is not named
    ignores_rotation: bool = False
    images: Mapping[str | None, tuple[int, int] | None] = field(default_factory=dict)  # with sizes, where stated
    to_scale: bool = True  # False for a drawing or a silhouette, whose size means nothing
    first_class: str | None = None  # what the program calls its marks' class when it knows of no others
    left_out: str = ""

    def __post_init__(self) -> None:
        if not (np.abs(shapely.get_coordinates(self.shapes)) < _FARTHEST).all():
            raise UnclumpError(f"{self.path} holds a coordinate that is not a number")

    @cached_property
    def shapes(self) -> np.ndarray:
        return np.array([mark.shape for mark in self.marks], object)

    @cached_property
    def by_image(self) -> dict[str | None, list[Mark]]:
        groups: dict[str | None, list[Mark]] = {name: [] for name in self.images}
        for mark in self.marks:
            groups.setdefault(mark.image, []).append(mark)
        return groups

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        """The file's names for images, under each ending of their paths."""
        stems: dict[str, list[str]] = {}
        for name in filter(None, self.by_image):
            parts = name.replace("\\", "/").casefold().split("/")
            for ending in dict.fromkeys(
                s for n in range(len(parts)) if parts[-1] for s in stems_of("/".join(parts[n:]))
            ):
                stems.setdefault(ending, []).append(name)
        return stems

    def entry_for(self, name: str) -> str | None:
        """Which of the file's images goes by this name."""
        entries = next(filter(None, map(self._by_stem.get, stems_of(name.casefold()))), [None])
        if len(entries) > 1 and name not in entries:
            raise UnclumpError(f"in {self.path}, {name} could be {entries[0]} or {entries[1]}")
        return name if name in entries else entries[0]

    def of(self, entry: str | None) -> Annotations:
        """The marks of one of the file's images."""
        return replace(self, marks=self.by_image.get(entry, []), images={entry: self.images.get(entry)})

    def only(self, wanted: Wanted) -> Annotations:
        """Its areas, or its points. A file with no points gives a dot for each area."""
        sizes = shapely.get_dimensions(self.shapes)
        if wanted == "dots" and not (sizes == 0).any():
            return replace(self, marks=[m._replace(shape=m.region.centroid) for m in self.only("outlines").marks])
        kinds = zip(self.marks, sizes == 0, strict=True)
        return replace(
            self, marks=[mark for mark, is_dot in kinds if (is_dot if wanted == "dots" else mark.region.area)]
        )

    def on(self, image: Image | None, name: str | None = None) -> Annotations:
        """The marks of that image, in its pixels as they are displayed. `name` is its path from the inputs' folder."""
        own = self
        if image is not None and len(self.by_image) > 1:
            name = name or (image.path.name if image.path else image.name)
            if (entry := self.entry_for(name)) is None:
                raise UnclumpError(f"{self.path} covers {len(self.by_image)} images, and {name} is not among them")
            own = self.of(entry)
        place = own._placing(image)
        marks = [m._replace(shape=s) for m, s in zip(own.marks, shapely.transform(own.shapes, place), strict=True)]
        return replace(own, marks=marks, shift=0.0, unit="px", ignores_rotation=False, images=dict.fromkeys(own.images))

    def _placing(self, image: Image | None) -> Callable[[np.ndarray], np.ndarray]:
        if image is None:
            if self.unit == "um":
                raise UnclumpError(f"{self.path} is in units of length, so it needs the image that it was made on")
            return lambda points: points + self.shift
        size, turn = (image.width, image.height), image.source.orientation if image.source else None
        stored, is_stored = image.source.stored_size if image.source else size, self.ignores_rotation
        if stated := next(iter(self.images.values()), None):
            if stated not in (size, stored):
                raise UnclumpError(
                    f"{self.path} was made on an image of {stated[0]} x {stated[1]} pixels, "
                    f"but {image.name} is {image.width} x {image.height}"
                )
            is_stored = stated != size

        def placed(points: np.ndarray, pixel: Sequence[float] | None, zero: Sequence[float] = (0, 0)) -> np.ndarray:
            points = points / (pixel or 1) + zero + self.shift
            return turn.shown(points, size) if turn and is_stored else points

        if self.unit == "px":
            return lambda points: placed(points, None)
        micrometres = image.pixel_size_um and (
            turn.pair(image.pixel_size_um) if turn and is_stored else image.pixel_size_um
        )
        if self.unit == "um":
            if not micrometres:
                raise UnclumpError(f"{self.path} is in units of length, but {image.name} has no pixel size; give one")
            return lambda points: placed(points, micrometres)
        return lambda points: self._from_imagej(points, image, micrometres, placed)

    def _from_imagej(
        self, points: np.ndarray, image: Image, micrometres: Sequence[float] | None, placed: Callable[..., np.ndarray]
    ) -> np.ndarray:
        """Results are in the unit that ImageJ takes from the image's file, unless they then lie off the image."""

        def fits(tried: np.ndarray) -> bool:
            return bool(image.rect.grown(1).holds(tried).all())

        if image.source:
            own = image.source.calibration
            for pixel, zero in ((own.imagej_pixel, own.imagej_zero), (own.pixel_size_um, (0, 0))):
                if pixel and fits(tried := placed(points, pixel, zero)):
                    return tried
        as_pixels = placed(points, None)
        if len(points) and micrometres and max(micrometres) < 1 and fits(placed(points, micrometres)):
            raise UnclumpError(f"{self.path} may be in pixels or in micrometres; name its columns X (px) or X (um)")
        return as_pixels


def area_of(corners: Sequence[Sequence[float]] | np.ndarray) -> shapely.Geometry:
    """The area inside a drawn line, which is empty if the line has none."""
    return shapely.Polygon(corners) if len(corners) > 2 else shapely.Polygon()


def joined(areas: Iterable[shapely.Geometry]) -> shapely.Geometry:
    """The pieces of one object."""
    return shapely.MultiPolygon([part for part in shapely.get_parts(list(areas)) if part.geom_type == "Polygon"])


def ellipse(centre: Sequence[float] | np.ndarray, *axes: Sequence[float] | np.ndarray) -> shapely.Geometry:
    """From its two half axes, as vectors."""
    return area_of(np.column_stack([_ROUND.real, _ROUND.imag]) @ np.array(axes) + centre)


def box(corners: Sequence[Sequence[float]] | np.ndarray) -> shapely.Geometry:
    return shapely.box(*np.min(corners, 0), *np.max(corners, 0))
