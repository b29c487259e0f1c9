"""The methods that a study compares: what each takes from a region, and how it classifies."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from afa.arrays import FloatArray, IntArray
from afa.coding.resting import baseline_of
from afa.errors import InputError
from afa.face.mean_face import MEAN_MESH
from afa.face.points import NAMES, indices, part_indices
from afa.formats.tracks import Measurements
from afa.formats.unit_model import load_model
from afa.papers.discriminant import GaussianDiscriminant
from afa.papers.eigenflows import Eigenflows
from afa.papers.flow import region_flow
from afa.papers.furrows import furrow_vectors
from afa.papers.fusion import FusedClassifier
from afa.papers.hmm import LeftToRightHmms
from afa.study.evaluation import Samples
from afa.study.measured import Arrays
from afa.study.protocol import MethodName, Protocol, RegionName
from afa.tracking.topology import MEAN_NODES, MIRROR_NODE
from afa.units import appearance
from afa.units.movement import IS_APPEARANCE, describe
from afa.units.scale import COVERABLE, TRACE, column, stronger_side

PAPER_B_POINTS: dict[RegionName, IntArray] = {
    "brow": part_indices("brow"),
    "eye": part_indices("eye"),
    "smile": part_indices("eye"),
    "mouth": part_indices("mouth"),
}
PAPER_A_POINTS: dict[RegionName, IntArray] = {
    **PAPER_B_POINTS,
    "mouth": np.concatenate([part_indices("mouth"), indices("nostril_wing", "nostril_base")]),
}
FURROW_PARTS = {"brow": "upper", "eye": "eyes", "smile": "eyes", "mouth": "lower"}
# What `fused` sees of each region, as depths below the outer eye corners, which are 128 px apart. The eyes
# and the smile do not see the mouth, so that AU 6 is not inferred from the size of a smile.
_FUSED_ROWS = {"brow": (-np.inf, -11), "eye": (-22, 42), "smile": (-22, 42), "mouth": (40, np.inf)}
_FUSED_UNITS = COVERABLE | dict.fromkeys(("eye", "smile"), (5, 7, 43))  # the model's 6 sees the mouth
_STEEPNESS = 4  # whether a unit is present carries over between corpora better than its grade
_PATCH_DEPTHS = np.array([MEAN_MESH[list(vertices), 1].mean() for vertices in appearance.PATCHES.values()])


class Method(NamedTuple):
    features: Callable[[Any, RegionName], Any]  # raises InputError if the region was not measured
    fit: Callable[[Protocol, Samples], Any]  # gives an estimator with predict_proba and classes_


def displacement(layout: dict[RegionName, IntArray], track: Arrays, region: RegionName) -> FloatArray:
    """Movement of a region's points since the first frame, shape (frames, 2 * points): the papers' D."""
    points = layout[region]
    moved = track["aligned"][:, points] - track["aligned"][0, points]
    if np.isnan(moved).any():
        frame, point, _ = np.argwhere(np.isnan(moved))[0]
        raise InputError(f"{NAMES[points[point]]} is lost at the sequence's frame {frame + 1}")
    return moved.reshape(len(moved), -1)


def _furrows(track: Arrays, region: RegionName) -> FloatArray:
    return furrow_vectors(track["furrows"].astype(float), FURROW_PARTS[region])


def _measured_frames(vectors: FloatArray) -> FloatArray:
    """Without the frames on which the region was hidden, unless that is the apex."""
    seen = np.isfinite(vectors.reshape(len(vectors), -1).sum(axis=1))
    if not (seen[0] and seen[-1]):
        raise InputError("the region is hidden or lost on the first or the last frame")
    return vectors[seen]


def _movement(tracks: Measurements) -> FloatArray:
    track = tracks.whole.track
    return track.node_movement(track.rest_at(0)).astype(np.float32)


def _flow(tracks: Measurements, region: RegionName) -> FloatArray:
    return _measured_frames(region_flow(_movement(tracks), region))


def _modules(tracks: Measurements, region: RegionName) -> list[FloatArray]:
    """The apex's flow and furrows, with the two sides of the face averaged, and the shipped model's units."""
    top, bottom = _FUSED_ROWS[region]
    movement = _movement(tracks)
    nodes = (top <= MEAN_NODES[:, 1]) & (MEAN_NODES[:, 1] < bottom) & (MEAN_NODES[:, 0] < 0.01)
    flow = (movement + movement[:, MIRROR_NODE] * [-1, 1])[:, nodes] / 2
    described = describe(tracks.whole)
    looks = (described - described[0])[:, IS_APPEARANCE].reshape(-1, *appearance.SHAPE).mean(axis=1)
    furrows = looks[:, (top <= _PATCH_DEPTHS) & (bottom > _PATCH_DEPTHS)]
    face, units = tracks.whole, list(map(column, _FUSED_UNITS[region]))
    grades = stronger_side(load_model()[0].grade(face, baseline_of(face, face.at([0]))))
    shown = expit(_STEEPNESS * (np.nan_to_num(grades[:, units]) - TRACE))
    return [_measured_frames(module)[-1].ravel() for module in (flow, furrows, shown)]


def _last_frames(sequences: Sequence[FloatArray]) -> FloatArray:
    return np.array([sequence[-1] for sequence in sequences])


def _discriminant(protocol: Protocol, samples: Samples, *before: Any, ridge: float = 0) -> Any:
    classifier = GaussianDiscriminant(protocol.covariance, protocol.priors, ridge)
    return make_pipeline(*before, FunctionTransformer(_last_frames), classifier).fit(
        samples.features, samples.labels
    )


def _hmms(protocol: Protocol, samples: Samples, *before: Any) -> Any:
    classifier = LeftToRightHmms(**protocol.hmm.model_dump(), priors=protocol.priors)
    return make_pipeline(*before, classifier).fit(samples.features, samples.labels)


def _fused(protocol: Protocol, samples: Samples) -> Any:
    return FusedClassifier(protocol.priors, protocol.seed).fit(
        list(samples.features), samples.labels, samples.people
    )


METHODS: dict[MethodName, Method] = {
    "points_dfa": Method(partial(displacement, PAPER_A_POINTS), _discriminant),
    "points_hmm": Method(partial(displacement, PAPER_B_POINTS), _hmms),
    "flow_dfa": Method(_flow, lambda p, samples: _discriminant(p, samples, Eigenflows(p.eigenflows))),
    "flow_hmm": Method(_flow, lambda p, samples: _hmms(p, samples, Eigenflows(p.eigenflows))),
    # A block's variance is a function of its mean, so the two are all but collinear.
    "furrows_dfa": Method(_furrows, lambda p, samples: _discriminant(p, samples, ridge=p.furrow_ridge)),
    "furrows_hmm": Method(_furrows, _hmms),
    "fused": Method(_modules, _fused),
}
