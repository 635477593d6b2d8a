"""A whole project as one value, and the keys that tell when a model or a result is out of date."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from unclump.data.geometry import Rect
from unclump.data.units import PixelSize, enlargement, side_of
from unclump.images.reading import Reading
from unclump.io.folders import names_of
from unclump.measuring.rules import Rules
from unclump.project.values import (
    AreasAndScale,
    DrawnTemplate,
    FileInfo,
    FrameAnnotations,
    FrameId,
    Immutable,
    InputFile,
    Settings,
    key_of,
)

if TYPE_CHECKING:
    from unclump.engines.regions.model import Model

BLANK, _UNSEEN, _NO_LIMITS = FrameAnnotations(), FileInfo(), AreasAndScale()


class ModelOrigin(Immutable, frozen=True):
    """Where a project's model came from."""

    fingerprint: str
    lessons: str | None  # the project's, when it was learned or loaded; None for one on the way to the last
    sized_on: int | None = None  # the file whose pixel size it follows; None keeps the model's own
    pixel_size_um: float | None = None


@dataclass(frozen=True, eq=False)
class ProjectModel:
    model: Model  # its classes are named by their kinds
    origin: ModelOrigin


@dataclass(frozen=True, eq=False)
class Project:
    settings: Settings = field(default_factory=Settings)
    files: Mapping[int, InputFile] = field(default_factory=dict)
    sheets: Mapping[FrameId, FrameAnnotations] = field(default_factory=dict)
    facts: Mapping[int, FileInfo] = field(default_factory=dict)
    learned: ProjectModel | None = None

    def with_settings(self, **changes: Any) -> Project:
        settings = self.settings.but(**changes)
        return self if settings == self.settings else replace(self, settings=settings)

    def with_sheet(self, place: FrameId, **changes: Any) -> Project:
        sheet = self.sheet(place).but(**changes)
        return self if sheet == self.sheet(place) else replace(self, sheets={**self.sheets, place: sheet})

    def with_file(self, number: int, **changes: Any) -> Project:
        return replace(self, files={**self.files, number: self.files[number].but(**changes)})

    def sheet(self, place: FrameId) -> FrameAnnotations:
        return self.sheets.get(place, BLANK)

    def about(self, file: int) -> FileInfo:
        return self.facts.get(file, _UNSEEN)

    def path(self, file: int) -> Path:
        return Path(os.fsdecode(self.files[file].path))

    @cached_property
    def listed(self) -> list[int]:
        """The files that are counted."""
        return [number for number, file in self.files.items() if file.listed]

    @property
    def has_work(self) -> bool:
        """Whether there is more to it than a list of files."""
        marked = any(sheet != BLANK for sheet in self.sheets.values())
        taught = bool(self.learned) or self.settings.but(engine="dots") != Settings()
        return taught or marked or any(file.limits != _NO_LIMITS for file in self.files.values())

    @cached_property
    def missing(self) -> list[int]:
        return [file for file, facts in self.facts.items() if facts.missing and file in self.files]

    def names(self) -> dict[int, str]:
        """What the tables call those."""
        return dict(zip(self.listed, _names(tuple(self.files[file].path for file in self.listed)), strict=True))

    def frames(self, file: int) -> int:
        facts = self.about(file)
        return facts.times * (facts.planes if self.settings.stack == "time" else 1)

    def places(self) -> Iterator[FrameId]:
        return (FrameId(file, frame) for file in self.listed for frame in range(self.frames(file)))

    def holds(self, place: FrameId) -> bool:
        return place.file in self.files and self.files[place.file].listed and place.frame < self.frames(place.file)

    def pixel_size(self, file: int | None) -> PixelSize | None:
        """As the user set it for that file, or else for all, or else as the file says."""
        if file is None or file not in self.files:
            return None
        side = self.files[file].limits.pixel_size_um or self.settings.limits.pixel_size_um
        return (side, side) if side else self.about(file).pixel_size_um

    def growth(self, since: int | None, file: int) -> float:
        """How many times as many pixels an object spans in a file as in another."""
        return enlargement(side_of(self.pixel_size(since)), self.pixel_size(file))

    @property
    def default_reading(self) -> Reading:
        return Reading(self.settings.channels, self.settings.stack)

    @property
    def unread(self) -> Project:
        """For looking at: with every channel, and a stack even before the user has said how to read it."""
        return self.with_settings(channels=None, stack=self.settings.stack or "max")

    def rules(self, file: int) -> Rules:
        """A file's own areas to include take the place of those for all. Those to exclude add up."""
        settings, own = self.settings, self.files[file].limits
        include = [np.array(ring) for ring in own.include or settings.limits.include]
        exclude = [np.array(ring) for ring in own.exclude + settings.limits.exclude]
        return Rules(include or None, exclude, settings.min_size, settings.max_size, settings.border, settings.unit)

    @cached_property
    def teachers(self) -> list[FrameId]:
        """The images that have an area that is done, if any such area holds a dot."""
        places = sorted(place for place, sheet in self.sheets.items() if sheet.lesson and self.holds(place))
        return places if any(self.sheets[place].taught.any() for place in places) else []

    def done_areas(self, place: FrameId) -> list[np.ndarray]:
        """Without the parts in which nothing counts, where nobody would think of dotting."""
        rings = [np.array(area.ring) for area in self.sheet(place).areas if area.done]
        if (region := self.rules(place.file).region(Rect(0, 0, *self.about(place.file).size).grown(1), None)) is None:
            return rings
        from unclump.data.rings import plain_rings, polygon_of

        pairs = ((ring, polygon_of(ring)) for ring in rings)
        return [part for ring, own in pairs for part in ([ring] if region.covers(own) else plain_rings([own & region]))]

    @cached_property
    def sized_on(self) -> int | None:
        """The file at whose pixel size a model is learned."""
        return next((place.file for place in self.teachers if self.pixel_size(place.file)), None)

    @cached_property
    def lessons(self) -> str:
        """A key to all that a model learns from, if there is anything."""
        parts: list[object] = []
        for place in self.teachers:
            growths = [round(self.growth(since, place.file), 6) for since in (self.sized_on, self._spanned)]
            parts.append((self.about(place.file).sha256, place.frame, self.sheets[place].lesson, growths))
            parts += [ring.tobytes() for ring in self.done_areas(place)]
        return key_of(parts, self._scene, self._reading) if parts else ""

    @property
    def must_learn(self) -> bool:
        return bool(self.lessons) and (self.learned is None or self.learned.origin.lessons != self.lessons)

    @property
    def in_use(self) -> ProjectModel | None:
        """A model whose dots have all gone is not. One that is out of date is, until the next is ready."""
        return self.learned if self.learned and (self.lessons or self.learned.origin.lessons == "") else None

    @property
    def templates(self) -> list[DrawnTemplate]:
        """Those that take part."""
        active = self.settings.engine == "outline" or self.settings.complete
        return [drawn for drawn in self.settings.templates if drawn.used and active]

    def drawn_at(self, drawn: DrawnTemplate) -> float | None:
        """The pixel size at which a template was drawn."""
        return side_of(self.pixel_size(drawn.place.file)) if drawn.place else drawn.pixel_size_um

    @property
    def learned_at(self) -> float | None:
        """The pixel size at which the model's diameter holds. It follows a later calibration of its images."""
        if not self.in_use:
            return side_of(self.pixel_size(self._spanned))
        origin = self.in_use.origin
        return side_of(self.pixel_size(origin.sized_on)) if origin.sized_on in self.files else origin.pixel_size_um

    @cached_property
    def finder(self) -> str:
        """A key to what the images are searched with, if there is anything."""
        settings = self.settings
        shapes = [(drawn, drawn.place and self.about(drawn.place.file).sha256) for drawn in self.templates]
        matching = shapes and (shapes, settings.scale, settings.angle, settings.mirror)
        if settings.engine == "outline":
            return key_of(matching, self._reading) if shapes else ""
        model = self.in_use.origin.fingerprint if self.in_use else settings.size and self._scene
        return key_of(model, matching, self._reading) if model else ""

    def search_key(self, file: int) -> str:
        """Of all that an engine's result for a frame of the file depends on."""
        sides = [self.drawn_at(drawn) for drawn in self.templates]
        sides += [self.learned_at] * (self.settings.engine == "dots")
        growths = [round(enlargement(side, self.pixel_size(file)), 6) for side in sides]
        return key_of(self.finder, self.about(file).sha256, growths)

    def tally_key(self, file: int) -> str:
        """Of all else that its counts and sizes depend on, but for each frame's corrections."""
        return key_of(self._counting, self.files[file].limits.key, self.about(file).pixel_size_um)

    @property
    def _spanned(self) -> int | None:
        return self.settings.size.file if self.settings.size else None

    @property
    def _reading(self) -> object:
        return self.settings.channels, self.settings.stack, self.settings.keep_data_bar

    @cached_property
    def _scene(self) -> object:
        own = self.settings
        return own.size, own.fixed_camera and (own.far, [self.about(file).sha256 for file in self.listed])

    @cached_property
    def _counting(self) -> str:
        own = self.settings
        return key_of(own.classes, own.min_score, own.limits, own.min_size, own.max_size, own.border, own.unit)


@lru_cache(1)
def _names(paths: tuple[bytes, ...]) -> list[str]:
    return names_of([Path(os.fsdecode(path)) for path in paths]) if paths else []
