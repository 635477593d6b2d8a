"""Writing what was found in one image: its objects, and a picture of them."""

from __future__ import annotations

from pathlib import Path

import cv2
import msgspec
import numpy as np

from unclump.detections import Detections, Outlines, Placements
from unclump.display import TUPLE_COLOURS, class_colour, display_levels, shades_of, summary, to_rgb
from unclump.geometry import runs_around
from unclump.image import Image
from unclump.io.files import write_file

_LONGEST_SIDE = 4096
_SMALL_OBJECT = 13  # pixels; the picture of smaller objects is enlarged, so that outlines do not hide them
_SUBPIXEL = 3  # bits
_DASH = 4  # pixels


def write_objects(path: str | Path, found: Detections) -> None:
    """JSON with each object's centre, score, class, clump and outline, and each clump's size and sureness."""
    outlines = Outlines(found.outlines.vertices.round(2), found.outlines.ring_starts, found.outlines.object_starts)
    columns = (*found.centres.round(2).T, found.scores.round(3), found.classes, found.clumps)
    objects = [
        {"x": x, "y": y, "score": score, "class": found.class_names[kind], "clump": clump, "outline": rings[0]}
        | ({"holes": rings[1:]} if rings[1:] else {})
        for x, y, score, kind, clump, rings in zip(*(c.tolist() for c in columns), outlines.tolist(), strict=True)
    ]
    if found.placements:
        for record, placement in zip(objects, _placements(found, found.placements), strict=True):
            record |= placement
    clumps = zip(found.clump_sizes.tolist(), found.clump_sureness.round(3).tolist(), strict=True)
    whole = {
        "count": len(found),
        "model": found.source,
        "objects": objects,
        "clumps": [{"size": size, "sureness": sureness} for size, sureness in clumps],
    }
    write_file(Path(path), msgspec.json.encode(whole))


def _placements(found: Detections, lying: Placements) -> list[dict[str, object]]:
    below: list[list[int]] = [[] for _ in range(len(found))]
    for upper, lower in lying.above.tolist():
        below[upper].append(lower)
    records: list[dict[str, object]] = []
    for index, ring in enumerate(found.outlines.object_starts[:-1]):
        unseen = lying.unseen[slice(*found.outlines.ring_starts[ring : ring + 2])]
        records.append(
            {
                "angle": round(float(lying.angles[index]), 1),
                "scale": round(float(lying.scales[index]), 3),
                "mirrored": bool(lying.mirrored[index]),
                "hidden": round(float(lying.hidden[index]), 3),
                "hidden_stretches": [run[[0, -1]].tolist() for run in runs_around(unseen) if unseen[run[0]]],
                "lies_on": below[index],
            }
        )
    return records


def write_overlay(path: str | Path, image: Image, found: Detections) -> None:
    """The image with its objects' outlines and centres, and their count. PNG or JPEG, by the suffix."""
    boxes = found.outlines.boxes()
    typical = np.median(boxes[:, 2] - boxes[:, 0]) if len(found) else np.inf
    zoom = min(2.0 if typical < _SMALL_OBJECT else 1.0, _LONGEST_SIDE / max(image.width, image.height))
    size = max(1, round(image.width * zoom)), max(1, round(image.height * zoom))
    pixels = image.fetch(image.rect) if zoom >= 1 and image.dtype == np.uint8 else image.resized(*size)
    picture = cv2.resize(to_rgb(pixels, display_levels(image)), size)
    if len(found):
        _draw(picture, found, zoom, thickness=1 + int(typical * zoom > 50))

    picture = cv2.cvtColor(_captioned(picture, summary(found)), cv2.COLOR_RGB2BGR)
    write_file(Path(path), cv2.imencode(Path(path).suffix, picture)[1].tobytes())


def _captioned(picture: np.ndarray, text: str) -> np.ndarray:
    """The picture over a bar of text, which can be read when the whole picture fits a screen."""
    height, width = picture.shape[:2]
    unit, font = max(1, round(max(width, height) / 800)), cv2.FONT_HERSHEY_SIMPLEX
    lacking = max(0, cv2.getTextSize(text, font, 0.5 * unit, unit)[0][0] + 12 * unit - width)
    picture = cv2.copyMakeBorder(picture, 0, 26 * unit, 0, lacking, cv2.BORDER_CONSTANT, value=(32, 32, 32))
    return cv2.putText(
        picture, text, (6 * unit, height + 18 * unit), font, 0.5 * unit, (255, 255, 255), unit, cv2.LINE_AA
    )


def _draw(picture: np.ndarray, found: Detections, zoom: float, thickness: int) -> None:
    def placed(points: np.ndarray) -> np.ndarray:
        return np.rint(((points + 0.5) * zoom - 0.5) * 2**_SUBPIXEL).astype(np.int32)

    if found.placements:
        for index, shade in enumerate(shades_of(found)):
            for line, hidden in found.stretches(index):
                parts = [placed(part) for part in (_dashes(line, _DASH / zoom) if hidden else [line])]
                cv2.polylines(
                    picture, parts, False, TUPLE_COLOURS[shade], 1 if hidden else thickness, cv2.LINE_AA, _SUBPIXEL
                )
    else:
        vertices, starts = placed(found.outlines.vertices), found.outlines.ring_starts.tolist()
        shades = np.repeat(shades_of(found), np.diff(found.outlines.object_starts))
        for shade in np.unique(shades):
            rings = [vertices[starts[r] : starts[r + 1]] for r in np.flatnonzero(shades == shade).tolist()]
            cv2.polylines(picture, rings, True, TUPLE_COLOURS[shade], thickness, cv2.LINE_8, _SUBPIXEL)

    many = len(found.class_names) > 1
    for kind in np.unique(found.classes):
        dots = list(placed(found.centres[found.classes == kind])[:, None])
        for colour, width in (((0, 0, 0), 3 + many), (class_colour(kind), 1 + many)):
            cv2.polylines(picture, dots, True, colour, width + thickness - 1, cv2.LINE_8, _SUBPIXEL)
    if found.placements:
        return
    sizes = found.clump_sizes
    for size, (x, y) in zip(sizes[sizes > 1], placed(found.clump_centres[sizes > 1]) >> _SUBPIXEL, strict=True):
        for colour, shift in (((0, 0, 0), 1), ((255, 255, 255), 0)):
            corner = (int(x) + 5 * thickness + shift, int(y) - 5 * thickness + shift)
            cv2.putText(picture, str(size), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.4 * thickness, colour, thickness)


def _dashes(line: np.ndarray, length: float) -> list[np.ndarray]:
    along = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    ends = np.arange(0, along[-1] + 1e-9, 2 * length)[:, None] + [0, 0.75 * length]
    return list(np.stack([np.interp(ends, along, axis) for axis in line.T], 2))
