"""Taking a person's changes to one of our ELAN files in as edits."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from afa.arrays import FloatArray
from afa.batch.cache import set_aside
from afa.batch.recordings import Recording
from afa.batch.stored import Stored
from afa.coding.editing import renumbered
from afa.errors import InputError
from afa.facs.notation import Action
from afa.fingerprint import sha256_of
from afa.formats.edits import Edits, EventEdit, write_edits
from afa.formats.elan import read_elan
from afa.formats.intervals import Interval
from afa.formats.marks import saved_edits
from afa.formats.saving import Saved
from afa.formats.span_codes import span_codes
from afa.units.scale import SIDED, UNGRADED, UNITS

type _Span = tuple[int, Action, int, int]  # the face, and the first and last frames


def take_elan(out: Path, recording: Recording, by: str) -> Iterator[str]:
    """If its ELAN file has been changed. What she left as it was stays unchecked. Yields what to tell her."""
    if not (record := recording.record):
        return
    stored = Stored(out, recording, record.sha256)
    path, entry = out / stored.names.elan, record.outputs.get(stored.names.elan)
    if not (entry and path.exists()) or sha256_of(path) == entry.sha256:
        return
    if (found := read_elan(path)).as_written is None:
        raise InputError(f"{path}: afa 0.1 wrote it, so your changes cannot be told from its own events")
    with stored.tracks(corrected=True) as measurements:
        times_s = record.start_s + np.unique(
            np.concatenate([rows["time_s"].copy() for rows in measurements.rows()])
        )
        earlier, _ = renumbered(stored.edits() or Edits(), measurements)
    before, after = (_spans(path, own, times_s) for own in (found.as_written, found.intervals))
    signed = {"by": by, "at": datetime.now().astimezone().isoformat(timespec="seconds")}
    new = [EventEdit.model_validate(edit | signed) for edit in _differences(before - after, after - before)]
    if new:
        edits = earlier.model_copy(update={"events": (*earlier.events, *new), "source": record.sha256})
        saved = Saved([saved_edits(out, recording.name)])
        saved.save(lambda path: write_edits(path, edits), saved.revision())
    yield f"{path}: changes taken in as edits by {by}: {len(new)}"
    yield set_aside(path, out)


def _spans(path: Path, intervals: list[Interval], times_s: FloatArray) -> set[_Span]:
    faces = {int(named[1]) for span in intervals if (named := re.match(r"face (\d{1,6}) ", span.tier))} or {0}
    edges_s, spans = np.append(times_s, 2 * times_s[-1] - times_s[max(len(times_s) - 2, 0)]), set()
    for face in faces:
        codes = span_codes(path, intervals, [], {}, face)
        for action, start_s, end_s in codes.spans:
            # A boundary that was dragged by hand goes to the nearest frame's start.
            start, stop = (int(np.abs(edges_s - time_s).argmin()) for time_s in (start_s, end_s))
            if action.unit in UNITS and action.intensity != 0 and start < len(times_s):
                spans.add((face, action, start + 1, max(stop, start + 1)))
    return spans


def _differences(gone: set[_Span], new: Iterable[_Span]) -> Iterator[dict[str, Any]]:
    def order(span: _Span) -> tuple[int, int, int, str]:
        return span[0], span[1].unit, span[2], str(span[1])

    kept: list[dict[str, Any]] = []
    for face, action, first, last in sorted(new, key=order):
        overlapping = (
            own
            for own in sorted(gone, key=order)
            if (own[0], own[1].unit) == (face, action.unit) and own[2] <= last and first <= own[3]
        )
        gone = gone - {was := next(overlapping, None)}
        side = {"L": "left", "R": "right"}.get(action.side, "both") if action.unit in SIDED else None
        peak = action.intensity or (was and was[1].intensity) or UNGRADED
        edit = {"face": face, "unit": action.unit, "first": first, "last": last, "peak": peak, "side": side}
        kept.append(edit | ({"verdict": "changed", "was": was[2:]} if was else {"verdict": "added"}))
    for face, action, first, last in sorted(gone, key=order):
        yield {"face": face, "unit": action.unit, "first": first, "last": last, "verdict": "deleted"}
    yield from kept
