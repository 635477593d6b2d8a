"""A whole project as one value, and the keys that tell when a model or a result is out of date."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from unclump.data.geometry import Rect
from unclump.data.rings import plain_rings, polygon_of
from unclump.data.units import PixelSize, enlargement, side_of
from unclump.digests import cache_key
from unclump.errors import MarksOutdated
from unclump.images.reading import Reading
from unclump.io.folders import names_of
from unclump.measuring.rules import Rules
from unclump.pipeline.corrections import Review
from unclump.pipeline.inputs import FileInfo
from unclump.project.conversion import stored_line
from unclump.project.values import (
    AreasAndScale,
    DrawnTemplate,
    FrameAnnotations,
    FrameId,
    InputFile,
    ModelOrigin,
    Settings,
    key_of,
)
lazy from unclump.engines.regions.model import Model

BLANK, _UNSEEN, _NO_LIMITS = FrameAnnotations(), FileInfo(), AreasAndScale()
CHANGED_FLAG = "changed since it was checked or corrected: this is a new count"


@dataclass(frozen=True, eq=False)
class ProjectModel:
    model: Model  # its classes are named by their ids
    origin: ModelOrigin


@dataclass(frozen=True, eq=False)
class Project:
    settings: Settings = field(default_factory=Settings)
    files: Mapping[int, InputFile] = field(default_factory=dict)
    annotated: Mapping[FrameId, FrameAnnotations] = field(default_factory=dict)
    file_info: Mapping[int, FileInfo] = field(default_factory=dict)
    learned: ProjectModel | None = None

    def with_settings(self, **changes: Any) -> Project:
        settings = self.settings.but(**changes)
        return self if settings == self.settings else replace(self, settings=settings)

    def with_annotations(self, frame_id: FrameId, **changes: Any) -> Project:
        """Marks that were made on another picture are never mixed with new ones."""
        self.check_marks([frame_id.file])
        old = self.annotations(frame_id)
        if (new := old.but(**changes)) == old:
            return self
        new = BLANK if new.is_blank else new.but(made_on=self.info(frame_id.file).sha256)
        return replace(self, annotated={**self.annotated, frame_id: new})

    def with_file(self, number: int, **changes: Any) -> Project:
        return replace(self, files={**self.files, number: self.files[number].but(**changes)})

    def annotations(self, frame_id: FrameId) -> FrameAnnotations:
        """A frame's marks. Its corrections and its check are set aside while its file holds another picture."""
        own = self.annotated.get(frame_id, BLANK)
        return own.unreviewed if frame_id.file in self.outdated_files else own

    @cached_property
    def outdated_files(self) -> set[int]:
        """The files that have changed since marks or templates were made on them."""
        marks = [(frame_id.file, own.made_on) for frame_id, own in self.annotated.items() if not own.is_blank]
        marks += [(drawn.frame_id.file, drawn.made_on) for drawn in self.settings.templates if drawn.frame_id]
        known = ((file, made_on, self.info(file)) for file, made_on in marks)
        return {file for file, made_on, now in known if (now.sha256 not in ("", made_on) if made_on else now.changed)}

    def check_marks(self, files: Iterable[int]) -> None:
        """Refuse to use the marks on files that have changed."""
        if outdated := self.outdated_files.intersection(files):
            raise MarksOutdated(f"{self.path(min(outdated)).name} has changed on the disk since it was marked")

    def review(self, frame_id: FrameId) -> Review:
        own, settings = self.annotations(frame_id), self.settings
        return Review(
            self.path(frame_id.file).name,
            frame_id.frame,
            self.pixel_size(frame_id.file),
            settings.classes,
            0.0 if self.uses_model else settings.min_score,
            own.corrections,
            own.checked,
            CHANGED_FLAG * self._is_review_set_aside(frame_id),
        )

    def review_key(self, frame_id: FrameId) -> str:
        """A key to what is particular to a frame in its review."""
        return self.annotations(frame_id).review_key + "!" * self._is_review_set_aside(frame_id)

    def _is_review_set_aside(self, frame_id: FrameId) -> bool:
        return frame_id.file in self.outdated_files and self.annotated.get(frame_id, BLANK).is_reviewed

    def info(self, file: int) -> FileInfo:
        return self.file_info.get(file, _UNSEEN)

    def path(self, file: int) -> Path:
        return Path(os.fsdecode(self.files[file].path))

    @cached_property
    def listed(self) -> list[int]:
        """The files that are counted."""
        return [number for number, file in self.files.items() if file.listed]

    @property
    def has_work(self) -> bool:
        """Whether there is more to it than a list of files."""
        marked = any(not own.is_blank for own in self.annotated.values())
        taught = bool(self.learned) or self.settings.but(teaching="dots") != Settings()
        return taught or marked or any(file.limits != _NO_LIMITS for file in self.files.values())

    @cached_property
    def missing(self) -> list[int]:
        return [file for file, file_info in self.file_info.items() if file_info.missing and file in self.files]

    def names(self) -> dict[int, str]:
        """What the tables call the listed files."""
        return dict(zip(self.listed, _names(tuple(self.files[file].path for file in self.listed)), strict=True))

    def frames(self, file: int) -> int:
        return self.info(file).frames(self.settings.stack)

    def frame_ids(self) -> Iterator[FrameId]:
        return (FrameId(file, frame) for file in self.listed for frame in range(self.frames(file)))

    def holds(self, frame_id: FrameId) -> bool:
        return (
            frame_id.file in self.files
            and self.files[frame_id.file].listed
            and frame_id.frame < self.frames(frame_id.file)
        )

    def pixel_size(self, file: int | None) -> PixelSize | None:
        """A file's pixel size: as the user set it for that file, or else for all, or else as the file says."""
        if file is None or file not in self.files:
            return None
        side = self.files[file].limits.pixel_size_um or self.settings.limits.pixel_size_um
        return (side, side) if side else self.info(file).pixel_size_um

    def growth(self, since: int | None, file: int) -> float:
        """How many times as many pixels an object spans in a file as in another."""
        return enlargement(side_of(self.pixel_size(since)), self.pixel_size(file))

    @property
    def uses_model(self) -> bool:
        """Whether a model finds the objects. Otherwise the templates do."""
        return self.settings.teaching == "dots"

    @property
    def default_reading(self) -> Reading:
        return Reading(self.settings.channels, self.settings.stack)

    @property
    def displayed(self) -> Project:
        """The project as it is looked at: with every channel, and a stack before the user has said how to read it."""
        return self.with_settings(channels=None, stack=self.settings.stack or "max")

    def rules(self, file: int) -> Rules:
        """A file's own areas to include take the place of those for all. Those to exclude add up."""
        settings, own = self.settings, self.files[file].limits
        include = [np.array(ring) for ring in own.include or settings.limits.include]
        exclude = [np.array(ring) for ring in own.exclude + settings.limits.exclude]
        return Rules(include or None, exclude, settings.min_size, settings.max_size, settings.border, settings.unit)

    @cached_property
    def training_frames(self) -> list[FrameId]:
        """The images that have an area that is done, if any such area holds a dot."""
        frame_ids = sorted(
            frame_id
            for frame_id, annotations in self.annotated.items()
            if annotations.training_key and self.holds(frame_id)
        )
        return frame_ids if any(self.annotated[frame_id].taught.any() for frame_id in frame_ids) else []

    def done_areas(self, frame_id: FrameId) -> list[np.ndarray]:
        """The areas that are done, without the parts in which nothing counts, where nobody would think of dotting."""
        rings = [np.array(area.ring) for area in self.annotations(frame_id).areas if area.done]
        if (
            region := self.rules(frame_id.file).region(Rect(0, 0, *self.info(frame_id.file).size).grown(1), None)
        ) is None:
            return rings
        pairs = ((ring, polygon_of(ring)) for ring in rings)
        return [part for ring, own in pairs for part in ([ring] if region.covers(own) else plain_rings([own & region]))]

    @cached_property
    def sized_on(self) -> int | None:
        """The file at whose pixel size a model is learned."""
        return next((frame_id.file for frame_id in self.training_frames if self.pixel_size(frame_id.file)), None)

    @cached_property
    def training_key(self) -> str:
        """A key to all that a model learns from, if there is anything.

        A saved model is kept for as long as this is the key that it was saved with, so its form must not change.
        """
        parts: list[object] = []
        for frame_id in self.training_frames:
            own, file = self.annotated[frame_id], frame_id.file
            growths = [round(self.growth(since, file), 6) for since in (self.sized_on, self._spanned)]
            parts.append((own.made_on or self.info(file).sha256, frame_id.frame, own.training_key, growths))
            parts += [ring.tobytes() for ring in self.done_areas(frame_id)]
        return key_of(parts, self._scene, self._reading) if parts else ""

    @property
    def needs_training(self) -> bool:
        return (
            self.uses_model
            and bool(self.training_key)
            and (self.learned is None or self.learned.origin.training_key != self.training_key)
        )

    @property
    def active_model(self) -> ProjectModel | None:
        """The model in use. An outdated one serves until the next is ready, unless all its dots have gone."""
        return self.learned if self.learned and (self.training_key or self.learned.origin.training_key == "") else None

    @property
    def templates(self) -> list[DrawnTemplate]:
        """The templates that take part in a search."""
        active = self.settings.complete or not self.uses_model
        return [drawn for drawn in self.settings.templates if drawn.used and active]

    def drawn_at(self, drawn: DrawnTemplate) -> float | None:
        """The pixel size at which a template was drawn."""
        return side_of(self.pixel_size(drawn.frame_id.file)) if drawn.frame_id else drawn.pixel_size_um

    @property
    def learned_at(self) -> float | None:
        """The pixel size at which the model's diameter holds. It follows a later calibration of its images."""
        if not self.active_model:
            return side_of(self.pixel_size(self._spanned))
        origin = self.active_model.origin
        return side_of(self.pixel_size(origin.sized_on)) if origin.sized_on in self.files else origin.pixel_size_um

    @cached_property
    def detector_key(self) -> str:
        """A key to what the images are searched with, if there is anything."""
        settings = self.settings
        shapes = [(drawn, drawn.frame_id and self.info(drawn.frame_id.file).sha256) for drawn in self.templates]
        matching = shapes and (shapes, settings.scale, settings.angle, settings.mirror)
        model = self.active_model.origin.model_id if self.active_model else settings.size and self._scene
        parts = (model, matching) if self.uses_model else (matching,)
        return key_of(parts, self._reading) if parts[0] else ""

    @cached_property
    def taught_at(self) -> list[float | None]:
        """The pixel sizes at which the templates and the model hold."""
        return [*map(self.drawn_at, self.templates), *[self.learned_at] * self.uses_model]

    def search_key(self, file: int) -> str:
        """A key to all that the detections in a frame of the file depend on."""
        growths = [round(enlargement(side, self.pixel_size(file)), 6) for side in self.taught_at]
        limits = (self.files[file].limits, self.settings.limits) if self.uses_model else ()
        areas = [(own.include, own.exclude) for own in limits if own.include or own.exclude]
        return cache_key(self.detector_key, self.info(file).sha256, growths, areas)

    def statistics_key(self, file: int) -> str:
        """A key to all else that the file's counts and sizes depend on, but for each frame's review."""
        return cache_key(self._counting, self.files[file].limits.key, self.info(file).pixel_size_um)

    @property
    def _spanned(self) -> int | None:
        return self.settings.size.file if self.settings.size else None

    @property
    def _reading(self) -> object:
        return self.settings.channels, self.settings.stack, self.settings.keep_data_bar

    @cached_property
    def _scene(self) -> object:
        own = self.settings
        return stored_line(own.size), own.fixed_camera and (
            stored_line(own.far),
            [self.info(file).sha256 for file in self.listed],
        )

    @cached_property
    def _counting(self) -> str:
        own = self.settings
        return key_of(own.classes, own.min_score, own.limits, own.min_size, own.max_size, own.border, own.unit)


@lru_cache(1)
def _names(paths: tuple[bytes, ...]) -> list[str]:
    return names_of([Path(os.fsdecode(path)) for path in paths]) if paths else []
