"""What all tools have in common."""

from typing import NamedTuple

import numpy as np

from unclump.project.values import FrameId
from unclump_desktop.canvas.ink import AMBER, WHITE, Ink
lazy from unclump_desktop.document import Document

REACH = 8.0  # screen pixels within which a pointer is on something
NO_POINTS = np.zeros((0, 2))


class Pointer(NamedTuple):
    point: np.ndarray  # on the image, even if the mouse is not
    pixel: float  # the width of one of the screen's, in the image's
    shift: bool = False
    inside: bool = True


def box(start: Pointer, end: Pointer) -> np.ndarray:
    (left, top), (right, bottom) = np.sort([start.point, end.point], 0)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def is_thin(ring: np.ndarray, pointer: Pointer) -> bool:
    return bool(np.ptp(ring, axis=0).min() < REACH * pointer.pixel)


class Tool:
    """What the mouse does on the image. One is made at each change of image or tool, so no sketch carries over."""

    slack = 4.0  # screen pixels that a click may move

    def __init__(self, document: Document, frame_id: FrameId) -> None:
        self.document, self.session, self.frame_id = document, document.session, frame_id

    def click(self, at: Pointer) -> None: ...

    def remove(self, at: Pointer) -> None: ...

    def hover(self, at: Pointer) -> None: ...

    def drag(self, start: Pointer, now: Pointer) -> None: ...

    def drop(self, start: Pointer, end: Pointer) -> None: ...

    @property
    def is_open(self) -> bool:
        """Whether something is half drawn."""
        return False

    def close(self) -> None: ...

    def draw(self, ink: Ink) -> None: ...


class Corners(Tool):
    """A ring that is drawn click by click."""

    colour = AMBER

    def __init__(self, document: Document, frame_id: FrameId) -> None:
        super().__init__(document, frame_id)
        self.legs: list[np.ndarray] = []  # each ends at a click
        self.ahead = NO_POINTS  # from there to the pointer

    def made(self, ring: np.ndarray) -> None:
        raise NotImplementedError

    def leg_to(self, point: np.ndarray) -> np.ndarray:
        return point[None]

    def click(self, at: Pointer) -> None:
        if len(self.legs) > 1 and np.linalg.norm(at.point - self.legs[0][0]) <= REACH * at.pixel:
            self.close()
        else:
            self.legs.append(self.leg_to(at.point) if self.legs else at.point[None])
        self.ahead = NO_POINTS

    def remove(self, at: Pointer) -> None:
        self.legs, self.ahead = self.legs[:-1], NO_POINTS

    def hover(self, at: Pointer) -> None:
        self.ahead = self.leg_to(at.point) if self.legs else NO_POINTS

    @property
    def is_open(self) -> bool:
        return bool(self.legs)

    def close(self) -> None:
        ring = np.vstack([*self.legs, self.leg_to(self.legs[0][0])[:-1]])
        self.legs, self.ahead = [], NO_POINTS
        if len(ring) > 2:
            self.made(ring)

    def draw(self, ink: Ink) -> None:
        ink.line(np.vstack([*self.legs, self.ahead]), self.colour)
        ink.dots(np.array([leg[-1] for leg in self.legs]).reshape(-1, 2), WHITE, 5)
