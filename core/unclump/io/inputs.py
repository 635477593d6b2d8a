"""The many images that a job is given, each under the name that its rows and files will have."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import cast

from unclump.errors import UnclumpError
from unclump.images.arrays import is_array
from unclump.images.opening import ImageLike, open_source
from unclump.images.reading import Reading
from unclump.images.source import Source
from unclump.io.folders import find_images

Images = ImageLike | Iterable[ImageLike] | Mapping[str, ImageLike]
Origin = Path | Source  # a file that is still to be opened, or an array


def named_inputs(images: Images, reading: Reading, channel_axis: int | None) -> dict[str, Origin]:
    """Files go by their paths from their common folder, and arrays by their keys or else as image-1, image-2 and on."""
    inputs: dict[str, Origin] = {}
    if not isinstance(images, Mapping):
        several = isinstance(images, Iterable) and not (isinstance(images, str) or is_array(images))
        given = list(cast("Iterable[ImageLike]", images if several else [images]))
        if paths := [Path(one) for one in given if isinstance(one, str | PathLike)]:
            inputs |= find_images(paths)
        images = {f"image-{n}": one for n, one in enumerate(given, 1) if not isinstance(one, str | PathLike)}
    for key, one in images.items():
        if isinstance(one, str | PathLike):
            inputs[str(key)] = Path(one).absolute()
        else:
            inputs[str(key)] = open_source(one, reading, channel_axis, str(key))
    if not inputs:
        raise UnclumpError("no images were given")
    return inputs


def paths_of(inputs: Mapping[str, Origin]) -> dict[str, Path | None]:
    """The file of each input. An array has none."""
    return {name: origin if isinstance(origin, Path) else None for name, origin in inputs.items()}
