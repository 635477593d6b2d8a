"""The options that commands share, and what they stand for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from unclump.errors import UnclumpError

if TYPE_CHECKING:
    from unclump.regions.camera import Camera
    from unclump.regions.model import Model

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
PIXELS = click.FloatRange(2, 100_000)


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


images_options = click.argument("images", nargs=-1, required=True, type=PATH)
areas_options = click.option(
    "--areas", type=PATH, metavar="DIR", help="Holds STEM.csv of the fully dotted areas: x,y,width,height."
)
results_options = together(
    click.option("--overlays/--no-overlays", default=True, help="Draw a picture of each result.  [default: draw]"),
    click.option("-o", "--out", type=PATH, required=True, metavar="DIR", help="The folder for the results."),
)
search_options = together(
    click.option(
        "--scale", nargs=2, type=float, metavar="MIN MAX", help="A match's size over the template's.  [default: any]"
    ),
    click.option(
        "--angle",
        nargs=2,
        type=float,
        default=(-180.0, 180.0),
        metavar="MIN MAX",
        help="Its turn, in degrees anticlockwise.  [default: any]",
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


def dots_options(required: bool) -> Callable[[Any], Any]:
    about = "Holds STEM.csv for each image: x,y[,class]."
    return click.option("--dots", type=PATH, required=required, metavar="DIR", help=about)


def template_options(required: bool) -> Callable[[Any], Any]:
    about = "An outline, as JSON. Give several to tell classes apart."
    return click.option(
        "--template", "templates", type=PATH, required=required, multiple=True, metavar="FILE", help=about
    )


def model_from(path: Path | None, diameter: float | None, bias: float) -> Model | None:
    from unclump.io.models import load_model

    if (path is None) == (diameter is None):
        raise UnclumpError("give either --model FILE or, for a first count with no training, --diameter PX")
    if path is None:
        if bias:
            raise UnclumpError("--bias needs a trained --model")
        return None
    model = load_model(path)
    return replace(model, bias=model.bias + bias)


def camera_from(video: bool, roi: Path | None, perspective: Path | None) -> Camera:
    from unclump.io.images import read_plane
    from unclump.regions.camera import Camera

    return Camera(video, *(None if path is None else read_plane(path) for path in (roi, perspective)))
