"""Teaching by an outline: four ways to draw one, each of which can also move the chosen template's corners."""

import numpy as np

from unclump.data.geometry import array_of, covered, nearest
from unclump.project import edits
from unclump_desktop.canvas.ink import WHITE, Ink
from unclump_desktop.jobs import Job
from unclump_desktop.tools.base import NO_POINTS, REACH, Corners, Pointer
lazy from unclump.data.rings import smoothed, spaced, to_complex, to_points
lazy from unclump.engines.contours.tracing import Scissors, outline_at

_ON_A_CORNER, _ON_AN_EDGE = 6.0, 3.0  # screen pixels
_TREMOR = 2.0  # screen pixels
_CLING = 260.0  # screen pixels from the last click within which a line clings


class PolygonTool(Corners):
    held: tuple[int, int, np.ndarray] | None = None  # a ring of the chosen template, a corner of it, and its new shape

    def made(self, ring: np.ndarray) -> None:
        session = self.session
        session.edit("an outline", lambda project: edits.with_outline(project, self.frame_id, ring), template=-1)

    def click(self, at: Pointer) -> None:
        if self.legs or not self._choose(at):
            self.begin(at)

    def begin(self, at: Pointer) -> None:
        super().click(at)

    def remove(self, at: Pointer) -> None:
        """The last click, or a corner, or a hole, or the template under the pointer."""
        if self.legs:
            return super().remove(at)
        rings, under = self._rings(), self._under(at)
        if (grip := self._grip(at)) and len(grip[2]) == len(rings[grip[0]]) > 3:
            self._reshape(grip[0], np.delete(grip[2], grip[1], 0))
        elif holes := [n for n, ring in enumerate(rings) if n and covered([ring], at.point[None])[0]]:
            self._reshape(holes[0], None)
        elif under is not None:
            self.session.edit("removing a template", lambda project: edits.without_template(project, under))

    def drag(self, start: Pointer, now: Pointer) -> None:
        self.held = self.held or (None if self.legs or len(self.ahead) else self._grip(start))
        if self.held:
            self.held[2][self.held[1]] = now.point
        else:
            self.stroke(start, now)

    def drop(self, start: Pointer, end: Pointer) -> None:
        self.drag(start, end)
        if held := self.held:
            self.held = None
            self._reshape(held[0], held[2])
        else:
            self.lift(start, end)

    def stroke(self, start: Pointer, now: Pointer) -> None:
        self.ahead = now.point[None] if self.legs else np.array([start.point, now.point])

    def lift(self, start: Pointer, end: Pointer) -> None:
        for at in [end] if self.legs else [start, end]:
            self.begin(at)

    def draw(self, ink: Ink) -> None:
        super().draw(ink)
        if self.held:
            ink.line(self.held[2], WHITE, closed=True, dashed=True)

    def _rings(self) -> list[np.ndarray]:
        drawn = self.session.drawn
        return (
            [array_of(ring) for ring in (drawn.outline, *drawn.holes)]
            if drawn and drawn.frame_id == self.frame_id
            else []
        )

    def _grip(self, at: Pointer) -> tuple[int, int, np.ndarray] | None:
        """On an edge, it is a new corner."""
        for number, ring in enumerate(self._rings()):
            if (corner := nearest(ring, at.point, _ON_A_CORNER * at.pixel)) is not None:
                return number, corner, ring
            edges = np.roll(ring, -1, 0) - ring
            along = (((at.point - ring) * edges).sum(1) / np.maximum((edges**2).sum(1), 1e-9)).clip(0, 1)
            if (edge := nearest(ring + along[:, None] * edges, at.point, _ON_AN_EDGE * at.pixel)) is not None:
                return number, edge + 1, np.insert(ring, edge + 1, at.point, 0)
        return None

    def _under(self, at: Pointer) -> int | None:
        templates = enumerate(self.session.project.settings.templates)
        here = {n: array_of(drawn.outline) for n, drawn in templates if drawn.frame_id == self.frame_id}
        return next((n for n in reversed(here) if covered([here[n]], at.point[None])[0]), None)

    def _choose(self, at: Pointer) -> bool:
        """A click in another template gives that the handles."""
        if (under := self._under(at)) not in (None, self.session.template):
            self.session.set(template=under)
            return True
        return False

    def _reshape(self, number: int, ring: np.ndarray | None) -> None:
        rings = self._rings()
        rings[number : number + 1] = [] if ring is None else [ring]
        self.session.edit("reshaping a template", lambda p: edits.reshaped(p, self.session.template, rings))


class FreehandTool(PolygonTool):
    def begin(self, at: Pointer) -> None:
        self.session.tell("Hold the button down, and go all the way around the object.")

    def hover(self, at: Pointer) -> None: ...

    def stroke(self, start: Pointer, now: Pointer) -> None:
        self.ahead = np.vstack([self.ahead if len(self.ahead) else start.point, now.point])

    def lift(self, start: Pointer, end: Pointer) -> None:
        ring, self.ahead = self.ahead, NO_POINTS
        if np.ptp(ring, axis=0).max() > 1.5 * REACH * end.pixel:
            self.made(_steadied(ring, end.pixel))
        else:
            self.session.tell("That is too small to draw well. Zoom in with the wheel, and try again.")


class PickTool(PolygonTool):
    def begin(self, at: Pointer) -> None:
        project, image_cache = self.session.project, self.document.updater.image_cache

        def work(job: Job) -> np.ndarray:
            return outline_at(image_cache.image(project, self.frame_id), at.point, job.progress)

        if self._under(at) is None:
            self.document.workers["tracing"].want(object(), work, self.made, self.session.warn)
            self.session.set(notice=None)

    def stroke(self, start: Pointer, now: Pointer) -> None: ...

    def lift(self, start: Pointer, end: Pointer) -> None: ...


class SnapTool(PolygonTool):
    """The line is straight for the moment that it takes to find the paths from a click."""

    _paths: tuple[np.ndarray, Scissors] | None = None
    _pixel = 1.0

    def made(self, ring: np.ndarray) -> None:
        super().made(_steadied(ring, self._pixel))

    def begin(self, at: Pointer) -> None:
        self._pixel = at.pixel
        super().begin(at)
        self._cling(at)

    def remove(self, at: Pointer) -> None:
        super().remove(at)
        self._cling(at)

    def leg_to(self, point: np.ndarray) -> np.ndarray:
        if self._paths and (self._paths[0] == self.legs[-1][-1]).all():
            return np.vstack([self._paths[1].path_to(point)[1:-1], point])
        return point[None]

    def _cling(self, at: Pointer) -> None:
        if not self.legs:
            return
        project, image_cache, start = self.session.project, self.document.updater.image_cache, self.legs[-1][-1]

        def work(job: Job) -> Scissors:
            return Scissors(image_cache.image(project, self.frame_id), start, _CLING * at.pixel)

        def done(scissors: Scissors) -> None:
            self._paths = start, scissors

        self.document.workers["tracing"].want(object(), work, done, self.session.warn)


def _steadied(ring: np.ndarray, pixel: float) -> np.ndarray:
    """A drawn line without the tremor of a hand, or the steps of the screen's pixels."""
    points = spaced(to_complex(ring), pixel)
    return to_points(smoothed(points, min(_TREMOR, len(points) / 60)))
