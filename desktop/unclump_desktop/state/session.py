"""The open project with its history, and what the user is looking at and doing."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from unclump.errors import UnclumpError
from unclump.pipeline.inputs import FileInfo
from unclump.project.project import Project, ProjectModel
from unclump.project.values import DrawnTemplate, FrameAnnotations, FrameId
from unclump_desktop.state.notices import Notice
from unclump_desktop.state.overview import Overview
from unclump_desktop.state.pyramid import Display, Pyramid
lazy from unclump.pipeline.review import ReviewedFrame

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


class _Past(NamedTuple):
    project: Project
    frame_id: FrameId | None  # where the edit that followed it was made
    name: str


@dataclass(eq=False)
class Session:
    """The window's state. It is changed only through its methods, each of which tells the observers once."""

    project: Project = field(default_factory=Project)
    frame_id: FrameId | None = None
    step: Step = Step.TEACH
    tool: ToolId = ToolId.SIZE
    class_id: int = 0  # the class of new dots and added objects
    template: int = -1  # the one with handles
    everywhere: bool = False  # new areas to include or exclude are for all images
    stage: Stage = Stage.RESULT
    display: Display = field(default_factory=Display)
    selection: np.ndarray = field(default_factory=lambda: NOTHING)  # of the result's objects
    picked: np.ndarray = field(default_factory=lambda: NOTHING)  # of the image's dots
    notice: Notice | None = None  # until the next edit

    pyramid: Pyramid | None = None
    result: ReviewedFrame | None = None
    fresh: bool = False  # the result comes from the present model or templates
    explained: Any = None  # the detector's stages in the image on show
    overview: Overview = field(default_factory=Overview)
    errors: Mapping[str, UnclumpError] = field(default_factory=dict)  # for each kind of work that has failed, why

    observers: list[Callable[[], object]] = field(default_factory=list)
    undos: deque[_Past] = field(default_factory=lambda: deque(maxlen=_UNDOS))
    redos: list[_Past] = field(default_factory=list)
    _merging: bool = False

    def __post_init__(self) -> None:
        self.tool = self.tools[0]
        self._settle(self.project, None)

    @property
    def annotations(self) -> FrameAnnotations:
        return self.project.annotations(self.frame_id) if self.frame_id else FrameAnnotations()

    @property
    def file_info(self) -> FileInfo:
        return self.project.info(self.frame_id.file) if self.frame_id else FileInfo()

    @property
    def changed_file(self) -> int | None:
        """The file whose change the user is asked about: the one on show, or else another with outdated marks."""
        outdated = self.project.outdated_files
        if self.frame_id and (self.file_info.changed or self.frame_id.file in outdated):
            return self.frame_id.file
        return min(outdated, default=None)

    @property
    def by_dots(self) -> bool:
        return self.project.uses_model

    @property
    def drawn(self) -> DrawnTemplate | None:
        """The template with handles."""
        templates = self.project.settings.templates
        return templates[self.template] if templates else None

    @property
    def tools(self) -> tuple[ToolId, ...]:
        """The tools on offer. The first is taken up when the one in hand is not."""
        if self.step is not Step.TEACH:
            return ToolId.CORRECT, ToolId.INCLUDE, ToolId.EXCLUDE, ToolId.CALIBRATE
        if not self.by_dots:
            return ToolId.FREEHAND, ToolId.PICK, ToolId.POLYGON, ToolId.SNAP
        if not (self.project.detector_key or self.project.training_key):
            return (ToolId.SIZE,)
        return ToolId.DOTS, ToolId.SIZE, *[ToolId.FAR] * self.project.settings.fixed_camera

    def set(self, **changes: Any) -> None:
        """Change what is no part of the project's history."""
        project, frame_id = self.project, self.frame_id
        vars(self).update(changes)
        self._settle(project, frame_id)
        for observer in self.observers:
            observer()

    def tell(self, text: str) -> None:
        self.set(notice=Notice(text))

    def warn(self, error: UnclumpError | str) -> None:
        self.set(notice=Notice.of(error))

    def edit(self, name: str, change: Callable[[Project], Project], merge: bool = False, **also: Any) -> bool:
        """Make an edit that can be undone, or say why not. Edits of one name that `merge` are undone together."""
        try:
            project = change(self.project)
        except UnclumpError as error:
            self.warn(error)
            return False
        if project is not self.project:
            if not (merge and self._merging and self.undos[-1].name == name):
                self.undos.append(_Past(self.project, self.frame_id, name))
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

    def observe(self, file_info: Mapping[int, FileInfo]) -> None:
        """Take in what has been seen of some files."""
        project = self.project
        news = {file: own for file, own in file_info.items() if own != project.file_info.get(file)}
        self.set(project=replace(project, file_info={**project.file_info, **news}) if news else project)

    def adopt(self, learned: ProjectModel) -> None:
        self.set(project=replace(self.project, learned=learned))

    def show(self, result: ReviewedFrame | None, fresh: bool) -> None:
        """The selection keeps to those of its objects that are still there."""
        selection = NOTHING
        if result and self.result and len(self.selection):
            before = self.result.found.centres[self.selection] @ [1, 1j]
            selection = np.flatnonzero(np.isin(result.found.centres @ [1, 1j], before))
        self.set(result=result, fresh=fresh, selection=selection)

    def go(self, by: int) -> None:
        """To a later or earlier frame, and from a file's last to the next file."""
        if not self.frame_id:
            return
        project, (file, frame) = self.project, self.frame_id
        if 0 <= frame + by < project.frames(file):
            self.set(frame_id=FrameId(file, frame + by))
        else:
            file = project.listed[(project.listed.index(file) + by) % len(project.listed)]
            self.set(frame_id=FrameId(file, project.frames(file) - 1 if by < 0 else 0))

    def _travel(self, source: deque[_Past] | list[_Past], target: deque[_Past] | list[_Past]) -> None:
        """What is known of the files is no part of the history. The image that changes comes into view."""
        if source:
            past, self._merging = source.pop(), False
            target.append(past._replace(project=self.project))
            frame_id = past.frame_id if past.project.annotated is not self.project.annotated else None
            project = replace(past.project, file_info=self.project.file_info)
            if (
                project.needs_training
                and (own := self.project.learned)
                and own.origin.training_key == project.training_key
            ):
                project = replace(project, learned=own)  # it was still being learned at the time
            self.set(project=project, frame_id=frame_id or self.frame_id, notice=None, picked=NOTHING)

    def _settle(self, before: Project, frame_id: FrameId | None) -> None:
        """Bring the rest into line with the project."""
        project, settings = self.project, self.project.settings
        if not (self.frame_id and project.holds(self.frame_id)):
            later = [file for file in project.listed if self.frame_id and file >= self.frame_id.file] or project.listed
            self.frame_id = FrameId(later[0]) if later else None
        if self.frame_id != frame_id or settings.teaching != before.settings.teaching:
            self.result, self.explained, self.selection, self.picked = None, None, NOTHING, NOTHING
        if self.tool not in self.tools:
            self.tool = self.tools[0]
        if self.stage not in STAGES[settings.teaching]:
            self.stage = Stage.RESULT
        if not 0 <= self.template < len(settings.templates):
            self.template = len(settings.templates) - 1
        if len(settings.classes) < len(before.settings.classes):
            self.class_id = min(self.class_id, len(settings.classes) - 1)
