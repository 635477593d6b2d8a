"""A project's images, kept open."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from unclump.images.image import Image
from unclump.images.reading import Reading
from unclump.images.source_cache import SourceCache
from unclump.pipeline.inputs import FileInfo, open_surveyed, survey
from unclump.progress import Progress, each, silent
from unclump.project.project import Project
from unclump.project.values import FrameId

_IMAGES = 16  # that are kept open, so that all who ask for one share its decoded pixels


class ImageCache:
    """A project's open images, for any thread. Each cache decodes a video onwards by itself."""

    def __init__(self) -> None:
        self._sources, self._lock = SourceCache(), threading.Lock()
        self._image = lru_cache(_IMAGES)(Image.of)
        self._held: dict[tuple[str, int, Reading], Image] = {}

    def survey(self, project: Project, file: int, progress: Progress = silent) -> FileInfo:
        """What a file holds now."""
        return survey(project.path(file), project.info(file), self._sources, progress)

    def image(self, project: Project, frame_id: FrameId, progress: Progress = silent) -> Image:
        """A frame, as the project reads and calibrates it. It is refused if its file has changed since its survey."""
        source = open_surveyed(project.path(frame_id.file), project.info(frame_id.file), self._sources, progress)
        reading = source.settled(Reading(keep_data_bar=project.settings.keep_data_bar), project.default_reading)
        with self._lock:
            image = self._image(source, reading, frame_id.frame)
        return replace(image, pixel_size_um=project.pixel_size(frame_id.file))

    def held(self, project: Project, frame_ids: Iterable[FrameId], progress: Progress) -> dict[FrameId, Image]:
        """Images to be read many times and in any order. A video's are kept in memory until the next call."""
        images, held = {}, {}
        for frame_id in each(sorted(set(frame_ids)), "Reading the frames", progress):
            image = images[frame_id] = self.image(project, frame_id)
            if image.source and image.source.format == "video":
                key = project.info(frame_id.file).sha256, frame_id.frame, image.reading
                held[key] = self._held.get(key) or image.in_memory()
                images[frame_id] = replace(image, fetch=held[key].fetch)
        self._held = held
        return images
