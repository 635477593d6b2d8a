"""COCO's JSON, which covers many images and counts from the corner."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import shapely

from unclump.data.rings import keyholed, region_of_mask
from unclump.files import write_list, writing
from unclump.images.readers.pictures import MAX_DECODED_PIXELS
from unclump.io.annotations.marks import CORNER, Annotations, Mark, StackPosition, area_of, box, joined

if TYPE_CHECKING:
    from unclump.io.exports.results import Result


class _Runs(msgspec.Struct):
    counts: list[int] | str
    size: tuple[int, int]


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str | None = None
    segmentation: list[list[float]] | _Runs | None = None
    bbox: list[float] | None = None
    iscrowd: int | bool = 0


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: int = 0
    height: int = 0
    frame: int | None = None


class _Category(msgspec.Struct):
    id: int | str
    name: str


class _CocoFile(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def read(path: Path, document: Any) -> Annotations:
    """An annotation with no segmentation is its box. A crowd is not one object, and is left out."""
    file = msgspec.convert(document, _CocoFile, strict=False)
    images, names = {str(image.id): image for image in file.images}, {str(k.id): k.name for k in file.categories}
    marks = [
        Mark(_area(one), names.get(str(one.category_id)), image.file_name, StackPosition(frame=image.frame))
        for one in file.annotations
        if not one.iscrowd and (image := images[str(one.image_id)])
    ]
    sizes: dict[str | None, Any] = {i.file_name: (i.width, i.height) if i.width else None for i in file.images}
    crowds = len(file.annotations) - len(marks)
    return Annotations(path, "COCO", marks, CORNER, images=sizes, left_out=f"{crowds} crowds" * bool(crowds))


def _area(annotation: _Annotation) -> shapely.Geometry:
    if isinstance(runs := annotation.segmentation, _Runs):
        lengths = _unpacked(runs.counts) if isinstance(runs.counts, str) else runs.counts
        if not sum(lengths) == runs.size[0] * runs.size[1] <= MAX_DECODED_PIXELS:
            raise ValueError("a mask's runs do not fill its image, or that is too large")
        mask = np.repeat(np.arange(len(lengths)) % 2 > 0, lengths).reshape(runs.size[::-1]).T
        return shapely.transform(region_of_mask(mask), lambda corners: corners - CORNER)
    if runs:
        return joined(area_of(np.reshape(flat, (-1, 2))) for flat in runs)
    return box(np.cumsum(np.reshape(annotation.bbox or [], (2, 2)), 0))


def _unpacked(text: str) -> list[int]:
    """A length is signed, five bits a letter from the lowest; from the fourth on, less the last but one."""
    lengths: list[int] = []
    value = bits = 0
    for code in (ord(letter) - 48 for letter in text):
        value, bits = value | (code & 31) << bits, bits + 5
        if not code & 32 or bits > 60:
            lengths.append(value - (bool(code & 16) << bits) + (lengths[-2] if len(lengths) > 2 else 0))
            value = bits = 0
    return lengths


def write(path: Path, results: Iterable[tuple[str, Result]], class_names: Sequence[str]) -> None:
    """A polygon for each object. COCO has no holes, so each is joined to the outside by a cut with no width."""
    images: list[dict[str, Any]] = []

    def annotations() -> Iterator[dict[str, Any]]:
        from unclump.measuring.shapes import shapes_of

        earlier = 0
        for name, result in results:
            found, (width, height) = result.measured.found, result.size
            frame = {"frame": result.frame} if result.frames > 1 else {}
            areas = shapes_of(found.outlines).area  # also of those that the tables leave unsized
            images.append({"id": len(images) + 1, "file_name": name, "width": width, "height": height} | frame)
            yield from (
                {
                    "id": earlier + index + 1,
                    "image_id": len(images),
                    "category_id": int(found.classes[index]) + 1,
                    "segmentation": [keyholed(rings).ravel().tolist()],
                    "area": round(float(areas[index]), 2),
                    "bbox": [*rings[0].min(0).tolist(), *np.ptp(rings[0], axis=0).round(2).tolist()],
                    "iscrowd": 0,
                    "score": float(result.measured.objects["score"][index]),
                }
                for index, rings in enumerate(result.rings(CORNER))
            )
            earlier += len(found)

    with writing(path) as file:
        file.write(b'{"annotations":')
        write_list(file, annotations())
        categories = [{"id": number, "name": name} for number, name in enumerate(class_names, 1)]
        rest = {"images": images, "categories": categories, "info": {"description": "Found by Unclump"}}
        file.write(b"," + msgspec.json.encode(rest)[1:])
