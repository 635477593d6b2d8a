"""PyInstaller's recipe for a folder that runs with no Python. Build it with `python packaging/build.py`."""

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

analysis = Analysis(
    ["launch.py"],
    datas=[*collect_data_files("unclump_resources"), *collect_data_files("unclump", includes=["**/*.pyi"])],
    # Both packages import their parts by name, when first used.
    hiddenimports=[*collect_submodules("unclump"), *collect_submodules("imagecodecs")],
    excludes=["av", "dask", "distributed", "pandas", "hypothesis", "matplotlib", "mypy", "pytest", "skimage", "tkinter"],
    module_collection_mode={"unclump": "py"},  # numba caches only functions whose source it can find
)
program = EXE(PYZ(analysis.pure), analysis.scripts, name="unclump", exclude_binaries=True)
COLLECT(program, analysis.binaries, analysis.datas, name="unclump")
