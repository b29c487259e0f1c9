"""The unit model in a study: trained, tested by person, and asked for each display's timing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from afa.arrays import FloatArray
from afa.coding.coder import Coder
from afa.coding.curves import Course
from afa.coding.events import cell, find_events
from afa.coding.resting import baseline_of
from afa.errors import InputError, UnavailableError
from afa.facs.notation import parse_code
from afa.formats.tracks import Measurements
from afa.formats.truth import read_true_grades
from afa.formats.unit_model import Provenance, load_model
from afa.statistics.resampling import interval
from afa.statistics.splits import person_folds
from afa.study.jobs import Spec
from afa.study.scores import Result, Scoring, attempt
from afa.training.fitting import refit
from afa.units.model import UnitModel
from afa.units.movement import describe
from afa.units.scale import TRACE, UNITS, column, grades_of_code, stronger_side

_CLOSED = [column(43), column(45)]
_MOST_FRAMES = 20_000  # to train on. More would only take memory and time


@dataclass(frozen=True)
class Display:
    """A measured sequence and what is known of its units."""

    sequence: str
    subject: str
    tracks: Measurements
    features: FloatArray
    targets: FloatArray  # (frames, sides, units); NaN where unknown
    coded: FloatArray  # (units,): 1 if the code has it, 0 if not, NaN if it was not looked for
    apex_grades: FloatArray  # (units,): NaN unless a true level or a coder's letter gives one
    has_truth: bool


def display_of(row: Spec, tracks: Measurements, truth: Path | None) -> Display:
    """Without true levels, the last frame has the code's grades and the first is at rest."""
    code = parse_code(row["facs"])
    at_apex, frames = grades_of_code(code, row["coded_units"]), len(tracks.whole.track.frames)
    coded = np.where(np.isnan(stronger_side(at_apex)), np.nan, stronger_side(at_apex) >= TRACE)
    if truth:
        targets = read_true_grades(truth)[row["first_frame"] - 1 :][:frames]
        if len(targets) != frames:
            raise InputError(f"{truth}: it has fewer frames than sequence {row['sequence']}")
        apex_grades = stronger_side(targets)[-1]
    else:
        targets = np.full((frames, *at_apex.shape), np.nan, np.float32)
        targets[0], targets[-1] = 0 * at_apex, at_apex
        lettered = {action.unit for action in code if action.intensity}
        apex_grades = np.where([unit in lettered for unit in UNITS], stronger_side(at_apex), np.nan)
    described = describe(tracks.whole)
    return Display(
        row["sequence"],
        row["subject"],
        tracks,
        described - described[0],
        targets,
        coded,
        apex_grades,
        bool(truth),
    )


def sequence_coder(tracks: Measurements, model: UnitModel, provenance: Provenance) -> Coder:
    """What `afa code --neutral 1` reports of a sequence."""
    return Coder(tracks, {0: baseline_of(tracks.whole, tracks.whole.at([0]))}, model, provenance)


def fit(displays: list[Display], min_sequences: int) -> UnitModel:
    """A unit that under `min_sequences` show is left out, however many frames they have."""
    if not displays:
        raise UnavailableError("no coded sequence was measured")
    known = [~np.isnan(display.targets).all(axis=(1, 2)) for display in displays]
    if (share := _MOST_FRAMES / max(sum(map(np.count_nonzero, known)), 1)) < 1:
        rng = np.random.default_rng(0)
        known = [rows & (rng.random(rows.size) < share) for rows in known]
    features = np.concatenate([display.features[rows] for display, rows in zip(displays, known, strict=True)])
    targets = np.concatenate([display.targets[rows] for display, rows in zip(displays, known, strict=True)])
    shown = np.sum([(display.targets >= TRACE).any(axis=(0, 1)) for display in displays], axis=0)
    targets[..., shown < min_sequences] = np.nan
    pictures = [
        display.tracks.whole.channels["picture"][rows] for display, rows in zip(displays, known, strict=True)
    ]
    return refit(load_model()[0], features, np.concatenate(pictures), targets)


