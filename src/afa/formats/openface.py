"""The columns of OpenFace 2.2's CSV file, and the decimals that it writes them with."""

GRADED = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
PRESENT = (*GRADED[:-1], 28, 45)
MERGED = {45: 43, 26: 27}  # its 45 is any closure of the eyes, and its 26 any lowered jaw
SHAPE_PARAMETERS = [f"p_{name}" for name in ("scale", "rx", "ry", "rz", "tx", "ty", *range(34))]
COLUMNS = {
    "frame": 0,
    "face_id": 0,
    "timestamp": 3,
    "confidence": 2,
    "success": 0,
    **{f"gaze_{eye}_{axis}": 6 for eye in (0, 1) for axis in "xyz"},
    **{f"gaze_angle_{axis}": 3 for axis in "xy"},
    **{f"eye_lmk_{axis}_{at}": 1 for axis in "xyXYZ" for at in range(56)},
    **{f"pose_T{axis}": 1 for axis in "xyz"},
    **{f"pose_R{axis}": 3 for axis in "xyz"},
    **{f"{axis}_{at}": 1 for axis in "xyXYZ" for at in range(68)},
    **dict.fromkeys(SHAPE_PARAMETERS, 3),
    **{f"AU{unit:02}_r": 2 for unit in GRADED},
    **{f"AU{unit:02}_c": 2 for unit in PRESENT},
}
