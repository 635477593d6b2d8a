"""What a batch is asked to do."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unclump.errors import UnclumpError
from unclump.images.reading import AS_STORED, Reading
from unclump.measuring.rules import Rules
from unclump.pipeline.batch.folder import FOR_ALL, FOR_EACH
from unclump.pipeline.batch.job import Job
from unclump.progress import Progress, silent

EXPORTS = (*FOR_ALL, *list(FOR_EACH)[1:])


@dataclass(frozen=True, eq=False)
class Options:
    """What both kinds of batch take."""

    reading: Reading = AS_STORED
    rules: Rules = field(default_factory=Rules)
    include: str | Path | None = None  # a file of areas for all images, or a folder with one for each
    exclude: str | Path | None = None
    overlays: bool = True
    exports: Sequence[str] = ()
    overwrite: bool = False  # another job's results
    scheduler: str | None = None  # the address of Dask's
    progress: Progress = silent

    def __post_init__(self) -> None:
        asked = [self.exports] if isinstance(self.exports, str) else self.exports
        if unknown := [name for name in asked if name not in (*EXPORTS, "all")]:
            raise UnclumpError(f"an export must be one of {', '.join(EXPORTS)} or all, not {unknown[0]}")
        object.__setattr__(self, "exports", sorted(EXPORTS if "all" in asked else set(asked)))


@dataclass(frozen=True, eq=False)
class Plan:
    """What the engine's side says of a batch."""

    job: Job
    task: str  # as the progress names it
    settings: Mapping[str, Any]  # with other settings, it is another job
    digest: str  # of all else about the finder; with another, the results are out of date
    files: Sequence[Path]  # the model, or the templates and their images
    own: Mapping[str, str] = field(default_factory=dict)  # a digest of what is particular to each file


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=_plain).encode()).hexdigest()


def _plain(value: Any) -> str:
    """An array or a region, as JSON can hold it."""
    return hashlib.sha256(value.wkb if hasattr(value, "wkb") else value.tobytes()).hexdigest()
