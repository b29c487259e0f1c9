"""Coding frames as they come, one at a time, against a picture of the face at rest."""

import math
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from afa.arrays import FloatArray, Image
from afa.coding.coder import Coder, Graded, postprocessed
from afa.coding.measuring import measured, rows_of
from afa.coding.resting import resting_face
from afa.errors import InputError
from afa.formats.tracks import Measurements, Rows
from afa.formats.unit_model import SHIPPED, load_model
from afa.media.frames import Frame
from afa.media.pictures import ArrayFrame, read_picture
from afa.tracking.sequence import follow_sequence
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
    """Follows the largest face of the resting picture. Pictures are uint8 arrays, grey or RGB.

    It cannot see ahead, so a long closure starts as a blink, and a stretched mouth may start as a jaw drop.
    """

    def __init__(self, resting: Image | Path, *, model: Path | None = None) -> None:
        source = resting if isinstance(resting, Path) else Path("the resting picture")
        picture = read_picture(resting) if isinstance(resting, Path) else resting
        self._waiting = deque[Frame]([_Given(picture, 0)])
        self._followed = follow_sequence(iter(self._waiting.popleft, None))
        self._recent = deque[Graded](maxlen=_MOST_REMEMBERED)
        self._number = 0
        try:
            rows = self._measure()
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
        measurements = Measurements(str(source), {0: self._reference}, [rows])
        rests = {
            id_: resting_face(track, looks, 0, source) for id_, track, looks in measurements.faces_in(rows)
        }
        self._coder = Coder(measurements, rests, *load_model(model or SHIPPED))

    def code(self, picture: Image, time_s: float = math.nan) -> FloatArray:
        """The next frame's row of the per-frame table. Without times, every closure of the eyes is 43."""
        self._waiting.append(_Given(picture, self._number + 1, time_s))
        self._number += 1
        with one_thread():
            self._recent.append(self._coder.graded(self._measure()))
        while time_s - self._recent[0].rows["time_s"][0] > REACH_S:
            self._recent.popleft()
        return postprocessed(self._recent[-1], self._recent)[0]

    def _measure(self) -> Rows:
        frame, tracker = next(self._followed)
        self._reference, seen = tracker.reference, tracker.sighting
        return rows_of([measured(frame, {0: seen} if seen and seen.confidence.any() else {})])
