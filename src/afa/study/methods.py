"""The methods that a study compares: what each measures in a region, and how it classifies."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from afa.arrays import FloatArray, IntArray
from afa.errors import InputError
from afa.face.points import NAMES, indices, part_indices
from afa.recognition.discriminant import GaussianDiscriminant
from afa.study.measured import Arrays
from afa.study.protocol import MethodName, Protocol, RegionName

PAPER_A_POINTS: dict[RegionName, IntArray] = {
    "brow": part_indices("brow"),
    "eye": part_indices("eye"),
    "smile": part_indices("eye"),
    "mouth": np.concatenate([part_indices("mouth"), indices("nostril_wing", "nostril_base")]),
}


class Method(NamedTuple):
    measured_by: str  # the rule whose output it reads
    features: Callable[[Arrays, RegionName], FloatArray]  # raises InputError if the region was not measured
    classifier: Callable[[Protocol], Any]  # a new estimator, with fit, predict_proba and classes_


def displacement(aligned: FloatArray, points: IntArray) -> FloatArray:
    """Movement of some points since the first frame, shape (frames, 2 * points): the papers' vector D."""
    moved = aligned[:, points] - aligned[0, points]
    if np.isnan(moved).any():
        frame, point, _ = np.argwhere(np.isnan(moved))[0]
        raise InputError(f"{NAMES[points[point]]} is lost at the sequence's frame {frame + 1}")
    return moved.reshape(len(moved), -1)


def _discriminant(protocol: Protocol) -> GaussianDiscriminant:
    return GaussianDiscriminant(protocol.covariance, protocol.priors)


METHODS: dict[MethodName, Method] = {
    "points_dfa": Method(
        "track",
        lambda arrays, region: displacement(arrays["aligned"], PAPER_A_POINTS[region])[-1],
        _discriminant,
    ),
}
