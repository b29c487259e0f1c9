"""Tracking one face from frame to frame."""

from typing import NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray
from afa.face.detection import Square
from afa.face.marking import mark_face
from afa.face.mean_face import MEAN_MESH
from afa.face.mesh import face_near, fit_mesh, refine_lids, square_around
from afa.face.pose import rotation_between, turn_degrees
from afa.media.frames import Frame
from afa.tracking import correction, lids
from afa.tracking.crop import STANDARD_NODES, carry, crop_face, fit_similarity
from afa.tracking.fitting import JUDGED_LEVEL, Fit, afresh, deformed, judge, shifted
from afa.tracking.identity import SAME_PERSON, Gallery, is_same_head
from afa.tracking.mesh_check import GOOD_LIKENESS, SURE_LIKENESS, MeshCheck
from afa.tracking.reference import Reference, shape_for_marks
from afa.tracking.template import Template
from afa.tracking.topology import ON_LIDS, PART_OF_NODE, PARTS, nodes_on
from afa.tracking.track import PART_OF_POINT, ROUGH
from afa.tracking.visibility import HIDDEN_BELOW, SEEN_ABOVE, Visibility, parts_in_picture

# Turns as the mesh has them, which are really about 60° and 85°.
TRACKED_DEGREES = 47  # beyond this the nose hides the far eye, and the mesh alone places the face
MAX_TURN_DEGREES = 58
MOMENTUM = np.float32(0.5)  # the share of the last frame's movement that is expected again
# Most frames differ little from the last, once shifted: 1 less the correlation of the part that differs most.
SLIGHT_CHANGE = 0.03  # below this, matching the reference is enough
NO_CHANGE = 0.005  # and below this, matching it on the finest level
CONTINUOUS = 0.9  # two frames of one shot correlate better than this, part by part; two people do not
_BLINK_FRAMES = 20  # after a correction of shut eyes, the mesh watches every frame for them to open
_VIEW_EVERY = 45  # frames between the views that are remembered


class Sighting(NamedTuple):
    """One face on one frame."""

    nodes: FloatArray  # in the picture
    confidence: FloatArray  # of each of `PARTS`; 0 where it was not measured
    fit: Fit  # the crop and the nodes in it, for reading the face's appearance


