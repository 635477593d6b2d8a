"""The open project with its history, and what the user is looking at and doing."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from unclump.errors import UnclumpError
from unclump.project.project import Project, ProjectModel
from unclump.project.values import DrawnTemplate, FileInfo, FrameAnnotations, FrameId
from unclump_desktop.state.overview import Overview
from unclump_desktop.state.pyramid import Display, Pyramid

if TYPE_CHECKING:
    from unclump.data.detections import Detections
    from unclump.engines.contours.stages import MatchStages
    from unclump.engines.regions.stages import RegionStages
    from unclump.project.results import ReviewedFrame

NOTHING = np.zeros(0, int)
_UNDOS = 1000


class Step(Enum):
    TEACH = "Teach"
    CHECK = "Check"
    RESULTS = "Results"


class ToolId(Enum):
    SIZE = "size"
    FAR = "far"
    DOTS = "dots"
    PICK = "pick"
    FREEHAND = "freehand"
    POLYGON = "polygon"
    SNAP = "snap"
    CORRECT = "correct"
    INCLUDE = "include"
    EXCLUDE = "exclude"
    CALIBRATE = "calibrate"


class Stage(Enum):
    RESULT = "Objects"
    SURFACE = "Surface"
    CANDIDATES = "Candidate regions"
    CHOSEN = "Chosen regions"
    CENTRES = "Centres"
    CURVELETS = "Curvelets"
    VOTES = "Colouring by votes"
    PARTITION = "Partition"


STAGES = {
    "dots": (Stage.RESULT, Stage.SURFACE, Stage.CANDIDATES, Stage.CHOSEN, Stage.CENTRES),
    "outline": (Stage.RESULT, Stage.CURVELETS, Stage.VOTES, Stage.PARTITION),
}


class Notice(NamedTuple):
    text: str
    bad: bool = False
    remedy: str = ""  # the command that helps


@dataclass(frozen=True, eq=False)
class Explained:
    """An engine's earlier stages in the image on show."""

    regions: RegionStages | None = None
    curvelets: MatchStages | None = None
    matches: Detections | None = None


class _Past(NamedTuple):
    project: Project
    place: FrameId | None  # where the edit that followed it was made
    name: str


