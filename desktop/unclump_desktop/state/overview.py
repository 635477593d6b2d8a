"""All the images' results together, for the list, the table and the charts."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from unclump.project.ledger import FrameStatus, RunState
from unclump.project.project import Project
from unclump.project.values import FrameId
from unclump_desktop.state.words import counted, printable, sentence

if TYPE_CHECKING:
    from unclump.project.results import ReviewedFrame

Table = Mapping[str, np.ndarray]
_URGENCY = (RunState.RUNNING, RunState.FAILED, RunState.OUT_OF_DATE, RunState.NOT_RUN, RunState.DONE, RunState.CHECKED)
_FIRST = ("found", "added", "removed", "count")


class FileStatus(NamedTuple):
    """A file's line in the list."""

    state: RunState = RunState.NOT_RUN
    tally: str = ""

    @classmethod
    def of(cls, entries: Sequence[FrameStatus]) -> FileStatus:
        counts = [_count(entry) for entry in entries if entry.tally]
        state = min({entry.state for entry in entries}, key=_URGENCY.index)
        if len(entries) == 1:
            return cls(state, f"{counts[0]:,}" if counts else "")
        if len(counts) < len(entries):
            return cls(state, f"{len(counts):,} of {len(entries):,}")
        return cls(state, f"{np.mean(counts):,.1f} a frame")


class Sizes(NamedTuple):
    """Equivalent diameters, in the project's unit if any of their images is calibrated."""

    diameters: np.ndarray = np.zeros(0)
    unit: str = "px"
    deciles: Sequence[float] = ()  # D10, D50 and D90, by number and then by volume
    left_out: int = 0  # images with no scale, among some that have one

    @classmethod
    def of(cls, entries: Sequence[FrameStatus], unit: str) -> Sizes:
        from unclump.measuring.report import percentiles

        tallies = [entry.tally for entry in entries if entry.tally and len(entry.tally.diameters)]
        if not tallies:
            return cls()
        sides = [[tally.summary.get(f"pixel_{side}_{unit}") for side in ("width", "height")] for tally in tallies]
        factors = np.sqrt(np.array(sides, float).prod(1))
        if np.isnan(factors).all():
            unit, factors = "px", np.ones(len(tallies))
        sizes = np.concatenate([tally.diameters * factor for tally, factor in zip(tallies, factors, strict=True)])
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
    entries: Sequence[FrameStatus] = ()
    starts: Mapping[int, int] = field(default_factory=dict)  # the row of each file's first frame
    names: Mapping[int, str] = field(default_factory=dict)
    briefs: Mapping[int, FileStatus] = field(default_factory=dict)
    states: Collection[RunState] = ()
    total: str = ""
    table: Table = field(default_factory=dict)  # this and the rest only if it is detailed
    sizes: Sizes = field(default_factory=Sizes)
    series: Series = field(default_factory=Series)

    @classmethod
    def of(cls, project: Project, entries: Sequence[FrameStatus], detailed: bool) -> Overview:
        names = {file: printable(name) for file, name in project.names().items()}
        bounds = list(accumulate(map(project.frames, names), initial=0))
        briefs = {
            file: FileStatus.of(entries[first:end]) for file, (first, end) in zip(names, pairwise(bounds), strict=True)
        }
        counts = np.array([entry.tally.summary["count"] if entry.tally else None for entry in entries], float)
        known, kind = int(np.isfinite(counts).sum()), "frame" if len(entries) > len(names) else "image"
        share = f"{known:,} of " * (known < len(entries)) + counted(len(entries), kind)
        total, starts = (
            f"{counted(int(np.nansum(counts)), 'object')} in {share}",
            dict(zip(names, bounds, strict=False)),
        )
        brief = entries, starts, names, briefs, {entry.state for entry in entries}, total
        if not (detailed and entries):
            return cls(*brief)
        series = _series(entries, counts, names, project.settings.fixed_camera)
        return cls(*brief, _table(entries, names), Sizes.of(entries, project.settings.unit), series)

    def row(self, place: FrameId | None) -> int | None:
        if not (place and place.file in self.starts):
            return None
        row = self.starts[place.file] + place.frame
        return row if row < len(self.entries) and self.entries[row].place == place else None

    def entry(self, place: FrameId | None) -> FrameStatus | None:
        return None if (row := self.row(place)) is None else self.entries[row]

    @property
    def waiting(self) -> bool:
        return any(state.waits for state in self.states)

    @property
    def complete(self) -> bool:
        return not (self.waiting or RunState.FAILED in self.states)


def table_of(outcome: ReviewedFrame) -> Table:
    """An image's objects, with their sizes first."""
    found, columns = outcome.found, outcome.measured.objects
    first = {"object": np.arange(len(found)) + 1, "class": np.array(found.class_names)[found.classes]}
    return first | {name: own for name, own in columns.items() if name.startswith("diameter")} | columns


def _count(entry: FrameStatus) -> int:
    return int((entry.tally and entry.tally.summary["count"]) or 0)


def _table(entries: Sequence[FrameStatus], names: Mapping[int, str]) -> Table:
    summaries = [entry.tally.summary if entry.tally else {} for entry in entries]
    rows = [row for row, summary in enumerate(summaries) if summary]
    layouts = dict.fromkeys(map(tuple, summaries))
    shown = [name for layout in layouts for name in layout if name.startswith(("count_", "d50_n", "density", "on_b"))]
    columns = {"image": np.array([names[entry.place.file] for entry in entries])}
    if len(entries) > len(names):
        columns["frame"] = np.array([entry.place.frame for entry in entries])
    columns["state"] = np.array([entry.state.value for entry in entries])
    for name in dict.fromkeys([*_FIRST, *shown]):
        values = columns["final" if name == "count" else name] = np.full(len(entries), np.nan)
        values[rows] = np.array([summaries[row].get(name) for row in rows], float)
    notes = [entry.error or str(own.get("flag", "")) for entry, own in zip(entries, summaries, strict=True)]
    return columns | ({"note": np.array([note and sentence(note) for note in notes])} if any(notes) else {})


def _series(entries: Sequence[FrameStatus], counts: np.ndarray, names: Mapping[int, str], fixed_camera: bool) -> Series:
    if fixed_camera or len(entries) > len(names):
        return Series("frame", np.arange(len(counts)), counts)
    folders = [names[entry.place.file].rpartition("/")[0] or "." for entry in entries]
    labels, positions = np.unique(folders, return_inverse=True)
    if len(labels) > 1:
        return Series("folder", positions, counts, labels.tolist())
    return Series("image", np.arange(len(counts)) + 1, counts)
