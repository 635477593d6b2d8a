"""The middle of the window: the tools, the advice, the image and its frames."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from unclump.project.values import FrameId
from unclump_desktop import dialogs
from unclump_desktop.canvas.view import Canvas
from unclump_desktop.commands.context import Context
from unclump_desktop.panels.banners import AdviceBar, NoticeBar
from unclump_desktop.panels.display import DisplayButton
from unclump_desktop.state.session import NOTHING, STAGES, ToolId
from unclump_desktop.tools import base, correcting, dotting, limiting, measuring, outlining
from unclump_desktop.tools.gestures import Gestures
from unclump_desktop.widgets import Choice, column, holding, label, row, show_value, slider

Pointed = Callable[[np.ndarray | None], None]  # told where on the image the pointer is
_TOOLS: dict[ToolId, type[base.Tool]] = {
    ToolId.SIZE: measuring.SizeTool,
    ToolId.FAR: measuring.SizeTool,
    ToolId.DOTS: dotting.DotTool,
    ToolId.FREEHAND: outlining.FreehandTool,
    ToolId.PICK: outlining.PickTool,
    ToolId.POLYGON: outlining.PolygonTool,
    ToolId.SNAP: outlining.SnapTool,
    ToolId.CORRECT: correcting.CorrectTool,
    ToolId.INCLUDE: limiting.IncludeTool,
    ToolId.EXCLUDE: limiting.ExcludeTool,
    ToolId.CALIBRATE: measuring.CalibrateTool,
}


class CanvasPanel(QWidget):
    def __init__(self, context: Context, pointed: Pointed) -> None:
        super().__init__()
        self._context, self._session = context, (session := context.session)
        self.canvas, self.twin = Canvas(session, context.view), Canvas(session, context.view, bare=True)
        self.advice, self.notice, self.display = AdviceBar(session), NoticeBar(context), DisplayButton(session)
        self.stages = Choice([], lambda stage: session.set(stage=stage))
        self.stages.setToolTip("Show a stage of the engine (V)")
        self.stages.setMinimumContentsLength(14)
        self.frames, self._frame = slider(0, 0, self._wind, "Frame"), label(look="muted")
        self._film = holding(row(self.frames, self._frame, margin=6))
        self._tool, self._held = base.Tool(context.document, FrameId(0)), tuple[object, ...]()
        self._gestures = [Gestures(canvas, lambda: self._tool) for canvas in (self.canvas, self.twin)]
        for canvas, gestures in zip((self.canvas, self.twin), self._gestures, strict=True):
            canvas.addActions([context.commands["done"], context.commands["check"]])
            gestures.pointed.connect(pointed)
            gestures.escaped.connect(self._escape)
        self._pair = holding(row(self.twin, self.canvas, spacing=2))
        self.notice.setParent(self._pair)  # over the image, which must not jump under the pointer
        layout = column(self._toolbar(), self.advice, self._pair, self._film, spacing=0)
        layout.setStretchFactor(self._pair, 1)
        self.setLayout(layout)

    def refresh(self) -> None:
        session = self._session
        for tool in ToolId:
            self._context.commands[tool.value].setVisible(tool in session.tools)
        if (session.tool, session.frame_id, session.step) != self._held:
            self._take_up()
        self.stages.offer([(stage, stage.value) for stage in STAGES[session.project.settings.teaching]])
        self.stages.show_value(session.stage)
        self.twin.setVisible(session.display.beside)
        for part in (self.canvas, self.twin, self.advice, self.notice, self.display):
            part.refresh()
        self._place_notice()
        self._show_frame()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_notice()

    def _toolbar(self) -> QToolBar:
        bar, commands, gap = QToolBar(iconSize=QSize(20, 20)), self._context.commands, QWidget()
        for tool in _TOOLS:
            bar.addAction(action := commands[tool.value])
            if isinstance(widget := bar.widgetForAction(action), QToolButton):
                widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        bar.addWidget(gap)
        bar.addActions([commands["undo"], commands["redo"]])
        bar.addSeparator()
        bar.addWidget(self.stages)
        bar.addWidget(self.display)
        bar.addActions([commands["beside"], commands["fit"]])
        return bar

    def _take_up(self) -> None:
        session, context = self._session, self._context
        self._held = session.tool, session.frame_id, session.step
        self._tool = _TOOLS[session.tool](context.document, session.frame_id or FrameId(0))
        if isinstance(self._tool, measuring.CalibrateTool):
            self._tool.ask = partial(dialogs.calibrate, context.parent, session)
        context.document.workers["tracing"].drop()
        for gestures in self._gestures:
            gestures.interrupt()

    def _escape(self) -> None:
        self._take_up()
        self._session.set(selection=NOTHING, picked=NOTHING, notice=None)

    def _place_notice(self) -> None:
        height = self.notice.heightForWidth(self._pair.width())
        self.notice.setGeometry(0, 0, self._pair.width(), height)
        self.notice.raise_()

    def _show_frame(self) -> None:
        frame_id, pyramid = self._session.frame_id, self._session.pyramid
        frames = self._session.project.frames(frame_id.file) if frame_id else 1
        self._film.setVisible(frames > 1)
        if frame_id and frames > 1:
            self.frames.blockSignals(True)
            self.frames.setMaximum(frames - 1)
            self.frames.blockSignals(False)
            show_value(self.frames, frame_id.frame)
            time = f", {pyramid.seconds:.2f} s" if pyramid and pyramid.seconds is not None else ""
            self._frame.setMinimumWidth(
                self._frame.fontMetrics().horizontalAdvance(f"Frame {frames} to {frames}, 000.00 s")
            )
            self._frame.setText(f"Frame {frame_id.frame} of 0\N{EN DASH}{frames - 1}{time}")

    def _wind(self, frame: int) -> None:
        if frame_id := self._session.frame_id:
            self._session.set(frame_id=frame_id._replace(frame=frame))
