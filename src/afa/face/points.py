"""The 37 feature points and 3 anchors.

Every array of points has shape (..., 40, 2) and the order of `NAMES`. Left and right are the subject's.
"""

from typing import Literal, NamedTuple

import numpy as np

from afa.arrays import FloatArray, IntArray

Part = Literal["brow", "eye", "nose", "mouth", "anchor"]


class Point(NamedTuple):
    name: str
    part: Part
    vertex: int  # the nearest vertex of the face mesh
    ibug: tuple[int, ...]  # the iBUG-68 landmarks whose mean is nearest


def _pair(name: str, part: Part, vertices: tuple[int, int], *ibug: tuple[int, int]) -> list[Point]:
    """The right point, then the left; each tuple holds the two in that order."""
    return [
        Point(f"{side}_{name}", part, vertices[at], tuple(landmarks[at] for landmarks in ibug))
        for at, side in enumerate(("right", "left"))
    ]


POINTS = (
    *_pair("brow_inner", "brow", (107, 336), (21, 22)),
    *_pair("brow_middle", "brow", (105, 334), (19, 24)),
    *_pair("brow_outer", "brow", (70, 300), (17, 26)),
    *_pair("upper_lid_inner", "eye", (158, 385), (38, 43)),
    *_pair("upper_lid_outer", "eye", (160, 387), (37, 44)),
    *_pair("lower_lid_inner", "eye", (153, 380), (40, 47)),
    *_pair("lower_lid_outer", "eye", (144, 373), (41, 46)),
    Point("nose_root", "nose", 168, (27,)),
    Point("nose_bridge", "nose", 195, (28, 29)),
    Point("nose_tip", "nose", 4, (30,)),
    *_pair("nose_side_upper", "nose", (188, 412), (39, 42), (28, 28)),
    *_pair("nose_side_lower", "nose", (198, 420), (31, 35), (29, 29)),
    *_pair("nostril_wing", "nose", (129, 358), (31, 35)),
    *_pair("nostril_base", "nose", (98, 327), (31, 35)),
    *_pair("nostril_inner", "nose", (97, 326), (32, 34)),
    *_pair("mouth_corner", "mouth", (61, 291), (48, 54)),
    *_pair("upper_lip_side", "mouth", (39, 269), (49, 53)),
    *_pair("upper_lip_peak", "mouth", (37, 267), (50, 52)),
    *_pair("lower_lip_side", "mouth", (181, 405), (59, 55)),
    *_pair("lower_lip_middle", "mouth", (84, 314), (58, 56)),
    *_pair("canthus", "anchor", (133, 362), (39, 42)),
    Point("philtrum_top", "anchor", 2, (33,)),
)
NAMES = tuple(point.name for point in POINTS)


def indices(*names: str) -> IntArray:
    """Where the named points stand. A name without a side stands for the right point, then the left."""
    found = [[at for at, full in enumerate(NAMES) if full in (n, f"right_{n}", f"left_{n}")] for n in names]
    if not all(found):
        raise KeyError(names[found.index([])])
    return np.concatenate(found)


def part_indices(part: Part) -> IntArray:
    return np.flatnonzero([point.part == part for point in POINTS])


ANCHORS = part_indices("anchor")  # right canthus, left canthus, philtrum
# points[MIRRORED] exchanges left and right.
MIRRORED = np.array(
    [at + name.startswith("right_") - name.startswith("left_") for at, name in enumerate(NAMES)]
)
# -1 on the subject's right, 1 on the left: the sign of x, from the midline, in an unmirrored picture.
SIDE = np.sign(np.arange(len(NAMES)) - MIRRORED)


def canthus_distance(points: FloatArray) -> float:
    """The distance between the inner eye corners of one face: its unit of length."""
    return float(np.linalg.norm(points[ANCHORS[1]] - points[ANCHORS[0]]))
