"""What a project's images are searched with: its model, its templates, or both."""

import threading
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from unclump.data.detections import Detections
from unclump.digests import cache_key
from unclump.engines.base import Detector
from unclump.engines.combined import CompletingDetector
from unclump.engines.contours.template import Template
from unclump.engines.regions.model import UntrainedDetector
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.reading import Reading
from unclump.io.stored.model import starting_model
from unclump.progress import Progress, silent
from unclump.project.images import ImageCache
from unclump.project.project import Project
from unclump.project.training import camera_of, images_for, model_of
from unclump.project.values import DrawnTemplate
lazy from unclump.api.matching import matcher_for

WEAKEST = 0.05  # matches are kept down to this score, so that another minimum score needs no new search


class ProjectDetector(Detector):
    """A project's detector, prepared when it is first used. Its objects' classes are the project's class ids."""

    def __init__(self, project: Project) -> None:
        self._project, self._lock = project, threading.Lock()
        self._prepared: Detector | None = None

    @cached_property
    def fingerprint(self) -> str:
        return cache_key(self._project.detector_key, self._project.taught_at)

    @property
    def default_reading(self) -> Reading:
        return self._project.default_reading

    def detect(self, image: Image, progress: Progress = silent) -> Detections:
        found = self._detector(progress).detect(image, progress)
        class_ids = np.array([int(name) if name.isdecimal() else 0 for name in found.class_names])
        return replace(found, classes=class_ids[found.classes], class_names=tuple(map(str, range(class_ids.max() + 1))))

    def diameter_in(self, image: Image) -> float:
        return self._detector().diameter_in(image)

    def stages(self, image: Image, progress: Progress = silent) -> Any:
        return self._detector(progress).stages(image, progress)

    def _detector(self, progress: Progress = silent) -> Detector:
        with self._lock:
            self._prepared = self._prepared or _prepare(self._project, progress)
            return self._prepared


def template_of(project: Project, images: ImageCache, drawn: DrawnTemplate) -> Template:
    """A project's template as the engine takes it. Its name is its class id."""
    project.check_marks([drawn.frame_id.file] if drawn.frame_id else [])
    image, holes = images.image(project, drawn.frame_id) if drawn.frame_id else None, tuple(map(np.array, drawn.holes))
    return Template(np.array(drawn.outline), image, holes, str(drawn.class_id), project.drawn_at(drawn), drawn.to_scale)


def _prepare(project: Project, progress: Progress) -> Detector:
    if not project.uses_model:
        return _matcher(project)
    counter = model_of(project) or _untrained(project, progress)
    return CompletingDetector(counter, _matcher(project)) if project.templates else counter


def _untrained(project: Project, progress: Progress) -> Detector:
    if not (size := project.settings.size):
        raise UnclumpError("there is no model, and no size for the objects")
    if project.settings.fixed_camera:
        return starting_model().aimed_at(
            images_for(project, ImageCache(), progress)[1], size.length, camera_of(project)
        )
    return UntrainedDetector(starting_model(), size.length, pixel_size_um=project.learned_at)


def _matcher(project: Project) -> Detector:
    own, images = project.settings, ImageCache()
    templates = [template_of(project, images, drawn) for drawn in project.templates]
    return replace(
        matcher_for(templates, scale=own.scale, angle=own.angle, mirror=own.mirror), reserve=WEAKEST
    ).detached()
