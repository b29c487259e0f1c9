"""The shipped model's figures on the portraits that it never learned from, which are model-labelled."""

from pathlib import Path
from typing import Any

import numpy as np

from afa.arrays import FloatArray
from afa.coding.coder import Coder
from afa.coding.measuring import measure_recording
from afa.formats.documents import write_json
from afa.formats.frame_table import INTENSITIES
from afa.training.portraits import Portrait, read_portraits
from afa.units.scale import TRACE, UNITS
from afa.workers import one_thread

_FEWEST_FACES = 15  # with a unit, for it to be scored


def score_test_split(labels: Path, pictures: Path, share: float, path: Path) -> None:
    portraits = [own for own in read_portraits(labels, pictures) if own.split == "test"][:: round(1 / share)]
    with one_thread():
        coders = (Coder.of(measure_recording([own.picture])) for own in portraits)
        found = np.array([next(coder.blocks())[0, INTENSITIES] for coder in coders])
    write_json(path, {"labels": "model-labelled", "portraits": len(portraits)} | figures(portraits, found))


def figures(portraits: list[Portrait], found: FloatArray) -> dict[str, Any]:
    """A doubtful or hidden unit is not scored, and an empty one counts as absent."""
    grades, doubtful = (
        np.array([own.grades for own in portraits]),
        np.array([own.doubtful for own in portraits]),
    )
    true, said = np.where(doubtful, np.nan, grades), found >= TRACE
    f1, correlations = {}, []
    for unit, own, guess, graded in zip(UNITS, true.T, said.T, np.nan_to_num(found.T), strict=True):
        if (present := own > 0).sum() >= _FEWEST_FACES:
            f1[f"AU{unit:02}"] = (
                2 * (present & guess).sum() / (present.sum() + (guess & ~np.isnan(own)).sum())
            )
            if unit != 43:  # it has no grades
                correlations.append(np.corrcoef(own[present], graded[present])[0, 1])
    is_scorable = np.array([np.isfinite(own.hidden).all() for own in portraits])
    shares = {
        "f1": list(f1.values()),
        "intensity_r": correlations,
        "false_at_rest": said[(true == 0).all(axis=1)].any(axis=1),
        "measured": np.isfinite(found[np.isfinite(true)]),
        "hidden_empty": np.isnan(found[np.isnan(grades) & is_scorable[:, None]]),
    }
    means = {name: round(float(np.mean(values)), 3) for name, values in shares.items() if len(values)}
    return means | {"f1_by_unit": {name: round(float(value), 3) for name, value in f1.items()}}
