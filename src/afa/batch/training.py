"""From a folder of outputs and a lab's codes to the stretches that a model is tuned on."""

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

import numpy as np

from afa.agreement.comparison import known_units
from afa.agreement.pairing import find_codings, pair
from afa.agreement.timeline import Timing, common_frames
from afa.arrays import FloatArray
from afa.batch.planning import with_shared_rests
from afa.batch.reading import finished_records
from afa.batch.recordings import Recording
from afa.batch.stored import Stored
from afa.coding.coder import Coder
from afa.coding.editing import reported_ids, rulings_on
from afa.errors import InputError
from afa.facs.notation import Action
from afa.formats.edits import Edits
from afa.formats.frame_codes import FrameCodes
from afa.formats.span_codes import TierMap
from afa.formats.unit_model import load_model
from afa.training.tuning import Stretch
from afa.units.scale import TRACE, UNITS
from afa.units.tuning import Cues

MOST_FRAMES = 100_000  # to learn from; more would only take time and memory

type Coded = dict[int, FloatArray]  # by unit: presence and intensity on each frame, NaN where not given
type Reader = Callable[[str, Coder, Edits | None], Mapping[int, Coded]]  # a recording's codes, by face


def stretches_of(
    out: Path, read: Reader, names: Collection[str] | None, tell: Callable[[str], None]
) -> list[Stretch]:
    """Of the recordings with these `names`, or of those with edits."""
    records = {record.name: record for record in finished_records(out)}
    recordings = with_shared_rests(
        out,
        [
            Recording(own.name, own.located_files(out), own.settings, is_archived=True)
            for own in records.values()
        ],
    )
    stored = [Stored(out, own, records[own.name].sha256) for own in recordings]
    stored = [own for own in stored if (own.saved_edits if names is None else own.recording.name in names)]
    stretches: list[Stretch] = []
    for own in stored:
        with own.tracks(corrected=True) as measurements:
            grading = own.grading(measurements, own.marks(), own.edits()).sharing(own.recording.shared)
            name, coder = own.recording.name, grading.coder
            try:
                found = read(name, coder, grading.edits)
            except InputError as error:
                tell(str(error))
                continue
            for face, codes in found.items():
                stretches += _stretches(
                    coder,
                    face,
                    grading.participants.get(face, f"{name} {face}"),
                    codes,
                    MOST_FRAMES // len(stored),
                )
    if not stretches:
        raise InputError(
            f"{out}: none of its measured frames has codes"
            + "; name them, or check events in `afa review`" * (names is None)
        )
    return stretches


def _stretches(coder: Coder, face: int, person: str, codes: Coded, most: int) -> Iterator[Stretch]:
    """Blocks with coded frames, spread over the recording."""
    if closures := [codes[unit] for unit in (43, 45) if unit in codes]:
        codes = {unit: own for unit, own in codes.items() if unit != 45} | {43: np.fmax.reduce(closures)}
    if not codes:
        return
    is_coded = np.isfinite([own[:, 0] for own in codes.values()]).any(axis=0)
    ids, step, count = (
        [own for own, shown in (coder.ids or {face: face}).items() if shown == face],
        -(-is_coded.sum() // max(most, 1)),
        0,
    )
    for rows in coder.measurements.rows():
        for id_ in ids:
            own = rows[(rows["face"] == id_) & (rows["frame"] <= len(is_coded))]
            if is_coded[places := own["frame"] - 1].any() and (count := count + 1) % step == 1 % step:
                cues = load_model()[0].cues(coder.measurements.evidence(id_, own), coder.rests.get(id_))
                compact = Cues(*(part.astype(np.float32) for part in cues))
                yield Stretch(
                    person, own["time_s"].copy(), compact, {unit: own[places] for unit, own in codes.items()}
                )


def reviewed(_name: str, coder: Coder, edits: Edits | None) -> dict[int, Coded]:
    """Of each unit that a person ruled on. Unchecked events are unknown, and other frames lack it."""
    found: dict[int, Coded] = {}
    if edits:
        ids = reported_ids(edits, coder.measurements.references)
        for (face, unit), ruled in rulings_on(coder.course(), edits.events, ids).items():
            grades = np.fmax(*ruled.sides.T)
            grades[(ruled.rulings < 0) & (grades >= TRACE)] = np.nan
            found.setdefault(face, {})[unit] = np.column_stack(
                [np.where(np.isnan(grades), np.nan, grades >= TRACE), grades]
            )
    return found


class Codes:
    """Any coding that `afa agree` reads, on the frames of a folder's recordings."""

    def __init__(
        self,
        out: Path,
        path: Path,
        meanings: TierMap,
        timing: Timing,
        units: Collection[int] | None,
        face: int | None,
    ) -> None:
        ours, self._side = find_codings(out, {}, face), find_codings(path, meanings, face)
        keys = pair(ours, self._side)
        if not keys and len(ours.sources) == 1 and self._side.is_one_coding:
            keys = list(zip(ours.sources, self._side.sources, strict=True))
        self.keys = {ours.sources[own][0].recording: other for own, other in keys}
        if not self.keys:
            raise InputError(f"{path}: it codes none of the recordings in {out}")
        self._timing, self._units, self._face, self.notes = (
            timing,
            units,
            face,
            self._side.faults + self._side.notes,
        )

    def __call__(self, name: str, coder: Coder, _edits: Edits | None) -> dict[int, Coded]:
        faces = set(coder.ids.values() if coder.ids is not None else coder.measurements.references)
        if self._face is None and len(faces) > 1:
            raise InputError(f"{name} has several faces; name the coded one with --face")
        times_s = np.concatenate(
            [
                rows["time_s"][np.unique(rows["frame"], return_index=True)[1]]
                for rows in coder.measurements.rows()
            ]
        )
        frames, codes = np.arange(1, len(times_s) + 1), self._side.source(self.keys[name]).read()
        ours = FrameCodes(
            Path(name),
            frames,
            np.nan_to_num(times_s).round(4) if len(frames) == 1 or np.isfinite(times_s).all() else None,
            {},
            coder.measurements.start_s,
        )
        timeline = common_frames(ours, codes, self._timing)
        self.notes += timeline.notes + ([] if isinstance(codes, FrameCodes) else codes.notes)
        own_s = ours.times_s if ours.times_s is not None else (frames - 1) / (self._timing.fps or 1)
        at, found = np.searchsorted(timeline.times_s, own_s - 1e-6), {}
        outside = np.abs(np.append(timeline.times_s, np.inf)[at] - own_s) > 1e-6
        for action in known_units(codes, self._side, self._units):
            if action == Action(action.unit) and action.unit in UNITS:
                found[action.unit] = np.vstack([timeline.b(action), np.full(2, np.nan)])[
                    np.where(outside, -1, at)
                ]
        return dict.fromkeys(faces if self._face is None else faces & {self._face}, found)
