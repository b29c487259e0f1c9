"""Agreement between two codings of the same recordings. docs/agree.md defines each figure."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from afa.agreement.pairing import Codings, Side, find_codings, pair
from afa.agreement.timeline import Codes, Sampler, Timeline, Timing, common_frames, parse_span
from afa.arrays import FloatArray
from afa.errors import InputError
from afa.facs.notation import Action
from afa.formats.documents import write_json
from afa.formats.frame_codes import FrameCodes
from afa.formats.openface import MERGED
from afa.formats.span_codes import parse_map
from afa.formats.tables import write_table
from afa.media.clock import Clock
from afa.statistics.reliability import Tally, pooled, tally
from afa.statistics.runs import runs
from afa.statistics.unit_figures import FIGURES, LIMITS, figures

_COUNTS = ("frames", "left_out", "uncoded_a", "uncoded_b")
_Known = dict[Action, bool]  # the units that a coding looked for, and whether it may grade each
_SIDES = {"": "", "L": "left", "R": "right"}


@dataclass(frozen=True)
class Agreement:
    """What `agree` returns. An undefined figure is missing, and the column `undefined` says why."""

    units: pd.DataFrame  # a row for each unit and side, pooled over the recordings
    recordings: pd.DataFrame  # the same for each recording
    pairs: list[dict[str, str]]  # the files that were compared
    only_a: list[str]  # recordings that B lacks
    only_b: list[str]
    faults: list[str]  # why a file or a pair was not compared
    notes: list[str]
    settings: dict[str, Any]
    differences: pd.DataFrame  # each stretch on which only one of the two has a unit

    def write(self, folder: Path) -> None:
        """Write agreement.csv, agreement_by_recording.csv, differences.csv and agreement.json."""
        summary = folder / "agreement.json"
        summary.unlink(missing_ok=True)  # written last, it shows that they belong together
        tables = {
            "agreement": self.units,
            "agreement_by_recording": self.recordings,
            "differences": self.differences,
        }
        for name, table in tables.items():
            write_table(folder / f"{name}.csv", table.columns, _records(table))
        write_json(
            summary,
            {name: own for name, own in vars(self).items() if name != "differences"}
            | {"units": _records(self.units), "recordings": _records(self.recordings)},
        )


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.round(6).astype(object).where(table.notna(), None).to_dict("records")


class _Compared(NamedTuple):
    recording: str
    participant: str  # empty if it is unknown
    unit: Action
    tally: Tally
    left_out: Counter[str]
    differences: list[tuple[float, float, float, str]]  # the start, end, duration and coding of each


def agree(
    a: Codings,
    b: Codings,
    *,
    tiers: Mapping[str, str | int] | None = None,
    offset_s: float = 0,
    tolerance_s: float = 0,
    fps: float | None = None,
    span: str | None = None,
    units: Collection[int] | None = None,
    face_a: int | None = None,
    face_b: int | None = None,
) -> Agreement:
    """`afa.agree` describes the parameters."""
    if not (np.isfinite(offset_s) and 0 <= tolerance_s < np.inf and (fps is None or 0 < fps < np.inf)):
        raise InputError("the offset must be a number, the tolerance 0 or more, and the frame rate above 0")
    timing = Timing(offset_s, fps, None if span is None else parse_span(span))
    meanings = parse_map(tiers or {})
    sides = find_codings(a, meanings, face_a), find_codings(b, meanings, face_b)
    keys = pair(*sides)
    only_a, only_b = (
        [found[0].recording for key, found in side.sources.items() if key not in paired]
        for side, paired in zip(sides, ({key for key, _ in keys}, {key for _, key in keys}), strict=True)
    )
    if not keys:
        raise InputError(
            f"no recording is in both: {a} has {', '.join(only_a[:3])}; {b} has {', '.join(only_b[:3])}"
        )

    compared: list[_Compared] = []
    pairs, faults, notes = [], sides[0].faults + sides[1].faults, []
    for key_a, key_b in keys:
        try:
            first, second = sides[0].source(key_a), sides[1].source(key_b)
            codes = first.read(), second.read()
            notes += [note for own in codes if not isinstance(own, FrameCodes) for note in own.notes]
            known = known_units(codes[0], sides[0], units), known_units(codes[1], sides[1], units)
            timeline = common_frames(*codes, timing)
        except InputError as error:
            faults.append(str(error))
            continue
        if any(isinstance(own, FrameCodes) and own.is_openface for own in codes):
            timeline = timeline._replace(a=_merged(timeline.a, known[0]), b=_merged(timeline.b, known[1]))
            notes.append(
                "as in OpenFace, 45 is taken for any closure of the eyes, and 26 for any lowered jaw"
            )
        name = (
            max(first.recording, second.recording, key=len)
            if key_b != key_a and len(keys) > 1
            else first.recording
        )
        compared += _compare(name, first.participant or second.participant, timeline, known, tolerance_s)
        notes += timeline.notes
        pairs.append({"recording": name, "a": str(first.path), "b": str(second.path)})
    if not pairs:
        raise InputError("\n".join(faults[:5] + [f"and {len(faults) - 5} more"] * (len(faults) > 5)))

    by_unit: dict[Action, list[_Compared]] = {}
    for own in compared:
        by_unit.setdefault(own.unit, []).append(own)
    together = [_row(by_unit[unit]) for unit in sorted(by_unit)]
    each = [_row([own]) | {"recording": own.recording} for own in compared]
    settings = {"a": str(a), "b": str(b), "tiers": dict(tiers or {}), "offset_s": offset_s, "fps": fps}
    settings |= {"tolerance_s": tolerance_s, "span": span, "units": sorted(units) if units else None}
    return Agreement(
        _table(together, "unit", "side", "recordings", *_COUNTS, *FIGURES, *LIMITS, "participants"),
        _table(each, "recording", "unit", "side", *_COUNTS, *FIGURES),
        pairs,
        only_a,
        only_b,
        faults,
        list(dict.fromkeys(sides[0].notes + sides[1].notes + notes)),
        settings | {"face_a": face_a, "face_b": face_b},
        pd.DataFrame(
            [
                (own.recording, own.unit.unit, _SIDES[own.unit.side], *row)
                for own in compared
                for row in own.differences
            ],
            columns=["recording", "unit", "side", "start", "end", "duration", "only_in"],
        ),
    )


def known_units(codes: Codes, side: Side, named: Collection[int] | None) -> _Known:
    """Spans show only what occurred, so a unit that is anywhere in a side's files was looked for in all."""
    if isinstance(codes, FrameCodes):
        known = set(codes.units)
    else:
        known = side.span_units | {Action(unit) for unit in named or ()}
        if not known:
            raise InputError(
                f"{codes.source}: no tier or label names an action unit; use --map, as in smile=12"
            )
    wanted = (unit for unit in known if not named or unit.unit in named)
    return {unit: isinstance(codes, FrameCodes) or side.grades(unit.unit) for unit in wanted}


