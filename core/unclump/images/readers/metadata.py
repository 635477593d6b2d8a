"""What the programs and microscopes that write TIFF say about scale, time and channels."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from unclump.data.units import micrometres_in
from unclump.images.source import Calibration

Tiff = Any  # tifffile's file and page, whose metadata are loose dictionaries
Page = Any
Stated = tuple[float, float, str]  # a pixel's width and height, and their unit

_ABSENT = (AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError, ElementTree.ParseError)
_INCH, _CENTIMETRE = 2, 3  # values of ResolutionUnit
_PRINT_DPI = (72, 75, 96, 100, 120, 144, 150, 180, 200, 240, 300, 350, 400, 600, 1200, 2400, 3200, 4800, 6400, 9600)
_COARSEST_UNNAMED = 1e-3  # centimetres; a bare resolution tag that gives larger pixels is a print setting
_ZEISS_COLUMNS = 1024
_WEB_MERCATOR = 3857  # whose metres are not those on the ground
_SECONDS = {"ms": 1e-3, "msec": 1e-3, "s": 1, "sec": 1, "min": 60, "h": 3600, "hr": 3600, "hour": 3600}


def _ome_pixels(tiff: Tiff) -> Any:
    return ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")


def _ome(tiff: Tiff, page: Page) -> Stated:
    pixels = _ome_pixels(tiff)
    across, down = (
        float(pixels.get(f"PhysicalSize{axis}")) * (micrometres_in(pixels.get(f"PhysicalSize{axis}Unit", "um")) or 0)
        for axis in ("X", "Y" if pixels.get("PhysicalSizeY") else "X")
    )
    return across, down, "um"


def _resolution(page: Page) -> tuple[float, float]:
    across = page.tags["XResolution"].value
    down = page.tags.valueof("YResolution", across)
    return across[1] / across[0], down[1] / down[0]


def _is_print_setting(centimetres: float) -> bool:
    return any(math.isclose(2.54 / centimetres, dpi, rel_tol=0.003) for dpi in _PRINT_DPI)


def _imagej(tiff: Tiff, page: Page) -> Stated:
    """ImageJ takes a file's dpi for a calibration, and saves it as one in inches or centimetres."""
    (across, down), unit = _resolution(page), tiff.imagej_metadata["unit"]
    ratio = (micrometres_in(tiff.imagej_metadata.get("yunit", unit)) or 0) / (micrometres_in(unit) or 0)
    return across, down * ratio, "" if unit == "cm" and _is_print_setting(across) else unit


def _zeiss(tiff: Tiff, page: Page) -> Stated:
    """The plain Pixel Size holds for a scan of 1024 columns, whatever the picture's width."""
    header = tiff.sem_metadata
    _, size, unit = header.get("ap_image_pixel_size") or header["ap_pixel_size"]
    size *= 1 if "ap_image_pixel_size" in header else _ZEISS_COLUMNS / page.imagewidth
    return size, size, unit


def _tescan_field(page: Page, name: str) -> float:
    found: Any = re.search(rb"\b%b=([-+.\deE]+)" % name.encode(), bytes(page.tags[50431].value))
    return float(found[1])


def _metamorph(tiff: Tiff, page: Page) -> Stated:
    header = tiff.stk_metadata
    return header["XCalibration"], header["YCalibration"], header["CalibrationUnits"] * header["SpatialCalibration"]


def _aperio(tiff: Tiff, page: Page) -> Stated:
    size = float(re.findall(r"\|MPP = ([\d.]+)", page.description)[0])
    return size, size, "um"


def _map(tiff: Tiff, page: Page) -> Stated:
    header = tiff.geotiff_metadata
    in_metres = header["ProjLinearUnitsGeoKey"] == 9001 and header.get("ProjectedCSTypeGeoKey") != _WEB_MERCATOR
    return header["ModelPixelScale"][0], header["ModelPixelScale"][1], "m" * in_metres


def _per_centimetre(tiff: Tiff, page: Page) -> Stated:
    across, down = _resolution(page)
    meant = page.resolutionunit == _CENTIMETRE and across < _COARSEST_UNNAMED and not _is_print_setting(across)
    return across, down, "cm" * meant


def _pair(header: Any, across: str, down: str) -> Stated:
    return header[across], header[down], "m"


_PIXEL_SIZES: dict[str, Callable[[Tiff, Page], Stated]] = {
    "the OME header": _ome,
    "ImageJ's calibration": _imagej,
    "the FEI header": lambda tiff, page: _pair(tiff.fei_metadata["Scan"], "PixelWidth", "PixelHeight"),
    "the Zeiss header": _zeiss,
    "the Tescan header": lambda tiff, page: (_tescan_field(page, "PixelSizeX"), _tescan_field(page, "PixelSizeY"), "m"),
    "the Gatan tags": lambda tiff, page: (page.tags[65009].value, page.tags[65010].value, page.tags[65003].value),
    "the Olympus header": lambda tiff, page: _pair(tiff.sis_metadata, "pixelsizex", "pixelsizey"),
    "the LSM header": lambda tiff, page: _pair(tiff.lsm_metadata, "VoxelSizeX", "VoxelSizeY"),
    "the MetaMorph header": _metamorph,
    "the Aperio description": _aperio,
    "the GeoTIFF tags": _map,
    "the pixels per centimetre": _per_centimetre,
}
_SCAN_HEIGHTS: tuple[Callable[[Tiff, Page], float], ...] = (
    lambda tiff, page: tiff.fei_metadata["Image"]["ResolutionY"],
    lambda tiff, page: page.imagelength - _tescan_field(page, "ImageStripSize"),
)


def calibration_of(tiff: Tiff, page: Page) -> Calibration:
    """The calibration in the first header that gives a pixel size. Dots per inch never do."""
    calibration = Calibration()
    for origin, stated in _PIXEL_SIZES.items():
        with suppress(*_ABSENT):
            across, down, unit = stated(tiff, page)
            size = (float(across * (factor := micrometres_in(unit) or 0)), float(down * factor))
            if all(0 < side < math.inf for side in size):
                calibration = Calibration(size, origin)
                break
    for scan_height in _SCAN_HEIGHTS:
        with suppress(*_ABSENT):
            calibration = calibration._replace(scan_height=max(0, int(scan_height(tiff, page))))
    with suppress(*_ABSENT):
        header, pixel = tiff.imagej_metadata or {}, _resolution(page)
        if pixel != (1, 1) and not (page.resolutionunit == _INCH and pixel[0] == 1 / 72):  # which ImageJ ignores
            zero = float(header.get("xorigin", 0)), float(header.get("yorigin", 0))
            calibration = calibration._replace(imagej_pixel=pixel, imagej_zero=zero)
    return calibration


def interval_of(tiff: Tiff) -> float | None:
    """The seconds from one time point to the next."""
    with suppress(*_ABSENT):
        pixels = _ome_pixels(tiff)
        return float(pixels.get("TimeIncrement")) * _SECONDS[pixels.get("TimeIncrementUnit", "s")]
    with suppress(*_ABSENT):
        return float(tiff.imagej_metadata["finterval"]) * _SECONDS[tiff.imagej_metadata.get("tunit", "s")]
    return None


def channel_names_of(tiff: Tiff) -> tuple[str, ...]:
    with suppress(*_ABSENT):
        return tuple(channel.attrib["Name"] for channel in _ome_pixels(tiff).findall("{*}Channel"))
    return ()
