"""Freeze Unclump into dist/unclump, and check that the result runs the demo."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

if __name__ == "__main__":
    freeze = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "ERROR", "packaging/unclump.spec"]
    subprocess.run(freeze, cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as elsewhere:
        subprocess.run([ROOT / "dist" / "unclump" / "unclump", "demo"], cwd=elsewhere, check=True)
