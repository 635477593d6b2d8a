"""What the window says over the image, and the commands that it offers for each type of error."""

from typing import NamedTuple

from unclump.errors import MarksOutdated, NoSuchChannel, NoSuchPlane, PixelSizeNeeded, StackNotChosen, TooManyChannels

_REMEDIES: dict[type, tuple[str, ...]] = {
    MarksOutdated: ("keep marks", "discard marks"),
    NoSuchChannel: ("reading",),
    NoSuchPlane: ("reading",),
    PixelSizeNeeded: ("pixel size",),
    StackNotChosen: ("reading",),
    TooManyChannels: ("reading",),
}


class Notice(NamedTuple):
    text: str
    bad: bool = False
    remedies: tuple[str, ...] = ()  # the commands that help

    @classmethod
    def of(cls, error: Exception | str, before: str = "") -> Notice:
        return cls(f"{before}{error}", True, _REMEDIES.get(type(error), ()))
