"""The third step: running on all the images, the charts, and the exports."""

from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QSizePolicy, QWidget

from unclump_desktop.commands.context import Context
from unclump_desktop.commands.results import EXPORT_BOXES, ResultCommands
from unclump_desktop.dialogs import UNITS
from unclump_desktop.widgets import Choice, Part, button, check, column, heading, label, push, row


class ResultsPanel(QWidget):
    def __init__(self, context: Context, results: ResultCommands) -> None:
        super().__init__()
        self._session, self._results, commands = context.session, results, context.commands
        self.total, self.command = label(wrap=True), label(look="muted", wrap=True)
        self._run, self._stop = button(commands["run"], look="primary"), button(commands["stop"])
        self._export = button(commands["export"], look="primary")
        self.exports = {
            name: check(text, partial(self._tick, name), about) for name, (text, about) in EXPORT_BOXES.items()
        }
        self.unit = Choice(UNITS, lambda unit: self._session.configure("the unit", unit=unit))
        self._copy = push("Copy the command", lambda: QGuiApplication.clipboard().setText(self._results.command))
        self._name = button(commands["save"], "Save the project…")
        self.command.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        exports: tuple[Part, ...] = (
            heading("Export CSV tables, and also"),
            *self.exports.values(),
            row("Lengths in", self.unit, None),
        )
        repeat = heading("Repeat it on the command line"), self.command, self._copy, self._name
        self.setLayout(column(self._run, self._stop, self.total, *exports, self._export, *repeat, None))

    def refresh(self) -> None:
        command, running = self._results.command, bool(self._results.document.user_tasks["running"])
        self._run.setVisible(not running and not self._session.overview.complete)
        self._stop.setVisible(running)
        self.total.setText(f"{self._session.overview.total}.")
        self.unit.show_value(self._session.project.settings.unit)
        for name, box in self.exports.items():
            box.setChecked(name in self._results.exports)
        self.command.setText(command.replace("/", "/\N{ZERO WIDTH SPACE}") or "The command needs a saved project.")
        self._copy.setVisible(bool(command))
        self._name.setVisible(not command)

    def _tick(self, name: str, on: bool) -> None:
        (self._results.exports.add if on else self._results.exports.discard)(name)
        self.refresh()
