"""The mean 3-D face mesh, which faces the camera by definition.

It is the mean of the first 36 London portraits, made symmetric (benchmarks/tracker_mean_face.py). The outer
eye corners are at (-64, 0, 0) and (64, 0, 0); y points down and z away from the camera.
"""

from pathlib import Path

import numpy as np

_TABLE = np.loadtxt(Path(__file__).with_name("mean_mesh.csv"), delimiter=",", skiprows=1)

MEAN_MESH = _TABLE[:, :3]
MIRROR_VERTEX = _TABLE[:, 3].astype(int)  # each vertex's twin on the other side
