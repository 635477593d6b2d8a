"""All the images' results together, for the list, the table and the charts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from unclump.project.project import Project
from unclump.project.results import FrameStatus, RunState
from unclump.project.values import FrameId
from unclump_desktop.state.words import counted, printable, sentence
lazy from unclump.measuring.summary import percentiles
lazy from unclump.pipeline.review import ReviewedFrame

Table = Mapping[str, np.ndarray]
_URGENCY = (RunState.RUNNING, RunState.FAILED, RunState.OUT_OF_DATE, RunState.NOT_RUN, RunState.DONE, RunState.CHECKED)
_FIRST = ("found", "added", "removed", "count")


class FileStatus(NamedTuple):
    """A file's line in the list."""

    state: RunState = RunState.NOT_RUN
    count_text: str = ""

    @classmethod
    def of(cls, statuses: Sequence[FrameStatus]) -> FileStatus:
        counts = [_count(status) for status in statuses if status.statistics]
        state = min({status.state for status in statuses}, key=_URGENCY.index)
        if len(statuses) == 1:
            return cls(state, f"{counts[0]:,}" if counts else "")
        if len(counts) < len(statuses):
            return cls(state, f"{len(counts):,} of {len(statuses):,}")
        return cls(state, f"{np.mean(counts):,.1f} a frame")


class Sizes(NamedTuple):
    """Equivalent diameters, in the project's unit if any of their images is calibrated."""

    diameters: np.ndarray = np.zeros(0)
    unit: str = "px"
    deciles: Sequence[float] = ()  # D10, D50 and D90, by number and then by volume
    left_out: int = 0  # images with no scale, among some that have one

    @classmethod
    def of(cls, statuses: Sequence[FrameStatus], unit: str) -> Sizes:
        sized = [own for status in statuses if (own := status.statistics) and len(own.diameters)]
        if not sized:
            return cls()
        sides = [[own.summary.get(f"pixel_{side}_{unit}") for side in ("width", "height")] for own in sized]
        factors = np.sqrt(np.array(sides, float).prod(1))
        if np.isnan(factors).all():
            unit, factors = "px", np.ones(len(sized))
        sizes = np.concatenate([own.diameters * factor for own, factor in zip(sized, factors, strict=True)])
        sizes = sizes[~np.isnan(sizes)]
        deciles = [*percentiles(sizes, np.ones(len(sizes))), *percentiles(sizes, sizes**3)]
        return cls(sizes, unit, deciles, int(np.isnan(factors).sum()))


class Series(NamedTuple):
    """Counts over frames, or by folder or image."""

    by: str = "image"
    positions: np.ndarray = np.zeros(0)
    counts: np.ndarray = np.zeros(0)  # NaN where there is none
    labels: Sequence[str] = ()  # of the folders


@dataclass(frozen=True, eq=False)
class Overview:
    statuses: Sequence[FrameStatus] = ()
    starts: Mapping[int, int] = field(default_factory=dict)  # the row of each file's first frame
    names: Mapping[int, str] = field(default_factory=dict)
    file_statuses: Mapping[int, FileStatus] = field(default_factory=dict)
    states: Collection[RunState] = ()
    total: str = ""
    table: Table = field(default_factory=dict)  # this and the rest only if it is detailed
    sizes: Sizes = field(default_factory=Sizes)
    series: Series = field(default_factory=Series)

    @classmethod
    def of(cls, project: Project, statuses: Sequence[FrameStatus], detailed: bool) -> Overview:
        names = {file: printable(name) for file, name in project.names().items()}
        bounds = list(accumulate(map(project.frames, names), initial=0))
        file_statuses = {
            file: FileStatus.of(statuses[first:end]) for file, (first, end) in zip(names, pairwise(bounds), strict=True)
        }
        counts = np.array(
            [status.statistics.summary["count"] if status.statistics else None for status in statuses], float
        )
        known, kind = int(np.isfinite(counts).sum()), "frame" if len(statuses) > len(names) else "image"
        share = f"{known:,} of " * (known < len(statuses)) + counted(len(statuses), kind)
        total = f"{counted(int(np.nansum(counts)), 'object')} in {share}"
        starts = dict(zip(names, bounds, strict=False))
        summary = statuses, starts, names, file_statuses, {status.state for status in statuses}, total
        if not (detailed and statuses):
            return cls(*summary)
        series = _series(statuses, counts, names, project.settings.fixed_camera)
        return cls(*summary, _table(statuses, names), Sizes.of(statuses, project.settings.unit), series)

    def row(self, frame_id: FrameId | None) -> int | None:
        if not (frame_id and frame_id.file in self.starts):
            return None
        row = self.starts[frame_id.file] + frame_id.frame
        return row if row < len(self.statuses) and self.statuses[row].frame_id == frame_id else None

    def status(self, frame_id: FrameId | None) -> FrameStatus | None:
        return None if (row := self.row(frame_id)) is None else self.statuses[row]

    @property
    def waiting(self) -> bool:
        return any(state.waits for state in self.states)

    @property
    def complete(self) -> bool:
        return not (self.waiting or RunState.FAILED in self.states)


def table_of(result: ReviewedFrame) -> Table:
    """An image's objects, with their sizes first."""
    found, columns = result.found, result.measured.objects
    first = {"object": np.arange(len(found)) + 1, "class": np.array(found.class_names)[found.classes]}
    return first | {name: own for name, own in columns.items() if name.startswith("diameter")} | columns


def _count(status: FrameStatus) -> int:
    return int((status.statistics and status.statistics.summary["count"]) or 0)


def _table(statuses: Sequence[FrameStatus], names: Mapping[int, str]) -> Table:
    summaries = [status.statistics.summary if status.statistics else {} for status in statuses]
    rows = [row for row, summary in enumerate(summaries) if summary]
    layouts = dict.fromkeys(map(tuple, summaries))
    shown = [name for layout in layouts for name in layout if name.startswith(("count_", "d50_n", "density", "on_b"))]
    columns = {"image": np.array([names[status.frame_id.file] for status in statuses])}
    if len(statuses) > len(names):
        columns["frame"] = np.array([status.frame_id.frame for status in statuses])
    columns["state"] = np.array([status.state.value for status in statuses])
    for name in dict.fromkeys([*_FIRST, *shown]):
        values = columns["final" if name == "count" else name] = np.full(len(statuses), np.nan)
        values[rows] = np.array([summaries[row].get(name) for row in rows], float)
    notes = [str(status.error or own.get("flag", "")) for status, own in zip(statuses, summaries, strict=True)]
    return columns | ({"note": np.array([note and sentence(note) for note in notes])} if any(notes) else {})


def _series(
    statuses: Sequence[FrameStatus], counts: np.ndarray, names: Mapping[int, str], fixed_camera: bool
) -> Series:
    if fixed_camera or len(statuses) > len(names):
        return Series("frame", np.arange(len(counts)), counts)
    folders = [names[status.frame_id.file].rpartition("/")[0] or "." for status in statuses]
    labels, positions = np.unique(folders, return_inverse=True)
    if len(labels) > 1:
        return Series("folder", positions, counts, labels.tolist())
    return Series("image", np.arange(len(counts)) + 1, counts)