class FaceTracker:
    """One person's template, and where it last lay. `sighting` is None while the face is lost.

    Where the template cannot follow a face that the mesh sees, the sighting has the mesh's nodes, `ROUGH`.
    """

    def __init__(
        self,
        frame: Frame,
        mesh: FloatArray | None,
        marks: FloatArray | None = None,
        *,
        provisional: bool = False,
        shape: FloatArray | None = None,
    ) -> None:
        """Begin at a face's mesh, at a person's marks, or both. Without a mesh it goes unchecked.

        A `provisional` template was made from too poor a view to measure by, and only keeps hold of the face.
        With a reference's `shape` and its marks, this is that reference's tracker again.
        """
        self._has_mesh, self.provisional = mesh is not None, provisional
        self.marked = marks is not None and shape is None
        self.mesh: FloatArray | None = None  # of the last frame, if it was run on it
        if marks is None:
            assert mesh is not None
            self.reference, refined = reference_on(frame, mesh)
        else:
            self.reference = Reference(
                frame.number, shape_for_marks(marks, mesh) if shape is None else shape, marks
            )
        self._lids_are_marked, self._blinking_until = self.marked, 0
        self.sighting: Sighting | None = None
        self.last_frame: Frame | None = None  # on which the face was seen
        self._learn(frame, self.reference.shape, mesh)
        self.restart(frame, refined if provisional and marks is None else None)

    @property
    def square(self) -> Square:
        """Around the face, where it was last seen."""
        return self._mesh_check.square(self._last.fit.crop)

    @property
    def began_covered(self) -> bool:
        """True once it is plain that the reference frame showed a hand, and not the part beneath it."""
        return not self.marked and self._visibility.reference_was_covered

    def restart(self, frame: Frame, mesh: FloatArray | None = None) -> None:
        """Go on from the reference frame, which is `frame`."""
        self.sighting = None
        self._accept(frame, self._mesh_check.correct(self._first, None), mesh)

    def advance(self, frame: Frame) -> None:
        """Move on to the next frame, or lose the face: at a cut, in profile, or when it is gone.

        A lost face is looked for as it last was, which needs no detector.
        """
        last = self._last
        expected = last.nodes + MOMENTUM * self._velocity
        crop = crop_face(frame, fit_similarity(expected, self._template.nodes))
        nodes = carry(crop.to_crop @ fit_similarity(last.nodes, expected), last.nodes)
        nodes = shifted(self._template, last.fit, crop, nodes)
        grey = self._template.grey(crop, nodes, JUDGED_LEVEL)
        change = 1 - min(self._template.correlation(last.fit.grey, grey, JUDGED_LEVEL).tolist())
        if change > SLIGHT_CHANGE:
            nodes = self._lids(crop, deformed(self._template, last.fit, crop, nodes), last.fit.grey)
        fit = self._mesh_check.fit(crop, nodes, near=change < NO_CHANGE)
        continues = change <= SLIGHT_CHANGE or self._continues(fit)
        is_doubted = not continues or last.confidence.max() <= ROUGH or frame.number <= self._blinking_until
        mesh = None
        if is_doubted or self._mesh_check.is_due(fit):
            was_at, mesh = self.square, self._look_at(frame, fit)
            fit = self._mesh_check.correct(fit, mesh)
            same = continues or self._continues(fit) or self._gallery.resemblance(fit, last.fit) > SAME_PERSON
            same = same or (mesh is not None and self.follows_on(frame, mesh, was_at))
            if same and not continues and mesh is not None:
                fit = self._after_jump(frame, fit, mesh)
            if not (same and self._in_view(fit, mesh)):
                self.lose()
                return
            if mesh is not None:
                fit = self._with_open_eyes(frame, fit, mesh)
        self._accept(frame, fit, mesh)

    def follows_on(self, frame: Frame, mesh: FloatArray, was_at: Square | None = None) -> bool:
        """Whether a face has this one's place and surroundings, as they were when it was last seen."""
        return self.last_frame is not None and is_same_head(
            self.last_frame, was_at or self.square, frame, square_around(mesh)
        )

    def correct(self, frame: Frame, points: FloatArray) -> None:
        """Go on from where a person put some points (40, 2) on the frame just tracked. The rest are NaN."""
        corrected = np.isin(np.arange(len(PARTS)), PART_OF_POINT[np.isfinite(points).all(axis=1)])
        if not corrected.any():
            return
        fit = self.sighting.fit if self.sighting else self._found_near(frame, points)
        nodes = correction.bent(self.reference, carry(fit.crop.to_picture, fit.nodes), points)
        mesh, offset = self._look_at(frame, fit), self._mesh_check.offset
        # With no other part in sight, the whole face must have changed.
        kept = ~corrected & (np.count_nonzero(corrected | (fit.likeness > SEEN_ABOVE)) >= 2)
        self._learn(frame, np.column_stack([nodes, self.reference.shape[:, 2]]), mesh, kept)
        if mesh is None:
            self._mesh_check.offset = offset
        self.marked, self._lids_are_marked = True, False
        if lids.opening(self._template.nodes).mean() <= lids.SHUT_PX:
            self._blinking_until = frame.number + _BLINK_FRAMES
        self.restart(frame)

    def put(self, frame: Frame, nodes: FloatArray) -> None:
        """Take it that the face lies at these nodes, as another tracker found."""
        crop = crop_face(frame, fit_similarity(nodes, self._template.nodes))
        self.sighting = None
        self._accept(
            frame,
            self._mesh_check.correct(judge(self._template, crop, carry(crop.to_crop, nodes)), None),
            None,
        )

    def lose(self) -> None:
        if self.sighting:
            self._gallery.remember(self._last.fit)
        self._velocity = np.zeros_like(self._last.nodes)
        self.sighting = self.mesh = None

    def try_on(self, frame: Frame, mesh: FloatArray) -> Fit:
        """The template on a face that was found afresh. Nothing is remembered of it."""
        to_crop = fit_similarity(nodes_on(mesh)[:, :2].astype(np.float32), self._template.nodes)
        return self._mesh_check.fit_from(crop_face(frame, to_crop), mesh)

    def resemblance(self, fit: Fit) -> float:
        return self._gallery.resemblance(fit)

    def resume(self, frame: Frame, fit: Fit, mesh: FloatArray) -> None:
        """Take up a lost face again, from the fit that `try_on` gave for this mesh."""
        self._accept(frame, self._mesh_check.correct(fit, mesh), mesh)

    def _look_at(self, frame: Frame, fit: Fit) -> FloatArray | None:
        mesh = self._mesh_check.look(frame, fit.crop) if self._has_mesh else None
        # The mesh alone hardly shuts an eye, and would undo a blink.
        closing = (lids.opening(fit.nodes) < lids.CLOSING * lids.opening(self._template.nodes)).any()
        return refine_lids(frame.rgb(), mesh) if mesh is not None and closing else mesh

    def _after_jump(self, frame: Frame, fit: Fit, mesh: FloatArray) -> Fit:
        """The last frame may be no guide to this one, so a fit from the mesh alone competes."""
        rival = self.try_on(frame, fit_mesh(frame.rgb(), square_around(mesh))[0])
        return self._mesh_check.correct(rival, mesh) if rival.likeness.sum() > fit.likeness.sum() else fit

    def _found_near(self, frame: Frame, points: FloatArray) -> Fit:
        nodes = correction.brought_near(self.reference, self._last.nodes, points)
        crop = crop_face(frame, fit_similarity(nodes, self._template.nodes))
        fits = [afresh(self._template, crop, carry(crop.to_crop, nodes))]
        if self._has_mesh and (mesh := face_near(frame.rgb(), self._mesh_check.square(crop))) is not None:
            fits.append(self.try_on(frame, mesh))
        return max(fits, key=lambda fit: float(fit.likeness.sum()))

    def _learn(
        self, frame: Frame, shape: FloatArray, mesh: FloatArray | None, kept: BoolArray | None = None
    ) -> None:
        """Make the template from a frame, on which the nodes and their depth are `shape`.

        The parts that are `kept` look as they do in the present template.
        """
        nodes = shape[:, :2].astype(np.float32)
        crop = crop_face(frame, fit_similarity(nodes, STANDARD_NODES))
        nodes = carry(crop.to_crop, nodes)
        look = crop if kept is None else correction.repainted(crop, nodes, self._look, kept)
        if mesh is None:  # the mean face stands in, to say where the face lies
            mesh = carry(fit_similarity(nodes_on(MEAN_MESH), shape), MEAN_MESH)
        self._template = Template(look, np.column_stack([nodes, shape[:, 2] * crop.zoom]))
        self._look: Fit = judge(self._template, look, nodes)
        self._first = judge(self._template, crop, self._template.nodes)
        self._lids = lids.LidSearch(self._template)
        self._mesh_check = MeshCheck(self._template, crop, mesh)
        self._gallery = Gallery(self._template, self._look)
        self._visibility = Visibility(self._template, self._first)

    def _with_open_eyes(self, frame: Frame, fit: Fit, mesh: FloatArray) -> Fit:
        """Learn the face anew if learned in a blink: a template can shut its eyes but not open them."""
        shut = lids.opening(self._template.nodes).mean()
        if self._lids_are_marked or shut > lids.SHUT_PX or self._last.confidence.min() <= ROUGH:
            return fit
        if lids.opening(carry(fit.crop.to_crop, nodes_on(mesh))).mean() < shut + lids.OPENED_PX:
            return fit
        shape = nodes_on(refine_lids(frame.rgb(), mesh))
        trusted = (fit.likeness > GOOD_LIKENESS)[PART_OF_NODE] & ~ON_LIDS
        shape[trusted, :2] = carry(fit.crop.to_picture, fit.nodes)[trusted]
        self._learn(frame, shape, mesh)
        return self._first

    def _continues(self, fit: Fit) -> bool:
        """Two parts must look as they did on the last frame; one, while a hand is passing over the others."""
        alike = self._template.correlation(self._last.fit.grey, fit.grey, JUDGED_LEVEL) > CONTINUOUS
        passing = self.sighting is not None and not self.sighting.confidence.all()
        return bool(np.count_nonzero(alike) >= (1 if passing else 2))

    def _in_view(self, fit: Fit, mesh: FloatArray | None) -> bool:
        if mesh is not None:
            return faces_camera(mesh, MAX_TURN_DEGREES)
        return bool(np.median(fit.likeness) > (HIDDEN_BELOW if self.marked else SURE_LIKENESS))

    def _accept(self, frame: Frame, fit: Fit, mesh: FloatArray | None) -> None:
        nodes, before = carry(fit.crop.to_picture, fit.nodes), self.sighting
        confidence = self._visibility.confidence(
            fit, nodes, before.confidence if before else np.ones(len(PARTS))
        )
        if mesh is not None and (
            self.provisional or not (confidence.any() and faces_camera(mesh, TRACKED_DEGREES))
        ):
            nodes = nodes_on(mesh)[:, :2].astype(np.float32)
            crop = crop_face(frame, fit_similarity(nodes, self._template.nodes))
            fit = judge(self._template, crop, carry(crop.to_crop, nodes))
            confidence = np.float32(ROUGH) * parts_in_picture(fit, nodes)
        self._velocity = nodes - (before.nodes if before else nodes)
        self._last: Sighting = Sighting(nodes, confidence, fit)
        self.sighting, self.last_frame, self.mesh = self._last, frame, mesh
        if frame.number % _VIEW_EVERY == 0 and confidence.min() > ROUGH:
            self._gallery.remember(fit)


def reference_on(frame: Frame, mesh: FloatArray) -> tuple[Reference, FloatArray]:
    """A face as it was found, and its mesh with refined lids."""
    refined = refine_lids(frame.rgb(), mesh)
    return Reference(frame.number, nodes_on(refined), mark_face(frame.rgb(), mesh, refined)), refined


def faces_camera(mesh: FloatArray, within_degrees: float) -> bool:
    return turn_degrees(rotation_between(MEAN_MESH, mesh)) < within_degrees
