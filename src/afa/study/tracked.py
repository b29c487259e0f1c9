"""Our own tracker's measurement of one sequence that starts at rest."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afa.arrays import FloatArray
from afa.errors import InputError
from afa.media.frames import Frame
from afa.tracking.sequence import follow_sequence
from afa.units.movement import features, track_and_looks


def measure_from_rest(
    frames: Iterable[Frame],
    marks: FloatArray | None = None,
    corrections: Mapping[int, FloatArray] | None = None,
) -> dict[str, NDArray[Any]]:
    """Each frame's time, points, movement and unit model's features, and the first and last nodes."""
    time_s = []

    def timed() -> Iterator[Frame]:
        for frame in frames:
            time_s.append(frame.time_s)
            yield frame

    track, looks = track_and_looks(follow_sequence(timed(), marks, corrections=corrections))
    if len(time_s) < 2:
        raise InputError("there is one frame only, and movement needs two")
    return {
        "time_s": np.array(time_s),
        "points": track.points.astype(np.float32),
        "confidence": track.confidence.astype(np.float32),
        "nodes": track.nodes[[0, -1]].astype(np.float32),
        "movement": track.node_movement(track.rest_at(0)).astype(np.float32),
        "features": features(track, looks),
    }
