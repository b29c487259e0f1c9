"""Tuning the shipped model to a lab's codes, for each unit where that is better on people left out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from afa.arrays import FloatArray, IntArray
from afa.statistics.agreement import kappa
from afa.statistics.resampling import resampled_totals
from afa.statistics.runs import runs
from afa.units.model import UnitModel
from afa.units.postprocessing import postprocess
from afa.units.scale import TRACE, column, stronger_side
from afa.units.tuning import CUE_COUNT, Cues, Tuning

FEWEST_PEOPLE, FEWEST_EVENTS = 3, 10  # with the unit
LEAST_GAIN, LEAST_KAPPA = 0.02, 0.2
SURE = 0.9  # the share of resamples of people in which it must gain
_FOLDS = 5
_MOST_FRAMES = 4000  # that one fit sees
_INDEPENDENT = 0.1  # the worth of a frame, which is much like its neighbours
_NOVELTY = 0.1  # how far the picture's features may count, beside the shipped model's cues


class Stretch(NamedTuple):
    """Consecutive frames of one face."""

    person: str
    times_s: FloatArray
    cues: Cues
    codes: Mapping[int, FloatArray]  # by unit: presence and intensity (frames, 2), NaN where not given


class Verdict(NamedTuple):
    """On one unit. 43 stands for any closure of the eyes."""

    unit: int
    people: int  # who show it
    events: int
    before: float  # kappa by frame
    after: float  # the same of a tuning, on people whom it had not seen; NaN if none was tried
    kept_because: str  # empty if the tuning is taken


def tuned(shipped: UnitModel, stretches: Sequence[Stretch]) -> tuple[UnitModel, list[Verdict]]:
    names = sorted({stretch.person for stretch in stretches})
    person = np.concatenate([np.full(len(own.times_s), names.index(own.person)) for own in stretches])
    cues = Cues(*map(np.concatenate, zip(*(own.cues for own in stretches), strict=True)))
    units = sorted({unit for own in stretches for unit in own.codes} & {*shipped.units})
    codes = {
        unit: np.concatenate(
            [own.codes.get(unit, np.full((len(own.times_s), 2), np.nan)) for own in stretches]
        )
        for unit in units
    }
    counts = {unit: (len(set(person[own[:, 0] == 1])), _events(own[:, 0])) for unit, own in codes.items()}
    tried = [
        unit
        for unit, (people, events) in counts.items()
        if people >= FEWEST_PEOPLE and events >= FEWEST_EVENTS
    ]

    def without(fold: int | None) -> UnitModel:
        fits = {
            unit: _fit(cues, unit, codes[unit], np.flatnonzero(person % _FOLDS != fold)) for unit in tried
        }
        return replace(shipped, tunings={unit: tuning for unit, tuning in fits.items() if tuning})

    models = [without(fold) for fold in range(min(_FOLDS, len(names)))]
    before = np.concatenate([_reported(shipped, own) for own in stretches])
    after = np.concatenate([_reported(models[names.index(own.person) % _FOLDS], own) for own in stretches])
    verdicts = []
    for unit in units:
        old, new = (_tables(person, codes[unit][:, 0], own[:, column(unit)]) for own in (before, after))
        kappas = float(kappa(old.sum(axis=0))), float(kappa(new.sum(axis=0))) if unit in tried else np.nan
        verdicts.append(
            Verdict(unit, *counts[unit], *kappas, _objection(old, new) if unit in tried else "few codes")
        )
    tried = [verdict.unit for verdict in verdicts if not verdict.kept_because]
    return without(None), verdicts


def _events(presence: FloatArray) -> int:
    return len(runs(presence == 1))


def _fit(cues: Cues, unit: int, codes: FloatArray, rows: IntArray) -> Tuning | None:
    """On the side that shows the unit more. None if those rows have it always or never."""
    both = cues.of_unit(unit)
    own = both[np.arange(len(both)), np.nan_to_num(both[..., 1], nan=-1).argmax(axis=1)]
    rows = rows[np.isfinite(own[rows].sum(axis=1) + codes[rows, 0])]
    # Frames with the unit may be rare, so each kind is thinned by itself and weighted back.
    kinds = [rows[codes[rows, 0] == present] for present in (0, 1)]
    if not all(map(len, kinds)):
        return None
    steps = [-(-2 * len(kind) // _MOST_FRAMES) for kind in kinds]
    rows = np.concatenate([kind[::step] for kind, step in zip(kinds, steps, strict=True)])
    inputs, present = np.hstack([own[rows], _NOVELTY * cues.picture[rows, :-1]]), codes[rows, 0].astype(int)
    fitted = LogisticRegression(solver="newton-cholesky").fit(
        inputs.astype(float), present, _INDEPENDENT * np.take(steps, present)
    )
    presence = np.concatenate(
        [fitted.coef_[0, :CUE_COUNT], _NOVELTY * fitted.coef_[0, CUE_COUNT:], fitted.intercept_]
    )
    size = np.eye(CUE_COUNT + 1)[0]  # the shipped one
    if len(lettered := rows[codes[rows, 1] >= TRACE]) * _INDEPENDENT >= FEWEST_EVENTS:
        change = Ridge(1 / _INDEPENDENT).fit(own[lettered], codes[lettered, 1] - own[lettered, 0])
        size += np.append(change.coef_, change.intercept_)
    return Tuning(presence.astype(np.float32), size.astype(np.float32))


def _reported(model: UnitModel, stretch: Stretch) -> FloatArray:
    """Grades (frames, units) as `afa code` would write them, with 45 counted into 43."""
    grades = stronger_side(postprocess(model.grades_from(stretch.cues), stretch.times_s))
    grades[:, column(43)] = np.fmax(grades[:, column(43)], grades[:, column(45)])
    return grades


def _tables(person: IntArray, coded: FloatArray, grades: FloatArray) -> IntArray:
    """Counts of frames (people, coder's presence, model's presence)."""
    known = np.isfinite(coded + grades)
    cells = 4 * person[known] + 2 * coded[known].astype(int) + (grades[known] >= TRACE)
    return np.bincount(cells, minlength=4 * (person.max() + 1)).reshape(-1, 2, 2)


def _objection(old: IntArray, new: IntArray) -> str:
    before, after = kappa(old.sum(axis=0)), kappa(new.sum(axis=0))
    if not after >= before + LEAST_GAIN:
        return "no better"
    if after < LEAST_KAPPA:
        return "the codes do not follow the face"
    drawn = [kappa(resampled_totals(own, resamples=1000, seed=0)) for own in (old, new)]
    return "" if np.mean(drawn[1] > drawn[0]) >= SURE else "better on too few people"
