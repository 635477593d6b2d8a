"""The options that commands share, and what they stand for."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from unclump.data.units import DENSITY_UNITS, Length
from unclump.errors import UnclumpError
from unclump.images.reading import Reading
from unclump.io.exports import OPTIONAL
lazy from unclump.engines.regions.camera import Camera
lazy from unclump.images.opening import read_map
lazy from unclump.measuring.rules import Rules

PATH = click.Path(path_type=Path)
PIXELS = click.FloatRange(2, 100_000)


def together[F: Callable[..., Any]](*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def gathered(name: str, make: Callable[..., Any], **options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Options whose values reach the command as one argument."""

    def apply(command: Callable[..., Any]) -> Any:
        @wraps(command)
        def run(**given: Any) -> Any:
            own = {option: given.pop(option) for option in options}
            return command(**given, **{name: make(**own)})

        return together(*options.values())(run)

    return apply


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _reading(channels: str | None, stack: str | None, pixel_size: str | None, keep_data_bar: bool) -> Reading:
    def numbered(word: str) -> int | str:
        return int(word) if word.isdecimal() else word.lower()

    size = None
    if pixel_size is not None:
        sides = re.split(r"(?<![pP])[xX]", pixel_size, maxsplit=1)
        unit = re.sub(r".*\d", "", sides[-1]).strip() or "um"
        lengths = [Length.of(side, unit) for side in (sides[0], sides[-1])]
        if any(length.in_pixels for length in lengths):
            raise UnclumpError(f"a pixel's size is a length, such as 0.25um; not {pixel_size}")
        size = lengths[0].amount, lengths[1].amount
    return Reading(list(map(numbered, _words(channels or ""))), numbered(stack) if stack else None, size, keep_data_bar)


def _rules(**given: Any) -> Rules:
    return Rules(**given)


images_options = click.argument("images", nargs=-1, required=True, type=PATH)
areas_options = click.option(
    "--areas", type=PATH, metavar="PATH", help="The fully dotted areas: a file, or a folder with one for each image."
)
reading_options = gathered(
    "reading",
    _reading,
    channels=click.option(
        "--channels", metavar="LIST", help="Those to find objects in, from 1 or by name: 2, 1,3 or green."
    ),
    stack=click.option(
        "--stack", metavar="HOW", help="For a Z-stack: a plane from 1, max, mean, min, time or channels."
    ),
    pixel_size=click.option(
        "--pixel-size", metavar="SIZE", help="In place of the files' own: 0.25 (um), 30nm or 0.1x0.2."
    ),
    keep_data_bar=click.option("--keep-data-bar", is_flag=True, help="Search a microscope's panel of text too."),
)
_rules_options = gathered(
    "rules",
    _rules,
    min_size=click.option("--min-size", metavar="SIZE", help="The minimum diameter that counts: 12 (px) or 2.5um."),
    max_size=click.option("--max-size", metavar="SIZE", help="The maximum."),
    border=click.option(
        "--border",
        type=click.Choice(["count", "measure", "drop"]),
        default="count",
        show_default=True,
        help="Count objects that the border cuts; take them into the size statistics too; or do neither.",
    ),
    unit=click.option(
        "--unit", type=click.Choice(list(DENSITY_UNITS)), default="um", show_default=True, help="Of the tables."
    ),
)
output_options = together(
    click.option(
        "--export",
        "exports",
        multiple=True,
        callback=lambda _, __, lists: [word for words in lists for word in _words(words.lower())],
        metavar="LIST",
        help=f"Also write any of {', '.join(OPTIONAL)}, or all.",
    ),
    click.option("--overlays/--no-overlays", default=True, help="Draw a picture of each result.  [default: draw]"),
    click.option(
        "--overwrite",
        is_flag=True,
        help="Replace another job's results, edited files, and rows of images that have gone.",
    ),
    click.option("-o", "--out", type=PATH, required=True, metavar="DIR", help="The folder for the results."),
)
results_options = together(
    reading_options,
    click.option("--include", type=PATH, metavar="PATH", help="Count only in these areas: a file or a folder."),
    click.option("--exclude", type=PATH, metavar="PATH", help="Count nothing in these."),
    _rules_options,
    click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster there."),
    output_options,
)
search_options = together(
    click.option("--template-image", type=PATH, metavar="FILE", help="The image that the outlines were drawn on."),
    click.option(
        "--scale", nargs=2, type=float, metavar="MIN MAX", help="A match's size over the template's.  [default: any]"
    ),
    click.option(
        "--angle",
        nargs=2,
        type=float,
        default=(-180.0, 180.0),
        metavar="MIN MAX",
        help="Its rotation, in degrees anticlockwise.  [default: any]",
    ),
    click.option("--mirror/--no-mirror", default=True, help="Try mirror images too.  [default: try]"),
    click.option(
        "--min-score",
        type=float,
        default=0.5,
        show_default=True,
        metavar="S",
        help="Lower it to see weaker matches too.",
    ),
    click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Seeds the sampler."),
)
model_options = together(
    click.option("--model", type=PATH, metavar="FILE", help="A model from `unclump train`."),
    click.option("--diameter", type=PIXELS, metavar="PX", help="Use the untrained model, for objects this wide."),
    click.option(
        "--bias",
        type=click.FloatRange(-10, 10),
        default=0.0,
        help="Above 0 finds more objects, below 0 fewer. Try 0.2.",
    ),
)
scene_options = together(
    click.option("--video", is_flag=True, help="The images are frames from one fixed camera."),
    click.option("--roi", type=PATH, metavar="MASK", help="An image that is above 0 where objects count."),
    click.option(
        "--perspective", type=PATH, metavar="MAP", help="An image of an object's relative size at each pixel."
    ),
)


dots_options = click.option(
    "--dots", type=PATH, metavar="PATH", help="A file of dots, or a folder with one for each image."
)


def outlines_options(about: str) -> Callable[[Any], Any]:
    return click.option("--outlines", type=PATH, metavar="PATH", help=about)


def template_options(required: bool) -> Callable[[Any], Any]:
    about = "A file of outlines. Give several to tell classes apart."
    return click.option(
        "--template", "templates", type=PATH, required=required, multiple=True, metavar="FILE", help=about
    )


def check_model_options(path: Path | None, diameter: float | None, bias: float) -> None:
    if (path is None) == (diameter is None):
        raise UnclumpError("give either --model FILE or, for a first count with no training, --diameter PX")
    if path is None and bias:
        raise UnclumpError("--bias needs a trained --model")


def camera_from(video: bool, roi: Path | None, perspective: Path | None) -> Camera:
    return Camera(video, *(None if path is None else read_map(path) for path in (roi, perspective)))
