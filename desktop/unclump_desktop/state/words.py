"""The core's messages and numbers, as the window puts them."""

from __future__ import annotations

import re

_REMEDIES = {  # the command line's, and the window's with the command that it calls for
    r"choose a plane \(--stack.*": ("choose a plane or a projection", "reading"),
    r"pick them with --channels": ("choose the channels", "reading"),
    r"(?<=and no channel )(.*)|(?<=there is no plane )(.*)": (r"\g<0>", "reading"),
    r"give --pixel-size": ("calibrate the image", "pixel size"),
}
_OPENERS = re.compile(r"(a|an|at|cannot|give|no|none|nothing|that|the|there|this|those) ")  # any other is a file's name


def printable(text: str) -> str:
    """A file's name need not be Unicode."""
    return text.encode(errors="replace").decode()


def sentence(message: str) -> str:
    for pattern, (words, _) in _REMEDIES.items():
        message = re.sub(pattern, words, message)
    if _OPENERS.match(message):
        message = message[0].upper() + message[1:]
    return printable(message) + "." * (bool(message) and not message.endswith((".", "?", "…")))


def remedy_for(message: str) -> str:
    return next((command for pattern, (_, command) in _REMEDIES.items() if re.search(pattern, message)), "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def figure(value: float, digits: int = 3) -> str:
    """With so many significant digits, or all those before the point."""
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def unit_name(unit: str) -> str:
    return unit.replace("um", "µm")


def column_title(name: str) -> str:
    """Of a column of the exported tables."""
    if name.startswith("count_"):
        return name.removeprefix("count_")
    name = re.sub(r"^d(\d0)_number", r"D\1", re.sub(r"^density_", "", name))
    name = re.sub(r"_(px|nm|um|mm|cm|m|deg)(2?)$", lambda unit: f" {unit_name(unit[1])}{'²' * bool(unit[2])}", name)
    return name.replace("_", " ").replace(" deg", " °")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
