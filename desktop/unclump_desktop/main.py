"""The `unclump` command: no arguments, or paths that exist, open the window; the rest is the command line."""

import gc
import os
import sys
from pathlib import Path

from unclump_desktop.process import has_display, tune_process
lazy from unclump import cli
lazy from unclump_desktop.launch import run
lazy from unclump_desktop.selftest import selftest


def main() -> int:
    tune_process()
    cli.cli.add_command(selftest)
    arguments = sys.argv[1:]
    if arguments and (arguments[0] in cli.cli.commands or not all(map(os.path.exists, arguments))):
        status = cli.main(arguments)
        gc.freeze()  # nor need they be looked for on the way out
        return status
    if not has_display():
        print("Error: there is no display for the window. For the command line, see unclump --help.", file=sys.stderr)
        return 1
    return run([Path(argument) for argument in arguments])
