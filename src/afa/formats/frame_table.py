"""The per-frame table and its CSV file. docs/outputs.md describes the columns."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from afa.arrays import FloatArray
from afa.atomic import replacing
from afa.face.points import NAMES
from afa.formats.tables import table_text
from afa.units.scale import DECIMALS, SIDED, SIDES, TRACE, UNITS, column, stronger_side

# Each column, and the decimals that it is written with.
COLUMNS = {
    "frame": 0,
    "face_id": 0,
    "timestamp": 4,
    "confidence": 4,
    "success": 0,
    **{f"pose_R{axis}": 4 for axis in "xyz"},
    **{f"AU{unit:02}_r": DECIMALS for unit in UNITS},
    **{f"AU{unit:02}_c": 0 for unit in UNITS},
    **{f"{side}_AU{unit:02}_r": DECIMALS for side in SIDES for unit in SIDED},
    **{f"{axis}_{name}": 2 for name in NAMES for axis in ("x", "y")},
    **{f"{axis}_{name}": 2 for name in NAMES for axis in ("dx", "dy")},
    "neutral_frame": 0,
    **{f"pose_T{axis}": 1 for axis in "xyz"},
    **{f"gaze_angle_{axis}": 3 for axis in "xy"},
}
FILE = "file"  # a last column, for pictures


def columns_from(first: str, count: int = 1) -> slice:
    start = list(COLUMNS).index(first)
    return slice(start, start + count)


POSE, POSITION, GAZE = columns_from("pose_Rx", 3), columns_from("pose_Tx", 3), columns_from("gaze_angle_x", 2)
INTENSITIES = columns_from("AU01_r", len(UNITS))
PRESENCES = columns_from("AU01_c", len(UNITS))
SIDED_INTENSITIES = columns_from("right_AU01_r", len(SIDES) * len(SIDED))  # the right side's, then the left's
PLACES = columns_from(f"x_{NAMES[0]}", 2 * len(NAMES))
MOVEMENTS = columns_from(f"dx_{NAMES[0]}", 2 * len(NAMES))


def enter_grades(table: FloatArray, grades: FloatArray) -> None:
    """Fill the units' columns from grades (rows, sides, units) that are rounded as they will be written."""
    table[:, INTENSITIES] = stronger = stronger_side(grades)
    table[:, PRESENCES] = np.where(np.isnan(stronger), np.nan, stronger >= TRACE)
    table[:, SIDED_INTENSITIES] = np.hstack(list(grades[..., list(map(column, SIDED))].swapaxes(0, 1)))


def with_unit(table: FloatArray, unit: int, sides: FloatArray) -> FloatArray:
    """Rows with other grades (rows, sides) for one unit."""
    stronger = np.fmax(*sides.T)
    table[:, INTENSITIES.start + column(unit)] = stronger
    table[:, PRESENCES.start + column(unit)] = np.where(np.isnan(stronger), np.nan, stronger >= TRACE)
    if unit in SIDED:
        table[:, SIDED_INTENSITIES][:, SIDED.index(unit) :: len(SIDED)] = sides
    return table


def write_frame_table(
    path: Path, blocks: Iterable[FloatArray], columns: Mapping[str, int] = COLUMNS, files: Sequence[str] = ()
) -> None:
    """Write blocks of rows as they come, with NaN as an empty cell. `files` names each frame's."""
    line = ",".join(f"%.{decimals}f" for decimals in columns.values()) + "\n"
    with (
        replacing(path) as partial,
        partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        file.write(",".join([*columns, *[FILE] * bool(files)]) + "\n")
        for block in blocks:
            text = "".join([line % tuple(row) for row in block.tolist()]).replace("nan", "")
            if files:
                rows = zip(text.splitlines(), block[:, 0].astype(int).tolist(), strict=True)
                text = "".join(f"{row},{table_text([files[frame - 1]], [])}" for row, frame in rows)
            file.write(text)
