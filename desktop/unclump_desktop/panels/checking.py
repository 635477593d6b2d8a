"""The second step: corrections, where objects count, and the scale."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from unclump.data.units import MICROMETRES, side_of
from unclump.project.project import Project
from unclump_desktop.commands.context import Context
from unclump_desktop.panels.classes import ClassList
from unclump_desktop.state.session import ToolId
from unclump_desktop.state.words import figure, unit_name
from unclump_desktop.widgets import Choice, button, check, column, heading, holding, label, row

_BORDERS = [("count", "Count, but do not size"), ("measure", "Count and size"), ("drop", "Leave out")]


class CheckPanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session = session = context.session
        commands = context.commands
        self.classes, self.scale = ClassList(session), label()
        self._check, self._release = button(commands["check"], look="primary"), button(commands["release"])
        self.everywhere = check("New areas are for all images", lambda on: session.set(everywhere=on))
        self._selected = holding(
            row(button(commands["delete"], "Remove"), button(commands["as template"], "As a template"))
        )
        self.sizes = {"min_size": QLineEdit(placeholderText="any"), "max_size": QLineEdit(placeholderText="any")}
        for name, box in self.sizes.items():
            box.setToolTip("A diameter, such as 12 px or 2.5 µm")
            box.editingFinished.connect(partial(self._limit, name))
        self.border = Choice(_BORDERS, lambda rule: session.configure("the border rule", border=rule))
        self.border.setToolTip("What to do with objects that the image's border cuts")
        doubts = row(button(commands["next clump"], "Clump"), button(commands["next image"], "Image"))
        self.setLayout(
            column(
                self._check,
                self._release,
                self.everywhere,
                *(heading("Go to the next doubtful"), doubts, heading("The selection"), self._selected, self.classes),
                *(heading("Calibration"), row(self.scale, None, button(commands["pixel size"], "Type it…"))),
                *(heading("What counts"), row("Size from", self.sizes["min_size"], "to", self.sizes["max_size"])),
                row("Border", self.border),
                None,
            )
        )

    def refresh(self) -> None:
        session, settings = self._session, self._session.project.settings
        self.classes.refresh()
        self._check.setVisible(not session.annotations.checked)
        self._release.setVisible(bool(session.annotations.checked))
        self.everywhere.setVisible(session.tool in (ToolId.INCLUDE, ToolId.EXCLUDE))
        self.everywhere.setChecked(session.everywhere)
        side = side_of(session.project.pixel_size(session.frame_id.file)) if session.frame_id else None
        self.scale.setText(
            f"{figure(side / MICROMETRES[settings.unit], 4)} {unit_name(settings.unit)} per pixel"
            if side
            else "Not calibrated"
        )
        self.border.show_value(settings.border)
        for name, box in self.sizes.items():
            if not box.isModified():
                box.setText(getattr(settings, name) or "")

    def _limit(self, name: str) -> None:
        """A bare number is in the unit that the image is measured in."""
        session, box = self._session, self.sizes[name]
        if not ((frame_id := session.frame_id) and box.isModified()):
            return
        box.setModified(False)
        text = box.text().strip()
        unit = session.project.settings.unit if session.project.pixel_size(frame_id.file) else "px"

        def change(project: Project) -> Project:
            project = project.with_settings(
                **{name: f"{text} {unit_name(unit)}" if text[-1:].isdigit() else text or None}
            )
            project.rules(frame_id.file)  # refuses what is no size
            return project

        session.edit("the size limits", change)
        box.clearFocus()
