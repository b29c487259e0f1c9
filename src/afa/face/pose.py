"""Head pose: the rotation from a face that looks into the camera.

The axes are the camera's: x to the picture's right, y down, z away. As in OpenFace, a rotation is
Rx(pitch) Ry(yaw) Rz(roll): positive angles lower the nose, turn it to the picture's left, and roll the
head clockwise.
"""

import numpy as np

from afa.arrays import FloatArray

_TRUE_YAW, _MOST_YAW = np.radians([16, 85])
_SHORTFALL = 1.3  # times the square of the radians beyond a true yaw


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


def rotation_of(turns: FloatArray) -> FloatArray:
    """The inverse of `angles`."""
    rotation = np.eye(3)
    for axis, angle in zip(np.eye(3), np.moveaxis(turns[..., None, None], -3, 0), strict=True):
        cross = np.cross(np.eye(3), axis)
        rotation = rotation @ (np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)
    return rotation


def full_turn(rotation: FloatArray) -> FloatArray:
    """The mesh understates a wide yaw: on posed heads it gives 38° for 45°, and 47° for 60°."""
    turns = angles(rotation)
    beyond = np.maximum(np.abs(turns[..., 1]) - _TRUE_YAW, 0)
    turns[..., 1] = np.clip(
        turns[..., 1] + np.sign(turns[..., 1]) * _SHORTFALL * beyond**2, -_MOST_YAW, _MOST_YAW
    )
    return rotation_of(turns)


def turn_degrees(rotation: FloatArray) -> float:
    """The angle between the direction of the face and the camera."""
    return float(np.degrees(np.arccos(np.clip(rotation[2, 2], -1, 1))))
