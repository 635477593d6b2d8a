"""JSON files of outlines: a template, and all the objects of an image."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from unclump.contours.template import Template
from unclump.detections import Outlines
from unclump.dots import DEFAULT_CLASS
from unclump.errors import UnclumpError
from unclump.io.files import read_text, reading, write_file
from unclump.io.images import names_of, open_image

FORMAT_VERSION = 1
T = TypeVar("T")
_Ring = list[tuple[float, float]]


class _Header(msgspec.Struct):
    version: int = FORMAT_VERSION


class _Object(msgspec.Struct, kw_only=True):
    outline: _Ring
    holes: list[_Ring] = []
    name: str | None = msgspec.field(default=None, name="class")


class _Template(_Object, kw_only=True):
    image: str | None = None
    version: int = FORMAT_VERSION


class _Objects(msgspec.Struct):
    objects: list[_Object]


def _decoded(path: Path, form: type[T], kind: str) -> T:
    with reading(path, kind):
        text = read_text(path)
        if msgspec.json.decode(text, type=_Header, strict=False).version > FORMAT_VERSION:
            raise UnclumpError(f"{path} was saved by a newer Unclump than this one; please upgrade")
        return msgspec.json.decode(text, type=form, strict=False)


def read_template(path: str | Path) -> Template:
    """`{"outline": [[x, y], ...]}`, perhaps with `holes`, a `class`, and the path from there to its `image`."""
    path = Path(path)
    stored = _decoded(path, _Template, "a template")
    try:
        image = open_image(path.parent / stored.image.replace("\\", "/")) if stored.image else None
        return Template(
            np.array(stored.outline), image, tuple(map(np.array, stored.holes)), stored.name or DEFAULT_CLASS
        )
    except UnclumpError as error:
        raise UnclumpError(f"template {path}: {error}") from error


def read_templates(paths: Iterable[str | Path]) -> list[Template]:
    """If there are several, one that names no class takes its file's name."""
    files = list(dict.fromkeys(Path(path).absolute() for path in paths))
    templates = [read_template(file) for file in files]
    if len(files) < 2:
        return templates
    return [
        replace(template, name=name.removesuffix(file.suffix)) if template.name == DEFAULT_CLASS else template
        for template, name, file in zip(templates, names_of(files), files, strict=True)
    ]


def write_template(path: str | Path, template: Template) -> None:
    """Its image is named, not copied, so it must have come from a file."""
    path, image = Path(path), None
    if template.image and template.image.path:
        source = template.image.path
        image = Path(
            os.path.relpath(source, path.parent) if source.drive == path.absolute().drive else source
        ).as_posix()
    outline, *holes = (ring.round(2).tolist() for ring in (template.outline, *template.holes))
    write_file(path, msgspec.json.encode(_Template(outline=outline, holes=holes, name=template.name, image=image)))


def read_outlines(path: str | Path) -> tuple[Outlines, list[str] | None]:
    """`{"objects": [{"outline": [[x, y], ...]}, ...]}`, as results are written; and their classes, if all have one."""
    objects = _decoded(Path(path), _Objects, "a list of outlines").objects
    rings = [[np.array(ring) for ring in (one.outline, *one.holes)] for one in objects]
    for number, own in enumerate(rings, 1):
        if min(map(len, own)) < 3 or not np.isfinite(np.vstack(own)).all():
            raise UnclumpError(f"{path}: object {number} needs an outline of three or more x, y pairs")
    names = [one.name for one in objects if one.name]
    return Outlines.from_rings(rings), names if names and len(names) == len(objects) else None
