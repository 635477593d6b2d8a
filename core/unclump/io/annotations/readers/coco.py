"""COCO's JSON, which covers many images and counts from the corner."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import shapely

from unclump.data.geometry import CORNER
from unclump.data.rings import region_of_mask
from unclump.images.readers.pictures import MAX_DECODED_PIXELS
from unclump.io.annotations.marks import Annotations, Mark, StackPosition, area_of, box, joined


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
