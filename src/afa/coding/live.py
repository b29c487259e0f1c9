"""Coding frames as they come, one at a time, against a picture of the face at rest."""

import math
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from afa.arrays import FloatArray, Image
from afa.coding.coder import Coder, Graded, postprocessed
from afa.coding.measuring import FirstPass, measure_person, rows_of
from afa.coding.neutral import RestingPicture
from afa.errors import InputError
from afa.formats.tracks import Measurements
from afa.formats.unit_model import SHIPPED, load_model
from afa.media.pictures import ArrayFrame, read_picture
from afa.tracking.tracker import Tracker
from afa.units.baseline import baseline_at
from afa.units.postprocessing import REACH_S
from afa.workers import one_thread

_MOST_REMEMBERED = 256  # frames


@dataclass(frozen=True)
class _Given(ArrayFrame):
    """An array as a frame."""

    pixels: Image
    number: int
    time_s: float = math.nan
    progress: float = 0.0

    def __post_init__(self) -> None:
        shape = getattr(self.pixels, "shape", ())
        if len(shape) < 2 or shape[2:] not in ((), (3,)) or 0 in shape or self.pixels.dtype != np.uint8:
            raise InputError("a frame is an array of uint8: height × width if grey, or × 3 if RGB")


class LiveCoder:
    """Codes the person who is seen first, and nobody else. Pictures are uint8 arrays, grey or RGB.

    It cannot see ahead, so a long closure starts as a blink, and a stretched mouth may start as a jaw drop.
    """

    def __init__(self, resting: Image | Path, *, model: Path | None = None) -> None:
        source = resting if isinstance(resting, Path) else Path("the resting picture")
        frame = _Given(read_picture(resting) if isinstance(resting, Path) else resting, 1)
        try:
            self._resting = RestingPicture(source, measure_person([frame]), lambda _: frame)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        self._first_pass = FirstPass(Tracker())
        self._measurements = Measurements("the frames", self._first_pass.tracker.references, [])
        self._coder = Coder(self._measurements, {}, *load_model(model or SHIPPED), face=0)
        self._recent = deque[Graded](maxlen=_MOST_REMEMBERED)
        self._number = 0

    def code(self, picture: Image, time_s: float = math.nan) -> FloatArray:
        """The next frame's row of the per-frame table. Without times, every closure of the eyes is 43."""
        frame = _Given(picture, self._number + 1, time_s)
        self._number += 1
        with one_thread():
            rows, rests = rows_of([self._first_pass.measure(frame)]), self._coder.rests
            if 0 in self._first_pass.tracker.retracted:
                rests.clear()
            if not rests and len(own := rows[rows["face"] == 0]):
                neutral = self._resting.as_neutral(self._measurements, own, frame)
                rests[0] = baseline_at(self._measurements.evidence(0, neutral.row), source=neutral.source)
            self._recent.append(self._coder.graded(rows))
        while time_s - self._recent[0].rows["time_s"][0] > REACH_S:
            self._recent.popleft()
        return postprocessed(self._recent[-1], self._recent)[0]
