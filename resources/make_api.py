"""Remake docs/api.md from the docstrings of all that `unclump` offers: python resources/make_api.py"""

import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpydoc.docscrape import NumpyDocString

import unclump

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
_HEAD = """# Python reference

All that scripts use is in `unclump` itself; [Python](python.md) has examples. This page is made from the docstrings by
`resources/make_api.py`, and `help()` shows the same text.
"""
_DEFAULTS = {"reading": "Reading()", "default_reading": "Reading()", "progress": "silent", "on_model": "silent"}
_SECTIONS = {"Parameters": "Argument", "Attributes": "Attribute"}


def page() -> str:
    functions = [name for name in unclump.__all__ if name.islower()]
    blocks = [_HEAD.strip()]
    for title, names in (("Functions", functions), ("Classes", sorted({*unclump.__all__} - {*functions}))):
        blocks += [f"## {title}", *(block for name in names for block in _entry("###", name, getattr(unclump, name)))]
    return "\n\n".join(blocks) + "\n"


def _entry(level: str, name: str, subject: Any) -> Iterator[str]:
    """A function or a class, and then each of its methods that documents its arguments or its result."""
    doc = NumpyDocString(inspect.getdoc(subject) or "")
    yield f"{level} {name}"
    if doc["Parameters"] or not inspect.isclass(subject):
        yield f"`{name}({', '.join(_arguments(subject))})`"
    yield "\n".join([*doc["Summary"], "", *doc["Extended Summary"]]).strip()
    for section, heading in _SECTIONS.items():
        if doc[section]:
            rows = (f"| `{one.name}` | {one.type} | {' '.join(one.desc)} |" for one in doc[section])
            yield "\n".join([f"| {heading} | Type | Meaning |", "|---|---|---|", *rows])
    yield from (f"Returns `{one.type}`. {' '.join(one.desc)}" for one in doc["Returns"])
    for own in vars(subject) if inspect.isclass(subject) else ():
        method = getattr(subject, own, None)
        if not own.startswith("_") and inspect.isroutine(method) and "---" in (method.__doc__ or ""):
            yield from _entry("####", f"{name}.{own}", method)


def _arguments(subject: Any) -> Iterator[str]:
    starred = False
    for name, own in inspect.signature(subject).parameters.items():
        if own.kind is own.KEYWORD_ONLY and not starred:
            starred = True
            yield "*"
        if name != "self":
            yield name if own.default is own.empty else f"{name}={_DEFAULTS.get(name, repr(own.default))}"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
