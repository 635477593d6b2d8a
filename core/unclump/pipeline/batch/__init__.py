"""Counting or matching many image files into a folder of results, which a later run takes up where it stopped."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unclump.api import choose_model, matcher_for, template_files
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.model import Model
from unclump.engines.regions.preprocessing import BACKGROUND_FRAMES, spread
from unclump.errors import UnclumpError
from unclump.images.image import Image
from unclump.images.readers import open_source
from unclump.images.reading import Reading
from unclump.io.folders import Paths, find_images
from unclump.io.stored.model import load_model, model_id
from unclump.pipeline.batch.job import Job
from unclump.pipeline.batch.plan import Options, Plan, digest_of
from unclump.pipeline.batch.run import Batch
from unclump.pipeline.batch.tables import Row

if TYPE_CHECKING:
    from unclump.api import Templates

__all__ = ["Row", "count_files", "match_files", "total_of"]


def count_files(
    images: Paths,
    out: str | Path,
    model: Model | str | Path | None = None,
    *,
    diameter: float | None = None,
    bias: float = 0.0,
    camera: Camera | None = None,
    **options: Any,
) -> list[Row]:
    """Count image files and folders, and write the tables, objects and overlays in `out`.

    A file that cannot be counted gets a row that says why, and the others go on. The `options` are `reading`,
    `rules`, `include`, `exclude`, `overlays`, `exports`, `overwrite`, `scheduler` and `progress`.
    """
    files, chosen, camera = find_images(images), Options(**options), camera or Camera()
    given = [Path(model)] if isinstance(model, str | Path) else []
    loaded = load_model(model) if isinstance(model, str | Path) else model
    settings = {
        "engine": "regions",
        "model": loaded and model_id(loaded),
        "seed": loaded and loaded.seed,
        "model_pixel_size_um": loaded and loaded.preprocessor.pixel_size_um,
        "diameter": diameter and float(diameter),
        "bias": float(bias),
        "video": camera.video,
        "roi": None if camera.roi is None else digest_of(camera.roi),
        "perspective": None if camera.perspective is None else digest_of(camera.perspective),
    }
    if bias and not loaded:
        raise UnclumpError("a bias needs a trained model")
    job, digest = Job(diameter or 0.0, camera, chosen.reading, rules=chosen.rules, overlays=chosen.overlays), ""
    if loaded or diameter is None or camera.video:
        shared = choose_model([] if loaded else _some_frames(files, chosen.reading), loaded, diameter, camera)
        job = replace(job, finder=replace(shared, bias=shared.bias + bias), default_reading=shared.default_reading)
        digest = "" if loaded else model_id(shared)
    return run_plan(files, out, Plan(job, "Counting", settings, digest, given), chosen)


def match_files(images: Paths, out: str | Path, templates: Templates, **options: Any) -> list[Row]:
    """Find templates in image files and folders. The options are those of `matcher_for` and of `count_files`."""
    files = find_images(images)
    chosen = Options(**{field.name: options.pop(field.name) for field in fields(Options) if field.name in options})
    matcher = matcher_for(templates, reading=chosen.reading, among=files.values(), **options)
    drawn = [(one.name, one.outline, one.holes, one.pixel_size_um) for one in matcher.templates]
    settings = {"engine": "contours", "template": digest_of(drawn), **vars(matcher.ranges)}
    settings |= {"min_score": matcher.min_score, "seed": matcher.seed, "diameter": options.get("diameter")}
    # A template that cannot be studied fails the batch here, and not each image.
    digest = digest_of([(study.rings, study.contrast, study.looks) for study in matcher.prepared()])
    given = [*template_files(templates), *{one.image.path for one in matcher.templates if one.image and one.image.path}]
    job = Job(
        matcher.detached(),
        reading=chosen.reading,
        default_reading=matcher.default_reading,
        rules=chosen.rules,
        overlays=chosen.overlays,
    )
    return run_plan(files, out, Plan(job, "Matching", settings, digest, given), chosen)


def total_of(rows: Sequence[Row]) -> str:
    """What a batch counted, in words."""
    counts, framed = [row.count for row in rows if row.count is not None], {row.frame is not None for row in rows}
    kind = " and ".join(word for is_frame, word in ((False, "images"), (True, "frames")) if is_frame in framed)
    return f"Counted {sum(counts):,} objects in {len(counts):,} of {len(rows):,} {kind}"


def run_plan(files: Mapping[str, Path], out: str | Path, plan: Plan, options: Options) -> list[Row]:
    name, path = next(iter(files.items()))
    return Batch(files, path.parents[: name.count("/") + 1][-1], out, plan, options).run()


def _some_frames(files: Mapping[str, Path], reading: Reading) -> list[Image]:
    """Enough of a camera's frames for its background, held in memory. Those that cannot be read are passed over."""
    frames, paths = [], spread(list(files.values()), BACKGROUND_FRAMES)
    for path in paths:
        with suppress(UnclumpError):
            source = open_source(path)
            for frame in spread(range(source.frames(reading)), -(-BACKGROUND_FRAMES // len(paths))):
                image = source.image(reading, frame)
                pixels = image.fetch(image.rect)
                frames.append(replace(image, fetch=Image.from_array(pixels).fetch))
    return frames or [open_source(paths[0]).image(reading)]
