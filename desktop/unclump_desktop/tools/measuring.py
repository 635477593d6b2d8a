"""Lines that give an object's size, or a pixel's."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from unclump.data.geometry import points_of
from unclump.errors import UnclumpError
from unclump.project.project import Project
from unclump.project.values import SizeLine
from unclump_desktop.canvas.ink import WHITE, Ink
from unclump_desktop.canvas.marks import draw_span
from unclump_desktop.canvas.objects import CIRCLE
from unclump_desktop.state import session as state
from unclump_desktop.tools.base import Pointer, Tool

_SMALLEST = 3.0  # pixels across an object
_LEVEL = 0.05  # the slope within which a line along a scale bar is taken to be level or upright


class _Spanning(Tool):
    span: SizeLine | None = None

    def drag(self, start: Pointer, now: Pointer) -> None:
        self.span = self.span_of(start.point, now.point)

    def span_of(self, start: np.ndarray, end: np.ndarray) -> SizeLine:
        first, last = points_of(np.array([start, end]))
        return SizeLine(first, last, self.frame_id.file)

    def draw(self, ink: Ink) -> None:
        if self.span:
            draw_span(ink, self.span)


class SizeTool(_Spanning):
    def click(self, at: Pointer) -> None:
        self.session.tell("Hold the button down at one edge of an object, and let go at the other.")

    def drop(self, start: Pointer, end: Pointer) -> None:
        span, self.span, far = self.span_of(start.point, end.point), None, self.session.tool is state.ToolId.FAR

        def change(project: Project) -> Project:
            if span.length < _SMALLEST:
                raise UnclumpError(f"an object must be at least {_SMALLEST:g} pixels across")
            sized = project.with_settings(**{"far" if far else "size": span})
            return (
                sized if project.training_key else replace(sized, learned=None)
            )  # a loaded model has a size of its own

        self.session.edit("the size", change, tool=state.ToolId.DOTS)

    def draw(self, ink: Ink) -> None:
        if self.span:
            ink.line(self.span.middle + CIRCLE[0] * self.span.length / 2, WHITE, dashed=True)
        super().draw(ink)


class CalibrateTool(_Spanning):
    ask: Callable[[float], None]  # how long so many pixels are

    def span_of(self, start: np.ndarray, end: np.ndarray) -> SizeLine:
        reach = np.abs(end - start)
        return super().span_of(start, np.where(reach < _LEVEL * reach.max(), start, end))

    def drop(self, start: Pointer, end: Pointer) -> None:
        length, self.span = self.span_of(start.point, end.point).length, None
        if length >= 1:
            self.ask(length)
