"""The core's messages and numbers, as the window puts them."""

import re


def printable(text: str) -> str:
    """A file's name need not be Unicode."""
    return text.encode(errors="replace").decode()


def sentence(message: object) -> str:
    """An error or a clause, with a capital and a full stop. A file's name at its start is left as it is spelt."""
    text = str(message)
    if text.partition(" ")[0].isalpha():
        text = text[0].upper() + text[1:]
    return printable(text) + "." * (bool(text) and not text.endswith((".", "?", "…")))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def figure(value: float, digits: int = 3) -> str:
    """A number with so many significant digits, or all those before the point."""
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def unit_name(unit: str) -> str:
    return unit.replace("um", "µm")


def column_title(name: str) -> str:
    """The heading of a column of the exported tables."""
    if name.startswith("count_"):
        return name.removeprefix("count_")
    name = re.sub(r"^d(\d0)_number", r"D\1", re.sub(r"^density_", "", name))
    name = re.sub(r"_(px|nm|um|mm|cm|m|deg)(2?)$", lambda unit: f" {unit_name(unit[1])}{'²' * bool(unit[2])}", name)
    return name.replace("_", " ").replace(" deg", " °")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
