"""Each object's mean in every channel of its image, whichever of them it was found in."""

import numpy as np

from unclump.compiled import kernel
from unclump.data.raster import spans_in
from unclump.imaging.tiling import strips
from unclump.measuring.counted import Columns, CountedObjects, rounded


def columns(objects: CountedObjects) -> Columns:
    """The mean intensities, in the file's own values. NaN where an object shows on no pixel that has a value."""
    if not objects.image:
        return {}
    image, found = objects.image.unpicked or objects.image, objects.found
    outlines, boxes, sums = found.visible_outlines(), found.outlines.boxes(), np.zeros((2, len(found), image.channels))
    for strip in strips(objects.field.rect, image.channels):
        if len(spans := spans_in(outlines, boxes, strip)):
            _add_up(np.array(image.fetch(strip), np.float32, order="C"), spans, sums)
    means = rounded(sums[0] / np.where(sums[1] > 0, sums[1], np.nan))
    return {f"mean_channel_{number}": values for number, values in enumerate(means.T, 1)}


@kernel()
def _add_up(pixels: np.ndarray, spans: np.ndarray, sums: np.ndarray) -> None:
    for span in range(len(spans)):
        for channel in range(pixels.shape[2]):
            total, count = 0.0, 0
            for column in range(spans[span, 2], spans[span, 3]):
                value = pixels[spans[span, 1], column, channel]
                if np.isfinite(value):
                    total, count = total + value, count + 1
            sums[0, spans[span, 0], channel] += total
            sums[1, spans[span, 0], channel] += count
