"""Models, templates and dots, between a project and the files that the command line and other programs use.

A reader does its slow work at once, and gives the edit that takes the result into a project.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from unclump.data.dots import Dots
from unclump.data.geometry import points_of
from unclump.data.rings import plain_rings
from unclump.errors import UnclumpError
from unclump.examples import Example
from unclump.files import real_path
from unclump.images.reading import Reading
from unclump.io.annotations.dots import areas_on, dots_of, write_areas, write_dots
from unclump.io.annotations.examples import frames_with_marks
from unclump.io.annotations.sidecars import Sidecars
from unclump.io.stored.model import load_model, model_id, save_model
from unclump.io.templates import read_templates, write_template
from unclump.progress import Progress, each
from unclump.project import edits
from unclump.project.detectors import template_of
from unclump.project.images import ImageCache
from unclump.project.project import Project, ProjectModel
from unclump.project.training import model_of
from unclump.project.values import DottedArea, DrawnTemplate, FrameId, ModelOrigin

Edit = Callable[[Project], Project]
AREAS_FOLDER = "areas"


def model_from(path: Path) -> Edit:
    """Import a model. It stays in use until the areas that are done change."""
    model = load_model(path)
    digest = model_id(model)

    def edit(project: Project) -> Project:
        project, class_ids = edits.with_names(_with_default_reading(project, model.default_reading), model.class_names)
        numbered = replace(model, class_names=tuple(str(class_ids[name]) for name in model.class_names))
        origin = ModelOrigin(
            digest + "".join(numbered.class_names), project.training_key, None, model.preprocessor.pixel_size_um
        )
        return replace(project.with_settings(teaching="dots"), learned=ProjectModel(numbered, origin))

    return edit


def write_model(project: Project, path: Path) -> None:
    if not (model := model_of(project)):
        raise UnclumpError("there is no model yet")
    save_model(replace(model, class_names=tuple(project.settings.classes[int(k)] for k in model.class_names)), path)


def templates_from(paths: Sequence[Path], reading: Reading) -> Edit:
    """Import templates. The images that they were drawn on come along, but are not counted."""
    templates = read_templates(paths, reading)

    def edit(project: Project) -> Project:
        project, class_ids = edits.with_names(project, [template.name for template in templates])
        for one in templates:
            frame_id = None
            if one.image and one.image.path:
                project, (file,) = edits.with_files(project, [real_path(Path(one.image.path))], listed=False)
                project, frame_id = _with_default_reading(project, one.image.reading), FrameId(file, one.image.frame)
            outline, *holes = (points_of(ring) for ring in (one.outline, *one.holes))
            drawn = DrawnTemplate(outline, tuple(holes), class_ids[one.name], frame_id, one.pixel_size_um, one.to_scale)
            project = edits.with_template(project, drawn)
        return project.with_settings(teaching="outline")

    return edit


def template_files(project: Project, folder: Path) -> dict[Path, DrawnTemplate]:
    """Where each template is saved."""
    templates = project.settings.templates
    stems = [re.sub(r"[^\w -]", "_", project.settings.classes[drawn.class_id]) for drawn in templates]
    return {
        folder / f"{stem if stems.count(stem) == 1 else f'{stem}-{number}'}.json": drawn
        for number, (drawn, stem) in enumerate(zip(templates, stems, strict=True), 1)
    }


def write_templates(project: Project, image_cache: ImageCache, folder: Path) -> None:
    for path, drawn in template_files(project, folder).items():
        write_template(
            path, replace(template_of(project, image_cache, drawn), name=project.settings.classes[drawn.class_id])
        )


def dots_from(project: Project, image_cache: ImageCache, folder: Path, progress: Progress) -> Edit:
    """Import the dots of each image that has a file there. With no areas, they wait in one that is open."""
    names = project.names()
    paths = {name: project.path(file) for file, name in names.items()}
    truths, loaded = Sidecars(folder, "dots", paths), dict[FrameId, tuple[Dots, tuple[DottedArea, ...]]]()
    regions = Sidecars(folder / AREAS_FOLDER, "areas", paths) if (folder / AREAS_FOLDER).is_dir() else None
    for file, name in each(list(names.items()), "Reading the dots", progress):
        if truth := truths.of(name):
            known = regions.of(name) if regions else None
            for image, marks in frames_with_marks(image_cache.image(project, FrameId(file)), truth, "dots", name):
                rings = plain_rings(areas_on(known, image, name)) if known else [image.rect.ring]
                areas = tuple(DottedArea(points_of(ring), done=bool(known)) for ring in rings)
                loaded[FrameId(file, image.frame)] = Example(image, dots_of(marks, truth.path)).dots, areas
    if not loaded:
        raise UnclumpError(f"{folder} has no file of dots that is named like one of the images")

    def edit(project: Project) -> Project:
        project, class_ids = edits.with_names(
            project, sorted({name for dots, _ in loaded.values() for name in dots.names})
        )
        for frame_id, (dots, areas) in loaded.items():
            project = project.with_annotations(frame_id, dots=(), areas=areas)
            project = edits.with_dots(project, frame_id, dots.points, [class_ids[name] for name in dots.names])
        return project.with_settings(teaching="dots")

    return edit


def dot_files(project: Project, folder: Path) -> dict[Path, int]:
    """Where the dots of each file that has some, or an area that is done, are saved."""
    names = project.names()
    marked = {frame_id.file for frame_id, own in project.annotated.items() if own.dots or own.training_key}
    stems = {file: Path(name).with_suffix("").as_posix() for file, name in names.items()}
    stems = stems if len(set(stems.values())) == len(stems) else names
    return {folder / f"{stem}.csv": file for file, stem in stems.items() if file in marked}


def write_marks(project: Project, folder: Path) -> None:
    """The tables that `unclump train --dots FOLDER --areas FOLDER/areas` reads."""
    classes = project.settings.classes
    for path, file in dot_files(project, folder).items():
        annotated = sorted(
            (frame_id.frame, own) for frame_id, own in project.annotated.items() if frame_id.file == file
        )
        dots = {
            frame: Dots(own.table[:, :2], [classes[dot.class_id] for dot in own.dots] if classes[1:] else None)
            for frame, own in annotated
        }
        areas = {frame: [np.array(area.ring) for area in own.areas if area.done] for frame, own in annotated}
        framed = project.frames(file) > 1
        write_dots(path, dots if framed else dots[0])
        write_areas(folder / AREAS_FOLDER / path.relative_to(folder), areas if framed else areas[0])


def _with_default_reading(project: Project, default_reading: Reading) -> Project:
    own = project.settings
    channels = own.channels or (tuple(default_reading.channels) if default_reading.channels else None)
    return project.with_settings(channels=channels, stack=own.stack or default_reading.stack)
