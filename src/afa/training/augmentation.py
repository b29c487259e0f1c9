"""What real recordings add to rendered features, so that a model learns to take it for no action.

Real skin creeps, heads are not the shape that the mesh says, light and focus change, and furrows differ in
depth. The sizes were chosen by the false alarms on real clips (docs/validity.md).
"""

import numpy as np
from numpy.random import Generator

from afa.arrays import FloatArray
from afa.tracking.topology import MEAN_NODES
from afa.units import appearance
from afa.units.movement import IS_APPEARANCE, assembled, nodes_of

# In pixels of the standard face, across and down, for a frame that is augmented as much as the mean.
BROAD_PX, FINE_PX = (0.9, 1.6), 0.35
MANNER = (0.25, 0.15)  # SDs of the share by which a movement is longer, and of its angle
LOOKS = 0.16  # in the log of a patch's qualities
CONTRAST = 0.45  # SD of the log of how strongly an action shows in them
GLANCE = 4  # times as much for the eye, whose look changes with every glance

# What each patch has of its own, beside the light and the focus.
_OWN = np.outer(
    np.tile([GLANCE if name in ("eye", "upper_lid") else 1 for name in appearance.PATCHES], 2),
    (0.2, 0.5, 0.5),
)


def augmented(features: FloatArray, rng: Generator) -> FloatArray:
    """Each frame with a disturbance of its own. Some get hardly any."""
    count = len(features)

    def normal(*shape: int) -> FloatArray:
        return rng.standard_normal((count, *shape), np.float32)

    def smooth(places: FloatArray, reach_px: float, channels: int) -> FloatArray:
        """A Gaussian random field, shape (count, places, channels)."""
        apart = np.linalg.norm(places[:, None, :2] - places[:, :2], axis=2)
        variances, modes = np.linalg.eigh(np.exp(-0.5 * (apart / reach_px) ** 2))
        root = (modes * np.sqrt(variances.clip(0))) @ modes.T  # the one root that no sign of a mode changes
        return root.astype(np.float32) @ normal(len(places), channels)

    features = features.copy()
    features[:, IS_APPEARANCE] *= np.exp(CONTRAST * (0.8 * normal(1) + 0.6 * normal(appearance.SIZE) - 1 / 3))

    nodes = smooth(MEAN_NODES, 35, 2) * BROAD_PX + smooth(MEAN_NODES, 10, 2) * FINE_PX
    light, focus = smooth(appearance.CENTRES, 40, 3) * (0.5, 0.7, 0.7), normal(1, 1) * (0, 1, 1)
    looks = LOOKS * (light + focus + normal(*light.shape[1:]) * _OWN)
    size = rng.exponential(1, (count, 1)).clip(0, 3).astype(np.float32)
    # Nobody's skin follows a muscle quite as the phantom's does: each movement is stretched and turned.
    moved = np.nan_to_num(nodes_of(features))
    stretch, turn = np.split(smooth(MEAN_NODES, 30, 2) * np.array(MANNER, np.float32), 2, axis=2)
    nodes = size[..., None] * nodes + stretch * moved + turn * moved[..., ::-1] * (1, -1)
    return features + assembled(nodes, size * looks.reshape(count, -1))
