"""The window: an example is matched, charted, saved and opened again, and the manual is shown."""

from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from unclump.project import SUFFIX
from unclump.project.project import Project
from unclump_desktop.launch import Application
from unclump_desktop.manual import Manual
from unclump_desktop.selftest import Checks, expect
from unclump_desktop.state.advice import notice
from unclump_desktop.state.examples import EXAMPLES
from unclump_desktop.window import Window

_COINS = 24
_LOOK_EVERY = 50  # milliseconds


def settle(window: Window) -> None:
    """Let the window run until it has no more work."""
    calm = 0
    while calm < 2:
        loop = QEventLoop()
        QTimer.singleShot(_LOOK_EVERY, loop.quit)
        loop.exec()
        calm = 0 if window.document.busy else calm + 1


def _shows_the_coins(window: Window) -> None:
    settle(window)
    session = window.document.session
    error, count = notice(session), len(session.result.found) if session.result else 0
    expect(not (error and error.bad), error.text if error else "")
    expect(count == _COINS, f"it shows {count} of the {_COINS} coins")


def _window(folder: Path) -> None:
    application, window, path = Application(), Window(), folder / f"coins{SUFFIX}"
    try:
        window.show()
        window.replace(next(one for one in EXAMPLES if one.title == "Coins").make())
        _shows_the_coins(window)
        window.commands["run"].trigger()
        result_tabs = window.prepare().result_tabs
        for page in range(result_tabs.count()):
            result_tabs.setCurrentIndex(page)
            settle(window)
            expect(not window.grab().isNull(), "it cannot be drawn")
        window.document.project_file.save_as(window.document.session.project, path)
        window.replace(Project())
        window.files.open([path])
        _shows_the_coins(window)
        expect("Unclump" in Manual(window).page.toPlainText(), "the manual is missing")
    finally:
        window.close()
        application.quit()


CHECKS: Checks = {"window": _window}
