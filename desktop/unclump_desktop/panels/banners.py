"""The line of advice over the image, the notice under it, and the status bar."""

from functools import partial
from itertools import zip_longest

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QStatusBar

from unclump_desktop.commands.context import Context
from unclump_desktop.state.advice import advice, notice
from unclump_desktop.state.session import Session
from unclump_desktop.state.words import duration, figure, sentence
from unclump_desktop.warm_up import compiling, warming
from unclump_desktop.widgets import button, label, push, restyle, row

_TASKS = {  # the first of these that is under way is on show
    "running": "",
    "filing": "",
    "tracing": "Tracing",
    "learning": "Learning",
    "searching": "Counting",
    "explaining": "Drawing the stages",
    "loading": "Opening",
    "surveying": "Reading the files",
}
_MOST_REMEDIES = 2
_SOON = 150  # milliseconds; work that ends within them is never shown


class AdviceBar(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.text = session, label(wrap=True)
        self.setProperty("look", "advice")
        self.setLayout(row(self.text, margin=9))

    def refresh(self) -> None:
        self.text.setText(advice(self._session))


class NoticeBar(QFrame):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._session, self._commands, self._offered = context.session, context.commands, tuple[str, ...]()
        self.text, self.remedies = label(wrap=True), [push("", partial(self._take, n)) for n in range(_MOST_REMEDIES)]
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._dismiss = button(context.commands["dismiss"], look="link")
        layout = row(self.text, *self.remedies, self._dismiss)
        layout.setContentsMargins(9, 5, 6, 5)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()

    def refresh(self) -> None:
        self.setVisible(bool(own := notice(self._session)))
        if own:
            self.text.setText(sentence(own.text))
            self._offered = own.remedies
            for widget, name in zip_longest(self.remedies, own.remedies):
                widget.setVisible(bool(name))
                widget.setText(self._commands[name].text() if name else "")
            self._dismiss.setVisible(own is self._session.notice)
            restyle(self, "alarm" if own.bad else "note")

    def _take(self, number: int) -> None:
        self._commands[self._offered[number]].trigger()


class Status(QStatusBar):
    """The pixel under the pointer, the work under way, and where the project is saved."""

    def __init__(self, context: Context) -> None:
        super().__init__(sizeGripEnabled=False)
        self._document, self._bar = context.document, QProgressBar(textVisible=False, maximum=1000)
        self.readout, self.task, self._saved = label(look="muted"), label(), label(look="muted")
        self._stop = button(context.commands["stop"], look="link")
        self._bar.setFixedWidth(160)
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setContentsMargins(8, 0, 8, 0)
        self.setMinimumHeight(self._stop.sizeHint().height() + 8)
        self.addWidget(self.readout, 1)
        for widget in (self.task, self._bar, self._stop, self._saved):
            self.addPermanentWidget(widget)
        self._soon = QTimer(self, singleShot=True, interval=_SOON)
        self._soon.timeout.connect(self._show_work)
        self._show_work()

    def refresh(self) -> None:
        document = self._document
        if not self._soon.isActive():
            self._soon.start()
        where = (
            "Saved"
            if document.project_file.named
            else "Kept safe, but not named yet" * document.session.project.has_work
        )
        self._saved.setText("Not saved" if "saving" in document.session.errors else where)

    def point(self, point: np.ndarray | None) -> None:
        pyramid = self._document.session.pyramid
        if point is None or pyramid is None:
            return self.readout.clear()
        values = ", ".join(figure(value, 4).replace(",", "") for value in pyramid.value_at(point).tolist()[:8])
        self.readout.setText(f"x {point[0] + 0.0:.0f}   y {point[1]:.0f}   value {values}".replace("-0 ", "0 "))

    def _show_work(self) -> None:
        workers, user_tasks = self._document.workers, self._document.user_tasks
        name, job = next(((name, workers[name].job) for name in _TASKS if workers[name].job), ("", None))
        for widget in (self.task, self._bar):
            widget.setVisible(bool(job))
        self._stop.setVisible(any(user_tasks.values()))
        if job:
            left = job.seconds_left if name in ("running", "learning") else None
            text = _TASKS[name] or job.task or user_tasks[name][0].name
            self.task.setText(f"{text}, about {duration(left)} left" if left else f"{text}…")
            if warming.is_alive() and compiling.is_set():
                self.task.setText("Preparing the engines, which takes a minute on the first start…")
            self._bar.setValue(round(1000 * job.share))
            self._soon.start()
