"""The command that tells how a file is read."""

import json
from pathlib import Path
from typing import Any

import click

from unclump.cli.options import PATH, reading_options
from unclump.images.reading import Reading
lazy from unclump.io import inspection
lazy from unclump.io.inspection import Kind

_SHOWN = 12  # dots or outlines


@click.command()
@click.argument("file", type=PATH)
@click.option("--as", "kind", type=click.Choice(["image", "dots", "outlines"]), help="[default: by what it holds]")
@click.option("--image", type=PATH, metavar="FILE", help="The image that the dots or outlines were made on.")
@reading_options
@click.option("--json", "as_json", is_flag=True, help="Print it all as JSON.")
def inspect(file: Path, kind: Kind | None, image: Path | None, reading: Reading, as_json: bool) -> None:
    """Tell how an image, or a file of dots or outlines, is read.

    \b
    Examples:
      unclump inspect stack.tif
      unclump inspect Results.csv --image nuclei.tif
      unclump inspect mask.png --as outlines --json
    """
    about = inspection.inspect(file, kind, image, reading)
    if as_json:
        click.echo(json.dumps(about))
        return
    for label, text in [("Format", about["format"]), *(_image(about) if about["kind"] == "image" else _marks(about))]:
        if text:
            click.echo(f"{label:13}{text}")


def _image(about: dict[str, Any]) -> list[tuple[str, str]]:
    size, bar, names = about["pixel_size_um"], about["data_bar"], about["channel_names"]
    sides = " x ".join(dict.fromkeys(f"{side:.6g}" for side in size or ()))
    channels = f"{about['channels'] - about['has_alpha']}" + f" ({', '.join(names)})" * bool(names)
    lasting = f", over {about['seconds']:.4g} s" if about["seconds"] else ""
    values = "none is a number" if about["min"] is None else f"from {about['min']:.8g} to {about['max']:.8g}"
    return [
        ("Size", f"{about['width']} x {about['height']} pixels" + ", turned as the file says" * about["turned"]),
        ("Channels", channels + ", and transparency" * about["has_alpha"]),
        ("Time points", f"{about['time_points']:,}{lasting}; each gets a row" * (about["time_points"] > 1)),
        ("Planes", f"{about['planes']:,}; choose one or a projection with --stack" * (about["planes"] > 1)),
        ("Values", f"{about['dtype']}, {values}"),
        ("Pixel size", f"{sides} um, from {about['pixel_size_from']}" if size else "none; give one with --pixel-size"),
        ("Data bar", f"from row {bar[1]} down, which is not searched" if bar else ""),
    ]


def _marks(about: dict[str, Any]) -> list[tuple[str, str]]:
    def listed(counts: dict[str, int] | None) -> str:
        return ", ".join(f"{name} ({number:,})" for name, number in list((counts or {}).items())[: 5 * _SHOWN])

    lines = [f"x {x:.2f}, y {y:.2f}" for x, y in about.get("dots", [])[:_SHOWN]] + [
        f"{one['class'] or 'no class'}: area {one['area']:.1f}, parts {one['parts']}, holes {one['holes']}, "
        + "x {:.1f} to {:.1f}, y {:.1f} to {:.1f}".format(*one["bbox"][::2], *one["bbox"][1::2])
        for one in about.get("outlines", [])[:_SHOWN]
    ]
    return [
        ("Images", listed(about["images"])),
        ("Classes", listed(about["classes"])),
        *(("Note", remark) for remark in about["remarks"]),
        (about["kind"].capitalize(), f"{about['count']:,}"),
        *(("", line) for line in [*lines, "..." * (about["count"] > _SHOWN)]),
    ]
