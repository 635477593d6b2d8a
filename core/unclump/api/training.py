"""Learning a model from dots."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from unclump.engines.regions import training
from unclump.engines.regions.camera import Camera
from unclump.engines.regions.model import Model
from unclump.errors import UnclumpError
from unclump.examples import Example
from unclump.images.opening import ImageLike, open_image
from unclump.images.reading import AS_STORED, Reading
from unclump.io.stored.model import load_model, starting_model
from unclump.progress import Progress, silent


def train(
    examples: Sequence[Example],
    *,
    start: Model | str | Path | None = None,
    diameter: float | None = None,
    surface: Literal["learned", "raw"] = "learned",
    camera: Camera | None = None,
    frames: Sequence[ImageLike] = (),
    fully_dotted: bool = False,
    seed: int = 0,
    reading: Reading = AS_STORED,
    channel_axis: int | None = None,
    progress: Progress = silent,
    on_model: Callable[[Model], None] = lambda model: None,
) -> Model:
    """Learn a model from dotted or outlined examples.

    Parameters
    ----------
    examples : sequence of Example
        From `load_examples`, or made from arrays.
    start : Model or path, optional
        Go on from this model, and keep what it knows, its classes and its camera. By default, the built-in one.
    diameter : float, optional
        A typical object's width, in the first image's pixels. By default it is measured at the dots.
    surface : {"learned", "raw"}
        "raw" is the paper's method, with no network. It cannot learn classes.
    camera : Camera, optional
        What is known about a fixed camera.
    frames : list of path, array or Image
        The frames whose median is that camera's background. By default, those of the examples' files.
    fully_dotted : bool
        Train even if an example without areas seems to be dotted only in part.
    seed : int
        The same seed and input give the same model on the same machine.
    reading : Reading
        Choices to lay over those that the images were opened with. The model remembers its channels and stack.
    channel_axis : int, optional
        The axis of channels of arrays among `frames`, if that is not the last.
    progress : callable
        Called with a task's name and the share of it that is done. Raise `Cancelled` in it to stop.
    on_model : callable
        Called with each usable model on the way to the last.

    Returns
    -------
    Model
        For `count`, `count_files`, `evaluate` and `save_model`.
    """
    if surface not in ("learned", "raw"):
        raise UnclumpError(f"the surface must be learned or raw, not {surface}")
    start = load_model(start) if isinstance(start, str | Path) else start or starting_model()
    examples = [
        replace(one, image=open_image(one.image, reading, default_reading=start.default_reading)) for one in examples
    ]
    opened = [open_image(frame, reading, channel_axis=channel_axis) for frame in frames]
    options = training.TrainingOptions(diameter, surface, camera or Camera(), fully_dotted, seed, opened)
    return training.train(examples, start, starting_model(), options, progress, on_model)
