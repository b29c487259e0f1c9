"""Finding a face's rest, in each region by itself and from many frames."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.tracking.topology import PART_OF_NODE, PARTS
from afa.tracking.track import PART_OF_POINT
from afa.units.baseline import Baseline, RestingRegion
from afa.units.evidence import Evidence
from afa.units.heads import PART_OF_UNIT
from afa.units.model import UnitModel
from afa.units.movement import describe
from afa.units.movement_model import REGIONS
from afa.units.scale import UNITS, column, mean_of_sides, stronger_side

PLAIN = 1.5  # a logit that no build explains
_CAUTION = 0.5  # added to each logit, so that a doubtful action counts against a frame
_SHORT = 250  # frames, below which the first ones count more
_DOUBTFUL = 4.5  # logits by which a first frame may seem less at rest than another, and still count more
_NOISY = 0.75  # the quantile of a resting face's grades that is taken for its noise


def find_baseline(
    model: UnitModel, face: Evidence, named: Evidence | None = None, source: Path | None = None
) -> Baseline:
    """From a sample of one face's frames in order of time, or from those that were `named` as rest."""
    found = _rest_of(model, face)
    return (
        replace(_rest_of(model, named), noise=found.noise, is_named=True, source=source) if named else found
    )


def _rest_of(model: UnitModel, face: Evidence) -> Baseline:
    assert model.heads
    described, channel = describe(face), face.channels["picture"].astype(np.float32)
    logits = mean_of_sides(model.heads.read(channel).presence)[:, 0]
    hidden = model.hidden(face)[..., PART_OF_UNIT]
    regions, noise, weights = {}, np.zeros(len(UNITS), np.float32), np.ones((len(REGIONS), len(described)))
    for weight, (name, region) in zip(weights, REGIONS.items(), strict=True):
        own = list(map(column, region.units))
        # Only the frames on which most of the region shows.
        shown = np.isfinite(described[:, region.inputs]).mean(axis=1) + (~hidden[..., own]).mean(axis=(1, 2))
        counted = (shown > shown.max() - 0.05) & ~hidden[..., own].all(axis=(1, 2))
        if counted.any():
            weight[:] = _restfulness(logits[:, own], counted, face.track.frames - face.track.frames[0])
            acting = np.array(UNITS)[own][_quantile(logits[:, own], weight) > PLAIN]
            regions[name] = RestingRegion(
                _quantile(described, weight), _quantile(channel, weight), tuple(acting.tolist())
            )
            moved = model.networks[name].sides(region, described - regions[name].description)
            noise[own] = _quantile(np.nan_to_num(stronger_side(moved)[:, own]), weight, _NOISY)

    track = face.track
    nodes, points = (
        by_region(*(_quantile(places, weight) for weight in weights))
        for places in (track.still_nodes, track.still_points)
    )
    frame = track.frames[np.log(weights + 1e-12).sum(axis=0).argmax()]
    return Baseline(int(frame), nodes, points, regions, noise)


def by_region(upper: FloatArray, lower: FloatArray) -> FloatArray:
    """The nodes or the points of a face, with each region from its own array."""
    part_of = PART_OF_NODE if len(upper) == len(PART_OF_NODE) else PART_OF_POINT
    return np.where((part_of < PARTS.index("nose"))[:, None], upper, lower)


def action_in(logits: FloatArray) -> FloatArray:
    """About minus the log of the chance that none of these units is present."""
    return np.logaddexp(0, np.nan_to_num(logits, nan=-9) + _CAUTION).sum(axis=-1)


def _restfulness(logits: FloatArray, counted: BoolArray, since_first: IntArray) -> FloatArray:
    """A weight for each frame: about the chance that its picture shows no action."""
    acting = np.where(counted, action_in(logits), np.inf)
    # A short recording is often made to begin at rest.
    length = since_first[-1] + 1
    early = 1 + (_SHORT / length) ** 2 * np.exp(-since_first / min(length / 10, 2))
    beyond = acting - acting.min()
    return np.where(beyond < _DOUBTFUL, early, 1) * np.exp(-beyond)


def _quantile(values: FloatArray, weights: FloatArray, share: float = 0.5) -> FloatArray:
    """Over weighted frames; by default the median. NaN where no frame that counts has a value."""
    counts = weights > 1e-4 * weights.max()
    values, weights = values[counts], weights[counts]
    order = np.argsort(values, axis=0)
    ordered = np.take_along_axis(values, order, axis=0)
    passed = np.cumsum(np.where(np.isnan(ordered), 0, weights[order]), axis=0)
    return np.take_along_axis(ordered, (passed >= share * passed[-1]).argmax(axis=0)[None], axis=0)[0]
