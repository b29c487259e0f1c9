"""Coding frames as they come, one at a time."""

import math
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from afa.arrays import FloatArray, Image
from afa.coding.coder import Coder, Graded, postprocessed
from afa.coding.first_pass import FirstPass, rows_of
from afa.coding.neutral import resting_picture
from afa.coding.resting import baseline_of
from afa.formats.tracks import Measurements, Rows
from afa.formats.unit_model import SHIPPED, load_model
from afa.media.frames import Frame
from afa.media.pictures import HeldFrame
from afa.tracking.tracker import Tracker
from afa.units.evidence import Evidence
from afa.units.postprocessing import REACH_S
from afa.workers import one_thread

_MOST_REMEMBERED = 256  # frames
_MOST_SAMPLED, _RESTING_EVERY = 128, 8  # rest is found again whenever so many frames have joined its sample
_TRYING_EVERY = 60  # frames, a resting picture that the face has not yet resembled


class LiveCoder:
    """Codes one of the people who are seen first, and nobody else. Pictures are uint8 arrays, grey or RGB.

    It cannot see ahead, so a long closure starts as a blink, and a stretched mouth may start as a jaw drop.
    """

    def __init__(self, resting: Image | Path | None = None, *, model: Path | None = None) -> None:
        with one_thread():
            self._resting = None if resting is None else resting_picture(resting)
        self._tracker = Tracker()
        self._first_pass = FirstPass(self._tracker)
        self._measurements = Measurements("the frames", self._tracker.references, [])
        self._coder = Coder(self._measurements, {}, *load_model(model or SHIPPED))
        self._recent = deque[Graded](maxlen=_MOST_REMEMBERED)
        self._number = self._seen = 0
        self._sample: list[Rows] = []  # evenly spread over all that was seen
        self._stride = 1
        self._named: Evidence | None = None  # the resting picture, once the face has resembled it

    def code(self, picture: Image, time_s: float = math.nan) -> FloatArray:
        """The next frame's row of the per-frame table. Without times, every closure of the eyes is 43."""
        frame = HeldFrame(picture, self._number + 1, time_s)
        self._number += 1
        with one_thread():
            rows = rows_of([self._first_pass.measure(frame)])
            if not self._coder.ids and rows["confidence"].any():
                self._coder = replace(self._coder, ids={(face := self._choose(rows, frame)): face})
            if len(own := rows[np.isin(rows["face"], list(self._coder.ids or ()))]):
                self._learn_rest(own, frame)
            self._recent.append(self._coder.graded(rows))
        while time_s - self._recent[0].rows["time_s"][0] > REACH_S:
            self._recent.popleft()
        return postprocessed(self._recent[-1], self._recent)[0]

    def _choose(self, rows: Rows, frame: Frame) -> int:
        """The face that the resting picture resembles, or else the largest."""
        anchors = ((row, frame) for row in np.split(rows, len(rows)))
        likest = self._resting.for_likest(self._measurements, anchors).row if self._resting else rows
        return int((likest if len(likest) else rows)["face"][0])

    def _learn_rest(self, row: Rows, frame: Frame) -> None:
        rests, face = self._coder.rests, int(row["face"][0])
        if self._tracker.rough_until.get(face) == frame.number:
            rests.clear()
            self._sample, self._seen, self._stride, self._named = [], 0, 1, None
        if self._resting and not self._named and self._seen % _TRYING_EVERY == 0:
            _, named = self._resting.for_likest(self._measurements, [(row, frame)])
            self._named = self._measurements.faces_in(named).get(face)
        self._seen += 1
        if (self._seen - 1) % self._stride:
            return
        self._sample.append(row)
        if len(self._sample) > _MOST_SAMPLED:
            self._sample, self._stride = self._sample[::2], 2 * self._stride
        is_due = self._seen < _RESTING_EVERY or len(self._sample) % _RESTING_EVERY == 0
        if is_due and (self._named or self._seen > 1):
            sample = self._measurements.evidence(face, np.concatenate(self._sample))
            rests[face] = baseline_of(sample, self._named, self._resting.source if self._resting else None)
