"""One unit's curve under a person's rulings on its events."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.units.scale import DECIMALS, SIDES, TRACE
lazy from afa.formats.edits import EventEdit

_SHORT = 10  # frames of a leftover that go with their event, however brief that is


class Ruled(NamedTuple):
    """Each array has an entry for every frame."""

    sides: FloatArray  # (frames, right and left)
    rulings: IntArray  # the place in `edits` of the last one on that frame, or -1
    edits: list[EventEdit]

    def checker(self, start: int, stop: int) -> EventEdit | None:
        """Of an event."""
        return self.edits[at] if (at := self.rulings[start:stop].max()) >= 0 else None


def ruled(sides: FloatArray, seen: BoolArray, edits: Iterable[EventEdit]) -> Ruled:
    """`seen` are the frames that have the face. A person may see a unit there that was not measured."""
    found = Ruled(sides.copy(), np.full(len(sides), -1), list(edits))
    for at, edit in enumerate(found.edits):
        span = slice(edit.first - 1, edit.last)
        own = found.sides[span].copy()
        for first, last in filter(None, (edit.was, (edit.first, edit.last))):
            _clear(found.sides, first - 1, last)
            found.rulings[first - 1 : last] = at
        if edit.verdict != "deleted" and len(own):
            found.sides[span] = np.where(seen[span, None], _present(own, edit), np.nan)
    return found


def _clear(sides: FloatArray, start: int, stop: int) -> None:
    """Those frames, and what another model leaves of the event. A long leftover is only parted from it."""
    most = max(stop - start, _SHORT)
    for outwards, edge in (
        (sides[:start][::-1], sides[start : start + 1]),
        (sides[stop:], sides[stop - 1 : stop]),
    ):
        present = (outwards[: most + 1] >= TRACE).any(axis=1)
        leftover = 1 if present.all() and len(present) > most else np.append(present, False).argmin()
        outwards[: leftover if (edge >= TRACE).any() else min(leftover, 1)] *= 0
    sides[start:stop] *= 0


def _present(sides: FloatArray, edit: EventEdit) -> FloatArray:
    """The model's own rise and fall, as far as it has one, at the person's peak and on their side."""
    stronger = np.fmax(np.fmax(sides[:, 0], sides[:, 1]), TRACE)[:, None]
    reached = (sides >= TRACE).any(axis=0)
    if edit.side in SIDES:
        sides = np.where(np.equal(SIDES, edit.side), stronger, np.nan_to_num(sides) * ~reached)
    elif reached.all() or (reached.any() and edit.side is None):
        sides = np.where((sides >= TRACE).any(axis=1, keepdims=True), sides, TRACE)
    else:
        sides = stronger.repeat(2, axis=1)
    if (top := stronger.max()) == TRACE:
        return np.where(sides >= TRACE, round(edit.peak, DECIMALS), sides)
    scaled = TRACE + (sides - TRACE) * (edit.peak - TRACE) / (top - TRACE)
    return np.where(sides >= TRACE, scaled.round(DECIMALS), sides)
