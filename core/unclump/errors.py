"""The ways in which a job ends early on purpose.

A message names the cause, in words that suit any interface. Where the user can put it right, the error has a type of
its own, by which the command line adds its option and the window offers its command.
"""

from copy import copy
from typing import ClassVar, Self


class UnclumpError(Exception):
    """Input that cannot be used. The message is one line for the user, and names the cause."""

    _in_python: ClassVar[str] = ""  # the remedy, for a traceback

    def __init__(self, message: str) -> None:
        super().__init__(message)
        if self._in_python:
            self.add_note(f"In Python: {self._in_python}")

    def reworded(self, message: str) -> Self:
        other = copy(self)
        other.args = (message,)
        return other


class StackNotChosen(UnclumpError):
    """An image has several planes, and nothing says how to read them."""

    _in_python = 'reading=Reading(stack=...), with a plane from 1, "max", "mean", "min", "time" or "channels"'

    def __init__(self, message: str, planes: int = 0) -> None:
        super().__init__(message)
        self.planes = planes


class NoSuchPlane(UnclumpError):
    """The chosen plane is past an image's last."""


class NoSuchChannel(UnclumpError):
    """An image lacks a chosen channel."""


class TooManyChannels(UnclumpError):
    """An image has more channels than the model learned from."""

    _in_python = "reading=Reading(channels=[...])"


class PixelSizeNeeded(UnclumpError):
    """An image's pixel size is missing, or cannot be right."""

    _in_python = "reading=Reading(pixel_size_um=...)"


class PartlyDotted(UnclumpError):
    """An image has many objects like the dotted ones without a dot."""

    _in_python = "give its Example areas, or train with fully_dotted=True"


class DotsMisplaced(UnclumpError):
    """An image's dots do not lie on its objects."""


class FolderTaken(UnclumpError):
    """A folder holds something that only the user may choose to overwrite."""

    _in_python = "overwrite=True"

    def __init__(self, message: str, contents: str = "") -> None:
        super().__init__(message)
        self.contents = contents  # what would be lost, as a phrase


class MarksOutdated(UnclumpError):
    """An image's file has changed since dots, a template or corrections were made on it."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the job that called it."""
