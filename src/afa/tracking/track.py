"""What the tracker has measured of one face, and what follows from it without the video."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from afa.arrays import FloatArray, IntArray
from afa.face import camera
from afa.face.points import ANCHORS, POINTS, SIDE
from afa.face.pose import angles, full_turn
from afa.tracking.head import Separated
from afa.tracking.landmarks import PART_OF_LANDMARK, WEIGHTS
from afa.tracking.reference import Reference
from afa.tracking.topology import PART_OF_NODE, PARTS

_ON_EYES = np.array([point.part in ("brow", "eye") for point in POINTS]) | np.isin(
    np.arange(len(POINTS)), ANCHORS[:2]
)
_ON_MOUTH = np.array([point.part == "mouth" for point in POINTS])
PART_OF_POINT = np.select([_ON_EYES, _ON_MOUTH], [SIDE > 0, PARTS.index("mouth")], PARTS.index("nose"))
# The confidence of a part that the mesh alone has placed: enough to say where it is, but not how it moved.
ROUGH = 0.2
MM_PER_UNIT = 90 / 128  # an adult's outer eye corners are about 90 mm apart


@dataclass(frozen=True)
class Rest:
    """A resting face, without head motion."""

    frame: int
    nodes: FloatArray
    points: FloatArray


def overall_confidence(parts: FloatArray) -> FloatArray:
    """From 0 to 1, from each part's correlation (frames, parts). A hidden part counts as 0.

    The furrows of a strong expression lower a correlation to 0.85 though the face is tracked well. The power
    keeps such frames above the 0.9 at which users of OpenFace drop them.
    """
    return 1 - (np.maximum(1 - parts, 0) ** 1.5).mean(axis=1)


@dataclass(frozen=True)
class Track:
    """One face on some frames. Every property has a row for each, with NaN for what was not measured."""

    reference: Reference
    frames: IntArray  # their numbers
    fitted: FloatArray  # (frames, nodes, 2) in the picture; a guess where the confidence is 0
    part_confidence: FloatArray  # (frames, parts)
    sizes: FloatArray  # (frames, 2) of the picture; NaN in tracks of version 1
    # (frames, nodes, 2) that a person's corrections add. They move the skin, and never the head.
    bends: FloatArray | None = None

    @property
    def confidence(self) -> FloatArray:
        return overall_confidence(self.part_confidence)

    @cached_property
    def nodes(self) -> FloatArray:
        """In the picture's pixels, shape (frames, nodes, 2)."""
        return self._where_seen(self.fitted + self._bends, PART_OF_NODE)

    @cached_property
    def points(self) -> FloatArray:
        """In the picture's pixels, shape (frames, 40, 2)."""
        return self._where_seen(self._points(self.fitted, self._bends), PART_OF_POINT)

    @cached_property
    def still_nodes(self) -> FloatArray:
        """Without head motion: facing the camera, with the outer eye corners at x = ±64."""
        return self._where_seen(self._separated.nodes + self._still_bends, PART_OF_NODE, ROUGH)

    @cached_property
    def still_points(self) -> FloatArray:
        return self._where_seen(self._points(self._separated.nodes, self._still_bends), PART_OF_POINT, ROUGH)

    @cached_property
    def view(self) -> FloatArray:
        """The head's rotations (frames, 3, 3), as seen along the line from the camera to the face."""
        return full_turn(self._separated.rotation)

    @cached_property
    def position(self) -> FloatArray:
        """Of the head in the camera's axes, in mm, shape (frames, 3)."""
        depths = camera.focal_px(self.sizes) * MM_PER_UNIT / self._separated.scale
        return camera.in_space(self._separated.origin[:, None], depths[:, None], self.sizes)[:, 0]

    @cached_property
    def to_camera(self) -> FloatArray:
        """From the axes of `view`. Without the picture's size, the face is taken to be in its centre."""
        return camera.towards(np.where(np.isnan(self.position), (0, 0, 1), self.position))

    @property
    def pose(self) -> FloatArray:
        """Pitch, yaw and roll in radians, in the camera's axes, shape (frames, 3)."""
        return angles(self.to_camera @ self.view)

    @property
    def landmarks(self) -> FloatArray:
        """The 68 of iBUG in the camera's axes, in mm, shape (frames, 68, 3)."""
        head = self.reference.head
        depths = (self.to_camera @ self.view)[:, 2] @ (WEIGHTS @ head.frontal - head.origin).T
        places = camera.in_space(
            WEIGHTS @ (self.fitted + self._bends), self.position[:, 2:] + MM_PER_UNIT * depths, self.sizes
        )
        return self._where_seen(places, PART_OF_LANDMARK)

    def rest_at(self, row: int) -> Rest:
        """The face of one row, taken to be at rest."""
        return Rest(int(self.frames[row]), self.still_nodes[row].copy(), self.still_points[row].copy())

    def point_movement(self, rest: Rest) -> FloatArray:
        """From rest, without head motion, eyes level, in percent of the distance between the inner canthi."""
        return (self.still_points - rest.points) @ _to_percent(rest)

    def node_movement(self, rest: Rest) -> FloatArray:
        """As `point_movement`, for every node."""
        return (self.still_nodes - rest.nodes) @ _to_percent(rest)

    @property
    def _bends(self) -> Any:
        return 0 if self.bends is None else self.bends

    @cached_property
    def _still_bends(self) -> Any:
        if self.bends is None:
            return 0
        seen = np.nan_to_num(self._separated.rotation[:, :2, :2] * self._separated.scale[:, None, None])
        return self.bends @ np.linalg.pinv(seen).mT

    def _points(self, nodes: FloatArray, bends: Any) -> FloatArray:
        return self.reference.points(nodes) + (0 if self.bends is None else self.reference.shares @ bends)

    @cached_property
    def _separated(self) -> Separated:
        measured = self.confidence > 0
        found = Separated(
            *(np.full((len(measured), *shape), np.nan) for shape in (self.fitted.shape[1:], (3, 3), (), (2,)))
        )
        if measured.any():
            own = self.reference.head.separate(self.fitted[measured], self.part_confidence[measured] > 0)
            for whole, part in zip(found, own, strict=True):
                whole[measured] = part
        return found

    def _where_seen(self, places: FloatArray, part_of: IntArray, above: float = 0) -> FloatArray:
        return np.where(self.part_confidence[:, part_of, None] > above, places, np.nan)


def _to_percent(rest: Rest) -> FloatArray:
    across, down = rest.points[ANCHORS[1]] - rest.points[ANCHORS[0]]
    return 100 * np.array([[across, -down], [down, across]]) / (across**2 + down**2)
