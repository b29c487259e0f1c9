"""Automatic marks against the authors' points on the London portraits, at 110 px between the pupils.

usage: marking.py LONDON_FOLDER
The shifts in afa.face.marking were learned on the first 36 portraits, so the others give the score.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from afa.face.marking import mark
from afa.face.points import ANCHORS, NAMES, SIDE, indices
from afa.media.pictures import read_picture

SCORED = [*ANCHORS, *indices("mouth_corner")]
AUTHORS = [22, 23, 55, 87, 93]
LEARNED_ON = 36


def misses(portrait: Path) -> np.ndarray:
    """From our points to the authors', shape (5, 2)."""
    marked = np.loadtxt(portrait.with_suffix(".tem"), skiprows=1, max_rows=189)
    scale = 110 / np.linalg.norm(marked[0] - marked[1])
    picture = cv2.resize(read_picture(portrait), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return (marked[AUTHORS] + 0.5) * scale - 0.5 - mark(picture)[SCORED]


def main(london: Path) -> None:
    portraits = sorted((london / "neutral_front").glob("*.jpg"))
    miss = np.array([misses(portrait) for portrait in portraits])
    error = pd.DataFrame(np.linalg.norm(miss, axis=2), columns=[NAMES[at] for at in SCORED])
    left_over = miss[:LEARNED_ON].mean(axis=0) * np.column_stack([-SIDE[SCORED], np.ones(5)])
    print(f"Shift still left on the first {LEARNED_ON} (inward, down), px:\n{left_over.round(2)}\n")
    held_out = error[LEARNED_ON:]
    print(f"Mean error on the other {len(held_out)}: {held_out.mean(axis=None):.2f} px")
    print(held_out.mean().round(2).to_string())
    people = pd.read_csv(london / "london_info.csv", dtype=str).set_index("face_id")
    people = people.loc[[portrait.name[:3] for portrait in portraits]].reset_index()[LEARNED_ON:]
    for trait in ("face_gender", "face_eth"):
        print(held_out.mean(axis=1).groupby(people[trait]).agg(["size", "mean"]).round(2))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
