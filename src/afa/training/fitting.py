"""Fitting the unit model, by Adam. scikit-learn's networks cannot leave unknown targets out of the loss."""

from typing import NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray
from afa.errors import UnavailableError
from afa.units.model import REGIONS, Network, UnitModel
from afa.units.movement import IS_APPEARANCE, mirrored
from afa.units.scale import TRACE, UNITS, column, stronger_side

MIN_EXAMPLES = 10  # frames with a unit, and without it
LEARNING_RATE = 0.006


class Schedule(NamedTuple):
    """The defaults suit a study, which trains once for each fold."""

    steps: int = 900
    batch: int = 128
    width: int = 48  # of the hidden layer
    noise: float = 0.25  # added to each input, in its own SDs
    decay: float = 0.05  # of the weights
    seed: int = 0


def train(features: FloatArray, grades: FloatArray, schedule: Schedule = Schedule()) -> UnitModel:  # noqa: B008
    """Learn `grades` (frames, 2, units) from `features` (frames, FEATURE_COUNT). NaN grades are unknown.

    The time depends on the schedule, and hardly on the number of frames. A unit with fewer than
    `MIN_EXAMPLES` frames with it or without it is left out; if all are, this raises `UnavailableError`.
    """
    views = np.vstack([features, mirrored(features)], dtype=np.float32)
    targets = np.vstack([grades[:, 0], grades[:, 1]], dtype=np.float32)
    targets[:, column(43)] = np.fmax(targets[:, column(43)], targets[:, column(45)])
    # A stretch says nothing of a drop. Taught as its absence, 26 would fall as the jaw goes lower.
    targets[targets[:, column(27)] >= TRACE / 2, column(26)] = np.nan
    units, networks = [], {}
    for name, region in REGIONS.items():
        own = np.where(
            region.is_measured(views)[:, None], targets[:, list(map(column, region.units))], np.nan
        )
        frames = stronger_side(np.stack(np.split(own, 2), axis=1))
        learned = np.minimum((frames >= TRACE).sum(axis=0), (frames < TRACE).sum(axis=0)) >= MIN_EXAMPLES
        if learned.any():
            rows = ~np.isnan(own[:, learned]).all(axis=1)
            inputs = np.nan_to_num(views[np.ix_(np.flatnonzero(rows), region.inputs)], copy=False)
            networks[name] = fit_network(inputs, own[rows], IS_APPEARANCE[region.inputs], schedule)
            units += np.array(region.units)[learned].tolist()
    if not units:
        raise UnavailableError(f"no unit has {MIN_EXAMPLES} frames with it and {MIN_EXAMPLES} without")
    outputs = {name: REGIONS[name].units for name in networks}
    return UnitModel(tuple(u for u in UNITS if u in units or (u == 45 and 43 in units)), networks, outputs)


def fit_network(inputs: FloatArray, targets: FloatArray, looks: BoolArray, schedule: Schedule) -> Network:
    """Targets are never negative, and NaN if unknown. `looks` says which inputs are appearance."""
    steps, size, width, noisiness, decay, seed = schedule
    rng = np.random.default_rng(seed)
    spread = np.sqrt((inputs * inputs).mean(axis=0)) + np.where(looks, 0.05, 0.3).astype(np.float32)
    inputs = inputs / spread
    known, targets = ~np.isnan(targets), np.nan_to_num(targets)
    count, units = inputs.shape[1], targets.shape[1]
    shapes = [(count, width), (width,), (width, units), (count, units), (units,)]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    weights, slopes, momentum, energy = np.zeros((4, ends[-1]), np.float32)
    network, gradient = (
        Network(*map(np.reshape, np.split(flat, ends[:-1]), shapes, strict=True))
        for flat in (weights, slopes)
    )
    network.hidden[:] = rng.normal(0, 0.5 / np.sqrt(count), shapes[0])
    network.output[:] = rng.normal(0, 0.5 / np.sqrt(width), shapes[2])
    noise = noisiness * rng.standard_normal((16 * size, count), np.float32)
    for step in range(1, steps + 1):
        batch, start = rng.integers(len(inputs), size=size), rng.integers(len(noise) - size)
        seen, wanted = inputs[batch] + noise[start : start + size], targets[batch]
        active = network.activations(seen)
        misses = network.outputs(seen, active) - wanted
        # Huber's loss. Grades are cut off at 0, so an absent unit may lie as far below as it likes.
        pull = np.clip(misses, -1.5, 1.5) * (known[batch] & ((wanted > 0) | (misses > 0)))
        inner = pull @ network.output.T * (active > 0)
        gradient.hidden[:], gradient.hidden_bias[:] = seen.T @ inner, inner.sum(axis=0)
        gradient.output[:], gradient.direct[:], gradient.bias[:] = active.T @ pull, seen.T @ pull, pull.sum(0)
        momentum += 0.1 * (slopes - momentum)
        energy += 0.01 * (slopes * slopes - energy)
        rate = LEARNING_RATE * min(step / 30, 1 - step / (steps + 1))
        weights -= rate * (momentum / (np.sqrt(energy / (1 - 0.99**step)) + 1e-6) + decay * weights)
    return network._replace(hidden=network.hidden / spread[:, None], direct=network.direct / spread[:, None])
