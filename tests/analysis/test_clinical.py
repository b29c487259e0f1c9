"""The clinical measures, on rendered takes whose truth is known, and on made-up tables."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import afa
from afa.analysis.gestures import swings
from afa.corpora.phantom.plan import PhantomSettings, action_of, plan
from afa.corpora.phantom.render import Take
from afa.face.points import indices
from analysis.test_summary import course_of, summary_of
from takes import write_video

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("person", "rate"), [(0, 15), (1, 25), (2, 50)])
def test_a_rendered_visit_gives_its_true_measures_at_any_frame_rate(tmp_path, person, rate):
    timing = rate * np.array([3.6, 0.3, 0.4, 0.3])
    script = plan(PhantomSettings(people=3, sequences=3, turn_degrees=0))[person] | {
        "frames": 5 * rate,
        "actions": [action_of(unit, 0.9, 0.3, *timing) for unit in (1, 2, 12)],
        "swings": [(0, 9, 0.2 * rate, 0.5 * rate, 2), (1, 12, 1.4 * rate, 0.4 * rate, 3)],
        "looks": [(30, 2.8 * rate, 3.4 * rate)],
    }
    take = Take(script)
    row = afa.code(write_video(tmp_path / "a.mp4", list(take), rate=rate)).summary.iloc[0]

    assert (row.nods, row.shakes, row.nods_per_min) == (2, 3, 24)
    # Drawn skin has little texture, so the tracker understates its turns. On photographs it does not.
    assert 0.55 < row.head_speed / (2 * (2 * 9 + 3 * 12) / 5) < 1.1
    assert row.looking_away_s == pytest.approx(0.6, abs=0.1)
    still = take.truth()["head_still"]
    percent = 100 / np.linalg.norm(np.diff(still[0, indices("canthus")], axis=0))
    for measure, point in (("brow", "brow_middle"), ("lip", "mouth_corner")):
        true = percent * np.linalg.norm(still - still[0], axis=2)[:, indices(point)].max(axis=0)
        assert [row[f"right_{measure}_excursion"], row[f"left_{measure}_excursion"]] == pytest.approx(
            true, rel=0.2, abs=2
        )
    upper, lower = (
        still[0, indices(f"{lid}_lid_inner", f"{lid}_lid_outer"), 1] for lid in ("upper", "lower")
    )
    true = percent * (lower - upper).reshape(2, 2).mean(axis=0)
    assert [row.right_eye_opening, row.left_eye_opening] == pytest.approx(true, abs=5)


def test_expressivity_sums_the_present_units_without_speech_or_blinks():
    grades = {"AU04_r": [2, 0.5, 0, 0], "AU12_r": [3, 1, 0, np.nan], "AU25_r": [5] * 4, "AU45_r": [5] * 4}
    assert summary_of(course_of(**grades))[0]["expressivity"] == (5 + 1 + 0) / 3


@pytest.mark.parametrize("rate", [12, 30, 120])
def test_head_speed_is_that_of_the_whole_rotation_and_leaves_out_gaps(rate):
    times_s = np.arange(2 * rate) / rate
    turning = Rotation.from_rotvec(np.outer(times_s, [9, 12, 0]), degrees=True)
    pose = (turning * Rotation.from_euler("XYZ", [0, 35, 175], degrees=True)).as_euler("XYZ")
    pose[rate - 2 : rate] = np.nan
    pose[rate:] += (0.5, 0, 0)  # it comes back elsewhere
    (row,) = summary_of(course_of(times_s, 50, pose_Rx=pose[:, 0], pose_Ry=pose[:, 1], pose_Rz=pose[:, 2]))
    assert row["head_speed"] == pytest.approx(15, rel=0.01)


def test_looking_away_is_from_the_camera_wherever_the_face_is_in_the_picture():
    place = {"pose_Tx": 300, "pose_Ty": 0, "pose_Tz": 600}
    at_camera = -np.arctan(300 / 600)
    gaze = [at_camera, at_camera + 0.2, 0, 0, np.nan]
    (row,) = summary_of(course_of(gaze_angle_x=gaze, gaze_angle_y=0, **place))
    assert (row["gaze_measured_s"], row["looking_away_s"], row["looking_away"]) == (0.4, 0.2, 0.5)


def test_what_was_never_measured_is_empty():
    (row,) = summary_of(course_of(face_id=[np.nan] * 3))
    assert {
        row[name] for name in ("expressivity", "nods", "head_speed", "looking_away_s", "left_eye_opening")
    } == {None}


@pytest.mark.parametrize(
    ("knots", "fewest", "count"),
    [
        ({0: 0, 1: 0, 1.2: 6, 1.4: 0, 3: 0}, 2, 1),
        ({0: 0, 1: 0, 1.2: 6, 1.4: 0, 3: 0}, 3, 0),  # a glance aside
        ({0: 0, 0.1: 4, 0.3: -4, 0.5: 4, 0.7: -4, 0.8: 0, 3: 0}, 3, 2),
        ({0: 0, 0.2: 9, 2: 9, 2.2: 0, 3: 0}, 2, 0),  # looking down for a while
        ({0: 0, 1.5: 9, 3: 0}, 2, 0),  # too slow
        ({0: 0, 0.2: 2, 0.4: 0, 3: 0}, 2, 0),  # too small
        ({0: 0, 2: 1, 2.2: 7, 2.4: 1, 3: 1}, 2, 1),  # after a drift
    ],
)
def test_only_quick_strokes_in_a_row_are_a_gesture(knots, fewest, count):
    times_s = np.arange(90) / 30
    degrees = np.interp(times_s, list(knots), list(knots.values()))
    assert len(list(swings(times_s, degrees, 0 * degrees, fewest))) == count
    assert not list(swings(times_s, degrees, 2 * degrees, fewest))
