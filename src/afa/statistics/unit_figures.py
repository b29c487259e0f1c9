"""The figures that `afa agree` gives for a unit, and why any of them is undefined."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from afa.arrays import FloatArray
from afa.statistics.agreement import kappa
from afa.statistics.reliability import Tally, f1, icc_3_1, pooled
from afa.statistics.resampling import interval, resampled_totals

MIN_RESAMPLED = 5  # with fewer people, an interval says more about the method than about the coders
RESAMPLES = 1000
FIGURES = (
    "prevalence_a", "prevalence_b", "kappa", "kappa_tolerant", "f1", "icc", "icc_frames",
    "events_a", "events_b", "events_matched", "event_f1", "onset_error_s", "onset_lag_s",
)  # fmt: skip
_RESAMPLED: dict[str, tuple[Callable[[Any], FloatArray], str]] = {
    "kappa": (kappa, "table"),
    "f1": (f1, "table"),
    "icc": (icc_3_1, "moments"),
}
LIMITS = tuple(f"{name}_{end}" for name in _RESAMPLED for end in ("low", "high"))


def figures(tallies: Sequence[Tally]) -> dict[str, Any]:
    """Pooled over people, a tally each. What is undefined is None, and `undefined` has the reasons."""
    total = pooled(tallies)
    table, lags, (events_a, events_b, matched) = total.table, total.onset_lags_s, total.events.tolist()
    frames = int(table.sum())
    found: dict[str, Any] = dict.fromkeys(FIGURES + LIMITS) | {"frames": frames}
    if not frames:
        return found | {"undefined": "no frame is coded by both"}
    values = {
        "prevalence_a": table[1].sum() / frames,
        "prevalence_b": table[:, 1].sum() / frames,
        "kappa": kappa(table),
        "kappa_tolerant": kappa(total.tolerant_table),
        "f1": f1(table),
        "icc": icc_3_1(total.moments),
        "event_f1": 2 * matched / (events_a + events_b) if events_a + events_b else np.nan,
        "onset_error_s": np.median(np.abs(lags)) if matched else np.nan,
        "onset_lag_s": np.median(lags) if matched else np.nan,
    }
    found |= {name: float(value) for name, value in values.items() if np.isfinite(value)}
    found |= {"events_a": events_a, "events_b": events_b, "events_matched": matched}
    found |= {"icc_frames": int(total.moments[0, 0])}
    return found | _limits(tallies, found) | {"undefined": "; ".join(_reasons(found))}


def _reasons(found: dict[str, Any]) -> list[str]:
    reasons = []
    if found["f1"] is None:
        reasons.append("kappa, F1, events: neither side finds the unit")
    elif found["kappa"] is None:
        reasons.append("kappa: both sides find the unit on every frame")
    elif not found["events_matched"]:
        reasons.append("onset: no events match")
    if found["icc"] is None:
        reasons.append(
            f"ICC: {'intensity never varies' if found['icc_frames'] else 'a side gives no intensity'}"
        )
    return reasons


def _limits(tallies: Sequence[Tally], found: dict[str, Any]) -> dict[str, float]:
    """95% intervals from resampling people: the frames of one are not independent."""
    limits = {}
    for name, (figure, part) in _RESAMPLED.items():
        counts = [own for tally in tallies if (own := getattr(tally, part)).any()]
        if found[name] is None or len(counts) < MIN_RESAMPLED:
            continue
        if ends := interval(figure(resampled_totals(np.array(counts), resamples=RESAMPLES, seed=0))):
            limits[f"{name}_low"], limits[f"{name}_high"] = ends
    return limits
