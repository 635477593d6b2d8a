"""Going through the doubtful counts, correcting them, and vouching for them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QKeySequence

from unclump.project import edits
from unclump.project.ledger import RunState
from unclump.project.values import FrameId
from unclump_desktop import dialogs
from unclump_desktop.commands import ENTER
from unclump_desktop.state.session import Step, ToolId
from unclump_desktop.state.words import counted
from unclump_desktop.tools.correcting import correct

if TYPE_CHECKING:
    from unclump_desktop.window import Window

_DOUBTFUL = 0.1  # the chance that a clump's count is wrong
_FILLS = 0.22  # of the view


class CheckCommands:
    def __init__(self, window: Window) -> None:
        self.document, self.session, self.view = window.document, window.document.session, window.view
        self._clumps: set[tuple[FrameId, float, float]] = set()  # the centres of those that have been shown
        self._images: set[FrameId] = set()
        session, add = self.session, window.commands.add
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
            when=lambda: session.place,
        )
        add("next clump", "Next doubtful clump", self._next_clump, "magnify-scan", ["N"], lambda: session.outcome)
        add(
            "next image",
            "Next doubtful image",
            self._next_image,
            "image-search-outline",
            ["Shift+N"],
            lambda: session.place,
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
            "Release",
            self._release,
            "lock-open-variant-outline",
            ["U"],
            lambda: session.sheet.checked,
            about="Let this image's count change again",
        )
        add(
            "uncorrect",
            "Drop this image's corrections",
            lambda: correct(session, "dropping corrections", lambda *_: ()),
            when=lambda: session.sheet.fixes,
        )
        add(
            "pixel size",
            "Type the pixel size…",
            lambda: dialogs.calibrate(window, session, 1),
            when=lambda: session.place,
        )
        add("uncalibrate", "Use the files' own pixel size", self._uncalibrate, when=lambda: session.place)

    def _delete(self) -> None:
        session, some = self.session, self.session.selection.tolist()
        if (place := session.place) and session.step is Step.TEACH:
            session.edit("removing dots", lambda project: edits.without_dots(project, place, session.picked.tolist()))
        else:
            correct(session, "removing objects", lambda own, fixes: own.removing(fixes, some))

    def _select_all(self) -> None:
        session = self.session
        if session.step is Step.TEACH:
            session.set(picked=np.arange(len(session.sheet.dots) * session.by_dots))
        elif session.outcome:
            session.set(selection=np.arange(len(session.outcome.found)))

    def _next_clump(self) -> None:
        session = self.session
        if not ((outcome := session.outcome) and (place := session.place)):
            return
        found, doubts = outcome.found, outcome.doubts()
        order = np.argsort(-doubts, kind="stable")[: (doubts > _DOUBTFUL).sum()]
        keys = [(place, x, y) for x, y in found.clump_centres[order].tolist()]
        if not (left := [n for n, key in enumerate(keys) if key not in self._clumps]):
            self._clumps.clear()
            self.view.fit()
            session.set(step=Step.CHECK, selection=order[:0])
            return session.tell(
                "No more doubtful clumps here." + " Press Enter to mark the image as checked." * self._can_check()
            )
        self._clumps.add(keys[left[0]])
        members = np.flatnonzero(found.clumps == order[left[0]])
        self.view.frame(np.append(outcome.boxes[members, :2].min(0), outcome.boxes[members, 2:].max(0)), _FILLS)
        session.set(step=Step.CHECK, tool=ToolId.CORRECT, selection=members)
        sure, more = 1 - doubts[order[left[0]]], counted(len(left) - 1, "more clump")
        session.tell(f"It counts {len(members)} here, and is {sure:.0%} sure. N goes on: {more} to look at.")

    def _next_image(self) -> None:
        session = self.session
        doubts = {e.place: e.tally.doubt for e in session.overview.entries if e.state is RunState.DONE and e.tally}
        if session.place:
            self._images.add(session.place)
        if not (left := [place for place in doubts if place not in self._images]):
            self._images.clear()
            return session.tell(
                "Run on all first, in Results." if session.overview.waiting else "No more images to look at."
            )
        session.set(place=max(left, key=doubts.__getitem__), step=Step.CHECK, notice=None)
        self.view.fit()

    def _can_check(self) -> bool:
        """Only what is on show, with every correction in it, may be frozen."""
        session, workers = self.session, self.document.workers
        current = session.outcome and session.fresh and not (workers["reviewing"].job or workers["searching"].job)
        return bool(session.step is Step.CHECK and current and not session.sheet.checked)

    def _check(self) -> None:
        if (place := self.session.place) and (outcome := self.session.outcome):
            self.session.edit("marking as checked", lambda project: project.with_sheet(place, checked=outcome.frozen()))

    def _release(self) -> None:
        if place := self.session.place:
            self.session.edit("releasing", lambda project: project.with_sheet(place, checked=None))

    def _uncalibrate(self) -> None:
        if place := self.session.place:
            self.session.edit("the calibration", lambda project: edits.calibrated(project, place.file, None, True))
