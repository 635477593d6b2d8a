"""Moving among the images, and changing how they are shown."""

from functools import partial

from unclump_desktop.commands.context import Context
from unclump_desktop.state.preferences import prefer, preferences
from unclump_desktop.state.session import STAGES, Session
from unclump_desktop.theme import apply_theme

THEMES = {"system": "As the system", "light": "Light", "dark": "Dark"}
_ZOOM = 1.5


def add_looking(context: Context) -> None:
    session, view, add = context.session, context.view, partial(context.commands.add, when=lambda: session.frame_id)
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
        "Side by side with the original",
        beside,
        "view-split-vertical",
        ["B"],
        checked=lambda: session.display.beside,
    )
    chosen = [str(preferences().theme)]

    def dress(theme: str) -> None:
        chosen[0] = theme
        prefer(theme=theme)
        apply_theme(context.parent)
        context.document.advance()

    for theme, text in THEMES.items():
        context.commands.add(theme, text, partial(dress, theme), checked=partial(lambda own: own in chosen, theme))


def _turn(session: Session, by: int) -> None:
    stages = STAGES[session.project.settings.teaching]
    session.set(stage=stages[(stages.index(session.stage) + by) % len(stages)])
