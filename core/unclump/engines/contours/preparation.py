"""What a template's own image teaches: where the object really ends, and what it looks like."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from unclump.data.geometry import Rect
from unclump.data.rings import inward, largest_part, mask_of, rect_around, region_of, rings_of, smoothed, spaced
from unclump.engines.contours.edge_image import EdgeImage, three_colours, working_zoom
from unclump.engines.contours.pattern import Pattern
from unclump.engines.contours.snap import snapped
from unclump.engines.contours.strips import strips_of
from unclump.engines.contours.template import Template
from unclump.errors import UnclumpError
from unclump.images.image import Image

_SURROUNDINGS = 1.5  # template sizes
_REACH = 0.09  # how far a drawn line may lie from the edge, over the size
_SHAKE = 0.012  # and the length over which a hand's shaking is smoothed
_CLEAR = 0.4  # the strength of an edge that is surely there
_SOFT, _AFAR, _CLEARER = 0.55, 0.72, 0.1  # fainter edges are tried at this share of the size, and must gain so much


@dataclass(frozen=True, eq=False)
class PreparedTemplate:
    """Lengths are in the image's pixels."""

    template: Template
    rings: list[np.ndarray]  # on the object's edges
    offset: float  # how far outside those the user draws
    contrast: np.ndarray  # the change in colour from around the object to inside it; zeros if not known
    looks: np.ndarray  # as a candidate's; NaN if not known
    clarity: float = 1.0  # the mean strength of its edges
    distance: float = 1.0  # the share of the usual working size at which they show

    @classmethod
    def of(cls, template: Template) -> PreparedTemplate:
        if template.image is None:
            return cls(template, template.rings, 0.0, np.zeros(3), np.full((3, 3), np.nan))
        usual = cls._seen(template, template.image, 1.0)
        if usual.clarity > _SOFT:
            return usual
        afar = cls._seen(template, template.image, _AFAR)
        return afar if afar.clarity > usual.clarity + _CLEARER else usual

    @classmethod
    def _seen(cls, template: Template, whole: Image, distance: float) -> PreparedTemplate:
        rect = rect_around(template.rings[0], int(_SURROUNDINGS * template.size)).within(whole.scene.rect)
        if not rect.width * rect.height:
            raise UnclumpError(f"the outline lies on or under the data bar of {whole.name}")
        image, corner, zoom = whole.cut(rect), complex(*rect.corner), distance * working_zoom([template], (1, 1))
        drawn = [ring - corner for ring in template.rings]
        contrast = _contrast(three_colours(image.read()), drawn, template.width)
        view = EdgeImage.of(image, zoom, contrast)

        reach = zoom * min(_REACH * template.size, 0.4 * template.width)
        loose = [spaced(view.from_image(ring), 1) for ring in drawn]
        rings, offsets, clarity = [], [], []
        for ring in loose:
            steady = smoothed(ring, _SHAKE * template.size * zoom)
            shifts, strengths = snapped(steady, view.maps, max(reach, 1))
            clarity.append(strengths)
            trust = smoothed(np.clip(strengths / _CLEAR, 0, 1), 1.5)
            rings.append(steady + shifts * trust)
            offsets.append(((rings[-1] - ring) / inward(steady)).real[strengths > _CLEAR])
        shape = largest_part(region_of(rings))
        if sum(map(len, offsets)) < 0.5 * sum(map(len, loose)) or shape.area < 0.5 * (template.size * zoom) ** 2:
            rings, offsets = loose, [np.zeros(1)]
        else:
            rings = rings_of(shape)[: len(drawn)]
        pattern = Pattern.of(rings)
        looks = strips_of(view, pattern, pattern.points[None] + pattern.origin, np.ones(1))[1][0]
        offset = float(np.mean(np.concatenate(offsets))) / zoom
        rings = [view.to_image(ring) + corner for ring in rings]
        return cls(template, rings, offset, contrast, looks, float(np.concatenate(clarity).mean()), distance)

    def enlarged(self, factor: float) -> PreparedTemplate:
        rings = [ring * factor for ring in self.rings]
        return replace(self, template=self.template.enlarged(factor), rings=rings, offset=self.offset * factor)


def _contrast(pixels: np.ndarray, rings: list[np.ndarray], width: float) -> np.ndarray:
    inside = mask_of(rings, Rect(0, 0, *pixels.shape[1::-1]))
    distance = cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3)
    around = (distance > 0) & (distance < width / 2 + 2)
    return pixels[inside > 0].mean(0) - pixels[around].mean(0) if around.any() and inside.any() else np.zeros(3)
