"""A tracker's results for one recording, in the form in which the page fetches them."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from afa.arrays import FloatArray, IntArray
from afa.coding.curves import Curves
from afa.coding.editing import reported_ids
from afa.coding.events import events_of
from afa.coding.rulings import ruled
from afa.face.points import NAMES
from afa.formats.edits import Edits, EventEdit
from afa.formats.marks import Marks, as_document
from afa.media.clock import Clock
from afa.units.scale import MAXIMUM, SIDES, TRACE, UNITS

_FULL, _MISSING = 250, 255  # the bytes of a curve; page/tracks.js reads them
_LONG_FRAMES = 15  # an event that is briefer is more doubtful


@dataclass(frozen=True)
class Layer:
    """One face, or one of a study's trackers. Its arrays have a row for each of `frames`."""

    label: str
    frames: IntArray  # their numbers, rising
    points: FloatArray
    confidence: FloatArray
    automatic: Marks | None = None  # those that the tracker placed itself
    resting_frame: int | None = None
    curves: Curves = field(default_factory=Curves.of_nobody)  # the model's own, before any edit of events
    face: int = 0
    neutral: str = ""  # what was given as its neutral, which overrides a resting frame of its marks


@dataclass(frozen=True)
class Tracked:
    first: int  # the frame at which `time_s` starts
    time_s: FloatArray
    layers: list[Layer]
    graded_by: str = ""
    notes: tuple[str, ...] = ()
    edits: Edits = field(default_factory=Edits)  # with these layers' ids; those of faces have been applied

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

    def summary(self, marks: Marks | None) -> dict[str, Any]:
        """`owners` has the layer of each face of the marks."""
        layers = [
            {
                "label": layer.label,
                "face": layer.face,
                "automatic": layer.automatic and as_document(layer.automatic),
                "restingFrame": layer.resting_frame,
                "neutral": layer.neutral,
                "graded": list(layer.curves.peaks),
                "events": [
                    event
                    for unit, peak in layer.curves.peaks.items()
                    if peak >= TRACE
                    for event in self._events(layer, unit, [])[0]
                ],
            }
            for layer in self.layers
        ]
        span = {"first": self.first, "last": self.first + len(self.time_s) - 1}
        return span | {
            "layers": layers,
            "gradedBy": self.graded_by,
            "notes": self.notes,
            "owners": list(map(self.layer_under, marks.faces if marks else [None])),
            "edits": self.edits.model_dump(mode="json", exclude={"source"}),
        }

    def edited(self, layer: Layer, unit: int, edits: Sequence[EventEdit]) -> dict[str, Any]:
        """One unit's events and its two columns of `curves`, as `afa code` has them after these edits."""
        ids = reported_ids(self.edits, self.edits.places)
        events, sides = self._events(
            layer, unit, [own for own in edits if (ids.get(own.face), own.unit) == (layer.face, unit)]
        )
        levels = _levels(
            _spread(self.first + np.arange(len(sides)), sides / MAXIMUM, self.first, len(self.time_s))
        )
        return {"events": events, "levels": base64.b64encode(levels).decode()}

    def times(self) -> bytes:
        return self.time_s.astype("<f4").tobytes()

    def points(self, layer: Layer, start: int, count: int) -> bytes:
        """For `count` frames from `start`: each point's x and y, as 32-bit floats or NaN."""
        return (
            _spread(layer.frames, layer.points.reshape(-1, 2 * len(NAMES)), start, count)
            .astype("<f4")
            .tobytes()
        )

    def curves(self, layer: Layer) -> bytes:
        """For every frame, a byte for the confidence, and then one for each side of each unit."""
        shares = np.full((len(layer.frames), 1 + len(UNITS) * len(SIDES)), np.nan, np.float32)
        shares[:, 0] = layer.confidence
        if layer.curves.peaks:
            shares[:, 1:] = (
                np.hstack([layer.curves.sides(unit)[layer.curves.places] for unit in UNITS]) / MAXIMUM
            )
        return _levels(_spread(layer.frames, shares, self.first, len(self.time_s)))

    def _events(
        self, layer: Layer, unit: int, edits: Sequence[EventEdit]
    ) -> tuple[list[dict[str, Any]], FloatArray]:
        found, shift = ruled(layer.curves.sides(unit), layer.curves.is_seen, edits), self.first - 1
        events = []
        for event in events_of(layer.face, unit, found.sides, Clock(self.time_s), found):
            frames = {"onset": event.onset_frame, "apex": event.apex_frame, "offset": event.offset_frame}
            length = event.offset_frame - event.onset_frame + 1
            confidence = layer.confidence[np.searchsorted(layer.frames, event.apex_frame + shift)]
            doubt = 1 - event.peak / MAXIMUM * min(length / _LONG_FRAMES, 1) ** 0.25 * float(confidence)
            known = {
                "unit": unit,
                "peak": event.peak,
                "side": event.side,
                "by": event.checked_by,
                "doubt": round(doubt, 4),
            }
            events.append(known | {name: at + shift for name, at in frames.items()})
        return events, found.sides


def _levels(shares: FloatArray) -> bytes:
    return np.nan_to_num(np.round(_FULL * shares), nan=_MISSING).astype(np.uint8).tobytes()


def _spread(frames: IntArray, rows: FloatArray, start: int, count: int) -> FloatArray:
    """The rows of `count` frames from `start`, with NaN for those that are not among `frames`."""
    spread = np.full((count, rows.shape[1]), np.nan, np.float32)
    within = slice(*np.searchsorted(frames, [start, start + count]))
    spread[frames[within] - start] = rows[within]
    return spread
