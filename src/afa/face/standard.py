"""The standard face, to which every face is mapped. The papers give no coordinates, so these are ours.

The origin is midway between the inner eye corners. The unit is a pixel of the papers' 640×490 frames, in
which pupils are about 110 px apart.
"""

import numpy as np

from afa.face.points import ANCHORS, NAMES, SIDE, indices

CANTHUS_PX = 60.0

# Distance from the midline, and depth below the eye corners: the mean marks of 36 London portraits.
_PLACES = {
    "brow_inner": (24.1, -31.0),
    "brow_middle": (67.7, -41.8),
    "brow_outer": (103.9, -20.9),
    "upper_lid_inner": (49.9, -13.7),
    "upper_lid_outer": (63.9, -12.4),
    "lower_lid_inner": (49.1, 3.0),
    "lower_lid_outer": (63.6, 4.1),
    "nose_root": (0, -15.2),
    "nose_bridge": (0, 22.0),
    "nose_tip": (0, 50.5),
    "nose_side_upper": (16.9, 9.0),
    "nose_side_lower": (23.8, 39.3),
    "nostril_wing": (35.4, 62.2),
    "nostril_base": (28.4, 74.5),
    "nostril_inner": (12.2, 77.2),
    "mouth_corner": (44.6, 120.2),
    "upper_lip_side": (27.6, 109.1),
    "upper_lip_peak": (12.7, 103.1),
    "lower_lip_side": (30.9, 128.3),
    "lower_lip_middle": (16.0, 133.6),
    "canthus": (CANTHUS_PX / 2, 0),
    "philtrum_top": (0, 1.26 * CANTHUS_PX),  # as on the face mesh's canonical model
}
STANDARD_FACE = np.empty((len(NAMES), 2))
for _name, _place in _PLACES.items():
    STANDARD_FACE[indices(_name)] = _place
STANDARD_FACE[:, 0] *= SIDE
STANDARD_ANCHORS = STANDARD_FACE[ANCHORS]
