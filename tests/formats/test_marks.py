import json

import numpy as np
import pytest

from afa.errors import InputError
from afa.face.marking import mark
from afa.face.points import NAMES
from afa.face.standard import STANDARD_FACE
from afa.formats.marks import Marks, read_marks, write_marks
from afa.media.pictures import read_picture


def landmarks(count, right_canthus, left_canthus, philtrum):
    points = np.random.default_rng(0).uniform(50, 300, (count, 2)).round(2)
    points[[right_canthus, left_canthus, philtrum]] = [(100, 100), (160, 100), (130, 175)]
    return points


def named(path):
    return dict(zip(NAMES, read_marks(path).points.tolist(), strict=True))


def test_ours_come_back_as_written(tmp_path):
    write_marks(tmp_path / "a.json", Marks(STANDARD_FACE + 200, 7, "Zoë", "2027-01-02T10:00:00Z"))
    marks = read_marks(tmp_path / "a.json")
    assert marks.points == pytest.approx(STANDARD_FACE + 200)
    assert (marks.frame, marks.marker, marks.marked_at) == (7, "Zoë", "2027-01-02T10:00:00Z")


def test_pts_count_from_one_and_landmarks_from_zero(tmp_path):
    points = landmarks(68, 39, 42, 33)
    np.savetxt(
        tmp_path / "a.PTS",
        points + 1,
        header="version: 1\nn_points:  68\n{",
        footer="}",
        comments="",
        newline="\r\n",
    )
    np.savetxt(tmp_path / "a.txt", points, fmt="   %.7e", footer="\n", comments="")
    for found in (named(tmp_path / "a.PTS"), named(tmp_path / "a.txt")):
        assert found["left_mouth_corner"] == pytest.approx(points[54])
        assert found["nose_bridge"] == pytest.approx((points[28] + points[29]) / 2)
        assert found["right_nostril_wing"] == pytest.approx(points[31] - (6, 12))


def test_tem(tmp_path):
    points = landmarks(189, 22, 23, 55)
    np.savetxt(
        tmp_path / "a.tem",
        points,
        delimiter="\t",
        header="# made by hand\n189",
        footer="1\n0\n2\n4 5",
        comments="",
    )
    assert named(tmp_path / "a.tem")["right_mouth_corner"] == pytest.approx(points[87])


def test_every_point_of_a_real_tem_lies_near_the_automatic_one(shared_data):
    portrait = shared_data / "london/neutral_front/101_03.jpg"
    distances = np.linalg.norm(
        read_marks(portrait.with_suffix(".tem")).points - mark(read_picture(portrait)), axis=1
    )
    assert distances.mean() < 10  # of 210 px between the pupils
    assert distances.max() < 30


def ours(points=STANDARD_FACE, **changes):
    return json.dumps(
        {"format": "afa-marks", "version": 1, "points": dict(zip(NAMES, points.tolist(), strict=False))}
        | changes
    )


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "1 2\n3 4\n", "2 points, not 68"),
        ("a.txt", "1,5 2,5\n" * 68, "decimal points"),
        ("a.txt", "nan 2\n" * 68, "not a number"),
        ("a.tem", "", "189-point"),
        ("a.xml", "", "must be a .json"),
        ("a.json", "[1]", "not an afa marks file"),
        ("a.json", ours(version=3), "format version 3"),
        ("a.json", ours(STANDARD_FACE[:-1]), "no mark for philtrum_top"),
        ("a.json", ours(STANDARD_FACE * [-1, 1]), "mirrored"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_marks(tmp_path / name)
