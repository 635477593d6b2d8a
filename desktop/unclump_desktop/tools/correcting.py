"""Checking a count: adding, removing, selecting and moving objects."""

from collections.abc import Callable

import numpy as np

from unclump.data.geometry import covered, nearest, points_of
from unclump.pipeline.corrections import Correction
from unclump.project import edits
from unclump_desktop.canvas.ink import WHITE, Ink
from unclump_desktop.state.session import NOTHING, Session, Step
from unclump_desktop.tools.base import NO_POINTS, REACH, Pointer, Tool, box
lazy from unclump.pipeline.corrections import CorrectedObjects

_MIDDLE = 0.22  # of an object's width, around its centre


def correct(
    session: Session, name: str, change: Callable[[CorrectedObjects, tuple[Correction, ...]], tuple[Correction, ...]]
) -> None:
    if (result := session.result) and (frame_id := session.frame_id):
        corrections = session.annotations.corrections
        session.edit(
            name, lambda project: edits.with_corrections(project, frame_id, change(result.corrected, corrections))
        )


class CorrectTool(Tool):
    """Among the results it only selects, so that looking changes no count."""

    slack = 6.0
    ring = moved = NO_POINTS

    @property
    def _edits(self) -> bool:
        return self.session.step is Step.CHECK

    def click(self, at: Pointer) -> None:
        session, result = self.session, self.session.result
        index = self._middle(at) if self._edits and not (at.shift or session.annotations.checked) else self._under(at)
        if index is not None:
            session.set(selection=np.setxor1d(session.selection, [index]) if at.shift else np.array([index]))
        elif at.shift or not (self._edits and result):
            session.set(selection=session.selection if at.shift else NOTHING)
        elif result.counts_at(at.point):
            session.set(selection=NOTHING)
            correct(
                session,
                "adding an object",
                lambda own, corrections: own.adding(corrections, points_of(at.point[None])[0], session.class_id),
            )
        else:
            session.warn("nothing counts there, since it lies outside the part that is searched")

    def remove(self, at: Pointer) -> None:
        if self._edits and (index := self._under(at)) is not None:
            correct(self.session, "removing an object", lambda own, corrections: own.removing(corrections, [index]))

    def drag(self, start: Pointer, now: Pointer) -> None:
        moving = len(self._held(start)) > 0
        self.ring, self.moved = (
            (NO_POINTS, np.array([start.point, now.point])) if moving else (box(start, now), NO_POINTS)
        )

    def drop(self, start: Pointer, end: Pointer) -> None:
        session, self.ring, self.moved = self.session, NO_POINTS, NO_POINTS
        if some := self._held(start):
            correct(
                session,
                "moving an object",
                lambda own, corrections: own.moving(corrections, some, end.point - start.point),
            )
        elif session.result:
            session.set(selection=np.flatnonzero(covered([box(start, end)], session.result.found.centres)))

    def draw(self, ink: Ink) -> None:
        ink.line(self.ring, WHITE, closed=True, dashed=True)
        ink.line(self.moved, WHITE, dashed=True)
        ink.dots(self.moved[1:], WHITE, 6)

    def _held(self, start: Pointer) -> list[int]:
        """The objects that a drag moves: the one whose middle it starts in, or the selection if that is part of it."""
        if not self._edits or start.shift or (index := self._middle(start)) is None:
            return []
        return self.session.selection.tolist() if index in self.session.selection else [index]

    def _middle(self, at: Pointer) -> int | None:
        """The object whose middle the pointer is in. Elsewhere in its outline there may be another to add."""
        if not (result := self.session.result):
            return None
        if (index := nearest(result.found.centres, at.point, np.inf)) is None:
            return None
        width = (result.boxes[index, 2:] - result.boxes[index, :2]).min()
        near = np.linalg.norm(result.found.centres[index] - at.point) <= max(_MIDDLE * width, 3 * at.pixel)
        return index if near else None

    def _under(self, at: Pointer) -> int | None:
        """The object under the pointer. Of several, the one with the nearest centre."""
        if not (result := self.session.result):
            return None
        found, boxes = result.found, result.boxes
        near = np.flatnonzero(((boxes[:, :2] <= at.point) & (at.point <= boxes[:, 2:])).all(1))
        holders = [n for n in near.tolist() if covered(found.outlines.rings(n)[:1], at.point[None])[0]]
        if (index := nearest(found.centres[holders], at.point, np.inf)) is not None:
            return holders[index]
        return nearest(found.centres, at.point, REACH * at.pixel)
