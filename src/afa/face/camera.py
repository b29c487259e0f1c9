"""The camera that OpenFace assumes by default: centred, with a focal length set by the picture's size.

Its axes are x to the picture's right, y down and z away, in mm. `sizes` (frames, 2) are widths and heights.
"""

import numpy as np

from afa.arrays import FloatArray


def focal_px(sizes: FloatArray) -> FloatArray:
    return sizes @ np.array([500 / 640, 500 / 480]) / 2


def in_space(pixels: FloatArray, depths: FloatArray, sizes: FloatArray) -> FloatArray:
    """The places (frames, points, 3) that are seen at `pixels` (frames, points, 2)."""
    across = (pixels - sizes[:, None] / 2) / focal_px(sizes)[:, None, None]
    return depths[..., None] * np.concatenate([across, np.ones_like(across[..., :1])], axis=-1)


def in_picture(places: FloatArray, sizes: FloatArray) -> FloatArray:
    """The inverse of `in_space`."""
    return places[..., :2] / places[..., 2:] * focal_px(sizes)[:, None, None] + sizes[:, None] / 2


def towards(places: FloatArray) -> FloatArray:
    """The least rotations (frames, 3, 3) that turn the camera's axis towards places (frames, 3).

    A face off centre is seen from the side, and this takes what is seen of it into the camera's axes.
    """
    x, y, z = (places / np.linalg.norm(places, axis=1, keepdims=True)).T
    shear = -x * y / (1 + z)
    return np.array(
        [[1 - x * x / (1 + z), shear, x], [shear, 1 - y * y / (1 + z), y], [-x, -y, z]]
    ).transpose(2, 0, 1)
