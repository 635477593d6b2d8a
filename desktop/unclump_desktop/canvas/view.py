"""The widget that shows the image under its layers."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QWidget

from unclump.display import scale_bar
from unclump_desktop.canvas.ink import WHITE, Ink, lettering
from unclump_desktop.canvas.layers import LayerCache
from unclump_desktop.canvas.marks import draw_marks, key_of_marks
from unclump_desktop.canvas.objects import ObjectLayer
from unclump_desktop.canvas.stages import draw_stage
from unclump_desktop.canvas.viewport import Viewport
from unclump_desktop.state.pyramid import Pyramid
from unclump_desktop.state.session import Session, Stage, Step

_STALE = 0.5  # the opacity of a result that is being found again
_CRISP = 4.0  # the zoom from which pixels are squares
_BAR = 130  # screen pixels, at most


class Canvas(QWidget):
    """A `bare` one shows the image alone."""

    def __init__(self, session: Session, view: Viewport, bare: bool = False) -> None:
        super().__init__()
        self.session, self.view, self.bare = session, view, bare
        self.sketch: Callable[[Ink], None] = lambda ink: None  # what a tool is drawing
        self._backings = {name: LayerCache() for name in ("picture", "objects", "marks", "selection")}
        self._objects: ObjectLayer | None = None
        self.setMinimumSize(200, 150)
        view.changed.connect(self.update)

    @property
    def pyramid(self) -> Pyramid | None:
        """Another frame of the same file stays until the one that is wanted has been read."""
        session, pyramid = self.session, self.session.pyramid
        same = pyramid and session.frame_id and pyramid.frame_id.file == session.frame_id.file
        return pyramid if same and not (session.file_info.error or "loading" in session.errors) else None

    @property
    def ready(self) -> bool:
        return bool(self.pyramid and self.pyramid.frame_id == self.session.frame_id)

    def refresh(self) -> None:
        if self.pyramid:
            self.view.show_image(self.pyramid.rect)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self.bare:
            self.view.resize(self.width(), self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().color(QPalette.ColorRole.Dark))
            if pyramid := self.pyramid:
                self._paint(painter, pyramid)

    def _paint(self, painter: QPainter, pyramid: Pyramid) -> None:
        session, display, ratio = self.session, self.session.display, self.devicePixelRatioF()

        def layer(name: str, key: object, draw: Callable[[Ink], None], opacity: float = 1.0) -> None:
            painter.setOpacity(opacity)
            painter.drawPixmap(0, 0, self._backings[name].drawn(key, draw, self.view, self.size(), ratio))

        def pixels(ink: Ink) -> None:
            level = pyramid.level_for(ink.zoom * ratio)
            ink.plane(
                level.shape, pyramid.rect, lambda part: pyramid.coloured(level[part.slices], display), ink.zoom < _CRISP
            )

        layer("picture", (pyramid, display.black, display.white, display.channel), pixels)
        if self.ready and not (self.bare or display.hidden):
            if session.result is not (self._objects and self._objects.result):
                self._objects = ObjectLayer(session.result) if session.result else None
            objects, selection, centres = self._objects, session.selection, session.step is not Step.TEACH
            key = objects, session.stage, session.explained, centres
            opacity = display.opacity * (1.0 if session.fresh else _STALE)
            layer("objects", key, lambda ink: self._draw_result(ink, pyramid, centres), opacity)
            if session.stage is Stage.RESULT:
                layer(
                    "marks", key_of_marks(session), lambda ink: draw_marks(ink, session, pyramid.rect, pyramid.data_bar)
                )
            if objects and len(selection):
                layer("selection", (objects, selection.tobytes()), lambda ink: objects.draw_selection(ink, selection))
        painter.setOpacity(1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.ready:
            self.sketch(Ink(painter, self.view.zoom, self.view.shift, QRectF(self.rect()), ratio))
        self._draw_scale_bar(painter, pyramid, ratio)

    def _draw_result(self, ink: Ink, pyramid: Pyramid, centres: bool) -> None:
        session, objects = self.session, self._objects
        if objects and session.stage is Stage.RESULT:
            objects.draw(ink, centres)
        elif objects and session.stage is Stage.CENTRES:
            objects.draw_centres(ink)
        elif session.explained and session.stage not in (Stage.RESULT, Stage.CENTRES):
            draw_stage(ink, session.stage, session.explained, objects.found if objects else None, pyramid.rect)

    def _draw_scale_bar(self, painter: QPainter, pyramid: Pyramid, ratio: float) -> None:
        pixels, text = scale_bar(_BAR / self.view.zoom, self.session.project.pixel_size(pyramid.frame_id.file))
        length, words = pixels * self.view.zoom, lettering(text, WHITE, ratio)
        right, bottom = np.minimum(self.view.to_screen(pyramid.rect.ring[2]), [self.width(), self.height()]) - 12
        if pyramid.data_bar:
            bottom = min(bottom, self.view.to_screen(pyramid.data_bar.corner)[1] - 12)
        painter.fillRect(QRectF(right - length - 1, bottom - 5, length + 2, 6), QColor(0, 0, 0, 200))
        painter.fillRect(QRectF(right - length, bottom - 4, length, 4), QColor(*WHITE))
        painter.drawPixmap(QPointF(round(right - words.width() / ratio + 2), round(bottom - 24)), words)
