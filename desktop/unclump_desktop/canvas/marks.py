"""What the user has drawn: sizes, boxes, dots, templates with their ranges, and where objects count."""

import numpy as np
from PySide6.QtGui import QColor
lazy import shapely

from unclump.data.geometry import Rect, array_of
from unclump.project.project import Project
from unclump.project.values import DrawnTemplate, FrameAnnotations, FrameId, Settings, SizeLine
from unclump_desktop.canvas.ink import AMBER, GREY, WHITE, Ink
from unclump_desktop.canvas.objects import CIRCLE, colour_of
from unclump_desktop.state.session import Session, Step, ToolId
from unclump_desktop.state.words import figure

DONE, INCLUDED, EXCLUDED = (90, 230, 140), (110, 190, 255), (255, 110, 110)
_VEIL = QColor(0, 0, 0, 125)
_MOST_HANDLES = 300
_DOT = 6.0


def key_of_marks(session: Session) -> object:
    """A key that changes whenever the marks on show do."""
    project, annotations = session.project, session.annotations
    own = (
        project.settings,
        session.frame_id and project.files[session.frame_id.file],
        annotations.dots,
        annotations.areas,
    )
    return own, session.frame_id, session.tool, session.template, session.picked.tobytes()


def draw_marks(ink: Ink, session: Session, frame: Rect, data_bar: Rect | None) -> None:
    project, frame_id, settings = session.project, session.frame_id, session.project.settings
    assert frame_id
    _draw_limits(ink, project, frame_id, frame, data_bar)
    if session.step is not Step.TEACH:
        return
    if session.by_dots:
        far = settings.far if settings.fixed_camera else None
        for span, name in ((settings.size, "near " * bool(far)), (far, "far ")):
            if span and span.file == frame_id.file and session.tool is not ToolId.DOTS:
                draw_span(ink, span, name)
        _draw_dots(ink, session.annotations, session.picked, len(settings.classes))
        return
    for index, drawn in enumerate(settings.templates):
        if drawn.frame_id == frame_id:
            _draw_template(ink, drawn, settings, index == session.template)
    if (chosen := session.drawn) and chosen.frame_id in (None, frame_id):
        outline = array_of(chosen.outline)
        _draw_ranges(ink, outline if chosen.frame_id else outline - outline.mean(0) + frame.ring.mean(0), settings)


def draw_span(ink: Ink, span: SizeLine, name: str = "") -> None:
    ends = array_of([span.start, span.end])
    ink.line(ends, AMBER)
    ink.dots(ends, AMBER, 3)
    ink.label(ends[ends[:, 0].argmax()], f"{name}{figure(span.length, 2)} px", AMBER, (6, -9))


def _draw_limits(ink: Ink, project: Project, frame_id: FrameId, frame: Rect, data_bar: Rect | None) -> None:
    rules = project.rules(frame_id.file)
    if data_bar:
        ink.fill([frame._replace(top=data_bar.top).ring], QColor(0, 0, 0, 60))
        ink.label(np.array([0, data_bar.top]), "Not searched below here")
    if (region := rules.region(frame, None)) is not None:
        rings = shapely.get_rings(shapely.get_parts(region))
        ink.fill([frame.ring, *map(shapely.get_coordinates, rings)], _VEIL)
        for areas, colour in ((rules.include or (), INCLUDED), (rules.exclude, EXCLUDED)):
            for ring in areas:
                ink.line(ring, colour, closed=True)


def _draw_dots(ink: Ink, annotations: FrameAnnotations, picked: np.ndarray, classes: int) -> None:
    for area in annotations.areas:
        ring, colour = array_of(area.ring), DONE if area.done else AMBER
        ink.line(ring, colour, closed=True, dashed=not area.done)
        ink.label(ring.min(0), "Done" if area.done else "To dot", colour, (2, 2))
    points, class_ids, boxed = annotations.table[:, :2], annotations.table[:, 2].astype(int), annotations.boxed
    ink.dots(points[~boxed], GREY, _DOT - 1)
    for class_id in np.unique(class_ids):
        ink.dots(points[boxed & (class_ids == class_id)], colour_of(class_id, classes), _DOT)
    ink.signs(points[picked], 8 * CIRCLE, AMBER, 2)


def _draw_template(ink: Ink, drawn: DrawnTemplate, settings: Settings, chosen: bool) -> None:
    colour, outline = AMBER if drawn.used else GREY, array_of(drawn.outline)
    for ring in map(array_of, (drawn.outline, *drawn.holes)):
        ink.line(ring, colour, closed=True)
        if chosen and len(ring) <= _MOST_HANDLES:
            spacing = np.linalg.norm(np.diff(ring, axis=0), axis=1).mean() * ink.zoom
            ink.dots(ring, WHITE, float(np.clip(spacing / 3, 1.5, 5)))
    ink.label(outline[outline[:, 1].argmin()], settings.classes[drawn.class_id], colour, (4, -21))


def _draw_ranges(ink: Ink, outline: np.ndarray, settings: Settings) -> None:
    """The smallest and the largest match, and a fan of the turns from upright."""
    middle = (outline.min(0) + outline.max(0)) / 2
    for scale in settings.scale or ():
        ghost = middle + (outline - middle) * scale
        ink.line(ghost, WHITE, closed=True, dashed=True)
        ink.label(ghost[ghost[:, 1].argmax()], f"{scale:.0%}", by=(0, 0))
    low, high = settings.angle
    if high - low < 360:
        turns, reach = np.radians(np.linspace(low, high, 40)), 0.8 * np.ptp(outline, axis=0).max()
        arc = middle - reach * np.column_stack([np.sin(turns), np.cos(turns)])
        ink.fill([fan := np.vstack([middle, arc])], QColor(255, 255, 255, 45))
        ink.line(fan, WHITE, closed=True)
        ink.label(arc[0], f"{low:g}°")
        ink.label(arc[-1], f"{high:g}°", by=(-34, -17))
