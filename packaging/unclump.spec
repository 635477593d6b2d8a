"""PyInstaller's recipe, for Linux, Windows and macOS. `python packaging/build.py` runs it."""

import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.datastruct import Tree
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from unclump import __version__
from unclump.project import SUFFIX
from unclump_resources import ICON, MANUAL

sys.path.insert(0, CONF["specpath"])
import licences
import trimming

analysis = Analysis(
    ["launch.py"],
    datas=[
        *collect_data_files("unclump_resources", excludes=["manual"]),
        *((MANUAL / name, "unclump_resources/manual") for name in ("README.md", "LICENSE")),
        (MANUAL / "docs", "unclump_resources/manual/docs"),
    ],
    hiddenimports=[*collect_submodules("unclump"), *collect_submodules("unclump_desktop"), *trimming.CODECS],
    excludes=trimming.MODULES,
    noarchive=True,  # modules that are compressed one by one would pack worse
    module_collection_mode={"unclump": "py"},  # numba caches only functions whose source it can find
)
binaries, datas = trimming.wanted(analysis.binaries), trimming.wanted(analysis.datas)
if sys.platform == "linux":
    binaries, datas = trimming.linked(binaries, datas)

texts = Path(CONF["workpath"], "licences")
licences.gather((source for _, source, _ in (*analysis.pure, *binaries, *datas)), texts)
datas += Tree(texts, "licences")

# Windows and macOS start the window through a program of its own, which has no console.
names = ["unclump"] if sys.platform == "linux" else ["unclump-window", "unclump"]
icon, modules = None if sys.platform == "linux" else str(ICON), PYZ(analysis.pure)
programs = [
    EXE(modules, analysis.scripts, name=name, exclude_binaries=True, console=name == "unclump", icon=icon, upx=False)
    for name in names
]
folder = COLLECT(*programs, binaries, datas, name="unclump", upx=False)

if sys.platform == "darwin":
    project = {"CFBundleTypeName": "Unclump project", "CFBundleTypeExtensions": [SUFFIX[1:]]}
    BUNDLE(
        folder,
        name="Unclump.app",
        icon=icon,
        version=__version__,
        bundle_identifier="org.unclump.Unclump",
        info_plist={
            "CFBundleExecutable": "unclump-window",
            "CFBundleDocumentTypes": [project | {"CFBundleTypeRole": "Editor", "LSHandlerRank": "Owner"}],
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
        },
    )
