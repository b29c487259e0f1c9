"""A tracker's results for one recording, in the form in which the page fetches them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from afa.arrays import FloatArray, IntArray
from afa.face.points import NAMES
from afa.formats.marks import Marks, as_document
from afa.units.scale import MAXIMUM, SIDES, UNITS

_FULL, _MISSING = 250, 255  # the bytes of a curve; page/tracks.js reads them


@dataclass(frozen=True)
class Layer:
    """One face, or one of a study's trackers. Its arrays have a row for each of `frames`."""

    label: str
    frames: IntArray  # their numbers, rising
    points: FloatArray
    confidence: FloatArray
    grades: FloatArray | None = None
    automatic: Marks | None = None  # from which it started, unless a person's were given
    resting_frame: int | None = None
    events: Sequence[dict[str, float]] = ()  # unit, peak, and the frames of onset, apex and offset

    def graded_units(self) -> list[int]:
        """A study's model lacks the units of which it had too few examples."""
        if self.grades is None:
            return []
        return np.array(UNITS)[np.isfinite(self.grades).any(axis=(0, 1))].tolist()


@dataclass(frozen=True)
class Tracked:
    first: int  # the frame at which `time_s` starts
    time_s: FloatArray
    layers: list[Layer]
    graded_by: str = ""
    notes: tuple[str, ...] = ()

    def layer_under(self, marks: Marks | None) -> int:
        """The layer that lies nearest the marks on their frame, or else the one that is seen most."""

        def remoteness(at: int) -> tuple[float, int]:
            layer = self.layers[at]
            seen = -len(layer.frames)
            if marks is None:
                return 0, seen
            misses = np.linalg.norm(layer.points[layer.frames == marks.frame] - marks.points, axis=-1)
            return (np.nanmedian(misses) if np.isfinite(misses).any() else np.inf), seen

        return min(range(len(self.layers)), key=remoteness, default=0)

    def summary(self) -> dict[str, Any]:
        layers = [
            {
                "label": layer.label,
                "automatic": layer.automatic and as_document(layer.automatic),
                "restingFrame": layer.resting_frame,
                "graded": layer.graded_units(),
                "events": sorted(layer.events, key=lambda event: event["apex"]),
            }
            for layer in self.layers
        ]
        span = {"first": self.first, "last": self.first + len(self.time_s) - 1}
        return span | {"layers": layers, "gradedBy": self.graded_by, "notes": self.notes}

    def points(self, layer: Layer, start: int, count: int) -> bytes:
        """For `count` frames from `start`: the time and each point's x and y, as 32-bit floats or NaN."""
        times = _spread(self.first + np.arange(len(self.time_s)), self.time_s[:, None], start, count)
        points = _spread(layer.frames, layer.points.reshape(-1, 2 * len(NAMES)), start, count)
        return np.hstack([times, points]).astype("<f4").tobytes()

    def curves(self, layer: Layer) -> bytes:
        """For every frame, a byte for the confidence, and then one for each side of each unit."""
        shares = np.full((len(layer.frames), 1 + len(UNITS) * len(SIDES)), np.nan, np.float32)
        shares[:, 0] = layer.confidence
        if layer.grades is not None:
            shares[:, 1:] = np.hstack(list(layer.grades.transpose(2, 0, 1))) / MAXIMUM
        levels = np.round(_FULL * _spread(layer.frames, shares, self.first, len(self.time_s)))
        return np.nan_to_num(levels, nan=_MISSING).astype(np.uint8).tobytes()


def _spread(frames: IntArray, rows: FloatArray, start: int, count: int) -> FloatArray:
    """The rows of `count` frames from `start`, with NaN for those that are not among `frames`."""
    spread = np.full((count, rows.shape[1]), np.nan, np.float32)
    within = slice(*np.searchsorted(frames, [start, start + count]))
    spread[frames[within] - start] = rows[within]
    return spread
