"""The few questions that the window has to ask."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QGridLayout, QLineEdit, QMessageBox, QWidget

from unclump.data.units import DENSITY_UNITS, MICROMETRES, Length
from unclump.errors import UnclumpError
from unclump.project import edits
from unclump.project.project import Project
from unclump_desktop.state.session import Session
from unclump_desktop.state.words import figure, sentence, unit_name
from unclump_desktop.widgets import Choice, Part, check, column, label, row, spin

_Role, _Button = QMessageBox.ButtonRole, QDialogButtonBox.StandardButton
UNITS = [(unit, unit_name(unit)) for unit in DENSITY_UNITS]
_GESTURES = (
    ("Click", "Add a dot, a corner or an object"),
    ("Right-click", "Remove one; so does Alt+click"),
    ("Shift+drag", "Select"),
    ("Wheel", "Zoom at the pointer"),
    ("Space+drag", "Pan; so does the middle button"),
    ("Hold H", "Hide the overlay"),
    ("1 to 9", "Choose a class"),
    ("Esc", "Cancel the drawing"),
)
_STACKS = [
    (None, "Not chosen"),
    ("max", "Maximum projection"),
    ("mean", "Mean projection"),
    ("min", "Minimum projection"),
    (1, "One plane"),
    ("time", "Planes are time points"),
    ("channels", "Planes are channels"),
]


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """One of the answers, of which the first is the default; or None for Cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, "Unclump", question, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, _Role.ActionRole) for answer in answers]
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    return next((answer for answer, own in zip(answers, buttons, strict=True) if own is box.clickedButton()), None)


def choose_files(parent: QWidget, title: str, start: Path, kinds: str = "") -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, str(start), kinds)[0]]


def choose_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    return Path(name) if (name := QFileDialog.getExistingDirectory(parent, title, str(start))) else None


def choose_name(parent: QWidget, title: str, start: Path, kind: str) -> Path | None:
    """Ask for the name of a file to save, which takes the suffix of `start`."""
    if not (name := QFileDialog.getSaveFileName(parent, title, str(start), f"{kind} (*{start.suffix})")[0]):
        return None
    if name.endswith(start.suffix):
        return Path(name)
    path = Path(name + start.suffix)
    return None if path.exists() and not ask(parent, f"{path.name} exists. Replace it?", "Replace") else path


def calibrate(parent: QWidget, session: Session, pixels: float) -> None:
    """Ask how long so many pixels are."""
    if not (frame_id := session.frame_id):
        return
    length, unit, everywhere = QLineEdit(), Choice(UNITS), check("All the images have this magnification")
    unit.show_value(session.project.settings.unit)

    def change(project: Project) -> Project:
        given, typed = Length.of(length.text() or "Nothing", unit.value), re.sub(r".*\d\s*", "", length.text())
        if given.in_pixels or not 1e-7 < given.amount / pixels < 1e12:
            raise UnclumpError("give a length such as 200 nm or 1.5 mm")
        named = next((u for u in DENSITY_UNITS if typed and Length.of(1, typed).amount == MICROMETRES[u]), unit.value)
        project = edits.calibrated(project, frame_id.file, given.amount / pixels, everywhere.isChecked())
        return project.with_settings(unit=named)

    question = "How wide is one pixel?" if pixels == 1 else f"The line is {figure(pixels)} pixels. How long is it?"
    _edit(parent, session, "the calibration", change, question, row(length, unit), everywhere)


def choose_reading(parent: QWidget, session: Session) -> None:
    """Ask which channels and planes the engines see."""
    settings, pyramid = session.project.settings, session.pyramid
    names, chosen = pyramid.channel_names if pyramid else [], settings.channels or ()
    boxes = [check(name) for name in names]
    for number, (box, name) in enumerate(zip(boxes, names, strict=True), 1):
        box.setChecked(not chosen or number in chosen or name.casefold() in chosen)
    plane = spin(1, max([1, *(file_info.planes for file_info in session.project.file_info.values())]), "")
    stack = Choice(_STACKS, lambda value: plane.setEnabled(value == 1))
    bar = check("Search a microscope's data bar too")
    stack.show_value(1 if isinstance(settings.stack, int) else settings.stack)
    plane.setValue(settings.stack if isinstance(settings.stack, int) else (plane.maximum() + 1) // 2)
    plane.setEnabled(stack.value == 1)
    bar.setChecked(settings.keep_data_bar)

    def change(project: Project) -> Project:
        channels = tuple(number for number, box in enumerate(boxes, 1) if box.isChecked())
        if boxes and not channels:
            raise UnclumpError("at least one channel must be used")
        how = plane.value() if stack.value == 1 else stack.value
        some = channels if len(channels) < len(boxes) else None
        return project.with_settings(channels=some, stack=how, keep_data_bar=bar.isChecked())

    rows = [row(*boxes[first : first + 4], None) for first in range(0, len(boxes), 4)]
    parts: tuple[Part, ...] = (
        label("Channels to find objects in", "heading"),
        *rows,
        label("Stacks", "heading"),
        row(stack, plane),
        bar,
    )
    _edit(parent, session, "how images are read", change, *parts)


def list_keys(parent: QWidget, actions: Iterable[QAction]) -> None:
    keyed = {
        action.property("title"): action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        for action in actions
    }
    lines = [*_GESTURES, *((key, text) for text, key in keyed.items() if key and not key.isdigit())]
    dialog, grid, rows = QDialog(parent), QGridLayout(), -(-len(lines) // 3)
    for number, (key, text) in enumerate(lines):
        grid.addWidget(label(key, "muted"), number % rows, 2 * (number // rows), Qt.AlignmentFlag.AlignRight)
        grid.addWidget(label(text.removesuffix("…")), number % rows, 2 * (number // rows) + 1)
    grid.setHorizontalSpacing(14)
    dialog.setWindowTitle("Mouse and keys")
    dialog.setLayout(column(grid, margin=16))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()


def _edit(parent: QWidget, session: Session, name: str, change: Callable[[Project], Project], *parts: Part) -> None:
    """A dialog that stays open until its edit can be made."""
    dialog, buttons, warning = QDialog(parent), QDialogButtonBox(_Button.Ok | _Button.Cancel), label(wrap=True)
    dialog.setWindowTitle(name.removeprefix("the ").capitalize())
    dialog.setLayout(column(*parts, warning, buttons, margin=16, spacing=8))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    warning.hide()

    def accept() -> None:
        try:
            change(session.project)
        except UnclumpError as error:
            warning.setText(sentence(str(error)))
            return warning.show()
        dialog.accept()
        session.edit(name, change, tool=session.tools[0])

    buttons.accepted.connect(accept)
    buttons.rejected.connect(dialog.reject)
    dialog.open()
