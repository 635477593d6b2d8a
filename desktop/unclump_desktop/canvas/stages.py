"""The engines' earlier stages, as their papers show them."""

from typing import Any

import cv2
import numpy as np
from PySide6.QtGui import QColor

from unclump.data.detections import Detections
from unclump.data.geometry import Rect, values_at
from unclump.display import TUPLE_COLOURS, shades_of
from unclump.imaging.resampling import rescale_points
from unclump_desktop.canvas.ink import GREY, HAIRLINE, WHITE, Ink, image_of
from unclump_desktop.canvas.objects import CIRCLE, runs
from unclump_desktop.state.session import STAGES, Stage
lazy from unclump.engines.contours.stages import MatchStages
lazy from unclump.engines.regions.stages import RegionStages

_VEIL = QColor(0, 0, 0, 130)  # over the image, so that thin lines stand out
_BLUE, _YELLOW = TUPLE_COLOURS[1], TUPLE_COLOURS[3]
_MOST_POINTS, _MOST_BOLD = 300_000, 30_000  # of curvelets
_LETTERED = 1.0  # screen pixels to a working one


def draw_stage(ink: Ink, stage: Stage, explained: Any, found: Detections | None, frame: Rect) -> None:
    """`explained` is what the detector that has this stage gave."""
    ink.fill([frame.ring], _VEIL)
    if stage in STAGES["outline"]:
        return _draw_curvelets(ink, stage, explained, explained.matches)
    _draw_regions(ink, stage, explained)
    if found and stage is Stage.CHOSEN and ink.zoom / explained.scale[0] >= _LETTERED:
        middles = found.clump_centres[ink.near(found.clump_centres, 30)]
        sizes = values_at(explained.sizes, rescale_points(middles, explained.scale))
        for point, size in zip(middles[sizes > 1], sizes[sizes > 1], strict=True):
            ink.label(point, str(size))


def _draw_regions(ink: Ink, stage: Stage, stages: RegionStages) -> None:
    height, width = stages.surface.shape
    frame = Rect(0, 0, *np.rint([width, height] / stages.scale).astype(int).tolist())
    if stage is Stage.SURFACE:

        def heat(part: Rect) -> np.ndarray:
            step = max(1, int(stages.scale[0] / ink.zoom))
            levels = (stages.surface[part.slices][::step, ::step] * 255).astype(np.uint8)
            return cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1]

        return ink.plane(stages.surface.shape, frame, heat, True)

    # The labels are read at each of the screen's pixels, so that their borders are thin at any zoom.
    area = ink.area.toAlignedRect().adjusted(-1, -1, 1, 1)
    across, down = (
        np.floor(((np.arange(first, last + 1) + 0.5 - shift) / ink.zoom + 0.5) * scale).astype(int)
        for first, last, shift, scale in zip(
            (area.left(), area.top()), (area.right(), area.bottom()), ink.shift, stages.scale, strict=True
        )
    )
    on_plane = ((down >= 0) & (down < height))[:, None] & ((across >= 0) & (across < width))

    def read(plane: np.ndarray) -> np.ndarray:
        return plane.take(down, 0, mode="clip").take(across, 1, mode="clip") * on_plane

    if stage is Stage.CHOSEN:
        palette = np.array([(0, 0, 0, 0), *((*colour, 90) for colour in TUPLE_COLOURS)], np.uint8)
        pixels = palette.take(read(stages.sizes), 0, mode="clip")
        pixels[_borders(read(stages.chosen)), 3] = 255
    else:
        pixels = np.zeros((*on_plane.shape, 4), np.uint8)
        pixels[_borders(read(stages.smallest))] = (*_YELLOW, 200)
        pixels[_borders(read(stages.largest))] = (*_BLUE, 255)
    ink.painter.drawImage(area.topLeft(), image_of(pixels))


def _borders(labels: np.ndarray) -> np.ndarray:
    lower = np.zeros(labels.shape, bool)
    for step in (1, -1):
        lower |= (np.roll(labels, step, 0) < labels) | (np.roll(labels, step, 1) < labels)
    return lower


def _draw_curvelets(ink: Ink, stage: Stage, stages: MatchStages, matches: Detections) -> None:
    labels = stages.voted if stage is Stage.VOTES else np.arange(len(stages.voted))
    shades = np.where(labels < 0, -1, labels % len(TUPLE_COLOURS))
    if stage is Stage.PARTITION:
        shades = np.append(shades_of(matches), -1)[stages.labels]
    middles, lengths = stages.points[(stages.starts[:-1] + stages.starts[1:]) // 2], np.diff(stages.starts)
    near = ink.near(middles, 100 + 20 * ink.zoom)
    crowded, bold = lengths[near].sum() > _MOST_POINTS, len(stages.points) < _MOST_BOLD or ink.zoom > 3
    for shade, colour in enumerate([GREY, *TUPLE_COLOURS], -1):
        some = np.flatnonzero(near & (shades == shade))
        if crowded:
            ink.dots(middles[some], colour, 1, False)
        else:
            starts, along = runs(stages.starts[some], lengths[some])
            ink.strokes(stages.points[starts + along], along > 0, colour, 2 if bold and shade >= 0 else HAIRLINE)
    if stage is Stage.VOTES and not crowded:
        ink.signs(middles[stages.ambiguous], 7 * CIRCLE, WHITE, HAIRLINE)
