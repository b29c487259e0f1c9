"""Our own tracker's measurement of one sequence that starts at rest."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afa.arrays import FloatArray
from afa.errors import InputError
from afa.media.frames import Frame
from afa.motion.template.sequence import follow_sequence
from afa.motion.template.topology import NODE_COUNT, PARTS
from afa.motion.template.track import Track
from afa.recognition.units.features import appearance, features


def measure_from_rest(frames: Iterable[Frame], marks: FloatArray | None = None) -> dict[str, NDArray[Any]]:
    """Each frame's time, movement and unit model's features, and the first and last nodes in the picture."""
    time_s, looks, numbers, nodes, confidence = [], [], [], [], []
    for frame, follower in follow_sequence(frames, marks):
        time_s.append(frame.time_s)
        looks.append(appearance(follower))
        sighting = follower.sighting
        numbers.append(frame.number)
        nodes.append(sighting.nodes if sighting else np.full((NODE_COUNT, 2), np.nan))
        confidence.append(sighting.confidence if sighting else np.zeros(len(PARTS)))
    track = Track(follower.reference, np.array(numbers), np.array(nodes), np.array(confidence))
    if len(time_s) < 2:
        raise InputError("there is one frame only, and movement needs two")
    return {
        "time_s": np.array(time_s),
        "nodes": track.nodes[[0, -1]].astype(np.float32),
        "movement": track.node_movement(track.rest_at(0)).astype(np.float32),
        "features": features(track, np.array(looks)),
    }
