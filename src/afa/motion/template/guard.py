"""The face mesh as a guard: it is less precise than the template, but it does not lose its way."""

import numpy as np

from afa.arrays import FloatArray
from afa.face.detection import Square
from afa.face.mesh import fit_mesh, square_around
from afa.media.frames import Frame
from afa.motion.template.crop import Crop, carry
from afa.motion.template.fitting import Fit, home
from afa.motion.template.template import Springs, Template
from afa.motion.template.topology import NODE_COUNT, PART_OF_NODE, nodes_on

# A run of the mesh costs as much as four frames of tracking, so it runs when there is reason to.
CALM_FRAMES = 40  # between runs, while it agrees with the template
UNEASY_FRAMES = 10  # while it holds nodes in place
SLIP = 0.08  # a fall in a part's likeness that calls it at once
# Distances from the mesh, in pixels of the crop.
DOUBT_PX = 4.0  # beyond this, a fit that starts at the mesh is tried too
LIMIT_PX = 8.0  # beyond this, the mesh is right whatever the likeness
SPRING = 3.0
BIAS = 0.6  # towards the mesh's fit, times the square of what the template's own lacks in likeness
GOOD_LIKENESS = 0.9


class Guard:
    def __init__(self, template: Template, crop: Crop, mesh: FloatArray) -> None:
        self._template = template
        # Where the mesh misplaces this person's features, it does so on every frame.
        self._offset = template.nodes - carry(crop.to_crop, nodes_on(mesh))
        self._mesh = carry(crop.to_crop, mesh)
        self._stiffness = np.zeros(NODE_COUNT, np.float32)
        self._tension = np.zeros((NODE_COUNT, 2), np.float32)
        self._best: FloatArray | float = 0.97  # noise keeps any frame from a likeness of 1
        self._frames_left = CALM_FRAMES

    def square(self, crop: Crop) -> Square:
        """The last mesh's square, moved with the face."""
        return square_around(carry(crop.to_picture, self._mesh))

    def look(self, frame: Frame, crop: Crop) -> FloatArray | None:
        """The mesh of the face in the crop, if the network sees one."""
        mesh, logit = fit_mesh(frame.rgb(), self.square(crop))
        return mesh if logit > 0 else None

    def fit(self, crop: Crop, nodes: FloatArray) -> Fit:
        """Fit the template, still holding the nodes that the last run of the mesh moved."""
        anchors = nodes + self._tension
        fit = home(self._template, crop, nodes, Springs(anchors, self._stiffness))
        self._tension = anchors - fit.nodes
        self._best = np.maximum(self._best, fit.likeness)
        self._frames_left -= 1
        return fit

    def is_due(self, fit: Fit) -> bool:
        return bool(self._frames_left <= 0 or (self._best - fit.likeness).max() > SLIP)

    def fit_from(self, crop: Crop, mesh: FloatArray) -> Fit:
        """Fit the template with nothing to start from but the mesh."""
        target = self._target(crop, mesh)
        return home(
            self._template, crop, target, Springs(target, np.full(NODE_COUNT, 0.5, np.float32)), far=True
        )

    def correct(self, fit: Fit, mesh: FloatArray | None) -> Fit:
        """For each part, the better of the fit and a rival that starts near the mesh."""
        self._stiffness = np.zeros(NODE_COUNT, np.float32)
        if mesh is not None:
            self._mesh = carry(fit.crop.to_crop, mesh)
            target = self._target(fit.crop, mesh)
            doubted = _distance(fit.nodes, target) > DOUBT_PX
            if doubted.any():
                start = _within(fit.nodes, target, 0.4 * DOUBT_PX)
                springs = Springs(start, np.float32(SPRING) * doubted)
                rival = home(self._template, fit.crop, start, springs, far=True)
                wins = (rival.likeness + BIAS * (1 - fit.likeness) ** 2 > fit.likeness)[PART_OF_NODE]
                nodes = np.where(wins[:, None], rival.nodes, fit.nodes)
                anchors = np.where(wins[:, None], start, nodes)
                stray = _distance(nodes, target) > LIMIT_PX
                nodes[stray] = anchors[stray] = _within(nodes, target, LIMIT_PX / 2)[stray]
                self._stiffness = np.where(stray, np.float32(4 * SPRING), springs.stiffness * wins)
                fit = home(self._template, fit.crop, nodes, Springs(anchors, self._stiffness))
                self._tension = anchors - fit.nodes
        uneasy = self._stiffness.any() and fit.likeness.min() < GOOD_LIKENESS
        self._best, self._frames_left = fit.likeness, UNEASY_FRAMES if uneasy else CALM_FRAMES
        return fit

    def _target(self, crop: Crop, mesh: FloatArray) -> FloatArray:
        return carry(crop.to_crop, nodes_on(mesh)) + self._offset


def _distance(nodes: FloatArray, target: FloatArray) -> FloatArray:
    return np.linalg.norm(nodes - target, axis=1)


def _within(nodes: FloatArray, target: FloatArray, radius: float) -> FloatArray:
    """Each node, drawn to within `radius` of its target."""
    return target + (nodes - target) * (radius / np.maximum(_distance(nodes, target), radius))[:, None]
