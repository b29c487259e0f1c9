"""How action units move the sheet of skin.

Each unit pulls a few handles, and a thin plate carries the skin between them. Lids, lips and jaw then open or
close along the sheet's seams. Pulls on brows, nose, lips and chin start from the yardstick's first 36 people
and their real smiles (benchmarks/phantom_muscles.py). The rest follow the appearance changes in FACS.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from afa.arrays import FloatArray
from afa.corpora.phantom import anatomy
from afa.corpora.phantom.anatomy import UPPER_LID, UPPER_LIP, X, Y, smoothstep
from afa.corpora.phantom.plan import UNITS

JAW_SWING = 0.5  # how far the jaw goes back for each length that it drops

_HANDLES = {
    "forehead": (0, -1.35), "forehead_side": (1.15, -1.35), "glabella": (0, -0.6),
    "brow_inner": (0.44, -0.5), "brow_middle": (1.1, -0.68), "brow_outer": (1.66, -0.42),
    "crows_feet": (1.68, 0.08), "under_eye": (0.95, 0.42), "cheek": (1.25, 0.95),
    "root": (0, -0.1), "flank": (0.3, 0.42), "tip": (0, 0.86), "wing": (0.48, 1.08), "philtrum": (0, 1.25),
    "fold": (0.82, 1.35), "upper_lip": (0, 1.7), "upper_side": (0.48, 1.76), "corner": (0.77, 1.93),
    "lower_side": (0.54, 2.1), "lower_lip": (0, 2.22), "jowl": (1.3, 1.9),
    "boss": (0, 2.75), "chin": (0, 3.33), "jaw": (0.95, 2.85),
}  # fmt: skip
# Skin that is tied to bone: around the eye, then from the scalp past the ear to the neck.
_PINS = (
    (0.5, 0), (0.93, -0.22), (1.36, -0.05), (0.93, 0.08),
    (0.5, -2.6), (1.6, -2.1), (2.2, -0.9), (2.2, 0.3), (2.15, 1.5), (1.9, 2.7), (1.3, 3.7), (0.4, 4.1),
)  # fmt: skip

# At level 1: outward, down and forward in percent of the canthus distance, then how far furrows show there.
_PULLS: dict[int, dict[str, tuple[float, float, float, float]]] = {
    1: {"brow_inner": (1, -18, 0, 0), "brow_middle": (0, -8, 0, 0), "brow_outer": (-1, -2, 0, 0),
        "glabella": (0, -16, 0, 0), "root": (0, -7, 0, 0), "flank": (0, -2, 0, 0), "tip": (0, -1, 0, 0),
        "forehead": (0, -11, 0, 1), "forehead_side": (0, -4, 0, 0.25)},
    2: {"brow_inner": (2, -6, 0, 0), "brow_middle": (5, -22, 0, 0), "brow_outer": (2, -18, 0, 0),
        "glabella": (0, -4, 0, 0), "crows_feet": (0, -4, 0, 0),
        "forehead": (0, -4, 0, 0.2), "forehead_side": (1, -12, 0, 1)},
    4: {"brow_inner": (-7, 8, 3, 0.8), "brow_middle": (-12, 11, 1, 0), "brow_outer": (-5, 3, 0, 0),
        "glabella": (0, 6, 2, 1.2), "root": (0, 2, 1, 0.3),
        "forehead": (0, 4, 0, 0), "forehead_side": (-4, 4, 0, 0)},
    6: {"brow_middle": (0, 3, 0, 0), "brow_outer": (-1, 3, 0, 0), "brow_inner": (0, 1, 0, 0),
        "crows_feet": (-3, -3, 1, 1.1), "under_eye": (-2, -10, 4, 1), "cheek": (1, -12, 6, 0),
        "flank": (0, -2, 0, 0), "wing": (2, -2, 0, 0), "fold": (2, -6, 2, 0.3), "jowl": (2, -5, 0, 0),
        "upper_side": (2, -2, 0, 0), "corner": (2, -2, 0, 0)},
    7: {"under_eye": (-2, -3, 1, 0.4), "crows_feet": (-1, 0, 0, 0.2), "brow_middle": (-1, 1, 0, 0)},
    9: {"brow_inner": (-2, 9, 1, 0.2), "brow_middle": (-1, 5, 0, 0), "glabella": (0, 9, 1, 0.3),
        "forehead": (0, 3, 0, 0), "root": (0, 3, 2, 1.2), "flank": (-2, -11, 3, 1.2), "tip": (0, -7, 0, 0),
        "under_eye": (-3, -7, 2, 0.4), "cheek": (-3, -8, 3, 0), "wing": (0, -20, 0, 0.9),
        "philtrum": (0, -7, 0, 0), "fold": (-1, -16, 4, 0.6), "jowl": (-2, -5, 0, 0),
        "upper_lip": (0, -17, 2, 0), "upper_side": (1, -21, 2, 0), "corner": (-3, -14, 0, 0),
        "lower_side": (-1, -6, 0, 0), "lower_lip": (0, -4, 0, 0), "boss": (0, -2, 0, 0)},
    10: {"under_eye": (0, -3, 1, 0.2), "cheek": (0, -6, 3, 0), "flank": (0, -2, 0, 0), "tip": (0, -1, 0, 0),
         "wing": (4, -8, 0, 1), "philtrum": (0, -3, 0, 0), "fold": (2, -11, 4, 1),
         "upper_lip": (0, -11, 3, 0), "upper_side": (1, -14, 3, 0), "corner": (0, -5, 0, 0),
         "lower_side": (0, -6, 0, 0), "lower_lip": (0, -6, 0, 0), "boss": (0, -2, 0, 0)},
    12: {"under_eye": (1, -6, 2, 0.25), "crows_feet": (1, -2, 0, 0.1), "cheek": (8, -15, 9, 0),
         "flank": (1, -2, 0, 0), "wing": (6, -6, -2, 0.7), "philtrum": (0, -1, 0, 0),
         "fold": (13, -15, 3, 1.1), "jowl": (13, -14, 2, 0.8), "upper_lip": (0, -7, -4, 0),
         "upper_side": (14, -15, -7, 0), "corner": (19, -25, -16, 0.5), "lower_side": (11, -17, -7, 0),
         "lower_lip": (0, -10, -4, 0), "boss": (0, -7, 0, 0), "chin": (0, -6, 0, 0), "jaw": (3, -9, 0, 0)},
    14: {"corner": (11, -3, -12, 1.3), "upper_side": (6, 0, -4, 0), "lower_side": (6, -4, -4, 0),
         "upper_lip": (0, 1, -2, 0), "lower_lip": (0, -3, -2, 0), "jowl": (5, -2, 3, 0.3),
         "fold": (3, -1, 1, 0.1), "boss": (0, -2, 0, 0), "jaw": (2, -2, 0, 0)},
    15: {"corner": (3, 16, -2, 0.6), "upper_side": (1, 7, 0, 0), "lower_side": (2, 7, 0, 0),
         "upper_lip": (0, 3, 0, 0), "lower_lip": (0, 3, 1, 0), "wing": (0, 3, 0, 0), "philtrum": (0, 2, 0, 0),
         "tip": (0, 1, 0, 0), "fold": (0, 7, 0, 0.25), "cheek": (0, 2, 0, 0), "jowl": (1, 7, 0, 0),
         "jaw": (1, 4, 3, 1)},
    16: {"corner": (2, 3, 0, 0), "lower_side": (3, 2, 2, 0), "lower_lip": (0, 1, 3, 0),
         "boss": (0, 3, 0, 0.2), "jaw": (2, 1, 0, 0)},
    17: {"upper_lip": (0, -4, 3, 0), "upper_side": (1, -3, 2, 0), "corner": (2, -3, 0, 0),
         "lower_side": (3, -12, 5, 0), "lower_lip": (0, -15, 9, 0.3), "philtrum": (0, -1, 0, 0),
         "boss": (0, -17, 7, 1.2), "chin": (0, -13, 0, 0.5), "jaw": (-1, -6, 0, 0.2)},
    20: {"wing": (3, 1, 0, 0), "fold": (7, 2, 0, 0.35), "cheek": (3, 1, 0, 0), "jowl": (10, 3, 0, 0.7),
         "upper_lip": (0, 2, -3, 0), "upper_side": (10, 3, -5, 0), "corner": (18, 7, -12, 0.3),
         "lower_side": (12, 2, -5, 0), "lower_lip": (0, -2, -3, 0), "boss": (0, -1, -2, 0),
         "chin": (0, -1, 0, 0), "jaw": (5, 1, 0, 0.4)},
    23: {"wing": (-1, 2, 0, 0), "philtrum": (0, 2, 0, 0), "tip": (0, 1, 0, 0), "fold": (-2, 2, 0, 0),
         "upper_lip": (0, 6, -2, 1), "upper_side": (-4, 5, -1, 0.8), "corner": (-6, 1, 1, 0),
         "lower_side": (-4, -3, -1, 0.8), "lower_lip": (0, -6, -3, 1), "jowl": (-2, 0, 0, 0)},
    24: {"upper_lip": (0, 4, 1, 0.2), "upper_side": (0, 1, 1, 0.2), "corner": (1, -3, 0, 0.3),
         "lower_side": (0, -8, 0, 0.2), "lower_lip": (0, -9, -1, 0.2), "boss": (0, -6, 2, 0.15),
         "chin": (0, -5, 0, 0), "jaw": (0, -4, 0, 0)},
    26: {"wing": (0, 1, 0, 0), "upper_lip": (0, 1, 0, 0), "upper_side": (-1, 1, 0, 0),
         "corner": (-2, 0, 0, 0), "jowl": (-2, 0, -1, 0)},
    27: {"wing": (0, 4, 0, 0), "philtrum": (0, 3, 0, 0), "upper_lip": (0, 3, 0, 0), "cheek": (-2, 4, -2, 0),
         "upper_side": (-2, 2, 0, 0), "corner": (-6, 3, 0, 0), "lower_side": (-2, 0, 0, 0),
         "jowl": (-6, 0, -5, 0)},
    18: {"upper_lip": (0, -1, 10, 0.5), "upper_side": (-8, -1, 8, 0.5), "corner": (-16, 1, 8, 0),
         "lower_side": (-9, 2, 8, 0.5), "lower_lip": (0, 1, 10, 0.5), "fold": (-5, 1, 0, 0),
         "jowl": (-6, 0, 0, 0), "wing": (-1, 1, 0, 0)},
    28: {"upper_lip": (0, 19, -9, 0), "upper_side": (1, 14, -7, 0), "corner": (2, 2, -4, 0.3),
         "lower_side": (1, -13, -7, 0), "lower_lip": (0, -22, -10, 0), "philtrum": (0, 5, 0, 0),
         "wing": (0, 3, 0, 0), "tip": (0, 2, 0, 0), "fold": (-1, 4, 0, 0), "boss": (0, -7, 2, 0),
         "chin": (0, 2, 0, 0)},
}  # fmt: skip

# What each unit does at the seams. Lids move by shares of the eye's opening, the rest by canthus distances.
_SEAMS: dict[str, dict[int, float]] = {
    "upper_lid": {2: -0.05, 4: 0.08, 5: -0.33, 6: 0.08, 7: 0.12, 9: 0.08},
    "lower_lid": {5: -0.02, 6: 0.24, 7: 0.18, 9: 0.11, 10: 0.03, 12: 0.1},
    "upper_lip": {25: 0.03, 9: 0.03, 10: 0.07, 12: 0.06},
    "lower_lip": {25: 0.07, 9: 0.04, 10: 0.06, 12: 0.15, 16: 0.11, 20: 0.02},
    "jaw": {26: 0.26, 27: 0.76},
}

# A second manner of making some units, nearer to the tracks of the same 36 people: the lids move less, 7
# draws the cheek inward, 9 lifts it further, the jaw parts the lips, 23 is slighter, and 24 rolls the
# lower lip in.
_OTHER_PULLS: dict[int, dict[str, tuple[float, float, float, float]]] = {
    1: {"brow_inner": (0, -15, 0, 0), "glabella": (0, -13, 0, 0), "brow_outer": (0, -4, 0, 0)},
    4: {"brow_inner": (-5, 5, 3, 0.8), "brow_outer": (-7, 5, 0, 0), "glabella": (0, 4, 2, 1.2)},
    6: {"under_eye": (-3, -12, 4, 0.5), "cheek": (-1, -13, 6, 0), "fold": (4, -8, 2, 0.2),
        "brow_middle": (0, 1, 0, 0), "brow_inner": (0, 0, 0, 0)},
    7: {"under_eye": (-4, -4, 1, 0.2), "cheek": (-4, -3, 1, 0), "brow_middle": (0, 0, 0, 0)},
    9: {"brow_inner": (1, 9, 1, 0.2), "brow_middle": (-1, 7, 0, 0), "brow_outer": (0, 3, 0, 0),
        "cheek": (-1, -12, 3, 0), "fold": (-1, -22, 4, 0.6), "wing": (3, -17, 0, 0.9)},
    15: {"wing": (0, 5, 0, 0), "corner": (3, 13, -2, 0.6), "jowl": (4, 7, 0, 0), "upper_lip": (0, 4, 0, 0)},
    17: {"wing": (-1, -2, 0, 0), "philtrum": (0, -3, 0, 0), "corner": (1, -3, 0, 0)},
    23: {"upper_lip": (0, 2, -1, 0.3), "upper_side": (-3, 2, -1, 0.3), "corner": (-4, 0, 1, 0),
         "lower_side": (-2, 0, -1, 0.3), "lower_lip": (0, -1, -2, 0.3)},
    24: {"upper_lip": (0, 3, -1, 0.1), "corner": (-2, -4, 0, 0.1), "lower_side": (0, -11, -1, 0.1),
         "jowl": (1, -5, 0, 0), "boss": (0, -4, 0, 0)},
}  # fmt: skip
_OTHER_SEAMS: dict[str, dict[int, float]] = {
    "upper_lid": {2: 0, 4: 0.04, 5: -0.24, 6: 0.01, 7: 0.04, 9: 0.04},
    "lower_lid": {7: 0.14, 9: 0.06, 12: 0.04},
    "lower_lip": {25: 0.02, 12: 0.05},
    "jaw": {25: 0.06},
}

_NAMES = [name for name, (x, _) in _HANDLES.items() for _ in range(2 if x else 1)]
_SIDES = np.array([side for x, _ in _HANDLES.values() for side in ((-1, 1) if x else (0,))])
_TABLE, _OTHER_TABLE = (
    np.array([[(_PULLS.get(u, {}) | other.get(u, {})).get(name, (0,) * 4) for name in _NAMES] for u in UNITS])
    for other in ({}, _OTHER_PULLS)
)
_SEAM_TABLE, _OTHER_SEAM_TABLE = (
    np.array([[(seam | other.get(name, {})).get(u, 0) for name, seam in _SEAMS.items()] for u in UNITS])
    for other in ({}, _OTHER_SEAMS)
)
_LEFT_SHARE = smoothstep(X[0], -0.5, 0.5)  # of each column


@cache
def _skin_weights() -> FloatArray:
    handles = np.array([_HANDLES[name] for name in _NAMES]) * np.column_stack([_SIDES, np.ones(len(_SIDES))])
    pins = np.array([(side * x, y) for x, y in _PINS for side in (-1, 1)])
    on_head = smoothstep(anatomy.head_radius(X, Y), 1.35, 1.1)
    return (anatomy.spline_weights(handles, pins) * on_head).astype(np.float32)


@cache
def _seam_weights() -> FloatArray:
    """How far each vertex follows each seam, in the order of `_SEAMS`."""
    rows = np.arange(len(Y))[:, None]
    below_lid, below_lip = rows > UPPER_LID, rows > UPPER_LIP
    down = Y - Y[UPPER_LIP]
    # Lips part most in the middle. Away from the seam the movement spreads past their corners.
    arch = np.maximum(1 - (np.abs(X) / (anatomy.MOUTH_CORNER + 0.7 * np.abs(down))) ** 2.6, 0)
    # The corners of the mouth, and the cheeks beside them, travel 0.4 as far as the chin.
    cheeks = 0.4 * smoothstep(down, -1.1, 0) + 0.45 * smoothstep(down, 0, 1)
    cheeks *= smoothstep(np.abs(X), 2.4, 0.5)
    jaw = cheeks + arch**0.7 * (below_lip * (1 - 0.2 * smoothstep(down, 0.3, 1.2)) - cheeks)
    return np.stack(
        [
            ~below_lid * smoothstep(Y[UPPER_LID] - Y, 0.36, 0.02),
            below_lid * smoothstep(Y - Y[UPPER_LID + 1], 0.45, 0),
            ~below_lip * arch * smoothstep(down, -0.75, -0.15),
            below_lip * arch * smoothstep(down, 1.9, 0.2),
            jaw * smoothstep(anatomy.head_radius(X, Y), 1.7, 1.05),
        ]
    ).astype(np.float32)


class Moved(NamedTuple):
    sheet: FloatArray  # (3, rows, columns)
    furrows: FloatArray  # (rows, columns): how far they show
    jaw_drop: float


class Muscles:
    """One person's muscles on one occasion: nobody moves like anyone else, or twice alike."""

    def __init__(self, person: Generator, occasion: Generator, manner: float = 0) -> None:
        """`manner` goes from 0, the usual way of making each unit, to 1, the other."""

        def spread(sd: float, *shape: int) -> FloatArray:
            return sd * (0.9 * person.standard_normal(shape) + 0.45 * occasion.standard_normal(shape))

        units, pairs = len(UNITS), np.unique(_NAMES, return_inverse=True)[1]
        strength = spread(0.12, units, 1, 1) + spread(0.15, units, 1, 4)
        pulls = _TABLE + manner * (_OTHER_TABLE - _TABLE)
        pulls *= np.exp(strength + spread(0.13, units, len(_HANDLES), 4)[:, pairs])
        reach = np.hypot(pulls[..., :1], pulls[..., 1:2])
        pulls[..., :2] += reach * (spread(0.09, units, 1, 2) + spread(0.04, units, len(_NAMES), 2))
        pulls[..., 0] *= _SIDES
        self._pulls = pulls * (0.01, 0.01, 0.01, 1)
        self._seams = _SEAM_TABLE + manner * (_OTHER_SEAM_TABLE - _SEAM_TABLE)
        self._seams *= np.exp(spread(1, *_SEAM_TABLE.shape) * (0.22, 0.22, 0.4, 0.3, 0.13))
        # Some smiles barely part the lips and others bare both rows of teeth.
        self._seams[UNITS.index(12), 2:4] *= max(occasion.uniform(-0.7, 1.9), 0)

    def move(self, rest: FloatArray, levels: FloatArray, gaze_down: float) -> Moved:
        """Move a resting sheet by `levels`, of shape (right and left, `UNITS`)."""
        at_handles = levels[0, :, None] * (1 - _SIDES) / 2 + levels[1, :, None] * (1 + _SIDES) / 2
        pulls = np.einsum("uh,uhk->kh", at_handles, self._pulls).astype(np.float32)
        field = np.einsum("kh,hrc->krc", pulls, _skin_weights())
        sheet = rest + field[:3]

        at_columns = levels[0, :, None] * (1 - _LEFT_SHARE) + levels[1, :, None] * _LEFT_SHARE
        upper_lid, lower_lid, upper_lip, lower_lip, jaw = np.einsum("uc,us->sc", at_columns, self._seams)
        weights = _seam_weights()

        # The upper lid follows the gaze, and closing takes it the rest of the way to the lower lid.
        upper_lid = np.minimum(upper_lid + 1.5 * gaze_down, 1 - lower_lid)
        closure = at_columns[[UNITS.index(43), UNITS.index(45)]].max(axis=0)
        upper_lid += np.minimum(closure, 1) * (1 - lower_lid - upper_lid)
        opening = sheet[:, UPPER_LID + 1] - sheet[:, UPPER_LID]
        sheet += opening[:, None] * (weights[0] * upper_lid - weights[1] * lower_lid)

        # Only AU 25 lets the lips part, so that the picture never contradicts the code.
        parted = min(levels[:, UNITS.index(25)].max() / 0.5, 1)
        sheet[1] += parted * (weights[3] * lower_lip - weights[2] * upper_lip) + weights[4] * jaw
        sheet[2] -= JAW_SWING * weights[4] * jaw
        return Moved(sheet, np.clip(field[3], 0, 1.3), float(jaw.mean()))
