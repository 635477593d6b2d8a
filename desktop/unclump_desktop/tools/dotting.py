"""Teaching by dots: a click adds one, and a drag makes a box to be dotted."""

import numpy as np

from unclump.data.geometry import covered, edge_at, nearest, points_of
from unclump.project import edits
from unclump_desktop.canvas.ink import AMBER, WHITE, Ink
from unclump_desktop.tools.base import NO_POINTS, REACH, Pointer, Tool, box, is_thin

_ON_A_DOT = 4.0  # screen pixels


class DotTool(Tool):
    slack = 6.0
    ring = moved = NO_POINTS

    def click(self, at: Pointer) -> None:
        """On a dot, it gives that the class in hand, so that a double click does not count twice."""
        session, dot = self.session, self._dot(at, _ON_A_DOT)
        if dot is None:
            session.edit("a dot", lambda p: edits.with_dots(p, self.frame_id, at.point[None], [session.class_id]))
        else:
            session.edit(
                "a dot's class", lambda p: edits.with_dots_changed(p, self.frame_id, [dot], class_id=session.class_id)
            )

    def remove(self, at: Pointer) -> None:
        rings = (area.ring for area in self.session.annotations.areas)
        if (dot := self._dot(at, 1.5 * REACH)) is not None:
            self.session.edit("removing a dot", lambda project: edits.without_dots(project, self.frame_id, [dot]))
        elif (area := edge_at(rings, at.point, REACH * at.pixel)) is not None:
            self.session.edit("removing a box", lambda project: edits.without_area(project, self.frame_id, area))

    def drag(self, start: Pointer, now: Pointer) -> None:
        moving = not start.shift and self._dot(start, _ON_A_DOT) is not None
        self.ring, self.moved = (
            (NO_POINTS, np.array([start.point, now.point])) if moving else (box(start, now), NO_POINTS)
        )

    def drop(self, start: Pointer, end: Pointer) -> None:
        session, ring, self.ring, self.moved = self.session, box(start, end), NO_POINTS, NO_POINTS
        if start.shift:
            session.set(picked=np.flatnonzero(covered([ring], session.annotations.table[:, :2])))
        elif (dot := self._dot(start, _ON_A_DOT)) is not None:
            ((x, y),) = points_of(end.point[None])
            session.edit(
                "moving a dot", lambda project: edits.with_dots_changed(project, self.frame_id, [dot], x=x, y=y)
            )
        elif np.ptp(ring, axis=0).max() < 2 * REACH * end.pixel:  # a hasty click
            self.click(start)
        elif not is_thin(ring, end):
            session.edit("a box", lambda project: edits.with_area(project, self.frame_id, ring))

    def draw(self, ink: Ink) -> None:
        ink.line(self.ring, AMBER, closed=True, dashed=True)
        ink.line(self.moved, WHITE, dashed=True)
        ink.dots(self.moved[1:], WHITE, 6)

    def _dot(self, at: Pointer, reach: float) -> int | None:
        return nearest(self.session.annotations.table[:, :2], at.point, reach * at.pixel)
