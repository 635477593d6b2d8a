"""The command that scores either engine against the truth."""

from pathlib import Path
from typing import Any
lazy import json

import click

from unclump.cli.options import (
    areas_options,
    camera_from,
    check_model_options,
    dots_options,
    images_options,
    model_options,
    outlines_options,
    reading_options,
    scene_options,
    search_options,
    template_options,
)
from unclump.cli.output import progress_bar
from unclump.errors import UnclumpError
from unclump.images.reading import AS_STORED, Reading
lazy from unclump.api import scoring
lazy from unclump.api.counting import detector_for
lazy from unclump.api.matching import matcher_for
lazy from unclump.io.annotations.examples import load_examples
lazy from unclump.io.folders import find_images
lazy from unclump.io.stored.model import load_model


@click.command()
@images_options
@dots_options
@outlines_options("A file of true outlines, or a folder with one for each image.")
@areas_options
@model_options
@scene_options
@template_options(required=False)
@search_options
@reading_options
@click.option(
    "--radius",
    type=click.FloatRange(0, min_open=True),
    metavar="PX",
    help="How near a dot a match must be.  [default: half the diameter]",
)
@click.option(
    "--overlap",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.5,
    show_default=True,
    metavar="IOU",
    help="How well it must cover an outline.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def evaluate(
    images: tuple[Path, ...],
    dots: Path | None,
    outlines: Path | None,
    areas: Path | None,
    model: Path | None,
    diameter: float | None,
    bias: float,
    video: bool,
    roi: Path | None,
    perspective: Path | None,
    templates: tuple[Path, ...],
    reading: Reading,
    radius: float | None,
    overlap: float,
    as_json: bool,
    **search: Any,
) -> None:
    """Score a model or a template against dots or outlines.

    Count error and bias are means per image. Precision, recall and F1 match detections one to one: to dots
    within an object's radius, scaled by the perspective, or to outlines by their intersection over union.

    \b
    Examples:
      unclump evaluate unseen --dots dots --model nuclei.unclump
      unclump evaluate bins --outlines truth --template clip.json
    """
    if templates and any((model, bias, video, roi, perspective)):
        raise UnclumpError("give either --template, or a model and its options")
    if bool(dots) == bool(outlines):
        raise UnclumpError("give either dots or outlines")
    if not templates:
        check_model_options(model, diameter, bias)
    loaded, camera = load_model(model) if model else None, camera_from(video, roi, perspective)
    among = find_images(images).values()
    matcher = matcher_for(templates, diameter=diameter, reading=reading, among=among, **search) if templates else None
    remembered = taught.default_reading if (taught := matcher or loaded) else AS_STORED
    examples = load_examples(images, dots, areas, outlines=outlines, reading=reading, default_reading=remembered)
    detector = matcher or detector_for(loaded, diameter, bias, camera, lambda: [one.image for one in examples])
    with progress_bar() as progress:
        scores = scoring.evaluate(examples, detector, radius=radius, overlap=overlap, progress=progress)
    names = ["images", "true", "found", "count_error", "bias", "precision", "recall", "f1"] + ["iou"] * bool(outlines)
    rows = {kind: {name: getattr(score, name) for name in names} for kind, score in scores.items()}
    source = "template" if templates else "trained" if loaded and loaded.trained else "untrained"
    if as_json:
        click.echo(json.dumps({"model": source, **rows.pop(None), "classes": rows}, indent=2))
        return
    width = max(len(kind or "all") for kind in rows)
    click.echo(" " * width + "".join(f"{name.replace('_', ' '):>13}" for name in names))
    for kind, row in rows.items():
        click.echo(f"{kind or 'all':{width}}" + "".join(f"{v:13{'.3f' * isinstance(v, float)}}" for v in row.values()))
    if source == "untrained":
        click.echo("These are the figures of the untrained model.")
