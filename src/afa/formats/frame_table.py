"""The per-frame table and its CSV file. docs/code.md describes the columns."""

from collections.abc import Iterable
from pathlib import Path

from afa.arrays import FloatArray
from afa.atomic import replacing
from afa.face.points import NAMES

# Each column, and the decimals that it is written with.
COLUMNS = {
    "frame": 0,
    "face_id": 0,
    "timestamp": 4,
    "confidence": 3,
    "success": 0,
    **{f"pose_R{axis}": 4 for axis in "xyz"},
    **{f"{axis}_{name}": 2 for name in NAMES for axis in ("x", "y")},
    **{f"{axis}_{name}": 2 for name in NAMES for axis in ("dx", "dy")},
    "neutral_frame": 0,
}


def columns_from(first: str, count: int = 1) -> slice:
    start = list(COLUMNS).index(first)
    return slice(start, start + count)


POSE = columns_from("pose_Rx", 3)
PLACES = columns_from(f"x_{NAMES[0]}", 2 * len(NAMES))
MOVEMENTS = columns_from(f"dx_{NAMES[0]}", 2 * len(NAMES))


def write_frame_table(path: Path, blocks: Iterable[FloatArray]) -> None:
    """Write blocks of rows, shape (rows, columns), as they come. NaN becomes an empty cell."""
    line = ",".join(f"%.{decimals}f" for decimals in COLUMNS.values()) + "\n"
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(COLUMNS) + "\n")
        for block in blocks:
            file.write("".join([line % tuple(row) for row in block.tolist()]).replace("nan", ""))
