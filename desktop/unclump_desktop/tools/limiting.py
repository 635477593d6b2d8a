"""Areas to include and to exclude: boxes, ovals and polygons."""

import numpy as np

from unclump.data.geometry import points_of
from unclump.project import edits
from unclump_desktop.canvas.marks import EXCLUDED, INCLUDED
from unclump_desktop.tools.base import NO_POINTS, REACH, Corners, Pointer, box, is_thin

_TURNS = np.linspace(0, 2 * np.pi, 96, endpoint=False)


class IncludeTool(Corners):
    colour, field = INCLUDED, "include"

    def made(self, ring: np.ndarray) -> None:
        file = None if self.session.everywhere else self.frame_id.file
        rings = (*getattr(edits.limits_of(self.session.project, file), self.field), points_of(ring))
        self.session.edit("an area", lambda project: edits.with_limits(project, file, **{self.field: rings}))

    def remove(self, at: Pointer) -> None:
        """The last corner, or an area of either kind by its edge."""
        if self.legs:
            return super().remove(at)
        point, reach = at.point, REACH * at.pixel
        self.session.edit(
            "removing an area", lambda project: edits.without_limit(project, self.frame_id.file, point, reach)
        )

    def drag(self, start: Pointer, now: Pointer) -> None:
        if not self.legs:
            ring = _shape(start, now)
            self.ahead = np.vstack([ring, ring[:1]])

    def drop(self, start: Pointer, end: Pointer) -> None:
        self.ahead = NO_POINTS
        if self.legs:
            self.click(end)
        elif not is_thin(ring := _shape(start, end), end):
            self.made(ring)


class ExcludeTool(IncludeTool):
    colour, field = EXCLUDED, "exclude"


def _shape(start: Pointer, end: Pointer) -> np.ndarray:
    ring = box(start, end)
    oval = ring.mean(0) + np.ptp(ring, axis=0) / 2 * np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
    return oval if start.shift or end.shift else ring
