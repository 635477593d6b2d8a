"""The licence texts of all that the packaged program holds, gathered from the packages themselves."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

_TEXTS = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_CODE = (".py", ".pyc", ".pyi", ".so", ".pyd")
_COMMON = Path("/usr/share/common-licenses")  # which Debian's texts refer to
_INDEX = """\
Unclump holds the software below. The folder of each has its licence texts, and its description as METADATA.

Qt and PySide6 are used under the GNU LGPL version 3; their sources are at https://download.qt.io. Their wheels hold
no licence text: that of the LGPL is in opencv-python-headless, and that of the GPL, which it builds on, in numpy.
Every library under the LGPL is a file of its own in the program's folder, and may be replaced.

"""


def gather(sources: Iterable[str], folder: Path) -> None:
    """For the files that the program was made from."""
    shutil.rmtree(folder, ignore_errors=True)
    used, lines = {Path(source).resolve() for source in sources}, [f"Python {sys.version.split()[0]}: PSF-2.0"]
    _copy(
        Path(sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib"), "LICENSE.txt"),
        folder / "Python",
    )
    for package in metadata.distributions():
        files = {file: Path(str(file.locate())).resolve() for file in package.files or ()}
        if package.name == "unclump" or (used.isdisjoint(files.values()) and package.name != "pyinstaller"):
            continue
        used -= set(files.values())
        for file, path in files.items():
            if (_TEXTS.search(str(file)) and file.suffix not in _CODE) or file.name == "METADATA":
                _copy(path, folder.joinpath(package.name, *file.parts[1:-1]))
        lines.append(f"{package.name} {package.version}: {_terms(package)}")
    for name in _debian_packages(used):
        _copy(Path("/usr/share/doc", name, "copyright"), folder / name)
        shutil.copytree(_COMMON, folder / _COMMON.name, dirs_exist_ok=True)
        lines.append(f"{name}: see its copyright file")
    (folder / "README.txt").write_text(_INDEX + "\n".join(sorted(lines, key=str.casefold)) + "\n", "utf-8")


def _terms(package: metadata.Distribution) -> str:
    about = package.metadata
    classes = [own.split(" :: ")[-1] for own in about.get_all("Classifier", []) if own.startswith("License")]
    stated = [*about.get_all("License-Expression", []), *classes, *about.get_all("License", []), "see its texts"]
    return stated[0].strip().splitlines()[0]


def _debian_packages(files: set[Path]) -> Iterator[str]:
    """Those that own the system's libraries among the files. Debian lists some under /lib, and some under /usr/lib."""
    patterns = [f"*/{path.parent.name}/{path.name}" for path in files if re.match(r"(/usr)?/lib/.*\.so", str(path))]
    if patterns:
        owners = subprocess.run(["dpkg", "-S", *patterns], capture_output=True, text=True, check=True).stdout
        yield from {line.split(":")[0] for line in owners.splitlines()}


def _copy(path: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, folder)
