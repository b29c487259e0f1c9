"""The face mesh as a check on the template: it is less precise, but it does not lose its way."""

import math

import numpy as np

from afa.arrays import FloatArray
from afa.face.detection import Square
from afa.face.mesh import fit_mesh, square_around
from afa.media.frames import Frame
from afa.tracking.crop import Crop, carry
from afa.tracking.fitting import FAR, NEAR, USUAL, Fit, afresh, home
from afa.tracking.template import Springs, Template
from afa.tracking.topology import NODE_COUNT, PART_OF_NODE, nodes_on

# A run of the mesh costs as much as four frames of tracking, so it runs when there is reason to.
CALM_FRAMES = 90  # between runs, while every part matches well
WARY_FRAMES = 30  # while one does not
UNEASY_FRAMES = 8  # while, besides, nodes are held in place
SLIP = 0.08  # a fall in a part's likeness that calls it at once
MOVED_PX = 8.0  # a movement of any node that calls it, unless every part matches well
GOOD_LIKENESS, SURE_LIKENESS = 0.94, 0.8
# Distances from the mesh, in pixels of the crop. Trusting it more costs precision on rendered faces, and
# trusting it less lets lips and lids slip on real ones.
DOUBT_PX = 4.0  # beyond this, a rival fit that starts near the mesh is tried
LIMIT_PX = (6.0, 8.0)  # beyond this the mesh is right: for a part that matches poorly, and well
LIMIT_LIKENESS = (0.9, 0.98)  # what poorly and well mean
OVERRULE = 0.05  # a sure fit that leads its rival by this much shows the mesh to be wrong
RELAXING = 0.3  # what is left of a spring after each frame on which its part matches well
BIAS = 0.5  # towards the rival, times the square of what the first fit lacks in likeness
SPRING, STIFF_SPRING = 15.0, 120.0  # on a node that was doubted, and on one that was beyond the limit


class MeshCheck:
    def __init__(self, template: Template, crop: Crop, mesh: FloatArray) -> None:
        self._template = template
        # Where the mesh misplaces this person's features, it does so on every frame.
        self.offset = template.nodes - carry(crop.to_crop, nodes_on(mesh))
        self._square = square_around(carry(crop.to_crop, mesh))
        self._stiffness: FloatArray = np.zeros(NODE_COUNT, np.float32)
        self._tension: FloatArray = np.zeros((NODE_COUNT, 2), np.float32)
        self._best: FloatArray | float = 0.97  # noise keeps any frame from a likeness of 1
        self._checked = template.nodes
        self._frames_left = CALM_FRAMES

    def square(self, crop: Crop) -> Square:
        """The last mesh's square, moved with the face."""
        (cos, _, x), (sin, _, y), _ = crop.to_picture.tolist()
        (across, down), side, angle = self._square
        centre = np.array([cos * across - sin * down + x, sin * across + cos * down + y])
        return Square(centre, side * math.hypot(cos, sin), angle + math.atan2(sin, cos))

    def look(self, frame: Frame, crop: Crop) -> FloatArray | None:
        """The mesh of the face in the crop, if the network sees one."""
        mesh, logit = fit_mesh(frame.rgb(), self.square(crop))
        return mesh if logit > 0 else None

    def fit(self, crop: Crop, nodes: FloatArray, *, near: bool) -> Fit:
        """Fit the template, still holding the nodes that the mesh last moved."""
        anchors = nodes + self._tension
        fit = home(self._template, crop, nodes, Springs(anchors, self._stiffness), NEAR if near else USUAL)
        self._tension = anchors - fit.nodes
        self._stiffness = (
            self._stiffness
            * np.where(fit.likeness > GOOD_LIKENESS, RELAXING, 1).astype(np.float32)[PART_OF_NODE]
        )
        self._best = np.maximum(self._best, fit.likeness)
        self._frames_left -= 1
        return fit

    def is_due(self, fit: Fit) -> bool:
        moved = (
            min(fit.likeness.tolist()) < GOOD_LIKENESS and np.abs(fit.nodes - self._checked).max() > MOVED_PX
        )
        return bool(self._frames_left <= 0 or moved or (self._best - fit.likeness).max() > SLIP)

    def fit_from(self, crop: Crop, mesh: FloatArray) -> Fit:
        """Fit the template with nothing to start from but the mesh."""
        return afresh(self._template, crop, self._target(crop, mesh))

    def correct(self, fit: Fit, mesh: FloatArray | None) -> Fit:
        """The fit, mended where the mesh disagrees with it. Springs then hold what was moved."""
        self._stiffness = np.zeros(NODE_COUNT, np.float32)
        if mesh is not None:
            self._square = square_around(carry(fit.crop.to_crop, mesh))
            target = self._target(fit.crop, mesh)
            if _distance(fit.nodes, target).max() > DOUBT_PX:
                nodes, springs = self._contest(fit, target)
                fit = home(self._template, fit.crop, nodes, springs, USUAL)
                self._stiffness, self._tension = springs.stiffness, springs.anchors - fit.nodes
        poor = fit.likeness.min() < GOOD_LIKENESS
        self._frames_left = (UNEASY_FRAMES if self._stiffness.any() else WARY_FRAMES) if poor else CALM_FRAMES
        self._best, self._checked = fit.likeness, fit.nodes
        return fit

    def _contest(self, fit: Fit, target: FloatArray) -> tuple[FloatArray, Springs]:
        """For each part, the better of the fit and a rival that starts near the mesh; never far from it."""
        start = _within(fit.nodes, target, 0.4 * DOUBT_PX)
        doubted = np.float32(SPRING) * (_distance(fit.nodes, target) > DOUBT_PX)
        rival = home(self._template, fit.crop, start, Springs(start, doubted), FAR)
        wins = (rival.likeness + BIAS * (1 - fit.likeness) ** 2 > fit.likeness)[PART_OF_NODE]
        nodes, anchors = (np.where(wins[:, None], won, fit.nodes) for won in (rival.nodes, start))
        limit = np.interp(np.maximum(fit.likeness, rival.likeness), LIMIT_LIKENESS, LIMIT_PX)
        limit[fit.likeness > np.maximum(rival.likeness + OVERRULE, SURE_LIKENESS)] = np.inf
        stray = _distance(nodes, target) > limit[PART_OF_NODE]
        nodes[stray] = anchors[stray] = _within(nodes, target, LIMIT_PX[0] / 2)[stray]
        return nodes, Springs(anchors, np.where(stray, np.float32(STIFF_SPRING), doubted * wins))

    def _target(self, crop: Crop, mesh: FloatArray) -> FloatArray:
        return carry(crop.to_crop, nodes_on(mesh)) + self.offset


def _distance(nodes: FloatArray, target: FloatArray) -> FloatArray:
    return np.linalg.norm(nodes - target, axis=1)


def _within(nodes: FloatArray, target: FloatArray, radius: float) -> FloatArray:
    """Each node, drawn to within `radius` of its target."""
    return target + (nodes - target) * (radius / np.maximum(_distance(nodes, target), radius))[:, None]
