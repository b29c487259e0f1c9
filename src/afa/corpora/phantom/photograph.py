"""Fitting the sheet of skin to a photograph of a face at rest."""

from pathlib import Path

import cv2
import numpy as np

from afa.arrays import FloatArray, Image
from afa.corpora.phantom import anatomy
from afa.corpora.phantom.anatomy import ATLAS_PX, ATLAS_SHAPE, UPPER_LID
from afa.corpora.phantom.interior import SPRITE_X, SPRITE_Y
from afa.corpora.phantom.portrait import Portrait, blur
from afa.corpora.phantom.raster import rasterise
from afa.errors import InputError
from afa.face.marking import mark_face
from afa.face.mesh import find_faces
from afa.face.points import ANCHORS
from afa.media.pictures import Picture


def rig_photograph(path: Path) -> Portrait:
    """Warp a photograph into the atlas. The portrait's sheet gives it its own shape back."""
    rgb = Picture(path, 1).rgb()
    faces = find_faces(rgb)
    if not faces:
        raise InputError(f"{path}: no face was found in this portrait")
    # As complex numbers, so that one division levels the eyes and scales the face.
    marks = np.vstack([mark_face(rgb, faces[0]), faces[0][anatomy.OUTLINE_VERTICES, :2]]) @ (1, 1j)
    right, left = marks[ANCHORS[:2]]
    origin, axis = (right + left) / 2, left - right
    landmarks = (marks - origin) / axis
    sheet = anatomy.fit_sheet(np.column_stack([landmarks.real, landmarks.imag]))
    rgb = blur(rgb, max(0.4 * abs(axis) / ATLAS_PX, 0.1))  # against aliasing

    def sample(x: FloatArray, y: FloatArray) -> Image:
        places = (origin + axis * (x + 1j * y)).astype(np.complex64)
        return cv2.remap(rgb, places.real, places.imag, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)

    flat = np.stack([*anatomy.to_atlas(np.dstack([anatomy.X, anatomy.Y])).transpose(2, 0, 1), 0 * anatomy.X])
    places, _ = rasterise(flat.astype(np.float32), np.tile(sheet, (2, 1, 1)).astype(np.float32), *ATLAS_SHAPE)

    eyes = []
    for columns in (anatomy.RIGHT_EYE, anatomy.LEFT_EYE):
        across, (top, bottom) = sheet[0, UPPER_LID, columns], sheet[1][UPPER_LID : UPPER_LID + 2, columns]
        middle = len(columns) // 2
        x, y = across[middle] + SPRITE_X, (top[middle] + bottom[middle]) / 2 + SPRITE_Y
        # What the lids hide continues what shows just inside them.
        y = np.clip(y, np.interp(x, across, top) + 0.04, np.interp(x, across, bottom) - 0.02)
        eyes.append(cv2.cvtColor(sample(x, y), cv2.COLOR_RGB2RGBA))
    z = anatomy.depth(anatomy.X, anatomy.Y)
    return Portrait(np.stack([*sheet, z]), sample(*places.transpose(2, 0, 1)), (eyes[0], eyes[1]))