def study_units(
    corpus: list[Display], test_on: list[Display] | None, *, folds: int, scoring: Scoring
) -> tuple[Result, list[Result], UnitModel]:
    """The figures, the timing of each coded unit, and the model of the whole corpus."""
    whole = fit(corpus, scoring.min_cases_for_kappa)
    people = np.array([display.subject.casefold() for display in corpus])
    timings, known = list[Result](), set(people.tolist())

    @cache
    def fold_of() -> dict[str, int]:
        fold = person_folds(np.zeros(len(people)), people, folds=folds, seed=scoring.seed)
        return dict(zip(people.tolist(), fold.tolist(), strict=True))

    @cache
    def without(fold: int) -> UnitModel:
        others = [display for display in corpus if fold_of()[display.subject.casefold()] != fold]
        return fit(others, scoring.min_cases_for_kappa)

    def unseen_by(display: Display) -> UnitModel:
        return without(fold_of()[who]) if (who := display.subject.casefold()) in known else whole

    def scored(
        name: str, displays: list[Display], model_for: Callable[[Display], UnitModel] = unseen_by
    ) -> Result:
        if not displays:
            raise UnavailableError("no coded sequence was measured")
        courses = [
            sequence_coder(own.tracks, model_for(own), Provenance("", False)).course() for own in displays
        ]
        own: list[Result] = [
            {"set": name} | row for pair in zip(displays, courses, strict=True) for row in _timing(*pair)
        ]
        timings.extend(own)
        late = [
            abs(row["onset_frame"] - row["true_onset_frame"])
            for row in own
            if row.get("true_onset_frame") and row.get("onset_frame")
        ]
        onsets = {"median_onset_error_frames": float(np.median(late)) if late else None}
        return _score(displays, np.array(list(map(_at_apex, courses))), scoring) | onsets

    graded = any(np.isfinite(display.apex_grades).any() for display in corpus)
    result: Result = {
        "trained_on": "true levels"
        if any(d.has_truth for d in corpus)
        else "graded codes"
        if graded
        else "ungraded codes",
        "units": list(whole.units),
        "left_out": [unit for unit in UNITS if unit not in whole.units],
        "by_subject": attempt(lambda: scored("by_subject", corpus)),
        "shipped": attempt(lambda: scored("shipped", corpus, lambda _: load_model()[0])),
    }
    if test_on is not None:
        result["test_on"] = attempt(lambda: scored("test_on", test_on))
    return result, timings, whole


def _at_apex(course: Course) -> FloatArray:
    """The last frame's grades. A sequence may end before a closure has shown itself to be 43 or 45."""
    grades = np.full(len(UNITS), np.nan)
    if (curves := course.faces.get(0)) and curves.places[-1] == course.frames - 1:
        grades = curves.grades()[-1, : len(UNITS)]
    grades[_CLOSED] = grades[_CLOSED].max()
    return grades


def _timing(display: Display, course: Course) -> Iterator[Result]:
    """Of each coded unit that the model knows: its strongest event, or no figures if it was missed."""
    events, start_s = find_events(course), course.times_s[0]
    for unit in np.array(UNITS)[display.coded == 1].tolist():
        if unit not in course.faces[0].peaks:
            continue
        row: Result = {"sequence": display.sequence, "subject": display.subject, "unit": unit}
        if own := [event for event in events if event.unit == unit]:
            event = max(own, key=lambda event: event.peak)
            row |= {"onset_frame": event.onset_frame, "apex_frame": event.apex_frame}
            for name, time_s in (("onset_s", event.onset), ("apex_s", event.apex)):
                row[name] = None if time_s is None else cell(time_s - start_s, 3)
            row |= {"peak": event.peak, "speed_per_s": event.speed}
        if display.has_truth and (true := stronger_side(display.targets)[:, column(unit)] >= TRACE).any():
            row["true_onset_frame"] = int(true.argmax()) + 1
        yield row


def _score(displays: list[Display], found: FloatArray, scoring: Scoring) -> Result:
    """Presence and intensity at the apex. All are sums over people, so that people can be resampled."""
    coded, true = np.array([d.coded for d in displays]), np.array([d.apex_grades for d in displays])
    shown, absent, said = (coded == 1) & np.isfinite(found), coded == 0, found >= TRACE
    x, y = (np.where(shown & np.isfinite(true), grades, 0).astype(float) for grades in (found, true))
    terms = [shown & said, absent & said, shown, shown & np.isfinite(true), x, y, x * x, y * y, x * y]
    ids, person = np.unique([display.subject for display in displays], return_inverse=True)
    by_person = np.zeros((len(ids), len(UNITS), len(terms)))
    np.add.at(by_person, person, np.stack(terms, axis=-1))
    sums, resampled = by_person.sum(axis=0), scoring.resampled(by_person)

    counts = zip(UNITS, sums[:, :3].astype(int).tolist(), strict=True)
    by_unit: dict[int, Result] = {
        u: {"n": n, "found": hits, "false": false} for u, (hits, false, n) in counts if n
    }
    result: Result = {"n": len(displays)}
    for name, figure, cases in (("f1", _f1, sums[:, 2]), ("intensity_r", _correlation, sums[:, 3])):
        given = (cases >= scoring.min_cases_for_kappa) & np.isfinite(figure(sums))
        for unit, row in by_unit.items():
            row[name] = float(figure(sums)[column(unit)]) if given[column(unit)] else None
        if given.any():
            spread = interval(figure(resampled)[:, given].mean(axis=1))
            result |= {name: float(figure(sums)[given].mean()), f"{name}_interval": spread}
        else:
            lacking = "cases" if name == "f1" else "cases with true levels or graded codes"
            result |= {
                name: None,
                f"{name}_unavailable": f"no unit has {scoring.min_cases_for_kappa} {lacking}",
            }
    return result | {"by_unit": by_unit}


def _f1(sums: FloatArray) -> FloatArray:
    hits, false, shown = np.moveaxis(sums[..., :3], -1, 0)
    with np.errstate(invalid="ignore"):
        return 2 * hits / (hits + false + shown)


def _correlation(sums: FloatArray) -> FloatArray:
    n, x, y, xx, yy, xy = np.moveaxis(sums[..., 3:], -1, 0)
    spread = (n * xx - x * x) * (n * yy - y * y)
    return (n * xy - x * y) / np.sqrt(np.where(spread > 1e-9, spread, np.nan))
