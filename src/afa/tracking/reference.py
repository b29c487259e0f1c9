"""A face in its reference frame, and how its named points hang on its nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from afa.arrays import FloatArray
from afa.face.marking import points_on
from afa.face.mean_face import MEAN_MESH
from afa.tracking.head import Head
from afa.tracking.topology import MEAN_NODES, NODE_COUNT, OUTER_CORNERS, TRIANGLES, nodes_on

_MEAN_POINTS = points_on(MEAN_MESH)


@dataclass(frozen=True)
class Reference:
    """The frame against which a face is tracked. It need not show the face at rest."""

    frame: int
    shape: FloatArray  # (nodes, 3): in the picture's pixels, with depth
    marks: FloatArray  # (40, 2)

    def points(self, nodes: FloatArray) -> FloatArray:
        """The 40 points (..., 40, 2) that go with nodes (..., nodes, 2)."""
        placed = _complex(nodes) @ self.reading.T
        return np.stack([placed.real, placed.imag], axis=-1)

    @cached_property
    def head(self) -> Head:
        return Head(self.shape)

    @cached_property
    def shares(self) -> FloatArray:
        """Each node's share (40, nodes) in the skin under each mark."""
        return _shares(self.marks, self.shape[:, :2])

    @cached_property
    def reading(self) -> FloatArray:
        """Complex weights (40, nodes). A mark beside the skin keeps its offset, which turns with the eyes."""
        weights = self.shares.astype(complex)
        nodes = _complex(self.shape)
        offset = (_complex(self.marks) - weights @ nodes) / np.diff(nodes[OUTER_CORNERS])
        weights[:, OUTER_CORNERS] += offset[:, None] * [-1, 1]
        return weights


def shape_for_marks(marks: FloatArray, mesh: FloatArray | None) -> FloatArray:
    """Nodes with depth that agree with a person's marks: the mesh, or the mean face, bent to meet them."""
    mesh = MEAN_MESH if mesh is None else mesh
    shape, own_marks = nodes_on(mesh), points_on(mesh)
    affine = np.linalg.lstsq(np.column_stack([own_marks, np.ones(len(marks))]), marks)[0]
    misses = marks - own_marks @ affine[:2] - affine[2]
    weights = np.linalg.solve(_closeness(_MEAN_POINTS) + 0.05 * np.eye(len(marks)), misses)
    nodes = shape[:, :2] @ affine[:2] + affine[2] + _closeness(MEAN_NODES) @ weights
    return np.column_stack([nodes, shape[:, 2] * np.sqrt(abs(np.linalg.det(affine[:2])))])


def _closeness(places: FloatArray) -> FloatArray:
    """Of places on the mean face to its 40 points. A mark bends the skin within about an eye's width."""
    return np.exp(-np.abs(_complex(places)[:, None] - _complex(_MEAN_POINTS)) / 25)


def _complex(points: FloatArray) -> FloatArray:
    return points[..., 0] + 1j * points[..., 1]


def _nearest_on_triangles(points: FloatArray, nodes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each point and triangle, the corners' shares in the triangle's nearest place, and its distance."""
    corners = _complex(nodes)[TRIANGLES]
    sides = np.roll(corners, -1, axis=1) - corners
    to_point = _complex(points)[:, None, None] - corners
    areas = np.roll((sides.conj() * to_point).imag, -1, axis=2)  # each is opposite its corner
    inside = (areas > 0).all(axis=2) | (areas < 0).all(axis=2)
    along = np.clip((sides.conj() * to_point).real / (np.abs(sides) ** 2 + 1e-9), 0, 1)
    away = np.abs(to_point - along * sides)
    nearest_side = np.eye(3)[away.argmin(axis=2)]
    shares = nearest_side * (1 - along) + np.roll(nearest_side * along, 1, axis=2)
    shares[inside] = areas[inside] / areas[inside].sum(axis=1, keepdims=True)
    return shares, np.where(inside, 0, away.min(axis=2))


# A point hangs only on triangles near its place on the mean face: never on the other lid or lip.
_TOO_FAR = _nearest_on_triangles(_MEAN_POINTS, MEAN_NODES)[1] > 6


def _shares(marks: FloatArray, nodes: FloatArray) -> FloatArray:
    shares, distance = _nearest_on_triangles(marks, nodes)
    best, each = np.where(_TOO_FAR, np.inf, distance).argmin(axis=1), np.arange(len(marks))
    weights = np.zeros((len(marks), NODE_COUNT))
    weights[each[:, None], TRIANGLES[best]] = shares[each, best]
    return weights
