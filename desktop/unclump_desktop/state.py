"""What the user has opened and done. No Qt: views observe it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from unclump.detections import Detections
from unclump.dots import Dots, Example
from unclump.geometry import Rect, depth_in
from unclump.image import Image

if TYPE_CHECKING:
    from unclump.contours.stages import Stages
    from unclump.contours.template import Template
    from unclump.regions.model import Model

    Finder = Model | tuple[Template, ...]


class Teaching(Enum):
    DOTS = "Dots"
    OUTLINE = "Outline"


class Step(Enum):
    """The views of a match, in the paper's order."""

    CURVELETS = "Curvelets"
    VOTES = "Initial colouring"
    PARTITION = "Partition"
    SHAPES = "Completed shapes"


_STEP_LINES = {
    Step.CURVELETS: "The image's edges, cut into short, smooth pieces.",
    Step.VOTES: "Pieces that voted for the same place share a colour. Circled ones voted for two places.",
    Step.PARTITION: "Each piece has the colour of the object that owns it. Grey ones belong to none.",
    Step.SHAPES: "Dashed parts are hidden. Outline another kind of object, or count all images.",
}


@dataclass(frozen=True, eq=False)
class Marks:
    """The dots and fully dotted areas of one image. Each edit makes a new one, which is all that undo needs."""

    dots: Dots = field(default_factory=lambda: Dots(np.zeros((0, 2))))
    areas: tuple[np.ndarray, ...] | None = ()  # None for dots from a file, which stand for the whole image

    def __bool__(self) -> bool:
        return len(self.dots) > 0 or self.areas is None or len(self.areas) > 0

    def with_dot(self, point: np.ndarray) -> Marks:
        """A new dot takes the class of the last one."""
        classes = self.dots.classes and [*self.dots.classes, self.dots.classes[-1]]
        return replace(self, dots=Dots(np.vstack([self.dots.points, point]), classes or None))

    def without_dot(self, point: np.ndarray, reach: float) -> Marks:
        """Without the dot nearest to `point`, if one lies within reach."""
        distances = np.linalg.norm(self.dots.points - point, axis=1)
        if not len(distances) or distances.min() > reach:
            return self
        keep = np.arange(len(distances)) != distances.argmin()
        return replace(self, dots=Dots(self.dots.points[keep], self.dots.classes and list(self.dots.names[keep])))

    def with_area(self, rect: Rect) -> Marks:
        return replace(self, areas=(*(self.areas or ()), rect.ring))

    def without_area(self, point: np.ndarray, reach: float) -> Marks:
        """Without the newest area whose edge lies within reach of `point`. Its dots stay."""
        areas = self.areas or ()
        for i, area in reversed(list(enumerate(areas))):
            if abs(depth_in(area, point[None])[0]) <= reach:
                return replace(self, areas=areas[:i] + areas[i + 1 :])
        return self


@dataclass(eq=False)
class Entry:
    """One opened image."""

    path: Path
    image: Image
    marks: Marks = field(default_factory=Marks)
    saved: Marks | None = None  # the marks as they stand in a file
    found: Detections | None = None
    stages: Stages | None = None
    found_by: Finder | None = None
    error: str = ""

    @property
    def example(self) -> Example:
        return Example(self.image, self.marks.dots, self.marks.areas)


class _Moment(NamedTuple):
    """What an undo brings back."""

    entry: Entry
    marks: Marks
    templates: tuple[Template, ...]
    teaching: Teaching


