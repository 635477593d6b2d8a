"""The points and areas that a file of any format holds, and how they come to lie on an image."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import shapely

from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.source import RGB_NAMES
from unclump.io.folders import folded, stems_of

Wanted = Literal["dots", "outlines", "areas"]
ELSEWHERE = -1  # the frame of a mark on a plane that is not read
_FARTHEST = 1e12
_ROUND = np.exp(2j * np.pi * np.arange(128) / 128)


class StackPosition(NamedTuple):
    """Where in a stack a mark lies, from 0, by whichever its program counts."""

    frame: int | None = None  # as in Unclump's results
    time: int | None = None
    plane: int | None = None
    page: int | None = None  # in ImageJ's order: channels, then planes, then time points

    def frame_of(self, image: Image) -> int | None:
        """The mark's frame in the image's file, as that is read. None if it may be any."""
        source, (frame, time, plane, page) = image.source, self
        if source is None or frame is not None:
            return frame
        if page is not None:
            time, plane = divmod(page // (1 if source.channel_names == RGB_NAMES else source.channels), source.planes)
        time, plane = time if source.times > 1 else 0, plane if source.planes > 1 else 0
        if image.reading.stack == "time":
            return None if time is None or plane is None else time * source.planes + plane
        return time if plane is None or plane in source.planes_of(image.reading, 0)[1] else ELSEWHERE


class Mark(NamedTuple):
    shape: shapely.Geometry  # a point, or an area as it was drawn
    name: str | None = None  # its class
    image: str | None = None  # as the file names it
    place: StackPosition = StackPosition()

    @property
    def region(self) -> shapely.Geometry:
        """The area with its crossings and spikes resolved."""
        return shapely.make_valid(self.shape, method="structure", keep_collapsed=False)


@dataclass(frozen=True, eq=False)
class Annotations:
    """Marks, in the coordinates of the program that made them until `place_on` puts them on an image."""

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
            parts = folded(name.replace("\\", "/")).split("/")
            endings = ("/".join(parts[first:]) for first in range(len(parts)) if parts[-1])
            for ending in {stem for whole in endings for stem in stems_of(whole)}:
                stems.setdefault(ending, []).append(name)
        return stems

    def entry_for(self, name: str) -> str | None:
        """Which of the file's images goes by this name."""
        entries = next(filter(None, map(self._by_stem.get, stems_of(folded(name)))), [None])
        if len(entries) > 1 and name not in entries:
            raise UnclumpError(f"in {self.path}, {name} could be {entries[0]} or {entries[1]}")
        return name if name in entries else entries[0]

    def entries_for(self, names: Iterable[str]) -> dict[str, str]:
        """The entry of each image that has one. Of images with one file name, only that in the entry's folder does."""
        claims: dict[str | None, list[str]] = {}
        for name in names:
            claims.setdefault(self.entry_for(name), []).append(name)
        entries: dict[str, str] = {}
        for entry, rivals in claims.items():
            exact = [name for name in rivals if entry in self._by_stem.get(folded(name), ())]
            if entry and len(rivals) > 1 and len(exact) != 1:
                raise UnclumpError(f"in {self.path}, {entry} could be {rivals[0]} or {rivals[1]}")
            entries |= {(exact or rivals)[0]: entry} if entry else {}
        return entries

    def of(self, entry: str | None) -> Annotations:
        """The marks of one of the file's images."""
        return replace(self, marks=self.by_image.get(entry, []), images={entry: self.images.get(entry)})

    def only(self, wanted: Wanted) -> Annotations:
        """Only the areas, or only the points. A file with no points gives a dot for each area."""
        sizes = shapely.get_dimensions(self.shapes)
        if wanted == "dots" and not (sizes == 0).any():
            return replace(self, marks=[m._replace(shape=m.region.centroid) for m in self.only("outlines").marks])
        if wanted == "dots":
            return replace(self, marks=list(compress(self.marks, sizes == 0)))
        return replace(self, marks=[mark for mark in self.marks if mark.region.area])


def area_of(corners: Sequence[Sequence[float]] | np.ndarray) -> shapely.Geometry:
    """The area inside a drawn line, which is empty if the line has none."""
    return shapely.Polygon(corners) if len(corners) > 2 else shapely.Polygon()


def joined(areas: Iterable[shapely.Geometry]) -> shapely.Geometry:
    """The pieces of one object."""
    return shapely.MultiPolygon([part for part in shapely.get_parts(list(areas)) if part.geom_type == "Polygon"])


def ellipse(centre: Sequence[float] | np.ndarray, *axes: Sequence[float] | np.ndarray) -> shapely.Geometry:
    """An ellipse from its two half axes, as vectors."""
    return area_of(np.column_stack([_ROUND.real, _ROUND.imag]) @ np.array(axes) + centre)


def box(corners: Sequence[Sequence[float]] | np.ndarray) -> shapely.Geometry:
    return shapely.box(*np.min(corners, 0), *np.max(corners, 0))
