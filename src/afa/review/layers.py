"""A recording's tables as the page's layers, one for each face."""

from collections.abc import Sequence

import numpy as np

from afa.arrays import FloatArray
from afa.coding.coder import Coder
from afa.coding.curves import Gatherer
from afa.coding.events import Event, find_events
from afa.face.points import NAMES
from afa.formats.frame_table import COLUMNS, INTENSITIES, PLACES, SIDED_INTENSITIES
from afa.formats.marks import Marks
from afa.formats.tracks import Measurements
from afa.review.tracked import Layer, Tracked
from afa.units.scale import SIDED, SIDES, UNITS, column

_NAMES = list(COLUMNS)
_GROUPS = (
    ["frame", "face_id", "timestamp", "confidence", "neutral_frame"],
    _NAMES[PLACES],
    _NAMES[INTENSITIES],
    _NAMES[SIDED_INTENSITIES],
)
SHOWN = [name for group in _GROUPS for name in group]


def as_coded(coder: Coder, *, marked: bool, first: int = 1) -> Tracked:
    """What `afa code` would write. `first` is the number to show for the first frame."""
    shown, gatherer = [_NAMES.index(name) for name in SHOWN], Gatherer()
    table = np.concatenate([block[:, shown].astype(np.float32) for block in gatherer.passing(coder.blocks())])
    events, graded_by = find_events(gatherer.course()), coder.provenance.trained_on
    return from_tables(table, events, coder.measurements, graded_by, coder.notes, marked=marked, first=first)


def from_tables(
    table: FloatArray,
    events: Sequence[Event],
    measurements: Measurements,
    graded_by: str,
    notes: Sequence[str],
    *,
    marked: bool,
    first: int = 1,
) -> Tracked:
    """From the `SHOWN` columns of a per-frame table, and its events."""
    layers, shift = [], first - 1
    for face, reference in measurements.references.items():
        rows = table[table[:, 1] == face]
        if not len(rows):
            continue
        leading, places, stronger, sided = np.hsplit(rows, np.cumsum([len(group) for group in _GROUPS[:-1]]))
        frames, _, _, confidence, rests = leading.T
        grades = np.repeat(stronger[:, None], len(SIDES), axis=1).reshape(-1, len(SIDES), len(UNITS))
        grades[..., list(map(column, SIDED))] = sided.reshape(-1, len(SIDES), len(SIDED))
        layers.append(
            Layer(
                f"Face {face}",
                frames.astype(int) + shift,
                places.reshape(-1, len(NAMES), 2),
                confidence,
                grades,
                automatic=None if marked and face == 0 else Marks(reference.marks, reference.frame + shift),
                resting_frame=None if np.isnan(rests[0]) else int(rests[0]) + shift,
                events=[_for_page(event, shift) for event in events if event.face_id == face],
            )
        )
    time_s = table[np.unique(table[:, 0], return_index=True)[1], 2]
    told = [note.removeprefix(f"{measurements.source}: ") for note in (measurements.fault, *notes) if note]
    return Tracked(first, time_s, layers, graded_by, tuple(told))


def _for_page(event: Event, shift: int) -> dict[str, float]:
    frames = {"onset": event.onset_frame, "apex": event.apex_frame, "offset": event.offset_frame}
    return {"unit": event.unit, "peak": event.peak} | {name: at + shift for name, at in frames.items()}
