"""The contour engine from end to end."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from unclump.data.detections import Detections
from unclump.data.dots import MAX_CLASSES
from unclump.data.units import enlargement
from unclump.digests import cache_key
from unclump.engines.base import Detector, found_in
from unclump.engines.contours.decision import first_choice, is_settled, last_choice
from unclump.engines.contours.edge_image import EdgeImage, working_zoom
from unclump.engines.contours.partition import Partition
from unclump.engines.contours.pattern import Pattern
from unclump.engines.contours.preparation import PreparedTemplate
from unclump.engines.contours.results import detections_of, scored
from unclump.engines.contours.scales import FIRST_SCALES, Scales, added, ladder, widened
from unclump.engines.contours.search import Method, Search
from unclump.engines.contours.stages import MatchStages
from unclump.engines.contours.stitching import TileMatches, layout, stitched
from unclump.engines.contours.sweep import Sweep
from unclump.engines.contours.template import SMALLEST_SIZE, Ranges, Template
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.opening import ImageLike, open_image
from unclump.images.reading import AS_STORED, Reading
from unclump.images.source import MAX_PIXELS
from unclump.imaging.resampling import read_sample
from unclump.imaging.tiling import Tile
from unclump.progress import Progress, each, part, silent

_TASK = "Matching"
_TOO_SMALL = 17.0  # working pixels; smaller objects call for a larger working image
_CLOSER = 1.2  # but only if that is this much larger
_MORE_ROUNDS = 2  # at most
_SURE, _PLAIN = 1.0, 5.0  # log odds: of a match that may set the scale, and the most that one counts for
_MOST_MAGNIFICATIONS = 8  # that are kept ready


class _Part(NamedTuple):
    """What a search of one tile is told of its image."""

    scales: Scales | None = None  # to start from
    like: np.ndarray | None = None  # a sample, for the exposure
    blind: bool = True  # nothing has been found yet, so the range widens even if the tile has no match


class _NeedsTiles(Exception):
    """Small matches call for a working image that is too large to hold."""

    def __init__(self, scales: Scales) -> None:
        self.scales = scales


_WHOLE = _Part()


@dataclass(frozen=True, eq=False, repr=False)
class Matcher(Detector):
    """Templates, prepared once, to be found in any number of images. `matcher_for` makes one. It is a `Detector`.

    Attributes
    ----------
    templates : sequence of Template
        What it looks for.
    class_names : tuple of str
        Their names, each once.
    diameter : float
        The equivalent diameter of the middling template, in pixels.
    """

    templates: Sequence[Template]
    ranges: Ranges = field(default_factory=Ranges)
    min_score: float = 0.5
    seed: int = 0
    method: Method = field(default_factory=Method)
    default_reading: Reading = AS_STORED  # the channels and the plane or projection that the templates were drawn on
    reserve: float = 1.0  # weaker matches down to this score follow the others, on which they have no bearing
    _prepared: list[PreparedTemplate] = field(default_factory=list, init=False, repr=False)
    _sweeps: dict[float, list[Sweep]] = field(default_factory=dict, init=False, repr=False)  # for each zoom
    _enlarged: dict[tuple[float, ...], Matcher] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not 0 < len(self.templates) <= MAX_CLASSES:
            raise UnclumpError(f"give from 1 to {MAX_CLASSES} templates, not {len(self.templates)}")
        if not 0 <= self.min_score <= 1:
            raise UnclumpError(f"the minimum score must be from 0 to 1, not {self.min_score:g}")

    def __repr__(self) -> str:
        return f"<Matcher: {', '.join(self.class_names)}; diameter {self.diameter:.3g} px>"

    @cached_property
    def fingerprint(self) -> str:
        templates = self.detached().prepared()
        return cache_key(templates, self.ranges, self.min_score, self.seed, self.method, self.reserve)

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(template.name for template in self.templates))

    @property
    def diameter(self) -> float:
        """That of a disc with the area of the middling template."""
        return float(np.median([template.size for template in self.templates]) * 2 / np.sqrt(np.pi))

    def diameter_in(self, image: Image) -> float:
        return self.following(image).diameter

    def enlarged(self, factors: Sequence[float]) -> Matcher:
        """With each template prepared, enlarged, and parted from its image."""
        return self._with([study.enlarged(factor) for study, factor in zip(self.prepared(), factors, strict=True)])

    def detached(self) -> Matcher:
        """One that needs the templates' images no more, and so can go to another machine."""
        return self.enlarged([1.0] * len(self.templates))

    def sized(self, diameter: float) -> Matcher:
        """For objects that are so many pixels wide in every image."""
        prepared = [study.enlarged(diameter / self.diameter) for study in self.prepared()]
        return self._with(
            [replace(s, template=replace(s.template, pixel_size_um=None, to_scale=True)) for s in prepared]
        )

    def following(self, image: Image) -> Matcher:
        """At the image's magnification, for the templates whose own is known."""
        factors = tuple(enlargement(template.pixel_size_um, image.pixel_size_um) for template in self.templates)
        if set(factors) == {1}:
            return self
        if (matcher := self._enlarged.get(factors)) is None:
            if len(self._enlarged) >= _MOST_MAGNIFICATIONS:
                self._enlarged.clear()
            try:
                matcher = self._enlarged[factors] = self.enlarged(factors)
            except UnclumpError as error:
                raise UnclumpError(f"at the pixel size of {image.name}, {error}") from error
        return matcher

    def _with(self, prepared: Sequence[PreparedTemplate]) -> Matcher:
        matcher = replace(self, templates=[study.template for study in prepared])
        matcher._prepared[:] = prepared
        return matcher

    def prepared(self) -> list[PreparedTemplate]:
        """What the templates' own images teach. They are read at the first call."""
        if not self._prepared:
            self._prepared[:] = [PreparedTemplate.of(template) for template in self.templates]
        return self._prepared

    def looks(self) -> np.ndarray:
        return np.array([study.looks for study in self.prepared()])

    def detect(self, image: Image, progress: Progress = silent) -> Detections:
        return found_in(image, self._explained(image, progress, False)[0])

    def stages(self, image: Image, progress: Progress = silent) -> MatchStages:
        found, stages = self._explained(image, progress, True)
        assert stages
        return replace(stages, matches=found_in(image, found))

    def match(
        self,
        image: ImageLike,
        progress: Progress = silent,
        *,
        reading: Reading = AS_STORED,
        channel_axis: int | None = None,
    ) -> Detections:
        """Find every copy of the templates in an image.

        Parameters
        ----------
        image : path, array or Image
            One frame.
        progress : callable
            Called with a task's name and the share of it that is done.
        reading : Reading
            The channels, the plane or projection, and the pixel size.
        channel_axis : int, optional
            An array's axis of channels, if that is not the last.

        Returns
        -------
        Detections
            With whole outlines and `placements`.
        """
        return self.detect(self._opened(image, reading, channel_axis), progress)

    def explain(
        self,
        image: ImageLike,
        progress: Progress = silent,
        *,
        reading: Reading = AS_STORED,
        channel_axis: int | None = None,
    ) -> tuple[Detections, MatchStages]:
        """Match an image, and keep the steps that led to the matches.

        Parameters
        ----------
        image, progress, reading, channel_axis
            As for `match`.

        Returns
        -------
        found : Detections
            The matches.
        stages : MatchStages
            The curvelets' `points` in pixels and their `starts`; for each curvelet, the pose that it `voted` for,
            and the object that owns it (`labels`, with -1 for none).
        """
        stages = self.stages(self._opened(image, reading, channel_axis), progress)
        assert stages.matches is not None
        return stages.matches, stages

    def _opened(self, image: ImageLike, reading: Reading, channel_axis: int | None) -> Image:
        return open_image(image, reading, channel_axis=channel_axis, default_reading=self.default_reading)

    def _explained(self, image: Image, progress: Progress, explain: bool) -> tuple[Detections, MatchStages | None]:
        matcher, image = self.following(image), image.scene
        if self.ranges.scale or all(template.to_scale for template in self.templates):
            return matcher._tiled(image, progress, explain)
        factor = matcher._drawings_factor(image, part(progress, _TASK, 0, 0.5))
        factors = [1.0 if template.to_scale else factor for template in self.templates]
        found, stages = matcher.enlarged(factors)._tiled(image, part(progress, _TASK, 0.5, 1), explain)
        assert found.placements
        by_class = dict(zip((template.name for template in self.templates), factors, strict=True))
        scales = found.placements.scales * np.array([by_class[name] for name in found.class_names])[found.classes]
        return replace(found, placements=replace(found.placements, scales=scales)), stages

    def _drawings_factor(self, image: Image, progress: Progress) -> float:
        """How much to enlarge the templates that are not to scale: to where sure matches explain the most edge."""
        drawings = self._with([study for study in self.prepared() if not study.template.to_scale])
        best, best_factor = 0.0, 1.0
        for factor in each(ladder(drawings.diameter, image.width, image.height), _TASK, progress):
            try:
                tried = drawings.enlarged([factor] * len(drawings.templates))
            except UnclumpError:  # too thin to be seen
                break
            choice = first_choice(tried._begin(image, FIRST_SCALES, part(progress, _TASK, 0, 0)))
            factors = factor * np.abs(choice.candidates.turns[sure := _sure_in(choice)])
            evidence = float(choice.odds[sure].clip(0, _PLAIN) @ factors)
            if evidence > best:
                best, best_factor = evidence, float(np.median(factors))
            elif best and evidence > 0:
                break
        return best_factor

    def _tiled(
        self, image: Image, progress: Progress, explain: bool, known: Scales | None = None
    ) -> tuple[Detections, MatchStages | None]:
        """Once some tile has a match, an empty one is taken to be empty, and no other sizes are tried in it.

        The scales are `known` if an earlier search has found matches.
        """
        scales = known or self.ranges.scale or FIRST_SCALES
        if image.width * image.height * self._zoom(scales) ** 2 > MAX_PIXELS:
            raise UnclumpError(f"{image.name} is too large to search for so small a shape; match it in parts")
        if len(places := self._layout(image, scales)) == 1:
            return self._run(image, progress, explain, _WHOLE)
        like, tiles = read_sample(image, self._zoom(scales)), list[TileMatches]()
        for number, (core, seen) in enumerate(places):
            share = part(progress, _TASK, number / len(places), (number + 1) / len(places))
            blind = not (known or any((tile.found.scores >= self.min_score).any() for tile in tiles))
            tiles.append(
                TileMatches(core, seen, *self._run(image.cut(seen), share, explain, _Part(scales, like, blind)))
            )
        return stitched(tiles, image.rect, self.min_score)

    def _layout(self, image: Image, scales: Scales) -> list[Tile]:
        longest = max(2 * shapely.minimum_bounding_radius(template.shape) for template in self.templates)
        return layout(image.rect, self._zoom(scales), longest * scales[1])

    def _run(
        self, image: Image, progress: Progress, explain: bool, told: _Part
    ) -> tuple[Detections, MatchStages | None]:
        try:
            search = self.search(image, progress, told)
        except _NeedsTiles as need:
            scales = need.scales
        else:
            return self._finish(image, search, progress, explain)
        return self._tiled(image, part(progress, _TASK, 0.35, 1), explain, scales)

    def _finish(
        self, image: Image, search: Search, progress: Progress, explain: bool
    ) -> tuple[Detections, MatchStages | None]:
        progress(_TASK, 0.8)
        partition = last_choice(search, self.looks(), np.random.default_rng(self.seed))
        progress(_TASK, 0.95)
        reported, scores = scored(partition, min(self.min_score, self.reserve))

        def among(some: np.ndarray) -> Detections:
            matches = partition.candidates.take(reported[some])
            return detections_of(image, search, matches, scores[some], self.prepared(), self.class_names)

        found, weak = among(scores >= self.min_score), scores < self.min_score
        stages = MatchStages.of(search, partition, reported) if explain else None
        return found.joined(among(weak)) if weak.any() else found, stages

    def search(self, image: Image, progress: Progress = silent, told: _Part = _WHOLE) -> Search:
        """All candidates: from the first votes, from a wider range of scales, and from the edges that are left."""
        scales, sizes = told.scales or self.ranges.scale or FIRST_SCALES, [template.size for template in self.templates]
        possible = 1.5 * SMALLEST_SIZE / min(sizes), max(image.width, image.height) / max(sizes)
        search = self._begin(image, scales, part(progress, _TASK, 0, 0.35), told.like)
        partition, waiting = first_choice(search), part(progress, _TASK, 0.35, 0.35)
        while not self.ranges.scale:
            sure = _sure_in(partition)
            if not (told.blind or len(sure)):
                break
            before, scales = scales, widened(scales, np.abs(partition.candidates.turns[sure]), possible)
            if scales == before:
                break
            zoom, closer = search.view.zooms[0], self._zoom(scales)
            if (
                len(sure)
                and self._distance == 1
                and scales[0] * min(sizes) * zoom < _TOO_SMALL
                and closer > _CLOSER * zoom
            ):
                if len(self._layout(image, scales)) > 2:
                    raise _NeedsTiles(scales)
                search = self._begin(image, scales, waiting, told.like)
            else:
                for band in added(before, scales):
                    search.propose(band, partition, True, waiting)
            partition = first_choice(search)
        for done in range(_MORE_ROUNDS):
            start, middle, end = 0.35 + 0.45 * (done + np.array([0, 0.7, 1])) / _MORE_ROUNDS
            partition = first_choice(search) if done else partition
            search.propose(scales, partition, False, part(progress, _TASK, start, middle))
            earlier, partition = partition, first_choice(search)
            last = done == _MORE_ROUNDS - 1 or is_settled(earlier, partition, search.view.curvelets)
            search.polish(partition, last, part(progress, _TASK, middle, end))
            if last:
                break
        return search

    @property
    def _distance(self) -> float:
        return min(study.distance for study in self.prepared())

    def _zoom(self, scales: Scales) -> float:
        return self._distance * working_zoom(self.templates, scales)

    def _begin(self, image: Image, scales: Scales, progress: Progress, like: np.ndarray | None = None) -> Search:
        zoom = self._zoom(scales)
        if zoom not in self._sweeps:
            patterns = [Pattern.of([ring * zoom for ring in study.rings]) for study in self.prepared()]
            self._sweeps[zoom] = [Sweep(pattern, self.ranges) for pattern in patterns]
        contrasts = np.array([study.contrast for study in self.prepared()])
        agreed = (contrasts @ contrasts.T >= 0).all()
        view = EdgeImage.of(image, zoom, contrasts.sum(0) * agreed, part(progress, _TASK, 0, 0.25), like)
        search = Search(view, self._sweeps[zoom], self.method)
        search.propose(scales, None, True, part(progress, _TASK, 0.25, 1))
        return search


def _sure_in(partition: Partition) -> np.ndarray:
    return partition.chosen[partition.odds[partition.chosen] > _SURE]
