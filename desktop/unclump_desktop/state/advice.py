"""The line that says what to do next, and the notice that says what is wrong."""

from unclump.display import LEAST_CHECKED
from unclump.errors import MarksOutdated
from unclump.project.results import RunState
from unclump_desktop.state.notices import Notice
from unclump_desktop.state.session import Session, Stage, Step, ToolId
from unclump_desktop.state.words import counted, figure, unit_name

_BY_TOOL = {
    ToolId.FAR: "Drag across one far object, as you did across the near one.",
    ToolId.PICK: "Click the middle of one whole object that lies clear of the others.",
    ToolId.FREEHAND: "Drag all the way around one whole object.",
    ToolId.POLYGON: "Click the corners of one whole object, and then the first again.",
    ToolId.SNAP: "Click a few points on one object's edge, and then the first again.",
    ToolId.INCLUDE: "Drag a box, Shift+drag an oval, or click corners. Only objects inside will count.",
    ToolId.EXCLUDE: "Drag a box, Shift+drag an oval, or click corners. Objects inside will not count.",
    ToolId.CALIBRATE: "Drag along the scale bar, or along anything whose length you know.",
}
_BY_STAGE = {
    Stage.SURFACE: "The surface is bright where the model sees the middle of an object.",
    Stage.CANDIDATES: "The candidates nest: each yellow region lies within a blue one.",
    Stage.CHOSEN: "Each chosen region has the colour and the digit of the number of objects in it.",
    Stage.CENTRES: "Each chosen region is split into that many centres.",
    Stage.CURVELETS: "The edges are cut into curvelets: short, smooth pieces.",
    Stage.VOTES: "Each curvelet has the colour of the pose that it votes for. Circled ones vote for two.",
    Stage.PARTITION: "Each curvelet has the colour of the object that owns it. Grey ones are clutter.",
}
_FEW_DOTS = 20


def advice(session: Session) -> str:
    if session.stage in _BY_STAGE:
        return _BY_STAGE[session.stage]
    if session.step is Step.TEACH:
        return _dotting(session) if session.by_dots else _outlining(session)
    if session.tool in _BY_TOOL:
        return _BY_TOOL[session.tool]
    if session.annotations.checked and session.step is Step.CHECK:
        return "This image is checked, and frozen. Shift+N goes to the next doubtful one."
    if not (session.project.detector_key or session.annotations.checked):
        return "There is nothing to count with yet. Go to Teach first."
    if session.step is Step.RESULTS and not (session.overview.waiting or session.overview.complete):
        return "Some images failed. Choose one in the list to see why."
    if session.step is Step.RESULTS:
        return (
            "Run on all counts the other images. You can look around meanwhile."
            if session.overview.waiting
            else "Look through the tables and charts below, and then export the results."
        )
    if len(session.selection):
        return f"{counted(len(session.selection), 'object')} selected: Delete removes, 1 to 9 reclassify, a drag moves."
    return "Click a missed object to add it, and right-click a false one to remove it."


def notice(session: Session) -> Notice | None:
    """The most pressing thing that is wrong."""
    project, frame_id, info, errors = session.project, session.frame_id, session.file_info, session.errors
    if error := errors.get("saving"):
        return Notice(f"Your work is not being saved: {error}", True, ("save as",))
    if session.notice:
        return session.notice
    if frame_id and info.missing:
        path = project.path(frame_id.file)
        return Notice(f"{path.name} is no longer in {path.parent}", True, ("relink",))
    if frame_id and frame_id.file in project.outdated_files:
        text = "This image has changed on the disk, so its marks are set aside until you keep or discard them"
        return Notice.of(MarksOutdated(text))
    status = session.overview.status(frame_id)
    if cause := info.error or errors.get("loading") or (status.error if status else None):
        return Notice.of(cause)
    if error := errors.get("learning"):
        return Notice.of(error, "It could not learn: ")
    if errors:
        return Notice.of(next(iter(errors.values())))
    if info.changed:
        return Notice("This image has changed on the disk. See that your marks still fit it", True, ("keep marks",))
    if lost := len(project.missing):
        return Notice(f"{counted(lost, 'image')} cannot be found", True, ("relink",))
    if session.result and session.fresh and session.result.found.flag:
        return Notice(f"Look at this count with care: {session.result.found.flag}", True)
    return None


