"""The first step: teaching by dots, or by an outline."""

from PySide6.QtWidgets import QWidget

from unclump.project import edits
from unclump_desktop.commands import Commands
from unclump_desktop.commands.context import Context
from unclump_desktop.panels.classes import ClassList, TemplateList
from unclump_desktop.state.advice import model_summary
from unclump_desktop.state.session import Session
from unclump_desktop.widgets import button, check, column, heading, label, push, row, show_value, slider, spin

_SCALES, _ANGLES, _ANY_ANGLE = (0.7, 1.4), (-30.0, 30.0), (-180.0, 180.0)


class TeachPanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session, commands = context.session, context.commands
        self.dots, self.outline = DotsPanel(self._session, commands), OutlinePanel(self._session, commands)
        engines = row(button(commands["by dots"]), button(commands["by outline"]))
        self.setLayout(column(engines, self.dots, self.outline, None))

    def refresh(self) -> None:
        shown, other = (self.dots, self.outline) if self._session.by_dots else (self.outline, self.dots)
        other.hide()
        shown.show()
        shown.refresh()


class DotsPanel(QWidget):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session, self.classes, self.model = session, ClassList(session), label(wrap=True)
        about = "The images are frames of one scene, and objects are what moves in it"
        self.fixed = check("From one fixed camera", lambda on: session.configure("the camera", fixed_camera=on), about)
        self._far = button(commands["far"], "Size a far object")
        about = "Give each object the whole outline of a template, hidden parts and all"
        self.complete = check(
            "Complete with the templates", lambda on: session.configure("completing", complete=on), about
        )
        boxes = heading("The box to dot"), button(commands["accept"]), button(commands["done"], look="primary")
        learned, options = (heading("What it has learned"), self.model), (self.fixed, self._far, self.complete)
        self.setLayout(column(*boxes, *learned, heading("Classes"), self.classes, heading("Options"), *options))

    def refresh(self) -> None:
        settings = self._session.project.settings
        self.classes.refresh()
        self.model.setText(model_summary(self._session))
        self.fixed.setChecked(settings.fixed_camera)
        self._far.setVisible(settings.fixed_camera)
        self.complete.setChecked(settings.complete)
        self.complete.setEnabled(bool(settings.templates))


class OutlinePanel(QWidget):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session, self.templates = session, TemplateList(session)
        self._none, self._remove = label("None yet. Outline one object.", "muted"), push("Remove", self._drop)
        self.score, self._score = slider(5, 99, self._cut, "Minimum score"), label()
        self.score.setToolTip("Lower it to see weaker matches too")
        self.sized, self.turned = (check(text, lambda _: self._limit()) for text in ("Scale", "Rotation"))
        self.scales = [spin(2, 5000, "%", self._limit) for _ in range(2)]
        self.angles = [spin(-180, 180, "°", self._limit) for _ in range(2)]
        self.mirror = check("Find mirror images too", lambda on: session.configure("mirroring", mirror=on))
        for spins, values in ((self.scales, [100 * scale for scale in _SCALES]), (self.angles, _ANGLES)):
            for own, value in zip(spins, values, strict=True):
                show_value(own, value)
                own.setFixedWidth(76)
        library = self.templates, self._none, row(button(commands["import templates"], "Import…"), self._remove)
        limits = (
            row(box, None, low, "to", high)
            for box, (low, high) in ((self.sized, self.scales), (self.turned, self.angles))
        )
        score = heading("Minimum score"), row(self.score, self._score)
        self.setLayout(
            column(
                heading("Templates"),
                *library,
                *score,
                heading("Limit the matches"),
                *limits,
                self.mirror,
                heading("Switch to dots"),
                button(commands["as dots"]),
            )
        )

    def refresh(self) -> None:
        settings = self._session.project.settings
        self.templates.refresh()
        self._none.setVisible(not settings.templates)
        self._remove.setEnabled(bool(settings.templates))
        show_value(self.score, 100 * settings.min_score)
        self._score.setText(f"{settings.min_score:.2f}")
        self.mirror.setChecked(settings.mirror)
        scales = [100 * scale for scale in settings.scale or ()]
        angles = settings.angle * (settings.angle != _ANY_ANGLE)
        for box, spins, values in ((self.sized, self.scales, scales), (self.turned, self.angles, angles)):
            box.setChecked(bool(values))
            for index, own in enumerate(spins):
                own.setEnabled(bool(values))
                show_value(own, values[index] if values else own.value())

    def _drop(self) -> None:
        self._session.edit(
            "removing a template", lambda project: edits.without_template(project, self._session.template)
        )

    def _cut(self, percent: int) -> None:
        self._session.configure("the minimum score", merge=True, min_score=percent / 100)

    def _limit(self) -> None:
        scale = tuple(sorted(own.value() / 100 for own in self.scales)) if self.sized.isChecked() else None
        angle = tuple(sorted(float(own.value()) for own in self.angles)) if self.turned.isChecked() else _ANY_ANGLE
        self._session.configure("the limits", scale=scale, angle=angle)
