"""The clinical measures of summary.csv. docs/outputs.md defines each, with its source."""

from collections.abc import Callable
from typing import Any

import numpy as np

from afa.analysis.gestures import swings
from afa.arrays import BoolArray, FloatArray, IntArray
from afa.coding.curves import Course, Curves, channel
from afa.coding.events import cell
from afa.statistics.runs import runs
from afa.units.scale import LIDS, SIDES, TRACE

AWAY_DEGREES = 15  # from the camera
_STRIDE_S = 1 / 15  # over which speed is taken, so that jitter does not grow with the frame rate
_NOT_EXPRESSIVE = (25, 26, *LIDS)  # speech and blinks
_GESTURES = {"nods": (0, 2), "shakes": (1, 3)}  # the axis, and the fewest strokes: a glance aside takes two
_OF_SIDE: dict[str, tuple[str, Callable[[FloatArray], Any]]] = {
    "eye_opening": ("eye_opening", np.median),
    "eye_opening_min": ("eye_opening", np.min),
    "brow_excursion": ("brow_excursion", np.max),
    "lip_excursion": ("lip_excursion", np.max),
}
CLINICAL_COLUMNS = (
    *("expressivity", "head_speed", "nods", "nods_per_min", "shakes", "shakes_per_min"),
    *("gaze_measured_s", "looking_away_s", "looking_away"),
    *(f"{side}_{name}" for name in _OF_SIDE for side in SIDES),
)


class Clinical:
    """One face's measures on each of its rows, from which those of any interval are summed."""

    def __init__(self, curves: Curves, course: Course) -> None:
        self._is_timed = course.is_timed
        units = [channel(unit) for unit in curves.peaks if unit not in _NOT_EXPRESSIVE]
        grades = (curves.grades(channels=unit) for unit in units)
        self._expressivity = sum(
            (own * (own >= TRACE) for own in grades), np.full(len(curves.rows), 0 if units else np.nan)
        )
        self._away = _is_away(curves)
        self._sides = {name: curves.rows[name].astype(np.float32) for name, _ in _OF_SIDE.values()}
        self._speed = np.full(len(curves.rows), np.nan)
        self._begins = {name: np.zeros(len(curves.rows), bool) for name in _GESTURES}
        pose, times_s = curves.rows["turn"], course.times_s[curves.places]
        for rows in _stretches(curves, course, np.isfinite(pose[:, 0])) if course.is_timed else ():
            turns = np.unwrap(pose[rows], axis=0)
            self._speed[rows] = _speeds(times_s[rows], turns)
            for name, (axis, fewest) in _GESTURES.items():
                degrees, across = np.degrees(turns[:, [axis, 1 - axis]].T)
                self._begins[name][rows][list(swings(times_s[rows], degrees, across, fewest))] = True
            for name in ("brow_excursion", "lip_excursion"):  # one frame's slip is not the greatest excursion
                own = self._sides[name][rows]
                own[1:-1] = np.median([own[:-2], own[1:-1], own[2:]], axis=0)

    def figures(self, rows: IntArray, weights: FloatArray) -> dict[str, Any]:
        """Of some rows, each weighted by the time that it lasts."""
        seconds = 1 if self._is_timed else np.nan

        def mean(values: FloatArray) -> tuple[Any, Any]:
            """And the weight of the rows that have a value."""
            known = np.isfinite(own := values[rows])
            total = weights[known].sum()
            return own[known] @ weights[known] / total if total else np.nan, total

        (speed, moving_s), (away, gazing_s) = mean(self._speed), mean(self._away)
        found = {"expressivity": mean(self._expressivity)[0], "head_speed": speed, "looking_away": away}
        found |= {"gaze_measured_s": gazing_s * seconds, "looking_away_s": away * gazing_s * seconds}
        counts = {
            name: int(begins[rows].sum()) if moving_s else None for name, begins in self._begins.items()
        }
        found |= {
            f"{name}_per_min": np.nan if count is None else 60 * count / moving_s
            for name, count in counts.items()
        }
        for name, (source, figure) in _OF_SIDE.items():
            for side, own in zip(SIDES, self._sides[source][rows].T, strict=True):
                known = own[np.isfinite(own)]
                found[f"{side}_{name}"] = round(float(figure(known)), 1) if len(known) else np.nan
        return {name: cell(value) for name, value in found.items()} | counts


def _stretches(curves: Curves, course: Course, measured: BoolArray) -> list[slice]:
    """Of two or more rows that are measured, and whose frames follow each other."""
    linked = measured[:-1] & measured[1:] & (np.diff(curves.places) == 1)
    linked &= ~course.clock.after_gap[curves.places[1:]]
    return [slice(start, stop + 1) for start, stop in runs(linked).tolist()]


def _speeds(times_s: FloatArray, turns: FloatArray) -> FloatArray:
    """In degrees a second, about whichever axis the head turns."""
    starts_s, ends_s = ((times_s + way * _STRIDE_S / 2).clip(times_s[0], times_s[-1]) for way in (-1, 1))
    pitch, yaw, roll = (
        np.interp(ends_s, times_s, own) - np.interp(starts_s, times_s, own) for own in turns.T
    )
    squares = pitch**2 + yaw**2 + roll**2 + 2 * np.sin(turns[:, 1]) * pitch * roll
    return np.degrees(np.sqrt(squares.clip(0))) / np.maximum(ends_s - starts_s, 1e-6)


def _is_away(curves: Curves) -> FloatArray:
    """1 or 0, and NaN where there is no gaze."""
    lines = np.column_stack(
        [np.tan(curves.bearings("gaze_angle_x", "gaze_angle_y")), -np.ones(len(curves.rows))]
    )
    to_camera = -curves.bearings("pose_Tx", "pose_Ty", "pose_Tz")
    cosines = np.vecdot(lines, to_camera) / np.linalg.norm(lines, axis=1) / np.linalg.norm(to_camera, axis=1)
    return np.where(np.isnan(cosines), np.nan, cosines < np.cos(np.radians(AWAY_DEGREES)))
