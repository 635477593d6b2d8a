"""What an engine found: the one result that overlays, tables and scores are written against."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from unclump.data.dots import DEFAULT_CLASS
from unclump.data.geometry import Rect, runs_around
from unclump.data.notebook import html_table, svg_outlines
from unclump.data.outlines import Outlines
from unclump.errors import UnclumpError
lazy from unclump.data.raster import labels_in

_OWN_ROWS, _PLACED_ROWS = ("centres", "scores", "classes", "frames"), ("angles", "scales", "mirrored", "hidden")
_MARKS = ("added", "unsized")


@dataclass(frozen=True, eq=False)
class Placements:
    """How each match lies, relative to its template and to the others.

    Attributes
    ----------
    angles : numpy.ndarray
        Shape (objects,): the rotation in degrees, anticlockwise as the image is seen, after any mirroring.
    scales : numpy.ndarray
        Shape (objects,): the root of its area over the template's.
    mirrored : numpy.ndarray
        Shape (objects,): whether the template was mirrored from left to right.
    hidden : numpy.ndarray
        Shape (objects,): the share of its area that is covered or outside the image.
    unseen : numpy.ndarray
        Shape (vertices,): whether each vertex of the outlines is hidden.
    above : numpy.ndarray
        Shape (pairs, 2): an object, and one that it lies on.
    """

    angles: np.ndarray
    scales: np.ndarray
    mirrored: np.ndarray
    hidden: np.ndarray
    unseen: np.ndarray
    above: np.ndarray

    @classmethod
    def unknown(cls, outlines: Outlines) -> Placements:
        """Blank placements for objects that are no matches, among some that are."""
        blank, unseen = np.full(len(outlines), np.nan), np.zeros(len(outlines.vertices), bool)
        return cls(blank, blank, np.zeros(len(outlines), bool), blank, unseen, np.zeros((0, 2), int))


@dataclass(frozen=True, eq=False, repr=False)
class Detections:
    """The objects found in one image. `len` gives their number.

    Attributes
    ----------
    centres : numpy.ndarray
        Shape (objects, 2): x and y in pixels.
    scores : numpy.ndarray
        Shape (objects,): from 0 to 1.
    classes : numpy.ndarray
        Shape (objects,): indices into `class_names`.
    frames : numpy.ndarray
        Shape (objects,): the frame of the file, from 0.
    outlines : Outlines
        In pixels.
    clumps : numpy.ndarray
        Shape (objects,): objects that were found together share a number, from 0.
    clump_sureness : numpy.ndarray
        Shape (clumps,): how sure each clump's size is, from 0 to 1.
    class_names : tuple of str
        The classes that were looked for.
    pixel_size_um : tuple of float or None
        A pixel's width and height in micrometres.
    trained : bool
        False for a first count by the built-in model.
    placements : Placements or None
        The poses and the depth order of matches to a template.
    searched : shapely.Geometry or None
        The region in which objects count, if that is not the whole image.
    flag : str
        Why the count may be wrong, or empty.
    added : numpy.ndarray or None
        Shape (objects,): in a project, which the user added.
    unsized : numpy.ndarray or None
        Shape (objects,): which have an outline that only marks their place.
    completed : bool
        Whether a model found them and a template gave them their outlines.
    image_shape : tuple of int or None
        The image's height and width in pixels.
    doubt : tuple of float or None
        The shares of the count by which the truth may lie below it, and above it.
    count_range : tuple of int or None
        The least and the most objects that there are likely to be. Matches to a template have none.
    counts : dict of str to int
        The number of objects of each class.
    clump_sizes : numpy.ndarray
        Shape (clumps,): the number of objects in each clump.
    """

    centres: np.ndarray
    scores: np.ndarray
    classes: np.ndarray
    frames: np.ndarray
    outlines: Outlines
    clumps: np.ndarray
    clump_sureness: np.ndarray
    class_names: tuple[str, ...]
    pixel_size_um: tuple[float, float] | None = None
    trained: bool = True
    placements: Placements | None = None
    searched: Any = None
    flag: str = ""
    added: np.ndarray | None = None
    unsized: np.ndarray | None = None
    completed: bool = False
    image_shape: tuple[int, int] | None = None
    doubt: tuple[float, float] | None = None

    @classmethod
    def from_outlines(cls, outlines: Outlines, centres: np.ndarray | None = None) -> Detections:
        """Objects of one class, each of them sure and a clump of its own.

        Parameters
        ----------
        outlines : Outlines
            One for each object.
        centres : numpy.ndarray, optional
            Shape (objects, 2): x and y in pixels. By default, the outlines' centroids.

        Returns
        -------
        Detections
            Ready to be measured, exported, or returned by a `Detector`.
        """
        centres = shapely.get_coordinates(shapely.centroid(outlines.polygons())) if centres is None else centres
        ones, zeros = np.ones(len(outlines)), np.zeros(len(outlines), int)
        return cls(centres, ones, zeros, zeros, outlines, np.arange(len(ones)), ones, (DEFAULT_CLASS,))

    def __len__(self) -> int:
        return len(self.centres)

    def __repr__(self) -> str:
        return f"<Detections: {self.described()}>"

    def _repr_html_(self) -> str:
        x, y = self.centres.round(1).T
        columns = {"class": self.object_classes, "x_px": x, "y_px": y, "score": self.scores.round(3)}
        caption = self.described() + f". Check this image, which is {self.flag}" * bool(self.flag)
        return html_table(columns, caption) + svg_outlines(self.outlines, self.image_shape)

    def described(self, by_class: bool = True) -> str:
        """The count in words."""
        text = f"{len(self):,} object{'s' * (len(self) != 1)}"
        if by_class and len(self.class_names) > 1:
            text += f" ({', '.join(f'{number:,} {name}' for name, number in self.counts.items())})"
        return text if self.trained else f"{text}, untrained"

    def to_labels(self, shape: tuple[int, int] | None = None) -> np.ndarray:
        """A label image, as scikit-image and napari take it.

        A pixel that two objects share goes to the upper one, or else to the nearest centre.

        Parameters
        ----------
        shape : tuple of int, optional
            Height and width in pixels. By default, those of the image that was searched.

        Returns
        -------
        numpy.ndarray
            Shape (height, width), int32: 0 for the background, and `i + 1` for object `i`.
        """
        if not (shape := shape or self.image_shape):
            raise UnclumpError("these detections do not know their image; give its shape, as (height, width)")
        frame = Rect(0, 0, shape[1], shape[0])
        return next(self.label_tiles(frame, [frame])).view(np.int32)

    def label_tiles(self, frame: Rect, tiles: Iterable[Rect]) -> Iterator[np.ndarray]:
        """Some rectangles of the label image, as uint32."""
        outlines, boxes = self.visible_outlines(), self.outlines.boxes()
        centres = self.centres.clip(0, [frame.width - 1, frame.height - 1])
        return (labels_in(tile, outlines, boxes, centres) for tile in tiles)

    def visible_outlines(self) -> Outlines:
        """The rings around the part of each object that no other lies on, in no order."""
        if not (self.placements and len(self.placements.above)):
            return self.outlines
        whole = self.outlines.regions()
        shown = whole.copy()
        for upper, lower in self.placements.above.tolist():
            shown[lower] = shown[lower].difference(whole[upper])
        rings = (shapely.get_rings(shapely.get_parts(region)) for region in shown)
        return Outlines.from_rings([[shapely.get_coordinates(ring) for ring in own] for own in rings])

    @property
    def count_range(self) -> tuple[int, int] | None:
        if self.doubt is None:
            return None
        return round(len(self) * (1 - self.doubt[0])), len(self) + round(max(len(self), 1) * self.doubt[1])

    @property
    def object_classes(self) -> list[str]:
        """The name of each object's class."""
        return [self.class_names[class_id] for class_id in self.classes.tolist()]

    @property
    def source(self) -> str:
        """What found them: a trained or an untrained model, or a template."""
        return "template" if self.placements and not self.completed else "trained" if self.trained else "untrained"

    @property
    def size_of(self) -> str:
        """What the outlines, and so the sizes, are of."""
        return "whole" if self.placements else "visible"

    def take(self, keep: np.ndarray) -> Detections:
        """The objects that a mask keeps, in clumps that are numbered afresh."""
        if keep.all():
            return self
        kept, clumps = np.unique(self.clumps[keep], return_inverse=True)
        if lying := self.placements:
            lying = Placements(
                **{name: getattr(lying, name)[keep] for name in _PLACED_ROWS},
                unseen=lying.unseen[self.outlines.vertices_of(keep)],
                above=(np.cumsum(keep) - 1)[lying.above[keep[lying.above].all(1)]],
            )
        rows = {name: own[keep] for name in _OWN_ROWS + _MARKS if (own := getattr(self, name)) is not None}
        sureness, outlines = self.clump_sureness[kept], self.outlines.take(keep)
        return replace(self, **rows, outlines=outlines, clumps=clumps, clump_sureness=sureness, placements=lying)

    def joined(self, other: Detections) -> Detections:
        """These objects and then the other's, which have the same classes. All else is as it is here."""
        if not len(other):
            return self
        rows: dict[str, Any] = _stacked(self, other, (*_OWN_ROWS, "clump_sureness"))
        for name in _MARKS:
            if any(getattr(part, name) is not None for part in (self, other)):
                rows[name] = np.append(self.marked(name), other.marked(name))
        if self.placements or other.placements:
            one, two = (part.placements or Placements.unknown(part.outlines) for part in (self, other))
            above = np.vstack([one.above, two.above + len(self)])
            rows["placements"] = Placements(**_stacked(one, two, (*_PLACED_ROWS, "unseen")), above=above)
        clumps = np.append(self.clumps, other.clumps + len(self.clump_sureness))
        return replace(self, **rows, outlines=self.outlines.joined(other.outlines), clumps=clumps)

    def moved(self, by: np.ndarray) -> Detections:
        outlines = replace(self.outlines, vertices=self.outlines.vertices + by)
        return replace(self, centres=self.centres + by, outlines=outlines)

    def marked(self, name: str) -> np.ndarray:
        """Which objects are `added`, or `unsized`."""
        flags = getattr(self, name)
        return np.zeros(len(self), bool) if flags is None else flags

    def stretches(self, index: int) -> list[tuple[np.ndarray, bool]]:
        """A match's rings as open lines that join up, each visible or hidden all along.

        Parameters
        ----------
        index : int
            The object, from 0.

        Returns
        -------
        list of tuple
            Each line, of shape (points, 2) in pixels, and whether it is hidden.
        """
        assert self.placements
        at, lines = self.outlines.ring_starts[self.outlines.object_starts[index]], []
        for ring in self.outlines.rings(index):
            unseen, at = self.placements.unseen[at : at + len(ring)], at + len(ring)
            lines += [
                (ring[np.append(run, run[-1] + 1) % len(ring)], bool(unseen[run[0]])) for run in runs_around(unseen)
            ]
        return lines

    @property
    def clump_sizes(self) -> np.ndarray:
        """The number of objects in each clump."""
        return np.bincount(self.clumps, minlength=len(self.clump_sureness))

    @property
    def clump_centres(self) -> np.ndarray:
        """The mean of each clump's centres."""
        sums = [np.bincount(self.clumps, axis, len(self.clump_sureness)) for axis in self.centres.T]
        return np.column_stack(sums) / self.clump_sizes[:, None]

    @property
    def counts(self) -> dict[str, int]:
        """The number of objects of each class."""
        numbers = np.bincount(self.classes, minlength=len(self.class_names))
        return dict(zip(self.class_names, numbers.tolist(), strict=True))


def _stacked(one: object, other: object, names: Sequence[str]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([getattr(one, name), getattr(other, name)]) for name in names}
