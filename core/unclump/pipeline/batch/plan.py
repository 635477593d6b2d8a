"""What a batch is asked to do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unclump.engines.base import Detector
from unclump.images.reading import AS_STORED, Reading
from unclump.io.inputs import Origin
from unclump.measuring.rules import Rules
from unclump.pipeline.frame import FrameTask
from unclump.progress import Progress, silent


@dataclass(frozen=True, eq=False, kw_only=True)
class BatchPlan:
    inputs: Mapping[str, Origin]
    out: str | Path
    detector: Detector
    settings: Mapping[str, Any]  # the user's choices for the detector; with others, it is another job
    title: str  # of the work, as the progress names it
    files: Sequence[Path] = ()  # the model, or the templates and their images
    reading: Reading = AS_STORED
    rules: Rules = field(default_factory=Rules)
    include: str | Path | None = None  # a file of areas for all images, or a folder with one for each
    exclude: str | Path | None = None
    exports: Sequence[str] = ()  # the optional ones
    overlays: bool = True
    overwrite: bool = False
    scheduler: str | None = None  # the address of Dask's
    progress: Progress = silent
    # A project gives each frame its own rules and corrections, and each input a key to those.
    adapt: Callable[[FrameTask], FrameTask] = lambda task: task
    input_keys: Mapping[str, str] = field(default_factory=dict)

    @property
    def root(self) -> Path | None:
        """The folder from which the inputs' names run, if they are all files under one."""
        roots = {
            path.parents[name.count("/")] if isinstance(path, Path) and path.as_posix().endswith(f"/{name}") else None
            for name, path in self.inputs.items()
        }
        return roots.pop() if len(roots) == 1 else None
