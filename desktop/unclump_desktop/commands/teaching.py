"""Steps, tools and classes; teaching either engine; and what one engine does for the other."""

from functools import partial

import numpy as np
from PySide6.QtGui import QKeySequence

from unclump.project import edits
from unclump_desktop import dialogs
from unclump_desktop.commands import ENTER
from unclump_desktop.commands.context import Context
from unclump_desktop.state.session import Session, Step, ToolId
from unclump_desktop.tools.correcting import correct

KEYED_CLASSES = 9
_TOOLS = {
    ToolId.SIZE: ("Size", "arrow-expand-horizontal", "L", "Drag across one object to give its size"),
    ToolId.FAR: ("Far size", "perspective-less", "Shift+L", "Size a far object, for the perspective"),
    ToolId.DOTS: ("Dots", "scatter-plot-outline", "P", "Drag a box, and click a dot on each object in it"),
    ToolId.FREEHAND: ("Freehand", "lasso", "O", "Drag around an object"),
    ToolId.PICK: ("Click", "auto-fix", "W", "Click an object to have it outlined"),
    ToolId.POLYGON: ("Polygon", "vector-polygon", "G", "Click an object's corners"),
    ToolId.SNAP: ("Snap", "magnet", "M", "Click along an object, and the line clings to its edge"),
    ToolId.CORRECT: ("Objects", "cursor-default-click-outline", "C", "Add, remove, move and select objects"),
    ToolId.INCLUDE: ("Include", "selection-ellipse-arrow-inside", "I", "Count only inside an area"),
    ToolId.EXCLUDE: ("Exclude", "selection-remove", "X", "Count nothing inside an area"),
    ToolId.CALIBRATE: ("Calibrate", "ruler", "K", "Drag along a scale bar"),
}


def add_teaching(context: Context) -> None:
    session, add, key = context.session, context.commands.add, QKeySequence.StandardKey
    add("undo", "Undo", session.undo, "undo", key.Undo, lambda: session.undos)
    redo = add("redo", "Redo", session.redo, "redo", key.Redo, lambda: session.redos)
    redo.setShortcuts([*{own.toString(): own for own in (*redo.shortcuts(), QKeySequence("Ctrl+Shift+Z"))}.values()])
    for number, step in enumerate(Step, 1):
        go, here = partial(session.set, step=step, notice=None), partial(lambda step: session.step is step, step)
        add(step.value, step.value, go, keys=[f"Ctrl+{number}"], when=lambda: session.frame_id, checked=here)
    for tool, (text, icon, letter, about) in _TOOLS.items():
        offered = partial(lambda tool: session.frame_id and tool in session.tools, tool)
        held = partial(lambda tool: session.tool is tool, tool)
        add(tool.value, text, partial(session.set, tool=tool, notice=None), icon, [letter], offered, held, about)
    for teaching, text, icon, about in (
        ("dots", "By dots", "scatter-plot-outline", "For many small, roundish objects: cells, colonies, trees, people"),
        ("outline", "By outline", "shape-polygon-plus", "For objects of one shape, whose hidden parts are completed"),
    ):
        choose = partial(session.configure, "the way of teaching", teaching=teaching)
        chosen = partial(lambda teaching: session.project.settings.teaching == teaching, teaching)
        add(f"by {teaching}", text, choose, icon, when=lambda: session.frame_id, checked=chosen, about=about)
    for class_id in range(KEYED_CLASSES):
        add(
            f"class {class_id}",
            f"Class {class_id + 1}",
            partial(take_class, session, class_id),
            keys=[str(class_id + 1)],
        )

    def dotting() -> bool:
        return session.step is Step.TEACH and session.by_dots

    def open_box() -> bool:
        return dotting() and not all(area.done for area in session.annotations.areas)

    def can_finish() -> bool:
        return open_box() or (dotting() and bool(session.annotations.dots) and not session.annotations.areas)

    about = "Put a dot on each object that it has found in the box"
    add(
        "accept",
        "Accept the suggestions",
        partial(_accept, session),
        "auto-fix",
        ["S"],
        lambda: open_box() and session.result,
        about=about,
    )
    about = "Say that every object in the box has a dot, and learn from it"
    add("done", "Mark the box as done", partial(_finish, context), "check", ENTER, can_finish, about=about)
    about = "Find more like the selected object, by its outline"
    add(
        "as template",
        "Use as a template",
        partial(_as_template, session),
        "shape-polygon-plus",
        ["T"],
        lambda: len(session.selection) == 1,
        about=about,
    )
    about = "Teach by dots, with a dot on each match in view"
    add(
        "as dots",
        "Use the matches as dots",
        partial(_as_dots, context),
        "scatter-plot-outline",
        ["Shift+T"],
        lambda: not session.by_dots and session.result and len(session.result.found),
        about=about,
    )


def take_class(session: Session, class_id: int) -> None:
    """Choose the class of new and of selected dots and objects. A class is made when it is first used."""
    frame_id, picked, selection = session.frame_id, session.picked.tolist(), session.selection.tolist()
    class_id = min(class_id, len(session.project.settings.classes))
    session.set(class_id=class_id)
    if frame_id and picked and session.step is Step.TEACH:
        session.edit(
            "the dots' class", lambda project: edits.with_dots_changed(project, frame_id, picked, class_id=class_id)
        )
    elif selection and session.step is not Step.TEACH:
        correct(
            session, "the objects' class", lambda own, corrections: own.classifying(corrections, selection, class_id)
        )


def _accept(session: Session) -> None:
    if (frame_id := session.frame_id) and (result := session.result):
        found, diameter = result.found, result.corrected.diameter
        class_ids = (
            found.classes
            if len(found.class_names) > 1 and session.project.active_model
            else np.full(len(found), session.class_id)
        )
        session.edit(
            "accepting the suggestions",
            lambda project: edits.accepted(project, frame_id, found.centres, class_ids, diameter),
        )


def _finish(context: Context) -> None:
    """Dots with no box stand for the part of the image that is in view."""
    session = context.session
    if not (frame_id := session.frame_id):
        return
    boxed, result = session.project, session.result
    if not session.annotations.areas:
        boxed = edits.with_area(boxed, frame_id, context.view.seen.ring)
    if result and (missing := edits.undotted(boxed, frame_id, result.found.centres, result.corrected.diameter)):
        question = (
            f"About {missing} things that it found in the box have no dot. It will learn to ignore things like them."
        )
        if dialogs.ask(context.parent, question, "Go on dotting", "Ignore them") != "Ignore them":
            return
    annotations = boxed.annotations(frame_id)
    session.edit(
        "marking a box as done",
        lambda project: edits.with_areas_done(project.with_annotations(frame_id, areas=annotations.areas), frame_id),
    )


def _as_template(session: Session) -> None:
    if (frame_id := session.frame_id) and (result := session.result):
        found, index = result.found, int(session.selection[0])
        if found.marked("unsized")[index]:
            return session.warn("that object has no outline of its own; choose another")
        rings, class_id = found.outlines.rings(index), int(found.classes[index])
        session.edit(
            "a template",
            lambda project: edits.as_template(project, frame_id, rings, class_id),
            step=Step.TEACH,
            template=-1,
        )


def _as_dots(context: Context) -> None:
    session = context.session
    if (frame_id := session.frame_id) and (result := session.result):
        found = result.found
        diameter = result.corrected.diameter
        ring = context.view.seen.within(result.field.rect).ring
        session.edit(
            "dots from the matches",
            lambda p: edits.as_dots(p, frame_id, found.centres, found.classes, diameter, ring),
            step=Step.TEACH,
        )
