"""The phantom's movement beside the yardstick's, and its smiles beside real ones.

usage: phantom_muscles.py DATA_FOLDER
Only the first 36 people are read, so that the others stay unseen. Movement is (outward, down) in percent of
the canthus distance, averaged over the two sides.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from afa.corpora.phantom.plan import UNITS, PhantomSettings, plan
from afa.corpora.phantom.render import Take
from afa.face.mesh import find_faces
from afa.face.points import ANCHORS, MIRRORED, POINTS, indices
from afa.media.pictures import read_picture

MEASURED_ON = 36
SHOWN = (
    *("brow_inner", "brow_middle", "brow_outer", "upper_lid_inner", "lower_lid_inner", "nostril_base"),
    *("upper_lip_peak", "mouth_corner", "lower_lip_middle"),
)
RIGID = [33, 133, 362, 263, 168, 6, 197, 10, 151, 127, 356, 234, 454]  # mesh vertices that a smile leaves


def movement(rest: np.ndarray, apex: np.ndarray) -> np.ndarray:
    """Of the shown points, as complex numbers."""
    right, left = rest[ANCHORS[:2]] @ (1, 1j)
    moved = 100 * ((apex - rest) @ (1, 1j)) / (left - right)
    return ((moved - moved[MIRRORED].conj()) / 2)[indices(*(f"left_{name}" for name in SHOWN))]


def per_unit(truths: list[dict], units: list[int]) -> np.ndarray:
    """The movement at level 1, by regression of the last frames on their levels."""
    levels = [dict(zip(truth["units"], truth["levels"][-1], strict=True)) for truth in truths]
    design = pd.DataFrame(levels, columns=units).fillna(0).to_numpy()
    return np.linalg.lstsq(design, [movement(*truth["head_still"][[0, -1]]) for truth in truths])[0]


def smile(*pictures: np.ndarray) -> np.ndarray:
    """The movement between two pictures as the face mesh sees it, less the head's in three dimensions."""
    rest, apex = (mesh - mesh[RIGID].mean(axis=0) for mesh in (find_faces(rgb)[0] for rgb in pictures))
    u, singular, vt = np.linalg.svd(apex[RIGID].T @ rest[RIGID])
    apex = apex @ u @ vt * singular.sum() / (apex[RIGID] ** 2).sum()
    vertices = [point.vertex for point in POINTS]
    return movement(rest[vertices, :2], apex[vertices, :2])


def main(data: Path) -> None:
    folder = data / "yardstick" / "displays"
    manifest = pd.read_csv(folder / "sequences.csv")
    people = sorted(set(manifest.subject))[:MEASURED_ON]
    yardstick = []
    for sequence in manifest.sequence[manifest.subject.isin(people)]:
        truth = dict(np.load(folder / "truth" / f"{sequence}.npz"))
        places = [truth["head_still"][:, list(point.ibug)].mean(axis=1) for point in POINTS]
        yardstick.append(truth | {"head_still": np.stack(places, axis=1)})
    shown = sorted({int(unit) for truth in yardstick for unit in truth["units"][truth["levels"][-1] > 0.2]})

    phantom, smiles = [], {"12": [], "12+25": []}
    for script in plan(PhantomSettings()):
        take = Take(script)
        phantom.append(take.truth())
        if (code := script["facs"].removeprefix("6+")) in smiles:
            smiles[code].append(smile(take.frame(0), take.frame(len(take) - 1)))

    rows, ours = {}, dict(zip(UNITS, per_unit(phantom, list(UNITS)), strict=True))
    for unit, theirs in zip(shown, per_unit(yardstick, shown), strict=True):
        rows[f"AU {unit}", "yardstick"], rows[f"AU {unit}", "phantom"] = theirs, ours[unit]
    real = pd.read_csv(data / "real.csv")
    for code, pairs in real[real.subject.isin(people)].groupby("facs").source:
        photographs = ([read_picture(data / path) for path in pair.split("|")] for pair in pairs)
        moved = [smile(*map(cv2.pyrDown, pair)) for pair in photographs]
        rows[f"smile {code}", f"real, {len(moved)}"] = np.mean(moved, axis=0)
        rows[f"smile {code}", f"phantom, {len(smiles[code])}"] = np.mean(smiles[code], axis=0)
    table = pd.DataFrame(rows, index=SHOWN).T
    print(table.map(lambda z: f"{round(z.real)}, {round(z.imag)}").to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
