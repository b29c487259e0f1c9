"""Real faces to learn from: FairFace's portraits, with the model-labelled units of config/portraits.csv."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from afa.arrays import BoolArray, FloatArray, Image
from afa.errors import InputError
from afa.face.mesh import eyes_on, find_faces
from afa.facs.notation import parse_code, units_of
from afa.formats.tables import read_table
from afa.media.frames import Frame
from afa.media.pictures import Picture
from afa.tracking.crop import STANDARD_NODES, carry, crop_face, fit_similarity
from afa.tracking.topology import NODE_COUNT, nodes_on
from afa.units.scale import COVERABLE, UNITS

_HIDING = dict(zip((70, 71, 72), COVERABLE, strict=True))  # FACS's visibility codes
_UNSCORABLE = 74


class Portrait(NamedTuple):
    picture: Path
    grades: FloatArray  # of `UNITS`; NaN where it cannot be seen
    doubtful: BoolArray  # the units that could be either way
    hidden: FloatArray  # of `COVERABLE`: 1, 0, or NaN if nothing can be coded
    split: str
    is_hard: bool  # turned or blurred

    @property
    def is_at_rest(self) -> bool:
        return not (self.is_hard or self.doubtful.any() or self.grades.any())


class Still(NamedTuple):
    """One face as the tracker crops it, and what is known of it. NaN is unknown."""

    crop: Image
    nodes: FloatArray  # in the crop, with depth
    irises: FloatArray  # (right and left, 2), in the crop
    grades: FloatArray  # (right and left, `UNITS`)
    presence: FloatArray  # the same shape: 1, 0, or between them for a doubtful unit
    hidden: FloatArray  # of `COVERABLE`


def read_portraits(labels: Path, folder: Path) -> list[Portrait]:
    portraits = []
    for row in read_table(labels, ("picture", "facs", "split")):
        if not (picture := folder / row.cells["picture"]).is_file():
            raise InputError(f"{picture}: no such picture; name FairFace's train/ folder, with margin 0.25")
        code = {action.unit: action.intensity or 5 for action in parse_code(row.cells["facs"])}
        hidden = np.array([np.nan if _UNSCORABLE in code else number in code for number in _HIDING])
        unseen = {
            unit for part, value in zip(COVERABLE.values(), hidden, strict=True) if value for unit in part
        }
        grades = np.array([code.get(unit, np.nan if unit in unseen else 0) for unit in UNITS])
        doubtful = np.isin(UNITS, list(units_of(row.cells.get("doubtful", "0"))))
        portraits.append(
            Portrait(picture, grades, doubtful, hidden, row.cells["split"], row.cells["sample"] == "hard")
        )
    return portraits


def still_of(portrait: Portrait) -> Still | None:
    """None if no face is found."""
    frame = Picture(portrait.picture, 1)
    if not (meshes := find_faces(frame.rgb())):
        return None
    mesh, irises = eyes_on(frame.rgb(), meshes[0])
    presence = np.where(portrait.doubtful, 0.5, np.sign(portrait.grades))
    both_sides = (np.tile(values, (2, 1)) for values in (portrait.grades, presence))
    return Still(*cropped(frame, nodes_on(mesh), irises), *both_sides, portrait.hidden)  # type: ignore[call-arg]


def cropped(frame: Frame, nodes: FloatArray, irises: FloatArray) -> tuple[Image, FloatArray, FloatArray]:
    """The first three parts of a `Still`. Nodes without depth get NaN for it."""
    crop = crop_face(frame, fit_similarity(nodes[:, :2].astype(np.float32), STANDARD_NODES))
    depth = nodes[:, 2] * crop.zoom if nodes.shape[1] > 2 else np.full(NODE_COUNT, np.nan)
    placed = np.column_stack([carry(crop.to_crop, nodes), depth])
    return crop.pyramid[0].astype(np.uint8), placed, carry(crop.to_crop, irises)
