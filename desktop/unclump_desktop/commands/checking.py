"""Going through the doubtful counts, correcting them, and vouching for them."""

import numpy as np
from PySide6.QtGui import QKeySequence

from unclump.project import edits
from unclump.project.results import RunState
from unclump.project.values import FrameId
from unclump_desktop import dialogs
from unclump_desktop.commands import ENTER
from unclump_desktop.commands.context import Context
from unclump_desktop.state.session import Step, ToolId
from unclump_desktop.state.words import counted
from unclump_desktop.tools.correcting import correct

_DOUBTFUL = 0.1  # the chance that a clump's count is wrong
_FILLS = 0.22  # of the view


class CheckCommands:
    def __init__(self, context: Context) -> None:
        self.document, self.session, self.view = context.document, context.session, context.view
        self._clumps: set[tuple[FrameId, float, float]] = set()  # the centres of those that have been shown
        self._images: set[FrameId] = set()
        session, add = self.session, context.commands.add
        add(
            "delete",
            "Remove the selection",
            self._delete,
            "delete-outline",
            ["Del", "Backspace"],
            lambda: len(session.picked if session.step is Step.TEACH else session.selection),
        )
        add(
            "select all",
            "Select all",
            self._select_all,
            keys=QKeySequence.StandardKey.SelectAll,
            when=lambda: session.frame_id,
        )
        add("next clump", "Next doubtful clump", self._next_clump, "magnify-scan", ["N"], lambda: session.result)
        add(
            "next image",
            "Next doubtful image",
            self._next_image,
            "image-search-outline",
            ["Shift+N"],
            lambda: session.frame_id,
        )
        add(
            "check",
            "Mark as checked",
            self._check,
            "check-decagram-outline",
            ENTER,
            self._can_check,
            about="Freeze this image's count, whatever is learned later",
        )
        add(
            "release",
            "Unlock",
            self._release,
            "lock-open-variant-outline",
            ["U"],
            lambda: session.annotations.checked,
            about="Let this image's count change again",
        )
        add(
            "uncorrect",
            "Clear this image's corrections",
            lambda: correct(session, "clearing corrections", lambda *_: ()),
            when=lambda: session.annotations.corrections,
        )
        add(
            "pixel size",
            "Type the pixel size…",
            lambda: dialogs.calibrate(context.parent, session, 1),
            when=lambda: session.frame_id,
        )
        add("uncalibrate", "Use the files' own pixel size", self._uncalibrate, when=lambda: session.frame_id)

    def _delete(self) -> None:
        session, some = self.session, self.session.selection.tolist()
        if (frame_id := session.frame_id) and session.step is Step.TEACH:
            session.edit(
                "removing dots", lambda project: edits.without_dots(project, frame_id, session.picked.tolist())
            )
        else:
            correct(session, "removing objects", lambda own, corrections: own.removing(corrections, some))

    def _select_all(self) -> None:
        session = self.session
        if session.step is Step.TEACH:
            session.set(picked=np.arange(len(session.annotations.dots) * session.by_dots))
        elif session.result:
            session.set(selection=np.arange(len(session.result.found)))

    def _next_clump(self) -> None:
        session = self.session
        if not ((result := session.result) and (frame_id := session.frame_id)):
            return
        found, doubts = result.found, result.doubts()
        order = np.argsort(-doubts, kind="stable")[: (doubts > _DOUBTFUL).sum()]
        keys = [(frame_id, x, y) for x, y in found.clump_centres[order].tolist()]
        if not (left := [n for n, key in enumerate(keys) if key not in self._clumps]):
            self._clumps.clear()
            self.view.fit()
            session.set(step=Step.CHECK, selection=order[:0])
            return session.tell(
                "No more doubtful clumps here." + " Press Enter to mark the image as checked." * self._can_check()
            )
        self._clumps.add(keys[left[0]])
        members = np.flatnonzero(found.clumps == order[left[0]])
        self.view.frame(np.append(result.boxes[members, :2].min(0), result.boxes[members, 2:].max(0)), _FILLS)
        session.set(step=Step.CHECK, tool=ToolId.CORRECT, selection=members)
        sure, more = 1 - doubts[order[left[0]]], counted(len(left) - 1, "more clump")
        session.tell(f"It counts {len(members)} here, and is {sure:.0%} sure. N goes on: {more} to look at.")

    def _next_image(self) -> None:
        session = self.session
        doubts = {
            e.frame_id: e.statistics.doubt
            for e in session.overview.statuses
            if e.state is RunState.DONE and e.statistics
        }
        if session.frame_id:
            self._images.add(session.frame_id)
        if not (left := [frame_id for frame_id in doubts if frame_id not in self._images]):
            self._images.clear()
            return session.tell(
                "Run on all first, in Results." if session.overview.waiting else "No more images to look at."
            )
        session.set(frame_id=max(left, key=doubts.__getitem__), step=Step.CHECK, notice=None)
        self.view.fit()

    def _can_check(self) -> bool:
        """Whether the image can be checked. Only what is on show, with every correction in it, may be frozen."""
        session, workers = self.session, self.document.workers
        current = session.result and session.fresh and not (workers["reviewing"].job or workers["searching"].job)
        return bool(session.step is Step.CHECK and current and not session.annotations.checked)

    def _check(self) -> None:
        if (frame_id := self.session.frame_id) and (result := self.session.result):
            self.session.edit(
                "marking as checked", lambda project: project.with_annotations(frame_id, checked=result.frozen())
            )

    def _release(self) -> None:
        if frame_id := self.session.frame_id:
            self.session.edit("unlocking", lambda project: project.with_annotations(frame_id, checked=None))

    def _uncalibrate(self) -> None:
        if frame_id := self.session.frame_id:
            self.session.edit("the calibration", lambda project: edits.calibrated(project, frame_id.file, None, True))
