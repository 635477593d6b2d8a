"""The projects that the start screen offers, taught and ready."""

import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
lazy import PIL.Image

from unclump.data.geometry import Rect, points_of
from unclump.files import write_file
from unclump.project import edits
from unclump.project.file import home
from unclump.project.project import Project
from unclump.project.values import DrawnTemplate, FrameId, SizeLine
lazy from unclump.data.rings import to_points
lazy from unclump.demo import CELL_DIAMETER, cells, coin, tools
lazy from unclump_resources import COINS

_FIRST, _DOTTED, _SEEDS = FrameId(1), Rect(30, 30, 330, 290), (1, 2, 3)


class ExampleProject(NamedTuple):
    title: str
    about: str
    icon: str
    make: Callable[[], Project]


def _cells() -> Project:
    slides = [cells(seed) for seed in _SEEDS]
    project = _holding("cells", [_png(slide.image.fetch(slide.image.rect)) for slide in slides])
    dots = slides[0].dots.points[_DOTTED.holds(slides[0].dots.points)]
    start, end = points_of(dots[0] + [[-CELL_DIAMETER / 2, 0], [CELL_DIAMETER / 2, 0]])
    project = edits.with_area(project.with_settings(size=SizeLine(start, end, _FIRST.file)), _FIRST, _DOTTED.ring)
    return edits.renamed(
        edits.with_areas_done(edits.with_dots(project, _FIRST, dots, [0] * len(dots)), _FIRST), 0, "cell"
    )


def _coins() -> Project:
    return _outlined(_holding("coins", [COINS.read_bytes()]), "coin", coin())


def _pile() -> Project:
    piles = [tools(seed)[0] for seed in _SEEDS]
    return _outlined(_holding("pile", [_png(pile.pixels) for pile in piles]), "tool", to_points(piles[0].wanted[-1][0]))


def _png(pixels: np.ndarray) -> bytes:
    PIL.Image.fromarray(pixels).save(content := io.BytesIO(), "PNG", compress_level=1)
    return content.getvalue()


def _holding(name: str, pictures: Sequence[bytes]) -> Project:
    paths = [home() / "examples" / f"{name}-{number + 1}.png" for number in range(len(pictures))]
    for path, content in zip(paths, pictures, strict=True):
        write_file(path, content)
    return edits.with_files(Project(), paths)[0]


def _outlined(project: Project, name: str, outline: np.ndarray) -> Project:
    drawn = DrawnTemplate(points_of(edits.with_few_corners(outline)), frame_id=_FIRST)
    return edits.renamed(edits.with_template(project.with_settings(teaching="outline"), drawn), 0, name)


EXAMPLES = (
    ExampleProject("Cells", "Taught by dots in one box", "mdi6.scatter-plot-outline", _cells),
    ExampleProject("Coins", "A photograph, and one ring", "mdi6.circle-multiple-outline", _coins),
    ExampleProject("A pile", "Hidden parts completed", "mdi6.tools", _pile),
)
