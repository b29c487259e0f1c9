"""Following one face from frame to frame."""

from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.face.detection import Square
from afa.face.marking import mark_face
from afa.face.mean_face import MEAN_MESH
from afa.face.mesh import refine_lids
from afa.face.pose import rotation_between, turn_degrees
from afa.media.frames import Frame
from afa.motion.template import visibility
from afa.motion.template.crop import STANDARD_NODES, carry, crop_face, fit_similarity
from afa.motion.template.fitting import JUDGED_LEVEL, Fit, judge, onward
from afa.motion.template.guard import Guard
from afa.motion.template.identity import SAME_PERSON, Gallery
from afa.motion.template.lids import LidSearch
from afa.motion.template.reference import Reference, shape_for_marks
from afa.motion.template.template import Template
from afa.motion.template.topology import PARTS, nodes_on

MOMENTUM = np.float32(0.5)  # the share of the last frame's movement that is expected again
CONTINUOUS = 0.9  # two frames of one shot correlate better than this in some part; two people do not
SURE_LIKENESS = 0.8  # the face is still there, even if the mesh does not see it
_VIEW_EVERY = 45  # frames between the views that are remembered


class Sighting(NamedTuple):
    """One face on one frame."""

    nodes: FloatArray  # in the picture
    confidence: FloatArray  # of each of `PARTS`; 0 where it was not measured
    fit: Fit  # the crop and the nodes in it, for reading the face's appearance


class Follower:
    """One person's template, and where it last lay. `sighting` is None while the face is lost."""

    def __init__(self, frame: Frame, mesh: FloatArray | None, marks: FloatArray | None = None) -> None:
        """Begin at a face's mesh, at a person's marks, or both. With no mesh nothing guards the template."""
        if marks is None:
            assert mesh is not None
            rgb = frame.rgb()
            self.reference = Reference(frame.number, nodes_on(refine_lids(rgb, mesh)), mark_face(rgb, mesh))
        else:
            self.reference = Reference(frame.number, shape_for_marks(marks, mesh), marks)
        shape = self.reference.shape
        nodes = shape[:, :2].astype(np.float32)
        crop = crop_face(frame, fit_similarity(nodes, STANDARD_NODES))
        depth = shape[:, 2] * np.hypot(*crop.to_crop[0, :2])
        self._template = Template(crop, np.column_stack([carry(crop.to_crop, nodes), depth]))
        self._lids = LidSearch(self._template)
        self._guarded = mesh is not None
        if mesh is None:
            mesh = carry(fit_similarity(nodes_on(MEAN_MESH), shape), MEAN_MESH)
        self._guard = Guard(self._template, crop, mesh)
        self._first = judge(self._template, crop, self._template.nodes)
        self._gallery = Gallery(self._template, self._first)
        self.sighting: Sighting | None = None
        self.restart(frame)

    @property
    def square(self) -> Square:
        """Around the face, where it was last seen."""
        return self._guard.square(self._last.fit.crop)

    def restart(self, frame: Frame) -> None:
        """Go on from the reference frame, which is `frame`."""
        self.sighting = None
        self._accept(frame, self._guard.correct(self._first, None))

    def follow(self, frame: Frame) -> None:
        """Move on to the next frame, or lose the face: at a cut, in profile, or when it is gone."""
        last = self._last
        expected = last.nodes + MOMENTUM * self._velocity
        crop = crop_face(frame, fit_similarity(expected, self._template.nodes))
        nodes = carry(crop.to_crop @ fit_similarity(last.nodes, expected), last.nodes)
        nodes = onward(self._template, last.fit, crop, nodes)
        fit = self._guard.fit(
            crop, self._lids(crop, nodes, 130 * len(last.fit.grey) / (float(last.fit.grey.sum()) + 1))
        )
        in_view = True
        if self._guard.is_due(fit):
            mesh = self._guard.look(frame, crop) if self._guarded else None
            fit = self._guard.correct(fit, mesh)
            if mesh is not None:
                in_view = faces_camera(mesh, visibility.MAX_TURN_DEGREES)
            else:
                in_view = np.median(fit.likeness) > (
                    SURE_LIKENESS if self._guarded else visibility.HIDDEN_BELOW
                )
        if in_view and (
            self._continues(last.fit, fit) or self._gallery.resemblance(fit, last.fit) > SAME_PERSON
        ):
            self._accept(frame, fit)
        else:
            self.lose()

    def lose(self) -> None:
        self._gallery.remember(self._last.fit)
        self.sighting = None

    def try_on(self, frame: Frame, mesh: FloatArray) -> Fit:
        """The template on a face that was found afresh. Nothing is remembered of it."""
        to_crop = fit_similarity(nodes_on(mesh)[:, :2].astype(np.float32), self._template.nodes)
        return self._guard.fit_from(crop_face(frame, to_crop), mesh)

    def resemblance(self, fit: Fit) -> float:
        return self._gallery.resemblance(fit)

    def resume(self, frame: Frame, fit: Fit, mesh: FloatArray) -> None:
        """Take up a lost face again, from the fit that `try_on` gave for this mesh."""
        self._accept(frame, self._guard.correct(fit, mesh))

    def _continues(self, last: Fit, fit: Fit) -> bool:
        return bool(np.sort(self._template.correlation(last.grey, fit.grey, JUDGED_LEVEL))[-2] > CONTINUOUS)

    def _accept(self, frame: Frame, fit: Fit) -> None:
        nodes = carry(fit.crop.to_picture, fit.nodes)
        before = self.sighting
        self._velocity = nodes - (before.nodes if before else nodes)
        trusted = before.confidence if before else np.ones(len(PARTS))
        self._last = self.sighting = Sighting(
            nodes, visibility.confidence(fit.likeness, trusted, nodes, frame.size), fit
        )
        if frame.number % _VIEW_EVERY == 0 and self._last.confidence.all():
            self._gallery.remember(fit)


def faces_camera(mesh: FloatArray, within_degrees: float) -> bool:
    return turn_degrees(rotation_between(MEAN_MESH, mesh)) < within_degrees
