"""The command that tries every part of an installation. It is here, and not in the core, since it opens the window."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import click

from unclump.cli.output import progress_bar
from unclump.errors import UnclumpError
from unclump.version import __version__
from unclump_desktop.process import has_display

Checks = dict[str, Callable[[Path], object]]  # each works in a folder, and raises if its part is broken
PARTS = ("engines", "readers", "exports", "window")
_WINDOW_SECONDS = 900  # a slow machine may have to compile both engines


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--here", is_flag=True, hidden=True)
def selftest(parts: tuple[str, ...], here: bool) -> None:
    """Try both engines, each kind of file, the exports and the window, and say what fails.

    It works in a temporary folder. With no display, the window is drawn off the screen.

    \b
    Examples:
      unclump selftest
      unclump selftest readers window
    """
    failed = []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, progress_bar(drawn=False):
        for part in parts or PARTS:
            # Qt aborts its process when it cannot start, so the window gets one of its own.
            checks = {part: _apart} if part == "window" and not here else _checks(part)
            for number, (name, check) in enumerate(checks.items()):
                (folder := Path(scratch, f"{part}-{number}")).mkdir(exist_ok=True)
                failed += [name] * (not _passes(name, check, folder))
    if failed:
        raise UnclumpError(f"these failed: {', '.join(failed)}")
    click.echo(f"Unclump {__version__} works.")


def expect(holds: object, what: str) -> None:
    if not holds:
        raise UnclumpError(what)


def _checks(part: str) -> Checks:
    name = f"{__name__}.{part}"
    try:
        return import_module(name).CHECKS
    except Exception:
        return {part: lambda _: import_module(name)}


def _passes(name: str, check: Callable[[Path], object], folder: Path) -> bool:
    start = time.monotonic()
    try:
        check(folder)
    except Exception as error:
        click.echo(f"FAILED  {name}: {error if isinstance(error, UnclumpError) else repr(error)}")
        return False
    click.echo(f"ok      {name:34}{time.monotonic() - start:5.1f} s")
    return True


def _apart(folder: Path) -> None:
    program = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-m", "unclump_desktop"]
    settings = {"UNCLUMP_HOME": str(folder)} | ({} if has_display() else {"QT_QPA_PLATFORM": "offscreen"})
    done = subprocess.run(
        [*program, "selftest", "window", "--here"],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=_WINDOW_SECONDS,
    )
    causes = [line.partition(": ")[2] for line in done.stdout.splitlines() if line.startswith("FAILED")]
    expect(not done.returncode, " ".join((causes or [done.stderr])[0].split()) or f"it ended with {done.returncode}")
