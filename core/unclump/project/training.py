"""From a project's dots, sizes and camera to a model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unclump.api import training
from unclump.data.dots import Dots
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.model import Model
from unclump.engines.regions.preprocessing import BACKGROUND_FRAMES, LEAST_FRAMES, spread
from unclump.errors import UnclumpError
from unclump.examples import Example
from unclump.images.image import Image
from unclump.io.stored.model import model_id
from unclump.progress import Progress, part, silent
from unclump.project.images import ImageCache
from unclump.project.project import Project, ProjectModel
from unclump.project.values import FrameId, ModelOrigin

_BACKGROUND_PIXELS = 100_000_000  # over all the frames that a background is made of
_SMALLEST = 0.5  # of the far object's size; the line of sizes is cut off there, short of the horizon
_LEAST_RISE = 1.0  # near objects' sizes, between the rows of the near and the far one


def camera_of(project: Project) -> Camera:
    """On flat ground, an object's size is a straight line of the row that it stands on."""
    settings = project.settings
    near, far = settings.size, settings.far
    if not (settings.fixed_camera and near and far):
        return Camera(settings.fixed_camera)
    if abs(rise := far.middle[1] - near.middle[1]) < _LEAST_RISE * min(near.length, far.length):
        raise UnclumpError("the near and the far object stand on almost the same row; size two that are further apart")
    width, height = project.info(near.file).size
    lengths = near.length + (far.length - near.length) * (np.arange(height) - near.middle[1]) / rise
    sizes = np.maximum(lengths, _SMALLEST * min(near.length, far.length)) / near.length
    return Camera(True, perspective=np.repeat(sizes.astype(np.float32)[:, None], width, 1))


def images_for(
    project: Project, image_cache: ImageCache, progress: Progress
) -> tuple[dict[FrameId, Image], list[Image]]:
    """The training images, and a fixed camera's background frames: never a video's last, which may be damaged."""
    frames: list[FrameId] = []
    if project.settings.fixed_camera:
        whole = [file for file in project.listed if project.info(file).sha256 and not project.info(file).error]
        counts = {file: project.frames(file) - (project.frames(file) > LEAST_FRAMES) for file in whole}
        frames = [FrameId(file, frame) for file, count in counts.items() for frame in range(count)]
        if len(frames) < LEAST_FRAMES:
            raise UnclumpError(f"a fixed camera needs at least {LEAST_FRAMES} frames, and there are {len(frames)}")
        pixels = int(np.prod(project.info(whole[0]).size))
        frames = spread(frames, int(np.clip(_BACKGROUND_PIXELS // pixels, LEAST_FRAMES, BACKGROUND_FRAMES)))
    images = image_cache.held(project, [*project.training_frames, *frames], progress)
    return {own: images[own] for own in project.training_frames}, [images[own] for own in frames]


def learn(
    project: Project,
    image_cache: ImageCache,
    progress: Progress = silent,
    on_model: Callable[[ProjectModel], None] | None = None,
) -> ProjectModel:
    """A model of the areas that are done. Nothing outside them is learned."""
    project.check_marks(frame_id.file for frame_id in project.training_frames)
    images, frames = images_for(project, image_cache, part(progress, "Reading the images", 0, 0))
    examples, size = [], project.settings.size
    for frame_id, image in images.items():
        annotations = project.annotated[frame_id]
        dots = annotations.table[annotations.taught]
        areas = project.done_areas(frame_id)
        examples.append(Example(image, Dots(dots[:, :2], [str(int(class_id)) for class_id in dots[:, 2]]), areas))
    sized_on = project.training_frames[0].file if project.sized_on is None else project.sized_on

    def learned(model: Model, training_key: str | None) -> ProjectModel:
        return ProjectModel(
            model, ModelOrigin(model_id(model), training_key, sized_on, model.preprocessor.pixel_size_um)
        )

    model = training.train(
        examples,
        diameter=size.length * project.growth(size.file, sized_on) if size else None,
        camera=camera_of(project),
        frames=frames,
        progress=progress,
        on_model=lambda early: on_model(learned(early, None)) if on_model else None,
    )
    return learned(model, project.training_key)


def model_of(project: Project) -> Model | None:
    """The model in use, at the pixel size that its images have now."""
    if not project.active_model:
        return None
    model = project.active_model.model
    return replace(model, preprocessor=replace(model.preprocessor, pixel_size_um=project.learned_at))
