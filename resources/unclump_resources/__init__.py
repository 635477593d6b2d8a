"""Files that ship with Unclump. The scripts that remake them lie beside this package."""

from pathlib import Path

STARTING_MODEL = Path(__file__).with_name("start.unclump")
