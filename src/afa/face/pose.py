"""Head pose: the rotation from a face that looks into the camera.

The axes are the camera's: x to the picture's right, y down, z away. As in OpenFace, a rotation is
Rx(pitch) Ry(yaw) Rz(roll): positive angles lower the nose, turn it to the picture's left, and roll the
head clockwise.
"""

import numpy as np

from afa.arrays import FloatArray


def nearest_rotation(matrix: FloatArray) -> FloatArray:
    """The rotations (..., 3, 3) whose first rows are nearest `matrix`, (..., 2 or 3, 3), up to scale."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    across, down = np.moveaxis((left @ right)[..., :2, :], -2, 0)
    return np.stack([across, down, np.cross(across, down)], axis=-2)


def rotation_between(frontal: FloatArray, turned: FloatArray) -> FloatArray:
    """The rotation that best takes one set of 3-D points to another (Kabsch)."""
    return nearest_rotation((turned - turned.mean(axis=0)).T @ (frontal - frontal.mean(axis=0)))


def angles(rotation: FloatArray) -> FloatArray:
    """Pitch, yaw and roll in radians, shape (..., 3)."""
    pitch = np.arctan2(-rotation[..., 1, 2], rotation[..., 2, 2])
    roll = np.arctan2(-rotation[..., 0, 1], rotation[..., 0, 0])
    return np.stack([pitch, np.arcsin(np.clip(rotation[..., 0, 2], -1, 1)), roll], axis=-1)


def turn_degrees(rotation: FloatArray) -> float:
    """The angle between the direction of the face and the camera."""
    return float(np.degrees(np.arccos(np.clip(rotation[2, 2], -1, 1))))
