"""The Help menu."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unclump.version import __version__
from unclump_desktop import dialogs

if TYPE_CHECKING:
    from unclump_desktop.window import Window


def add_help(window: Window) -> None:
    commands, session = window.commands, window.document.session
    commands.add("manual", "Manual", lambda: _show_manual(window), "book-open-outline", ["F1"])
    commands.add("keys", "Mouse and keys", lambda: dialogs.list_keys(window, commands.actions.values()), keys=["?"])
    commands.add("about", "About Unclump", lambda: session.tell(f"This is Unclump {__version__}."))


def _show_manual(window: Window) -> None:
    from unclump_desktop.manual import Manual

    manual = window.findChild(Manual) or Manual(window)
    manual.show()
    manual.activateWindow()
