"""The line of sight, from where the irises lie between the eye corners. Lengths are in widths of an eye."""

import numpy as np

from afa.arrays import FloatArray

# The eyeball's centre, from the middle of its corners, on training portraits that look into the camera.
CENTRE = np.array([0, -0.058, 0.22])
NASAL = -0.03  # and how far it lies towards the nose
RADIUS = 0.4  # from there to the iris


def line_of_sight(offsets: FloatArray, rotations: FloatArray) -> FloatArray:
    """Unit vectors (frames, 3), of which (0, 0, -1) looks into the camera.

    `offsets` (frames, 2) are the irises' from the middle of the eyes, along them and down. `rotations`
    are the head's.
    """
    along = rotations[:, 0, 0] + 1j * rotations[:, 1, 0]  # the eyes' line in the picture, foreshortened
    seen = along * (offsets[:, 0] + 1j * offsets[:, 1])
    across = (np.column_stack([seen.real, seen.imag]) - rotations[:, :2] @ CENTRE) / RADIUS
    across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1)
    return np.column_stack([across, -np.sqrt(np.maximum(1 - (across**2).sum(axis=1), 0))])


def gaze_angles(lines: FloatArray) -> FloatArray:
    """As in OpenFace: positive to the picture's right, and down."""
    return np.arctan2(lines[:, :2], -lines[:, 2:])


def gaze_lines(angles: FloatArray) -> FloatArray:
    """The inverse of `gaze_angles`."""
    lines = np.column_stack([np.tan(angles), -np.ones(len(angles))])
    return lines / np.linalg.norm(lines, axis=1, keepdims=True)
