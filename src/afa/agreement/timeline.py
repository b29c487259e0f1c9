"""Putting two codings of a recording on the same frames."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.errors import InputError
from afa.facs.notation import Action
from afa.formats.frame_codes import MAX_FRAMES, FrameCodes
from afa.formats.intervals import parse_time
from afa.formats.span_codes import SpanCodes
from afa.media.clock import Clock

Codes = FrameCodes | SpanCodes
Sampler = Callable[[Action], FloatArray]  # a unit's presence and intensity on the common frames
ALL, ANNOTATED = "all", "annotated"
_ROUNDING_S = 0.00075  # ELAN's half a millisecond, and that of a table's timestamps
_SAME_LENGTH = 0.01  # by which DISFA's labels may fall short of their video, or exceed it


@dataclass(frozen=True)
class Timing:
    offset_s: float = 0  # added to B's times
    fps: float | None = None
    span: str | tuple[float, float] | None = None  # ALL, ANNOTATED, or start and end in A's time


class Timeline(NamedTuple):
    times_s: FloatArray  # A's
    a: Sampler
    b: Sampler
    notes: list[str]


def parse_span(text: str) -> str | tuple[float, float]:
    if text in (ALL, ANNOTATED):
        return text
    start, _, end = text.partition("-")
    if not (start and end and parse_time(start) < parse_time(end)):
        raise InputError(f"the span {text!r} is not `all`, `annotated`, or a start and an end as in 10-1:30")
    return parse_time(start), parse_time(end)


def common_frames(a: Codes, b: Codes, timing: Timing) -> Timeline:
    """A's frames, or B's if A has only spans, or frames at `timing.fps` if neither has any."""
    notes: list[str] = []
    a, b = _timed(a, b, timing), _timed(b, a, timing)
    late_s = 0 if a.start_s is None or b.start_s is None else b.start_s - a.start_s
    sides = (a, 0.0), (b, timing.offset_s + late_s)
    tables = [(codes, _times(codes) + shift) for codes, shift in sides if isinstance(codes, FrameCodes)]
    rows: list[IntArray]
    if len(tables) == 2:
        (first, times_s), (second, other_s) = tables
        if not timing.offset_s and np.array_equal(first.frames, second.frames):
            rows = [np.arange(len(times_s))] * 2
            if (drift_s := np.abs(times_s - other_s).max()) > _step(times_s):
                notes.append(
                    f"{b.source}: paired by frame, though its times are up to {drift_s:.2f} s from A's"
                )
        else:
            times_s = np.sort(np.concatenate([times_s, other_s[_nearest(times_s, other_s) < 0]]))
            rows = [_nearest(own_s, times_s) for _, own_s in tables]
    else:
        times_s = tables[0][1] if tables else _even_times(sides, timing)
        rows = [np.arange(len(times_s))] * 2

    chosen = _within(times_s, [timing.span]) if isinstance(timing.span, tuple) else slice(None)
    samplers: list[Sampler] = []
    for (codes, shift), own in zip(sides, rows, strict=True):
        if isinstance(codes, FrameCodes):
            samplers.append(partial(_from_frames, codes, own[chosen]))
            continue
        own_s = times_s[chosen] - shift
        coded = _within(own_s, _coded(codes, timing)) & ~_within(own_s, codes.uncoded)
        samplers.append(partial(_from_spans, codes, own_s, coded))
        first_s, last_s = times_s[0] - shift, times_s[-1] - shift + _step(times_s)
        outside = sum(end_s <= first_s or start_s > last_s for _, start_s, end_s in codes.spans)
        if outside and tables:
            notes.append(
                f"{codes.source}: {outside} of its {len(codes.spans)} spans lie outside the other's frames"
            )
    return Timeline(times_s[chosen], samplers[0], samplers[1], notes)


def _timed(codes: Codes, other: Codes, timing: Timing) -> Codes:
    """Frames without times take those of the other's frames, if it has as many, or else follow the rate."""
    if isinstance(codes, SpanCodes) or codes.times_s is not None:
        return codes
    if timing.fps:
        return replace(codes, times_s=(codes.frames - 1) / timing.fps)
    if isinstance(other, FrameCodes) and other.times_s is not None:
        beyond = codes.frames - np.clip(codes.frames, other.frames[0], other.frames[-1])
        if abs(codes.frames[-1] - other.frames[-1]) <= _SAME_LENGTH * other.frames[-1]:
            times_s = np.interp(codes.frames, other.frames, other.times_s) + beyond * _step(other.times_s)
            return replace(codes, times_s=times_s)
    raise InputError(f"{codes.source}: its frames have no times; give their rate with --fps")


