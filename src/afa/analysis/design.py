"""Which face each row of a design means, and how a user's own columns are carried into our tables."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from afa.analysis.summary import SUMMARY_COLUMNS
from afa.coding.events import Event
from afa.formats.design import PARTICIPANT
from afa.formats.epochs import EPOCH_COLUMNS
from afa.formats.frame_table import COLUMNS, FILE
from afa.formats.intervals import Columns, Interval
from afa.formats.record import Face
from afa.formats.settings import Person
from afa.formats.tables import column_name
from afa.formats.tracks import NO_FACE

MEAN_COLUMNS = ("measure", "time", "mean", "low", "high", "participants", "epochs")
_OURS = set(
    map(column_name, (*SUMMARY_COLUMNS, *Event._fields, *COLUMNS, FILE, *EPOCH_COLUMNS, *MEAN_COLUMNS))
)


def carried(columns: Columns, origin: str) -> dict[str, str]:
    """A heading that any of our tables has gains its origin in all of them, as in `design_side`."""
    return {
        f"{origin}_{name}" if column_name(name) in _OURS else name: cell for name, cell in columns.items()
    }


def merged(*parts: Columns) -> dict[str, str]:
    """All their columns. A later cell overrides an earlier one, unless it is empty."""
    found: dict[str, str] = {}
    for part in parts:
        found |= {name: cell for name, cell in part.items() if cell or name not in found}
    return found


def place_people(
    design: Sequence[Person],
    resembled: Mapping[Person, int],
    seen: Sequence[int],
    motionless: Collection[int],
) -> tuple[dict[int, Face], dict[int, str], list[str]]:
    """What is known of each face, the participant of those that are one, and notes on rows without a face.

    `resembled` has the face that a row's neutral file resembles. `seen` starts with the face seen longest.
    """
    rows, own, general, notes = [row for row in design if row.columns], dict[int, Person](), [], []
    pictured = [row for row in rows if row.face is None and row.neutral and row.neutral.sha256]
    for row in sorted(rows, key=lambda row: row.face is None):
        face = resembled.get(row) if row.face is None else row.face
        if face is not None and face in seen and face not in own:
            own[face] = row
        elif row.face is not None:
            notes.append(f"the design names face {face}, which is not in its table")
        elif row.neutral and row in pictured and (own or len(pictured) > 1):
            notes.append(
                f"{Path(row.neutral.given).name} resembles no free face, so its row of the design is unused"
            )
        else:
            general.append(row.columns)
    everyone = merged(dict.fromkeys((name for row in rows for name in row.columns), ""), *general)
    faces = {
        face: Face(
            carried(merged(everyone, own[face].columns if face in own else {}), "design"),
            face not in own and (face in motionless or bool(own)),
        )
        for face in seen
    }
    # A row for the whole recording describes all its faces, but only one of them can be its participant.
    people = list(own) or [face for face in seen if face not in motionless][:1]
    named = {face: name for face in people if (name := faces[face].columns.get(PARTICIPANT))}
    return faces or {NO_FACE: Face(carried(everyone, "design"))}, named, notes


class IntervalColumns:
    """The labels and further columns of one face's intervals."""

    def __init__(self, intervals: Iterable[Interval], face: int | None) -> None:
        intervals = list(intervals)
        self.blank = dict.fromkeys((name for span in intervals for name in _columns(span)), "")
        self._own = [span for span in intervals if span.applies_to(face)]
        self._limits = np.round([span[:2] for span in self._own], 4).reshape(-1, 2).T
        self._by_label: dict[str, list[Interval]] = {}
        for span in self._own:
            self._by_label.setdefault(span.label, []).append(span)

    def at(self, time_s: float) -> dict[str, str]:
        holds = (self._limits[0] <= time_s) & (time_s < self._limits[1])
        return self._pooled(self._own[at] for at in np.flatnonzero(holds))

    def of(self, label: str | None) -> dict[str, str]:
        return self._pooled(self._by_label.get(label or "", ()))

    def _pooled(self, spans: Iterable[Interval]) -> dict[str, str]:
        """Where spans differ, a cell lists their values."""
        each = list(map(_columns, spans))
        return {
            name: "; ".join(dict.fromkeys(filter(None, (own.get(name) for own in each))))
            for name in self.blank
        }


def _columns(span: Interval) -> dict[str, str]:
    return {"interval": span.label} | carried(span.columns, "interval")
