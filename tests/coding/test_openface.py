"""Gaze, the head's place, and the table in OpenFace's layout."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import afa
from afa.cli.main import app
from afa.corpora.phantom.plan import PhantomSettings, action_of, plan
from afa.corpora.phantom.render import Take
from takes import take, write_video


def written(video, out):
    assert CliRunner().invoke(app, ["code", str(video), "--out", str(out), "--openface"]).exit_code == 0
    return pd.read_csv(out / "openface" / f"{video.stem}.csv")


def places(table, prefix=""):
    return np.stack([table.filter(regex=rf"^{prefix}{axis}_\d") for axis in "xy"], axis=-1)


def test_the_gaze_of_drawn_eyes_is_found_within_5_degrees(tmp_path):
    errors = []
    for script in plan(PhantomSettings(seed=8, people=4, sequences=4, turn_degrees=10)):
        drawn = Take(script | {"frames": 8, "actions": [], "glancing": 2.5})
        frames = afa.code(write_video(tmp_path / "a.mp4", list(drawn))).frames
        # The phantom's camera is far away, so its lines of sight are parallel.
        off_centre = np.arctan(frames[["pose_Tx", "pose_Ty"]].div(frames.pose_Tz, axis=0).to_numpy(float))
        found = frames[["gaze_angle_x", "gaze_angle_y"]].to_numpy(float) + off_centre
        errors += [*np.linalg.norm(found - drawn.gaze_angles(), axis=1)]
    assert np.degrees(np.nanmean(errors)) < 5


def test_a_face_moved_aside_has_another_place_and_faces_the_camera_from_there(tmp_path):
    picture, wall = take(1)[0][0], np.full((490, 640, 3), 128, np.uint8)
    left, right = (
        afa.code(write_video(tmp_path / "a.mp4", [np.hstack(parts)] * 2)).frames.iloc[0]
        for parts in ((picture, wall), (wall, picture))
    )
    focal_px = (500 * 1280 / 640 + 500 * 490 / 480) / 2
    assert right.pose_Tx - left.pose_Tx == pytest.approx(640 * left.pose_Tz / focal_px, rel=0.03)
    swing = np.arctan(right.pose_Tx / right.pose_Tz) - np.arctan(left.pose_Tx / left.pose_Tz)
    assert right.pose_Ry - left.pose_Ry == pytest.approx(swing, abs=0.03)
    assert right.gaze_angle_x - left.gaze_angle_x == pytest.approx(-swing, abs=0.08)


def test_openface_s_45_is_any_closure_and_its_26_any_lowered_jaw(tmp_path):
    script = plan(PhantomSettings(people=1, sequences=1))[0]
    actions = [action_of(unit, 1, 1, 2, 4, 40, 1) for unit in (25, 27, 43)]
    pictures = list(Take(script | {"frames": 24, "actions": actions}))
    theirs = written(write_video(tmp_path / "a.mp4", [*pictures, 0 * pictures[0]]), out := tmp_path / "out")
    ours = pd.read_csv(out / "a.csv")
    assert theirs.shape == (25, 714)
    assert ours.loc[23, ["AU26_c", "AU27_c", "AU43_c", "AU45_c"]].tolist() == [0, 1, 1, 0]
    assert theirs.loc[23, ["AU26_c", "AU45_c"]].tolist() == [1, 1]
    assert theirs.gaze_angle_x[[0, 23]].notna().tolist() == [True, False]
    assert theirs.iloc[24, 5:].isna().all()
    for other in (out / "openface", out):
        units = afa.agree(out, other).units.query("side == ''").set_index("unit")
        assert units.kappa[[26, 45] if other != out else [27, 43]].tolist() == [1, 1]


def test_the_real_openface_file_is_matched(shared_data, tmp_path):
    video = shared_data / "clips/open-dbm/subj01_timepoint01.mp4"
    ours, theirs = written(video, tmp_path), pd.read_csv(video.with_suffix(".csv"), skipinitialspace=True)
    assert list(ours) == list(theirs)
    between_eyes = (theirs.x_45 - theirs.x_36).mean()
    for prefix, points in (("", slice(17, 68)), ("eye_lmk_", np.r_[0:20, 28:48])):
        apart = np.linalg.norm(places(ours, prefix) - places(theirs, prefix), axis=2)[:, points]
        assert np.nanmean(apart) < 0.035 * between_eyes
    assert np.degrees((ours - theirs).filter(like="pose_R").abs().mean()).max() < 8
    assert (ours.pose_Tz / theirs.pose_Tz).mean() == pytest.approx(1, abs=0.12)
    assert (ours - theirs)[["pose_Tx", "pose_Ty"]].abs().mean().max() < 5
