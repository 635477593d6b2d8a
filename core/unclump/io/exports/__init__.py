"""The files that results are written as. Each export is a module whose `write(file, results)` fills a binary file.

The option `--export`, the window's boxes and the layout of a folder of results all follow from `EXPORTS`.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

from unclump.errors import UnclumpError


class Export(NamedTuple):
    module: str  # in this package; it is imported when it is first written
    path: str  # in a folder of results; with {} for an image's name, there is one for each image
    title: str = ""  # of its box in the window; one with no title is always written
    about: str = ""
    readable: bool = False  # `read_dots` reads its objects back

    @property
    def per_image(self) -> bool:
        return "{}" in self.path

    @property
    def write(self) -> Callable[..., None]:
        return import_module(f"{__name__}.{self.module}").write


EXPORTS = {
    "json": Export("native", "objects/{}.json", readable=True),
    "csv": Export("objects", "objects.csv", readable=True),
    "counts": Export("counts", "counts.csv"),
    "xlsx": Export("workbook", "results.xlsx", "Excel workbook", "The counts and the objects, as XLSX", True),
    "rois": Export("imagej", "rois/{}_RoiSet.zip", "ImageJ ROIs", "A RoiSet for each image", True),
    "geojson": Export("qupath", "geojson/{}.geojson", "QuPath GeoJSON", "The outlines of each image", True),
    "labels": Export(
        "labels", "labels/{}.tif", "Label images", "A TIFF for each image, a number for each object", True
    ),
    "coco": Export("coco", "coco.json", "COCO JSON", "All the outlines in one file", True),
}
OPTIONAL = [name for name, export in EXPORTS.items() if export.title]
OVERLAYS = "overlays"  # the folder of pictures, which are drawn while the pixels are at hand
RUN_FILE = "run.json"
RESULT_FOLDERS = (*(export.path.partition("/")[0] for export in EXPORTS.values() if export.per_image), OVERLAYS)


def chosen_exports(names: str | Iterable[str]) -> list[str]:
    """The optional exports that a user asks for, each once. "all" stands for all of them."""
    asked = {names} if isinstance(names, str) else set(names)
    if unknown := sorted(asked - {*OPTIONAL, "all"}):
        raise UnclumpError(f"an export must be one of {', '.join(OPTIONAL)} or all, not {unknown[0]}")
    return sorted(OPTIONAL if "all" in asked else asked)
