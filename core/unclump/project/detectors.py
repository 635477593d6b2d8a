"""What a project's images are searched with: its model, its templates, or both."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from unclump import api
from unclump.engines.regions.detection import detect
from unclump.engines.regions.model import Model
from unclump.engines.regions.stages import RegionStages
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.progress import Progress, part, silent
from unclump.project.images import ImageCache
from unclump.project.project import Project
from unclump.project.results import FrameDetections
from unclump.project.training import camera_of, images_for, model_of
from unclump.project.values import DrawnTemplate, FrameId

if TYPE_CHECKING:
    from unclump.engines.contours.matcher import Matcher
    from unclump.engines.contours.stages import MatchStages
    from unclump.engines.contours.template import Template

T = TypeVar("T")
WEAKEST = 0.05  # matches are kept down to this score, so that another least score needs no new search


def template_of(project: Project, image_cache: ImageCache, drawn: DrawnTemplate) -> Template:
    """Its name is its kind."""
    from unclump.engines.contours.template import Template

    image, holes = drawn.place and image_cache.image(project, drawn.place), tuple(map(np.array, drawn.holes))
    return Template(np.array(drawn.outline), image, holes, str(drawn.kind), project.drawn_at(drawn), drawn.to_scale)


class DetectorCache:
    """Any thread may use it. What takes time to prepare is kept for as long as the project's finder stays."""

    def __init__(self) -> None:
        self._image_cache, self._lock = ImageCache(), threading.Lock()
        self._ready: dict[str, tuple[object, Any]] = {}

    def search(
        self, project: Project, place: FrameId, image: Image, progress: Progress = silent, explain: bool = False
    ) -> tuple[FrameDetections, MatchStages | None]:
        """What the engine finds in an image and, to `explain` a match, its stages."""
        stages = None
        if project.settings.engine == "outline":
            matcher = self._matcher(project)
            found, stages = matcher.explain(image, progress) if explain else (matcher.match(image, progress), None)
            usual = matcher.diameter_in(image)
        else:
            model, share = self._model(project, place, image, progress), 0.2 if project.templates else 1.0
            found, usual = detect(image, model, part(progress, "Counting", 0, share)), model.diameter_in(image)
            if project.templates:
                from unclump.project.completing import completed

                found = completed(found, self._matcher(project).match(image, part(progress, "Completing", share, 1)))
        kinds = np.array([int(name) if name.isdecimal() else 0 for name in found.class_names])
        found = replace(found, classes=kinds[found.classes], class_names=())
        return FrameDetections.of(found, (image.width, image.scene.height), usual), stages

    def regions(self, project: Project, place: FrameId, image: Image, progress: Progress = silent) -> RegionStages:
        return RegionStages.of(image, self._model(project, place, image, progress), progress)

    def _model(self, project: Project, place: FrameId, image: Image, progress: Progress) -> Model:
        if model := model_of(project):
            return model
        if not (size := project.settings.size):
            raise UnclumpError("there is no model, and no size for the objects")
        if not project.settings.fixed_camera:
            return api.untrained_model([image], size.length * project.growth(size.file, place.file))

        def aimed() -> Model:
            return api.untrained_model(
                images_for(project, self._image_cache, progress)[1], size.length, camera_of(project)
            )

        return self._once("model", project.finder, aimed)

    def _matcher(self, project: Project) -> Matcher:
        def studied() -> Matcher:
            own, templates = (
                project.settings,
                [template_of(project, self._image_cache, one) for one in project.templates],
            )
            matcher = api.matcher_for(templates, scale=own.scale, angle=own.angle, mirror=own.mirror)
            return replace(matcher, reserve=WEAKEST).detached()

        return self._once("matcher", (project.finder, [project.drawn_at(one) for one in project.templates]), studied)

    def _once(self, name: str, key: object, make: Callable[[], T]) -> T:
        with self._lock:
            if name not in self._ready or self._ready[name][0] != key:
                self._ready[name] = key, make()
            return self._ready[name][1]
