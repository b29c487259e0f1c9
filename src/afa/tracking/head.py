"""Separating the movement of the head from expression.

The head's movement has ten parameters: the eight of paper B's planar model (an affine map and two
perspective terms), and two that multiply each node's depth. For a small turn the last two vanish; for a
large one they carry the parallax of the nose and the lips. All are fitted by generalised least squares, in
which expression is the noise, so that skin which seldom moves counts most.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray
from afa.face.pose import nearest_rotation, rotation_between
from afa.tracking import mobility
from afa.tracking.landmarks import WEIGHTS
from afa.tracking.topology import MEAN_NODES, NODE_COUNT, OUTER_CORNERS, PART_OF_NODE

# What a rigid head seen from afar would not do, and how much of it is allowed.
STRETCH_SD = 0.0007
STRETCH_PER_TURN = 0.012  # more for each radian of turn, because the mesh's depth is rough
PERSPECTIVE_SD = 1e-5  # per pixel
PERSPECTIVE_PER_TURN = 1e-4
_RIGID_STEPS = 3
_CENTRE = np.array([0, 30, -30])  # on the mean face, amid the skin that moves least


class Separated(NamedTuple):
    """Each has a row for each frame."""

    nodes: FloatArray  # as they would lie on the head's `frontal`
    rotation: FloatArray  # as seen along the line from the camera to the face
    scale: FloatArray  # pixels for each unit of `frontal`
    origin: FloatArray  # the pixel of the head's `origin`


class Head:
    """One person's head. `frontal` has its nodes in 3-D, facing the camera, at the mean face's scale."""

    def __init__(self, shape: FloatArray) -> None:
        frontal = shape @ rotation_between(MEAN_NODES, shape)
        right, left = frontal[OUTER_CORNERS]
        self.frontal = (frontal - (right + left) / 2) * 128 / np.linalg.norm(left - right)
        self.origin = WEIGHTS.mean(axis=0) @ self.frontal  # OpenFace's: the mean of the 68 landmarks
        x, y, z = (self.frontal - _CENTRE).T
        one, zero = np.ones(NODE_COUNT), np.zeros(NODE_COUNT)
        across = [x, y, z, zero, zero, zero, one, zero, x * x, x * y]
        down = [zero, zero, zero, x, y, z, zero, one, x * y, y * y]
        self._design = np.stack([across, down]).transpose(2, 0, 1).reshape(-1, 10)

    def separate(self, nodes: FloatArray, visible: BoolArray) -> Separated:
        """Of nodes (frames, nodes, 2). `visible` (frames, parts) says which parts may be trusted."""
        place = nodes[..., 0] + 1j * nodes[..., 1].astype(float)
        eyes = np.diff(place[:, OUTER_CORNERS])
        standard = (MEAN_NODES[:, 0] + 1j * MEAN_NODES[:, 1]) - 1j * MEAN_NODES[:, 1].mean()
        size = np.abs(place @ standard.conj())[:, None] / np.vdot(standard, standard).real
        upright = eyes / np.abs(eyes)
        level = ((place - place.mean(axis=1, keepdims=True)) / (size * upright)).view(float)
        movement = np.empty((len(nodes), 10))
        for parts in np.unique(visible, axis=0):
            these = (visible == parts).all(axis=1)
            movement[these] = self._fit(level[these], _precision(tuple(parts)))
        view = movement[:, :6].reshape(-1, 2, 3)
        unexplained = (level - movement @ self._design.T).reshape(nodes.shape)
        expression = unexplained @ np.linalg.pinv(view[..., :2]).mT
        rolled = (view[:, 0] + 1j * view[:, 1]) * upright
        origin = (view @ (self.origin - _CENTRE) + movement[:, 6:8]) @ [1, 1j]
        origin = place.mean(axis=1) + (size * upright)[:, 0] * origin
        return Separated(
            self.frontal[:, :2] + expression,
            nearest_rotation(np.stack([rolled.real, rolled.imag], axis=1)),
            size[:, 0] * np.linalg.norm(view, axis=(1, 2)) / np.sqrt(2),
            np.column_stack([origin.real, origin.imag]),
        )

    def _fit(self, level: FloatArray, precision: FloatArray) -> FloatArray:
        """The ten parameters of each frame: the free fit, then drawn towards a rigid head."""
        weighted = precision @ self._design
        covariance = np.linalg.inv(self._design.T @ weighted)
        movement = free = level @ (weighted @ covariance)
        slopes = np.zeros((len(level), 4, 10))
        slopes[:, 2, 8] = slopes[:, 3, 9] = 1
        for _ in range(_RIGID_STEPS):
            across, down = movement[:, :3], movement[:, 3:6]
            # A rotation's rows are equally long and at right angles.
            stretch, shear = (across**2 - down**2).sum(axis=1) / 4, (across * down).sum(axis=1) / 2
            slopes[:, 0, :6], slopes[:, 1, :6] = np.hstack([across, -down]) / 2, np.hstack([down, across]) / 2
            excess = np.column_stack([stretch, shear, movement[:, 8:]])[..., None]
            excess += slopes @ (free - movement)[..., None]
            turn = np.hypot(across[:, 2], down[:, 2])[:, None]
            allowed = np.repeat(
                [STRETCH_SD, PERSPECTIVE_SD] + turn * [STRETCH_PER_TURN, PERSPECTIVE_PER_TURN], 2, axis=1
            )
            gain = covariance @ slopes.mT
            pull = np.linalg.solve(slopes @ gain + allowed[..., None] ** 2 * np.eye(4), excess)
            movement = free - (gain @ pull)[..., 0]
        return movement


@cache
def _precision(visible: tuple[bool, ...]) -> FloatArray:
    hidden = np.repeat(~np.array(visible)[PART_OF_NODE], 2)
    return np.linalg.inv(mobility.expression_covariance() + np.diag(1e4 * hidden))
