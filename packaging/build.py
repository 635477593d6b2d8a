"""Build the packaged program in dist/, run its self-test, and pack it for this system: python packaging/build.py"""

import compileall
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from py_compile import PycInvalidationMode

import click

import trimming
from unclump.version import __version__
from unclump_resources import ICON

HERE = Path(__file__).resolve().parent
DIST = HERE.parent / "dist"
FOLDER, APP = DIST / "unclump", DIST / "Unclump.app"
_DMG = ("-ov", "-format", "ULMO", "-volname", "Unclump")
_XZ = "xz -T2 --block-size=370MiB --x86 --lzma2=preset=6,dict=96MiB,pb=0"


def run(*words: str | Path, cwd: str | Path = HERE.parent, **settings: str) -> None:
    subprocess.run(words, cwd=cwd, env=os.environ | settings, check=True)


def freeze() -> Path:
    """Gives the program."""
    run(sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "ERROR", HERE / "unclump.spec")
    if sys.platform == "darwin":
        return APP / "Contents" / "MacOS" / "unclump"
    inner = FOLDER / "_internal"
    # The core is kept as source, which a read-only folder would have to compile at every start.
    compileall.compile_dir(
        inner / "unclump", quiet=1, ddir="unclump", invalidation_mode=PycInvalidationMode.UNCHECKED_HASH
    )
    shutil.move(inner / "licences", FOLDER)
    shutil.copy(HERE.parent / "LICENSE", FOLDER)
    if sys.platform == "linux":
        trimming.strip(inner)
        shutil.copytree(HERE / "linux", FOLDER, dirs_exist_ok=True)
        shutil.copy(ICON, FOLDER / "unclump.png")
    return FOLDER / "unclump"


def pack() -> Path:
    """Gives the one file that users download."""
    stem = f"unclump-{__version__}-{platform.system().lower().replace('darwin', 'macos')}-{platform.machine().lower()}"
    if sys.platform == "win32":
        run("iscc", f"/DVersion={__version__}", f"/O{DIST}", f"/F{stem}", HERE / "windows" / "unclump.iss")
        return DIST / f"{stem}.exe"
    if sys.platform == "darwin":
        with tempfile.TemporaryDirectory() as disk:
            shutil.copytree(APP, Path(disk, APP.name), symlinks=True)
            Path(disk, "Applications").symlink_to("/Applications")
            run("hdiutil", "create", *_DMG, "-srcfolder", disk, DIST / f"{stem}.dmg")
        return DIST / f"{stem}.dmg"
    # Like files lie together, since several libraries bring nearly the same copy of another.
    paths = sorted([FOLDER, *FOLDER.rglob("*")], key=lambda p: (not p.is_dir(), "blas" in p.name, p.suffix, p.name))
    names = "".join(f"{path.relative_to(DIST)}\n" for path in paths)
    options = "--owner=0", "--group=0", "--no-recursion", "-I", _XZ, "-T", "-"
    subprocess.run(["tar", *options, "-cf", f"{stem}.tar.xz"], cwd=DIST, input=names, text=True, check=True)
    return DIST / f"{stem}.tar.xz"


@click.command(help=__doc__)
@click.option("--folder-only", is_flag=True, help="Leave out the packing, which takes minutes.")
def main(folder_only: bool) -> None:
    program = freeze()
    with tempfile.TemporaryDirectory() as elsewhere:
        run(program, "selftest", cwd=elsewhere, NUMBA_CACHE_DIR=elsewhere)
    files = (path for path in FOLDER.rglob("*") if not path.is_symlink())
    click.echo(f"{FOLDER}: {sum(path.stat().st_size for path in files) / 1e6:.0f} MB")
    if not folder_only:
        click.echo(f"{(packed := pack())}: {packed.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