def headline(session: Session) -> tuple[str, str]:
    """The count of the image on show, and what kind of count it is."""
    result, status = session.result, session.overview.status(session.frame_id)
    if not result:
        if status and status.state is RunState.FAILED:
            return "No count", "This image failed."
        return ("Counting…", " ") if session.project.detector_key else ("No count yet", "Teach it what to look for.")
    count = counted(len(result.found), "object")
    summary = result.measured.summary
    unit = session.project.settings.unit
    if not session.fresh:
        return count, "Out of date. Counting again…"
    if summary["added"] or summary["removed"]:
        return count, "Checked: " * bool(summary["checked"]) + ", ".join(
            f"{summary[n]:,} {n}" for n in ("found", "added", "removed")
        )
    if session.annotations.checked:
        return count, "Checked"
    if not result.found.trained:
        return count, "A first count, from the size alone"
    own = unit if f"d50_number_{unit}" in summary else "px"
    median = summary[f"d50_number_{own}"]
    return count, f"Median diameter {figure(float(median))} {unit_name(own)}" if median else " "


def model_summary(session: Session) -> str:
    """What the model learned from, and its error on dots that it had not learned from."""
    project = session.project
    if project.needs_training:
        return "Nothing new." if "learning" in session.errors else "It is learning. The count follows as it improves."
    if not project.active_model:
        return "Nothing yet. It learns from the dots in boxes that are done."
    model = project.active_model.model
    source = f"From {counted(model.dots, 'dot')}" + " in an imported model" * (not project.training_key)
    if not (test := model.held_out) or test.true < LEAST_CHECKED:
        return f"{source}: too few to test it on."
    error = test.found / test.true - 1
    verdict = "right" if abs(error) < 0.005 else f"{abs(error):.0%} too {'high' if error > 0 else 'low'}"
    return (
        f"{source}. Tested on {test.true:,} that it had not learned from, it missed {test.true - test.matched:,} and "
        f"found {test.found - test.matched:,} extra. "
        f"Its count was {verdict}. That holds for images like the dotted ones."
    )


def _dotting(session: Session) -> str:
    project, annotations, settings = session.project, session.annotations, session.project.settings
    if session.tool is ToolId.SIZE and settings.fixed_camera:
        return "Drag across one near object. For a person, drag from head to hip."
    if session.tool is ToolId.SIZE and session.file_info.times > 1:
        return "If objects move past a fixed camera, tick that option. Then drag across one, edge to edge."
    if session.tool is ToolId.SIZE:
        return "Drag across one typical object, edge to edge."
    if session.tool is ToolId.FAR:
        return _BY_TOOL[ToolId.FAR]
    if len(session.picked):
        return f"{counted(len(session.picked), 'dot')} selected: Delete removes, 1 to 9 reclassify."
    if not all(area.done for area in annotations.areas):
        return "Dot every object in the box, or press S to accept the suggestions. Then press Enter."
    if not annotations.taught.all():
        return "Grey dots teach nothing yet. Drag a box around what you have fully dotted."
    if not project.active_model and not project.training_key and settings.fixed_camera and not settings.far:
        return "If far objects look smaller, press Size a far object. Then drag a box around some, to dot them."
    if not project.active_model and not project.training_key:
        return "Is the count right? Go on to Check. If not, drag a box around twenty objects or more."
    if project.active_model and project.active_model.model.dots < _FEW_DOTS and not project.needs_training:
        return "It has few dots to learn from. Drag another box, and dot that too."
    return "Where it is wrong, drag another box and dot that. When it is right, go on to Check."


def _outlining(session: Session) -> str:
    if not session.project.templates:
        return _BY_TOOL[session.tool]
    return "Move the minimum score until it is right, or outline another kind of object. Then go on to Check."
