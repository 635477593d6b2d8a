"""What becomes of the results of images that an earlier run counted, and that this one lacks."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from unclump.errors import UnclumpError
from unclump.io.exports.results import FrameResult, Row
from unclump.pipeline.batch.folder import ResultsFolder, can_name, entry_name
from unclump.pipeline.batch.record import InputRecord


def kept_inputs(folder: ResultsFolder, inputs: Sequence[InputRecord], root: Path | None) -> list[InputRecord]:
    """The earlier inputs that have been moved away or cannot be read. If they are another job's, it is refused.

    `root` is the inputs' folder, if that is known to be the same as before. There, an image may have been changed.
    Anywhere, it may have been renamed.
    """
    if not folder.earlier or folder.earlier.counted == 0 or folder.overwrite:
        return []
    now, before = {one.image: one.sha256 for one in inputs if one.sha256}, {old.image for old in folder.earlier.inputs}
    renamed, listed = {sha for name, sha in now.items() if name not in before}, {one.image for one in inputs}

    def is_left_out(old: InputRecord) -> bool:
        return bool(root and old.image not in listed and os.path.lexists(root / old.image))

    def is_here(old: InputRecord) -> bool:
        if old.image in now:
            return bool(root) or now[old.image] == old.sha256
        return old.sha256 in renamed and not is_left_out(old)

    counted = [old for old in folder.earlier.inputs if old.frames and old.counted != 0 and can_name(old.image)]
    absent = [old for old in counted if not is_here(old)]
    all_gone = len(absent) == len(counted) and not any(old.image in listed for old in absent)
    if others := [old for old in absent if not root or all_gone or is_left_out(old)]:
        raise folder.taken(f"the results of another job, for other images such as {others[0].image}")
    return absent


def kept_rows(folder: ResultsFolder, old: InputRecord, job_key: str) -> list[Row]:
    """An absent image's rows, from the cache. If that no longer has them all, the run is refused."""
    rows = []
    for frame in range(old.frames):
        entry = folder.cache.entry(entry_name(old.image, frame), FrameResult)
        if entry and entry[0].startswith(job_key):
            rows.append(replace(entry[1].row(old.image), kept=True))
        else:
            gone = UnclumpError(f"{old.image} has gone, and this frame of it was not counted")
            rows.append(Row(old.image, frame, error=str(gone), failure=gone))
    left = sum(not row.error for row in rows)
    if left < (old.counted or folder.has(folder.export_path("json", old.image))):
        raise folder.taken(f"results that cannot be carried over, for images that have gone, such as {old.image}")
    return rows if left else []
