"""Moving among the images, and changing how they are shown."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from unclump_desktop.state.preferences import prefer, preferences
from unclump_desktop.state.session import STAGES, Session
from unclump_desktop.theme import apply_theme

if TYPE_CHECKING:
    from unclump_desktop.window import Window

THEMES = {"system": "As the system", "light": "Light", "dark": "Dark"}
_ZOOM = 1.5


def add_looking(window: Window) -> None:
    session, view, add = window.document.session, window.view, partial(window.commands.add, when=lambda: session.place)
    add("previous", "Previous image", lambda: session.go(-1), "chevron-left", ["A", "PgUp"])
    add("next", "Next image", lambda: session.go(1), "chevron-right", ["D", "PgDown"])
    add("fit", "Fit the image", view.fit, "fit-to-screen-outline", ["F"])
    add("zoom in", "Zoom in", lambda: view.zoom_by(_ZOOM), "magnify-plus-outline", ["+", "=", "Ctrl++"])
    add("zoom out", "Zoom out", lambda: view.zoom_by(1 / _ZOOM), "magnify-minus-outline", ["-", "Ctrl+-"])
    add("next stage", "Next stage of the engine", lambda: _turn(session, 1), keys=["V"])
    add("previous stage", "Previous stage", lambda: _turn(session, -1), keys=["Shift+V"])

    def beside() -> None:
        session.set(display=session.display._replace(beside=not session.display.beside))

    add(
        "beside",
        "The bare image beside it",
        beside,
        "view-split-vertical",
        ["B"],
        checked=lambda: session.display.beside,
    )
    chosen = [str(preferences().theme)]

    def dress(theme: str) -> None:
        chosen[0] = theme
        prefer(theme=theme)
        apply_theme(window)
        window.refresh()

    for theme, text in THEMES.items():
        window.commands.add(theme, text, partial(dress, theme), checked=partial(lambda own: own in chosen, theme))


def _turn(session: Session, by: int) -> None:
    stages = STAGES[session.project.settings.engine]
    session.set(stage=stages[(stages.index(session.stage) + by) % len(stages)])