def _times(codes: FrameCodes) -> FloatArray:
    assert codes.times_s is not None
    return codes.times_s


def _step(times_s: FloatArray) -> float:
    return Clock(times_s).step_s if len(times_s) > 1 else 2 * _ROUNDING_S


def _nearest(own_s: FloatArray, times_s: FloatArray) -> IntArray:
    """The index of the nearest frame; -1 beyond half a frame from the first or the last, and in a gap."""
    half, gaps_s = _step(own_s) / 2, Clock(own_s).gaps_s
    edges = np.concatenate([[own_s[0] - half], (own_s[1:] + own_s[:-1]) / 2, [own_s[-1] + half]])
    at = np.searchsorted(edges, times_s + _ROUNDING_S, "right") - 1
    return np.where((at < len(own_s)) & ~_within(times_s, gaps_s - half), at, -1)


def _coded(codes: SpanCodes, timing: Timing) -> list[tuple[float, float]]:
    if codes.coded is not None:
        return codes.coded
    if timing.span is None:
        raise InputError(
            f"{codes.source}: it does not say which part of the recording was coded; "
            "pass --span all, --span annotated or --span START-END, or mark that part `coded`"
        )
    if timing.span == ANNOTATED:
        times_s = [time_s for _, *span in codes.spans for time_s in span]
        return [(min(times_s), max(times_s))] if times_s else []
    return [(-np.inf, np.inf)]


def _even_times(sides: Iterable[tuple[Codes, float]], timing: Timing) -> FloatArray:
    spans = [(codes, shift) for codes, shift in sides if isinstance(codes, SpanCodes)]
    both = " and ".join(str(codes.source) for codes, _ in spans)
    if not timing.fps:
        raise InputError(f"{both}: neither has frames; give the video's rate with --fps")
    ends = [end_s + shift for codes, shift in spans for _, end_s in _coded(codes, timing) if end_s < np.inf]
    ends = [timing.span[1]] if isinstance(timing.span, tuple) else ends
    if not ends:
        raise InputError(f"{both}: neither says how long the recording is; pass --span START-END")
    if max(ends) * timing.fps > MAX_FRAMES:
        raise InputError(f"{both}: {max(ends):g} s is more than the limit of {MAX_FRAMES} frames")
    return np.arange(max(np.ceil((max(ends) - _ROUNDING_S) * timing.fps), 1)) / timing.fps


def _slices(times_s: FloatArray, spans: Iterable[tuple[float, float]]) -> list[slice]:
    limits = np.array(list(spans), float).reshape(-1, 2) - _ROUNDING_S
    return [slice(*ends) for ends in np.searchsorted(times_s, limits).tolist()]


def _within(times_s: FloatArray, spans: Iterable[Any]) -> BoolArray:
    inside = np.zeros(len(times_s), bool)
    for frames in _slices(times_s, spans):
        inside[frames] = True
    return inside


def _from_frames(codes: FrameCodes, rows: IntArray, unit: Action) -> FloatArray:
    values = codes.units[unit].take(rows, axis=0)
    values[rows < 0] = np.nan
    return values


def _from_spans(codes: SpanCodes, times_s: FloatArray, coded: BoolArray, unit: Action) -> FloatArray:
    """Where spans overlap, the highest grade holds. A unit without L or R is on both sides."""
    opposite = {"L": "R", "R": "L"}.get(unit.side)
    own = [span for span in codes.spans if span[0].unit == unit.unit and span[0].side != opposite]
    own.sort(key=lambda span: span[0].intensity or 0)
    values = np.zeros((len(times_s), 2))
    for (action, _, _), frames in zip(own, _slices(times_s, (span[1:] for span in own)), strict=True):
        if action.intensity != 0:
            values[frames] = 1, action.intensity or np.nan
    unseen = _within(times_s, [span[1:] for span in codes.unseen if unit.unit in span[0]])
    values[~coded | (unseen & (values[:, 0] == 0))] = np.nan
    return values
