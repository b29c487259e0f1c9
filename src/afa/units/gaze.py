"""Where a face looks."""

import numpy as np

from afa.arrays import FloatArray
from afa.face.gaze import CENTRE, NASAL, gaze_angles, line_of_sight
from afa.units.evidence import Evidence
from afa.units.model import UnitModel
from afa.units.scale import COVERABLE, TRACE, column, mean_of_sides

_EYE = list(COVERABLE).index("eye")
_SHUT = 2  # logits of a closure; the lids of someone who looks down seldom get so far
_VERTICAL_GAIN = 2  # the lids follow the iris up and down, and hide half of its movement


def gaze_of(face: Evidence, model: UnitModel, grades: FloatArray) -> FloatArray:
    """Angles (frames, 2) in the camera's axes, from the eyes that are in sight and open by their `grades`."""
    assert model.heads
    channel, track = face.channels["picture"], face.track
    is_open = (model.heads.read(channel).presence[..., column(43)] < _SHUT) & ~(
        grades[..., column(43)] >= TRACE
    )
    offsets = model.heads.iris_offsets(channel) - [(NASAL, 0), (-NASAL, 0)]
    offsets[..., 1] = CENTRE[1] + _VERTICAL_GAIN * (offsets[..., 1] - CENTRE[1])
    offsets[~is_open | model.hidden(face)[..., _EYE]] = np.nan
    lines = line_of_sight(mean_of_sides(offsets)[:, 0], track.view)
    return gaze_angles((track.to_camera @ lines[..., None])[..., 0])
