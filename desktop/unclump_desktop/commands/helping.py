"""The Help menu."""

from unclump.version import __version__
from unclump_desktop import dialogs
from unclump_desktop.commands.context import Context
lazy from unclump_desktop.manual import Manual


def add_help(context: Context) -> None:
    commands, session = context.commands, context.session
    commands.add("manual", "Manual", lambda: _show_manual(context), "book-open-outline", ["F1"])
    commands.add(
        "keys", "Mouse and keys", lambda: dialogs.list_keys(context.parent, commands.actions.values()), keys=["?"]
    )
    commands.add("about", "About Unclump", lambda: session.tell(f"This is Unclump {__version__}."))


def _show_manual(context: Context) -> None:
    manual = context.parent.findChild(Manual) or Manual(context.parent)
    manual.show()
    manual.activateWindow()
