"""Measure the mean 3-D face mesh that ships as afa/face/mean_mesh.csv.

usage: tracker_mean_face.py LONDON_FOLDER OUT_CSV
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from afa.face.geometry import slope
from afa.face.mesh import OUTER_CORNERS, find_faces, refine_lids
from afa.media.pictures import read_picture

LEARNED_ON = 36
FLIP = np.array([-1, 1, 1])


def levelled(mesh: np.ndarray) -> np.ndarray:
    """The mesh with its outer eye corners at (-64, 0, 0) and (64, 0, 0)."""
    right, left = mesh[list(OUTER_CORNERS)]
    roll, yaw = slope(right, left), np.arcsin((left - right)[2] / np.linalg.norm(left - right))
    unroll = np.array([[np.cos(roll), -np.sin(roll), 0], [np.sin(roll), np.cos(roll), 0], [0, 0, 1]])
    unyaw = np.array([[np.cos(yaw), 0, -np.sin(yaw)], [0, 1, 0], [np.sin(yaw), 0, np.cos(yaw)]])
    return (mesh - (right + left) / 2) @ unroll @ unyaw * 128 / np.linalg.norm(left - right)


def main(london: Path, out: Path) -> None:
    portraits = [read_picture(path) for path in sorted((london / "neutral_front").glob("*.jpg"))[:LEARNED_ON]]
    views = [view for rgb in portraits for view in (rgb, rgb[:, ::-1].copy())]
    mean = np.mean([levelled(refine_lids(view, find_faces(view)[0])) for view in views], axis=0)
    _, mirror = linear_sum_assignment(cdist(mean, mean * FLIP, "sqeuclidean"))
    table = np.column_stack([(mean + mean[mirror] * FLIP) / 2, mirror])
    np.savetxt(out, table, ["%.2f"] * 3 + ["%d"], ",", header="x,y,z,mirror", comments="")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