def _merged(sampler: Sampler, known: _Known) -> Sampler:
    """With 43 counted into 45, and 27 into 26."""

    def sample(unit: Action) -> FloatArray:
        other = unit._replace(unit=MERGED.get(unit.unit, unit.unit))
        return np.fmax(sampler(unit), sampler(other)) if other in known else sampler(unit)

    return sample


def _compare(
    recording: str, participant: str, timeline: Timeline, known: tuple[_Known, _Known], tolerance_s: float
) -> Iterator[_Compared]:
    uncoded = np.full((len(timeline.times_s), 2), np.nan)
    for unit in sorted(known[0] | known[1]):
        if unit.side and not (unit in known[0] and unit in known[1]):
            continue
        a = timeline.a(unit) if unit in known[0] else uncoded
        b = timeline.b(unit) if unit in known[1] else uncoded
        if not (known[0].get(unit) and known[1].get(unit)):
            a[:, 1] = np.nan
        gaps_a, gaps_b = np.isnan(a[:, 0]), np.isnan(b[:, 0])
        counts = {"left_out": gaps_a | gaps_b, "uncoded_a": gaps_a, "uncoded_b": gaps_b}
        left_out = Counter({name: np.count_nonzero(gaps) for name, gaps in counts.items()})
        yield _Compared(
            recording,
            participant,
            unit,
            tally(timeline.times_s, a, b, tolerance_s),
            left_out,
            _differences(timeline.times_s, a[:, 0] - b[:, 0], tolerance_s),
        )


def _differences(
    times_s: FloatArray, lead: FloatArray, tolerance_s: float
) -> list[tuple[float, float, float, str]]:
    """`lead` is A's presence less B's. A stretch that is no longer than the tolerance is passed over."""
    clock = Clock(times_s.round(4))
    found = []
    for name, sign in (("A", 1), ("B", -1)):
        for start, stop in runs(lead == sign, clock.after_gap).tolist():
            start_s, end_s = float(clock.starts_s[start]), float(clock.ends_s[stop - 1])
            found.append((start_s, end_s, round(end_s - start_s, 4), name))
    return sorted(row for row in found if row[2] > tolerance_s or not tolerance_s)


def _row(compared: list[_Compared]) -> dict[str, Any]:
    unit, left_out = compared[0].unit, sum((own.left_out for own in compared), Counter[str]())
    people: dict[str | int, list[Tally]] = {}
    for at, own in enumerate(compared):
        people.setdefault(own.participant or at, []).append(own.tally)
    row = {name: left_out[name] for name in _COUNTS} | figures(list(map(pooled, people.values())))
    row["participants"] = sum(any(own.table.any() for own in tallies) for tallies in people.values())
    lacking = [name for name in "AB" if left_out[f"uncoded_{name.lower()}"] == left_out["left_out"] > 0]
    if not row["frames"] and lacking:
        row["undefined"] = f"not coded by {' or '.join(lacking)}"
    recordings = sum(bool(own.tally.table.any()) for own in compared)
    return row | {"unit": unit.unit, "side": _SIDES[unit.side], "recordings": recordings}


def _table(rows: list[dict[str, Any]], *columns: str) -> pd.DataFrame:
    kinds = {
        name: "Int64" if name.startswith("events_") or name == "icc_frames" else float for name in columns
    }
    table = pd.DataFrame(rows, columns=[*columns, "undefined"])
    return table.astype({name: kind for name, kind in kinds.items() if name in FIGURES + LIMITS})
