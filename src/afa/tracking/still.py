"""The faces of a lone photograph, which need no template since nothing follows."""

import numpy as np

from afa.media.frames import Frame
from afa.tracking.crop import STANDARD_NODES, carry, crop_face, fit_similarity
from afa.tracking.face_tracker import MAX_TURN_DEGREES, Sighting, faces_camera, reference_on
from afa.tracking.fitting import Fit
from afa.tracking.reference import Reference
from afa.tracking.search import all_faces
from afa.tracking.topology import PARTS
from afa.tracking.track import ROUGH
from afa.tracking.tracker import can_be_reference, is_large_enough
from afa.tracking.visibility import parts_in_picture


class Still:
    """It sees them as `Tracker` does on a first frame."""

    def __init__(self) -> None:
        self.references: dict[int, Reference] = {}

    def advance(self, frame: Frame) -> dict[int, Sighting]:
        sightings = {}
        for mesh in all_faces(frame):
            if faces_camera(mesh, MAX_TURN_DEGREES) and is_large_enough(mesh):
                reference, _ = reference_on(frame, mesh)
                nodes = reference.shape[:, :2].astype(np.float32)
                crop = crop_face(frame, fit_similarity(nodes, STANDARD_NODES))
                fit = Fit(crop, carry(crop.to_crop, nodes), np.empty(0), np.ones(len(PARTS), np.float32))
                confidence = np.float32(1 if can_be_reference(frame, mesh) else ROUGH) * parts_in_picture(
                    fit, nodes
                )
                if confidence.any():
                    sightings[len(self.references)] = Sighting(nodes, confidence, fit)
                    self.references[len(self.references)] = reference
        return sightings
