"""Fitting a unit model to a lab's codes, without a framework: new last layers on the shipped networks."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.linear_model import LogisticRegression

from afa.arrays import FloatArray
from afa.errors import UnavailableError
from afa.units.heads import Heads, inputs_of
from afa.units.model import UnitModel
from afa.units.movement import mirrored
from afa.units.movement_model import REGIONS, Network, Region
from afa.units.scale import TRACE, UNITS, column, stronger_side

MIN_EXAMPLES = 10  # frames with a unit, and without it
_RIDGE = 0.01  # share of each input's mean square
_ROUNDS = 30
_MOST_PICTURES = 2000
_NOVELTY = 0.15  # how far a head may stray from the shipped one, for each feature


def half_faces(region: Region, features: FloatArray, grades: FloatArray) -> tuple[FloatArray, FloatArray]:
    """A network's inputs and targets: the right sides, and then the left ones in the mirror."""
    views = np.vstack([features, mirrored(features)], dtype=np.float32)
    targets = np.vstack([grades[:, 0], grades[:, 1]], dtype=np.float32)
    # A stretch says nothing of a drop. Taught as its absence, 26 would fall as the jaw goes lower.
    targets[targets[:, column(27)] >= TRACE / 2, column(26)] = np.nan
    measured = region.is_measured(views)
    return np.nan_to_num(views[measured][:, region.inputs]), targets[measured][
        :, list(map(column, region.units))
    ]


def refit(shipped: UnitModel, features: FloatArray, pictures: FloatArray, grades: FloatArray) -> UnitModel:
    """Learn `grades` (frames, 2, units) from each frame's movement from rest and its channel `picture`.

    NaN grades are unknown. A unit with fewer than `MIN_EXAMPLES` frames with it or without it is left out; if
    all are, this raises `UnavailableError`.
    """
    assert shipped.heads
    grades = grades.copy()
    grades[..., column(43)] = grades[..., column(45)] = np.fmax(
        grades[..., column(43)], grades[..., column(45)]
    )
    frames = stronger_side(grades)
    learned = np.minimum((frames >= TRACE).sum(axis=0), (frames < TRACE).sum(axis=0)) >= MIN_EXAMPLES
    if not learned.any():
        raise UnavailableError(f"no unit has {MIN_EXAMPLES} frames with it and {MIN_EXAMPLES} without")
    networks = {
        name: _last_layer(shipped.networks[name], region, *half_faces(region, features, grades))
        for name, region in REGIONS.items()
    }
    step = -(-len(grades) // _MOST_PICTURES)
    heads = _heads(shipped.heads, inputs_of(pictures[::step]), grades[::step])
    return UnitModel(tuple(np.array(UNITS)[learned].tolist()), networks, heads)


def _last_layer(network: Network, region: Region, inputs: FloatArray, targets: FloatArray) -> Network:
    """Ridge regression. An unknown grade, or an absent one's depth below 0, is filled in by turns."""
    width = len(network.hidden_bias)
    design = np.hstack([network.activations(inputs), inputs, np.ones((len(inputs), 1), np.float32)])
    gram = (design.T @ design).astype(float)
    factor = cho_factor(gram + np.diag(_RIDGE * gram.diagonal() + 1))
    found = np.zeros(targets.shape, np.float32)
    for _ in range(_ROUNDS):
        filled = np.where(np.isnan(targets) | ((targets == 0) & (found < 0)), found, targets)
        weights = cho_solve(factor, design.T @ filled).astype(np.float32)
        found = design @ weights
    return network._replace(
        units=region.units, output=weights[:width], direct=weights[width:-1], bias=weights[-1]
    )


def _heads(shipped: Heads, inputs: FloatArray, grades: FloatArray) -> Heads:
    """A logistic regression for each unit, on the shipped logit and, more timidly, on the features."""
    presence = shipped.presence.copy()
    inputs, grades = inputs.reshape(-1, inputs.shape[-1]), grades.reshape(-1, len(UNITS))
    for at, own in enumerate(grades.T):
        known = np.isfinite(own + inputs.sum(axis=1))
        present = own[known] >= TRACE
        if min(present.sum(), (~present).sum()) >= MIN_EXAMPLES:
            basis = np.column_stack([presence[:, at], _NOVELTY * np.eye(len(presence))[:, :-1]])
            fitted = LogisticRegression(solver="newton-cholesky").fit(inputs[known] @ basis, present)
            presence[:, at] = basis @ fitted.coef_[0]
            presence[-1, at] += fitted.intercept_[0]
    return shipped._replace(presence=presence)