@dataclass(eq=False)
class Session:
    """It is changed only through its methods, each of which tells the observers once."""

    project: Project = field(default_factory=Project)
    place: FrameId | None = None
    step: Step = Step.TEACH
    tool: ToolId = ToolId.SIZE
    kind: int = 0  # the class of new dots and added objects
    template: int = -1  # the one with handles
    everywhere: bool = False  # new areas to include or exclude are for all images
    stage: Stage = Stage.RESULT
    display: Display = field(default_factory=Display)
    selection: np.ndarray = field(default_factory=lambda: NOTHING)  # of the outcome's objects
    picked: np.ndarray = field(default_factory=lambda: NOTHING)  # of the sheet's dots
    notice: Notice | None = None  # until the next edit

    pyramid: Pyramid | None = None
    outcome: ReviewedFrame | None = None
    fresh: bool = False  # the outcome comes from the present model or templates
    explained: Explained | None = None
    overview: Overview = field(default_factory=Overview)
    troubles: Mapping[str, str] = field(default_factory=dict)  # for each kind of work that has failed, why

    observers: list[Callable[[], object]] = field(default_factory=list)
    undos: deque[_Past] = field(default_factory=lambda: deque(maxlen=_UNDOS))
    redos: list[_Past] = field(default_factory=list)
    _merging: bool = False

    def __post_init__(self) -> None:
        self.tool = self.tools[0]
        self._settle(self.project, None)

    @property
    def sheet(self) -> FrameAnnotations:
        return self.project.sheet(self.place) if self.place else FrameAnnotations()

    @property
    def facts(self) -> FileInfo:
        return self.project.about(self.place.file) if self.place else FileInfo()

    @property
    def by_dots(self) -> bool:
        return self.project.settings.engine == "dots"

    @property
    def drawn(self) -> DrawnTemplate | None:
        """The template with handles."""
        templates = self.project.settings.templates
        return templates[self.template] if templates else None

    @property
    def tools(self) -> tuple[ToolId, ...]:
        """Those on offer. The first is taken up when the one in hand is not."""
        if self.step is not Step.TEACH:
            return ToolId.CORRECT, ToolId.INCLUDE, ToolId.EXCLUDE, ToolId.CALIBRATE
        if not self.by_dots:
            return ToolId.FREEHAND, ToolId.PICK, ToolId.POLYGON, ToolId.SNAP
        if not (self.project.finder or self.project.lessons):
            return (ToolId.SIZE,)
        return ToolId.DOTS, ToolId.SIZE, *[ToolId.FAR] * self.project.settings.fixed_camera

    def set(self, **changes: Any) -> None:
        """Change what is no part of the project's history."""
        project, place = self.project, self.place
        vars(self).update(changes)
        self._settle(project, place)
        for observer in self.observers:
            observer()

    def tell(self, text: str) -> None:
        self.set(notice=Notice(text))

    def warn(self, error: object) -> None:
        self.set(notice=Notice(str(error), bad=True))

    def edit(self, name: str, change: Callable[[Project], Project], merge: bool = False, **also: Any) -> bool:
        """Make an edit that can be undone, or say why not. Edits of one name that `merge` are undone together."""
        try:
            project = change(self.project)
        except UnclumpError as error:
            self.warn(error)
            return False
        if project is not self.project:
            if not (merge and self._merging and self.undos[-1].name == name):
                self.undos.append(_Past(self.project, self.place, name))
            self._merging = merge
            self.redos.clear()
        self.set(project=project, **{"notice": None, "picked": NOTHING, **also})
        return True

    def configure(self, name: str, merge: bool = False, **settings: Any) -> None:
        self.edit(name, lambda project: project.with_settings(**settings), merge)

    def undo(self) -> None:
        self._travel(self.undos, self.redos)

    def redo(self) -> None:
        self._travel(self.redos, self.undos)

    def observe(self, facts: Mapping[int, FileInfo]) -> None:
        """Take in what has been seen of some files."""
        project = self.project
        news = {file: own for file, own in facts.items() if own != project.facts.get(file)}
        self.set(project=replace(project, facts={**project.facts, **news}) if news else project)

    def adopt(self, learned: ProjectModel) -> None:
        self.set(project=replace(self.project, learned=learned))

    def show(self, outcome: ReviewedFrame | None, fresh: bool) -> None:
        """The selection keeps to those of its objects that are still there."""
        selection = NOTHING
        if outcome and self.outcome and len(self.selection):
            before = self.outcome.found.centres[self.selection] @ [1, 1j]
            selection = np.flatnonzero(np.isin(outcome.found.centres @ [1, 1j], before))
        self.set(outcome=outcome, fresh=fresh, selection=selection)

    def go(self, by: int) -> None:
        """To a later or earlier frame, and from a file's last to the next file."""
        if not self.place:
            return
        project, (file, frame) = self.project, self.place
        if 0 <= frame + by < project.frames(file):
            self.set(place=FrameId(file, frame + by))
        else:
            file = project.listed[(project.listed.index(file) + by) % len(project.listed)]
            self.set(place=FrameId(file, project.frames(file) - 1 if by < 0 else 0))

    def _travel(self, source: deque[_Past] | list[_Past], target: deque[_Past] | list[_Past]) -> None:
        """What is known of the files is no part of the history. The image that changes comes into view."""
        if source:
            past, self._merging = source.pop(), False
            target.append(past._replace(project=self.project))
            place = past.place if past.project.sheets is not self.project.sheets else None
            project = replace(past.project, facts=self.project.facts)
            if project.must_learn and (own := self.project.learned) and own.origin.lessons == project.lessons:
                project = replace(project, learned=own)  # it was still being learned at the time
            self.set(project=project, place=place or self.place, notice=None, picked=NOTHING)

    def _settle(self, before: Project, place: FrameId | None) -> None:
        """Bring the rest into line with the project."""
        project, settings = self.project, self.project.settings
        if not (self.place and project.holds(self.place)):
            later = [file for file in project.listed if self.place and file >= self.place.file] or project.listed
            self.place = FrameId(later[0]) if later else None
        if self.place != place or settings.engine != before.settings.engine:
            self.outcome, self.explained, self.selection, self.picked = None, None, NOTHING, NOTHING
        if self.tool not in self.tools:
            self.tool = self.tools[0]
        if self.stage not in STAGES[settings.engine]:
            self.stage = Stage.RESULT
        if not 0 <= self.template < len(settings.templates):
            self.template = len(settings.templates) - 1
        if len(settings.classes) < len(before.settings.classes):
            self.kind = min(self.kind, len(settings.classes) - 1)
