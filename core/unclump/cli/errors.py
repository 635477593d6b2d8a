"""The core's errors, as the command line words them."""

from unclump.errors import (
    FolderTaken,
    MarksOutdated,
    PartlyDotted,
    PixelSizeNeeded,
    StackNotChosen,
    TooManyChannels,
    UnclumpError,
)

_OPTIONS: dict[type[UnclumpError], str] = {
    FolderTaken: " with --overwrite",
    MarksOutdated: "; restore the file, or open the project and keep or discard its marks",
    PartlyDotted: "; mark the dotted areas with --areas, or say --fully-dotted",
    PixelSizeNeeded: " with --pixel-size",
    TooManyChannels: " with --channels",
}


def worded(error: UnclumpError) -> str:
    """The cause, with the option that puts it right."""
    if isinstance(error, StackNotChosen):
        return f"{error} (--stack {(error.planes + 1) // 2}, max, mean, min, time or channels)"
    return f"{error}{_OPTIONS.get(type(error), '')}"
