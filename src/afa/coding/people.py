"""Who is who, once the whole recording has been seen: fragments are joined, and living faces come first."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from afa.arrays import FloatArray, IntArray
from afa.formats.tracks import NO_FACE, Measurements, Rows
from afa.tracking.track import ROUGH

MOST_SAMPLED = 512  # frames of one face, evenly spread, that stand for all
FEWEST_STILL_S = 1.0  # for so long a person may well not stir
STILL_PX = 0.5  # the SD of a photograph's nodes, on a face whose outer eye corners are 128 apart


def sightings(measurements: Measurements) -> Counter[int]:
    counts = Counter[int]()
    for rows in measurements.rows():
        counts.update(rows["face"][rows["confidence"].any(axis=1)].tolist())
    return counts


def samples(measurements: Measurements, counts: dict[int, int]) -> dict[int, Rows]:
    """Some rows of each of these faces, evenly spread from its first on."""
    parts: dict[int, list[Rows]] = {face: [] for face, count in counts.items() if count}
    passed = dict.fromkeys(parts, 0)
    for rows in measurements.rows() if parts else ():
        for face in parts.keys() & set(rows["face"].tolist()):
            own, stride = rows[rows["face"] == face], -(-counts[face] // MOST_SAMPLED)
            parts[face].append(own[-passed[face] % stride :: stride].copy())
            passed[face] += len(own)
    return {face: np.concatenate(pieces) for face, pieces in parts.items()}


def is_motionless(measurements: Measurements, face: int, sample: Rows) -> bool:
    """Whether a face never changes, as on a photograph. The camera may move."""
    if not np.ptp(sample["time_s"]) >= FEWEST_STILL_S:
        return False
    nodes = measurements.evidence(face, sample).track.still_nodes
    nodes = nodes[np.isfinite(nodes).all(axis=(1, 2))]
    return 2 * len(nodes) > len(sample) and bool(np.linalg.norm(nodes.std(axis=0), axis=1).max() < STILL_PX)


def with_final_ids(
    measurements: Measurements, joined: Mapping[int, int], rough: Mapping[int, int], marked: int | None = None
) -> Measurements:
    """From the ids that a `Tracker` gave, its `joined` and its `rough_until`. A marked face stays first."""
    references = measurements.references
    if len(references) < 2 and not rough:
        return measurements
    owners, rough_until = np.arange(len(references)), np.zeros(len(references))
    rough_until[list(rough)] = list(rough.values())
    for newcomer, earlier in joined.items():
        owners[owners == newcomer], rough_until[newcomer] = earlier, np.inf
    whole = _relabelled(measurements, owners, rough_until)
    sampled = samples(whole, sightings(whole))
    order = sorted(
        whole.references,
        key=lambda face: face in sampled and face != marked and is_motionless(whole, face, sampled[face]),
    )
    relabelled = _relabelled(measurements, np.array(list(map(order.index, owners.tolist()))), rough_until)
    return replace(relabelled, references={at: references[face] for at, face in enumerate(order)})


def _relabelled(measurements: Measurements, ids: IntArray, rough_until: FloatArray) -> Measurements:
    references = {face: own for face, own in measurements.references.items() if face in ids}
    blocks = [
        _Relabelled(block, np.append(ids, NO_FACE), np.append(rough_until, 0))
        for block in measurements.blocks
    ]
    return replace(measurements, references=references, blocks=blocks)


@dataclass(frozen=True)
class _Relabelled:
    """Each array has an entry for each old id, and a last one for NO_FACE."""

    block: ArrayLike
    ids: IntArray
    rough_until: FloatArray  # movement means nothing between one template and another

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Rows:
        rows = np.asarray(self.block).copy()
        rough = rows["frame"] < self.rough_until[rows["face"]]
        rows["confidence"][rough] = np.minimum(rows["confidence"][rough], ROUGH)
        rows["face"] = self.ids[rows["face"]]
        return rows[np.lexsort([rows["face"], rows["frame"]])]