class Session:
    """Every change goes through a method, which then calls the observers."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.current: Entry | None = None
        self.model: Model | None = None
        self.templates: tuple[Template, ...] = ()
        self.saved_templates: set[Template] = set()
        self.teaching, self.step_shown = Teaching.DOTS, Step.SHAPES
        self.observers: list[Callable[[], None]] = []
        self._undo: list[_Moment] = []
        self._redo: list[_Moment] = []

    def _changed(self) -> None:
        for observer in self.observers:
            observer()

    def add(self, images: Iterable[tuple[Path, Image]]) -> None:
        """Open the images that are not open yet, and show the first."""
        known = {entry.path: entry for entry in self.entries}
        entries = [known.setdefault(path, Entry(path, image)) for path, image in images]
        self.entries = list(known.values())
        self.show(entries[0] if entries else self.current)

    def show(self, entry: Entry | None) -> None:
        self.current = entry
        self._changed()

    def step(self, by: int) -> None:
        if self.current:
            self.show(self.entries[(self.entries.index(self.current) + by) % len(self.entries)])

    def edit(self, entry: Entry, marks: Marks) -> None:
        if marks is not entry.marks:
            self._remember(entry, Teaching.DOTS)
            entry.marks = marks
            self._changed()

    def use_templates(self, templates: Iterable[Template]) -> None:
        if self.current:
            self._remember(self.current, Teaching.OUTLINE)
        self.templates = tuple(templates)
        self._changed()

    def _remember(self, entry: Entry, teaching: Teaching) -> None:
        self.teaching = teaching
        self._undo.append(_Moment(entry, entry.marks, self.templates, teaching))
        self._redo.clear()

    def teach_by(self, teaching: Teaching) -> None:
        self.teaching = teaching
        self._changed()

    def show_step(self, step: Step) -> None:
        self.step_shown = step
        self._changed()

    def show_next_step(self, by: int) -> None:
        steps = list(Step)
        self.show_step(steps[(steps.index(self.step_shown) + by) % len(steps)])

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def undo(self) -> None:
        self._revert(self._undo, self._redo)

    def redo(self) -> None:
        self._revert(self._redo, self._undo)

    def _revert(self, source: list[_Moment], target: list[_Moment]) -> None:
        if source:
            entry, marks, templates, self.teaching = source.pop()
            target.append(_Moment(entry, entry.marks, self.templates, self.teaching))
            entry.marks, self.templates = marks, templates
            self.show(entry)

    @property
    def marked(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.marks]

    @property
    def examples(self) -> list[Example]:
        """What there is to learn from."""
        return [entry.example for entry in self.entries if entry.marks.areas != ()]

    @property
    def can_train(self) -> bool:
        return any(len(example.dots) for example in self.examples)

    @property
    def unsaved(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.marks is not entry.saved and (entry.marks or entry.saved)]

    @property
    def drawn_here(self) -> list[Template]:
        """The templates that were drawn on the current image."""
        return [t for t in self.templates if self.current and t.image and t.image.path == self.current.image.path]

    @property
    def unsaved_templates(self) -> list[Template]:
        return [template for template in self.templates if template not in self.saved_templates]

    @property
    def finder(self) -> Finder | None:
        """What the images are searched with."""
        return self.model if self.teaching is Teaching.DOTS else self.templates or None

    def use_model(self, model: Model) -> None:
        self.model = model
        self._changed()

    def record(
        self,
        entry: Entry,
        finder: Finder | None,
        found: Detections | None,
        stages: Stages | None = None,
        error: str = "",
    ) -> None:
        """What was found in an image, or why it could not be searched."""
        entry.found, entry.stages, entry.found_by, entry.error = found, stages, finder, error
        self._changed()

    def is_up_to_date(self, entry: Entry) -> bool:
        return entry.found_by is self.finder

    @property
    def found(self) -> Detections | None:
        """What to show on the current image. While a model trains, the last one's result stays until the next."""
        entry = self.current
        if entry is None or entry.found is None or self.finder is None:
            return None
        stays = self.teaching is Teaching.DOTS and not entry.found.placements
        return entry.found if stays or self.is_up_to_date(entry) else None

    def next_step(self) -> str:
        """One line that tells the user what to do now."""
        if self.current is None:
            return "Open or drop some images to begin."
        if self.teaching is Teaching.OUTLINE:
            if not self.templates:
                return "Drag around one whole object. Or click its corners, and then the first corner again."
            if self.found is None:
                return "Looking for more objects like it."
            return (
                _STEP_LINES[self.step_shown]
                if len(self.found)
                else "Nothing like it was found. Undo, and draw nearer its edge."
            )
        if len(self.current.marks.dots) and self.current.marks.areas == ():
            return "Drag an area around your dots, in which every object has one. Dots outside areas are not learned."
        if self.model is not None:
            return "Check the result. Where it is wrong, drag another area, dot it, and train again."
        if not self.marked:
            return "Drag an area that holds twenty objects or more."
        if not self.can_train:
            return "Click once on every object in the area."
        return "When every object in the area has a dot, press Train."
