"""What the packaged program does without. `unclump selftest` shows whether too much has gone."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

Entry = tuple[str, str, str]  # PyInstaller's: the name in the program's folder, the source, and the kind

# Those that tifffile decodes with. The package imports each by its name, when it is first used.
_CODECS = "ccitt deflate imcd jpeg2k jpeg8 jpegxl jpegxr lerc ljpeg lzma png shared shared_cython webp zlib zstd"
CODECS = [f"imagecodecs._{name}" for name in _CODECS.split()]

# Optional imports of the libraries, which a developer's environment may happen to satisfy.
MODULES = """
    av dask distributed fsspec hypothesis IPython jinja2 matplotlib mypy pandas psutil pygments
    curses pytest readline rich setuptools skimage tkinter tornado
    PIL._avif PIL._imagingcms PIL._imagingft PIL._imagingtk PIL.ImageQt
    PySide6.QtDBus PySide6.QtDesigner PySide6.QtHelp PySide6.QtNetwork PySide6.QtQml PySide6.QtQuick PySide6.QtUiTools
    pyqtgraph.canvas pyqtgraph.console pyqtgraph.examples pyqtgraph.flowchart pyqtgraph.opengl
    scipy.io sklearn.datasets yaml._yaml
""".split()  # noqa: SIM905 - a list would take forty lines

_FILES = re.compile(
    r"""
    Qt/(translations|qml)/ | PySide6/translations/ | opengl32sw | sklearn/.*\.(pyx|pxd|h|cpp|tp|build)$
    | cv2/data/.*\.xml | \.dist-info/sboms/
    | plugins/(egldevice|generic|iconengines|imageformats|networkinformation|tls|xcbglintegrations|wayland-graphics)
    | plugins/platforms/.*(eglfs|linuxfb|minimal|vkkhr|vnc) | qgtk3 | virtualkeyboard
    """,
    re.VERBOSE,
)
# Every Linux desktop has these, and its drivers, fonts and themes need its own versions of them.
_DESKTOPS_OWN = re.compile(
    r"lib(X11|X11-xcb|xcb|fontconfig|freetype|dbus-1|glib-2\.0|gthread-2\.0|stdc\+\+|gcc_s|z|wayland-\w+)\.so"
)


_RELINKED = re.compile(r"-[0-9a-f]{8}\.")


def wanted(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if not _FILES.search(Path(entry[0]).as_posix())]


def linked(binaries: list[Entry], links: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """On Linux: the modules and plugins with only the libraries that they load, and the links to those."""
    libraries = {Path(name).name: source for name, source, kind in binaries if kind == "BINARY"}
    roots = [
        entry for entry in binaries if entry[2] == "EXTENSION" or re.search("/plugins/|llvmlite|python3", entry[0])
    ]
    reached, waiting = {Path(name).name for name, _, _ in roots}, [source for _, source, _ in roots]
    while waiting:
        for name in _needed(waiting.pop()) & libraries.keys() - reached:
            if not _DESKTOPS_OWN.match(name):
                reached.add(name)
                waiting.append(libraries[name])

    def is_kept(entry: Entry) -> bool:
        return entry[2] == "DATA" or Path(entry[0]).name in reached

    return list(filter(is_kept, binaries)), list(filter(is_kept, links))


def strip(folder: Path) -> None:
    """Remove the libraries' symbols. That would break one that its wheel has relinked, so those are left."""
    libraries = (path for path in folder.rglob("*.so*") if not path.is_symlink())
    plain = [path for path in libraries if not any(map(_RELINKED.search, (path.name, *_needed(str(path)))))]
    subprocess.run(["strip", *plain], check=True)


def _needed(path: str) -> set[str]:
    headers = subprocess.run(["objdump", "-p", path], capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"NEEDED\s+(\S+)", headers))
