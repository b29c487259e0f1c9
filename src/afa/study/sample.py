"""A corpus as the paper describes its own: the sample, and how well coders and markers agree."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from afa.errors import UnavailableError
from afa.face.points import canthus_distance
from afa.face.standard import CANTHUS_PX
from afa.facs.classes import RegionClasses, Rule
from afa.facs.notation import units_of, unseen_in
from afa.statistics.agreement import confusion_by_person, kappa, marking_agreement
from afa.statistics.resampling import interval
from afa.study.measured import Arrays
from afa.study.scores import ALWAYS_ASKED, Result, Scoring, attempt, group_of, score

Row = dict[str, Any]  # sequence, subject, traits, facs, facs_2, coded_units


def describe_sample(rows: list[Row], tracks: list[Arrays | str]) -> Result:
    kept = [track for track in tracks if not isinstance(track, str)]
    people, traits = np.array([row["subject"] for row in rows]), [row["traits"] for row in rows]
    stated = sorted({trait for of_row in traits for trait in of_row})

    def shares(trait: str) -> Result:
        return {"people": dict(sorted(Counter(group_of(people, traits, trait).values()).items()))}

    periods = np.concatenate([[], *(np.diff(track["time_s"]) for track in kept)])
    periods = periods[np.isfinite(periods)]
    typed = (row.get("age", "").replace(",", ".") for row in traits)
    ages = [float(age) for age in typed if re.fullmatch(r"\d+\.?\d*(e\+?0?\d)?", age)]
    return {
        "subjects": len(set(people)),
        "sequences": len(rows),
        "sequences_kept": len(kept),
        "sequences_uncoded": sum(row["facs"] is None for row in rows),
        "marked_automatically": sum(bool(track["marked_automatically"]) for track in kept),
        "mean_frames": float(np.mean([len(track["time_s"]) for track in kept])) if kept else None,
        "frames_per_second": round(1 / float(np.median(periods)), 2) if len(periods) else None,
        "frame_sizes": dict(Counter("{}×{}".format(*track["size"]) for track in kept).most_common()),
        "age_years": [min(ages), max(ages)] if ages else None,
        "traits": {
            trait: attempt(partial(shares, trait)) for trait in dict.fromkeys([*ALWAYS_ASKED, *stated])
        },
    }


def marking_reliability(tracks: list[Arrays | str], markings: Sequence[str] = ()) -> Result:
    """Mean error and Pearson r, across and down, over the first frames that were marked twice.

    `markings` has each sequence's `second_marking`.
    """
    marked_apart, alone = markings.count("apart"), markings.count("alone")
    twice = [track for track in tracks if not isinstance(track, str) and "marks_2" in track]
    if not twice:
        raise UnavailableError(
            "the two markers marked different frames"
            if marked_apart
            else "only the second marker has saved marks"
            if alone
            else "no sequence has a second set of marks (the column marks_2)"
        )
    first, second = (np.array([track[name] for track in twice]) for name in ("marks", "marks_2"))
    error, r = marking_agreement(first, second)
    to_paper_scale = np.array([CANTHUS_PX / canthus_distance(marks) for marks in first])[:, None, None]
    scaled_error, _ = marking_agreement(first * to_paper_scale, second * to_paper_scale)
    result: Result = {
        "frames": len(twice),
        "left_out_for_different_frames": marked_apart,
        "left_out_for_no_first_marker": alone,
        "marked_on_the_review_page": markings.count("paired"),
        "mean_error_px": _by_axis(scaled_error),
        "mean_error_own_px": _by_axis(error),
    }
    if len(twice) < 3 or not np.isfinite(r).all():
        return result | {
            "pearson_r": None,
            "pearson_r_unavailable": "it needs three frames whose marks differ",
        }
    return result | {"pearson_r": _by_axis(r)}


def _by_axis(pair: Any) -> dict[str, float]:
    return {"x": float(pair[0]), "y": float(pair[1])}


def coder_agreement(
    rows: list[Row], regions: dict[str, RegionClasses], rule: Rule, scoring: Scoring
) -> Result:
    """Kappa for the presence of each unit, their mean, and kappa for each region's classes."""
    twice = [row for row in rows if row["facs"] is not None and row["facs_2"] is not None]
    if not twice:
        raise UnavailableError("no sequence has a second coder's code (the column facs_2)")
    people = np.array([row["subject"] for row in twice])
    codes = [(units_of(row["facs"]), units_of(row["facs_2"])) for row in twice]
    coded = [None if row["coded_units"] is None else frozenset(row["coded_units"]) for row in twice]

    by_unit, resampled = dict[int, Result](), []
    for unit in sorted(set().union(*(first | second for first, second in codes))):
        states = ["present", "absent", "unknown"]
        first, second = np.array(
            [
                ["unknown"] * 2
                if (known is not None and unit not in known) or any(unit in unseen_in(code) for code in pair)
                else [states[unit not in code] for code in pair]
                for pair, known in zip(codes, coded, strict=True)
            ]
        ).T
        by_person = confusion_by_person(first, second, states, people)[:, :2, :2]
        table = by_person.sum(axis=0)
        by_unit[unit] = dict(
            zip(("both", "first_only", "second_only", "neither"), table.ravel().tolist(), strict=True)
        )
        # Either coder's count will do: a unit that only one of them sees is a disagreement, not a rarity.
        enough = scoring.gives_kappa(table) or scoring.gives_kappa(table.T)
        by_unit[unit]["kappa"] = float(kappa(table)) if enough else None
        if enough:
            resampled.append(kappa(scoring.resampled(by_person)))

    def of_region(classes: RegionClasses) -> Result:
        labels = [
            [classes.label(code, rule=rule, coded=known).label or "none" for code in pair]
            for pair, known in zip(codes, coded, strict=True)
        ]
        first, second = np.array(labels).T
        either = (first != "none") | (second != "none")
        return score(first[either], second[either], people[either], [*classes.classes, "none"], scoring)

    result: Result = {"double_coded": len(twice), "double_coded_percent": 100 * len(twice) / len(rows)}
    if resampled:
        result["mean_kappa"] = float(
            np.mean([unit["kappa"] for unit in by_unit.values() if unit["kappa"] is not None])
        )
        result["mean_kappa_interval"] = interval(np.mean(resampled, axis=0))
    else:
        reason = f"no unit is both present and absent in {scoring.min_cases_for_kappa} double-coded sequences"
        result |= {"mean_kappa": None, "mean_kappa_unavailable": reason}
    by_region = {name: attempt(partial(of_region, classes)) for name, classes in regions.items()}
    return result | {"by_unit": by_unit, "by_region": by_region}
