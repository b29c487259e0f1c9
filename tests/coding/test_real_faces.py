"""The shipped model on real faces, against model-labelled units. These need ../shared."""

import importlib.util

import numpy as np
import pandas as pd
import PIL.Image
import pytest

import afa
from afa.media.frames import read_frames
from takes import write_video

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def scores(shared_data, labels, folder, scratch):
    """By the shared score_real.py."""
    spec = importlib.util.spec_from_file_location("score_real", shared_data.parent / "tools/score_real.py")
    spec.loader.exec_module(tool := importlib.util.module_from_spec(spec))
    labels.to_csv(scratch / "labels.csv", index=False)
    for source in map(folder.joinpath, set(labels.source)):
        afa.code(source).frames.to_csv(scratch / f"{source.stem}.csv", index=False)
    return tool.score(scratch / "labels.csv", scratch)


def labels_of(folder):
    return pd.read_csv(folder / "labels.csv", dtype=str, keep_default_na=False)


def test_photographs_of_strangers_get_their_units_and_gaze(shared_data, tmp_path):
    labels = labels_of(shared_data / "portraits").query("split == 'test'")[::6]
    found = scores(shared_data, labels, shared_data / "portraits", tmp_path)
    assert min(found["f1_by_unit"][unit] for unit in (12, 25)) > 0.9
    assert found["f1"] > 0.78
    assert found["measured"] > 0.96
    assert found["hidden_empty"] > 0.7
    assert found["gaze_side"] > 0.9


def test_expressive_clips_get_their_units_under_one_id(shared_data, tmp_path):
    labels = labels_of(shared_data / "clips")
    found = scores(
        shared_data, labels[labels.source.str.contains(r"d1[0248]|s29")], shared_data / "clips", tmp_path
    )
    assert found["f1"] > 0.8
    assert found["one_id"] == 1


def test_a_smile_that_never_stops_is_one_long_event(shared_data):
    frames = afa.code(shared_data / "clips/liveportrait/s29.mp4").frames
    assert frames.AU12_c.mean() > 0.95
    assert frames.AU12_r.median() < 4.5


def test_two_quick_blinks_are_two(shared_data):
    blinks = afa.code(shared_data / "clips/grid/bbaf2n.mpg").events.query(
        "unit in (43, 45) and 40 < onset_frame < 58"
    )
    assert blinks.unit.tolist() == [45, 45]


def test_dark_glasses_leave_the_eyes_empty_from_the_first_frame(shared_data, tmp_path):
    pictures = [frame.rgb().copy() for frame in read_frames([shared_data / "clips/grid/brbk7n.mpg"])][:10]
    for picture in pictures:
        picture[151:176, np.r_[129:163, 171:205]] = 16
    frames = afa.code(write_video(tmp_path / "a.mp4", pictures)).frames
    assert frames[["AU05_r", "AU43_r", "gaze_angle_x"]].isna().all(axis=None)
    assert frames.AU25_r.notna().all()


def test_a_head_turned_by_60_degrees_has_its_pose_and_its_near_side(shared_data):
    poses = pd.read_csv(next((shared_data / "poses").glob("*.csv"))).query("tilt == 0 and pan == 60")
    frames = pd.concat(afa.code(shared_data / "poses" / source).frames for source in poses.source)
    assert np.degrees(frames.pose_Ry.median()) == pytest.approx(60, abs=15)
    assert frames.left_AU12_r.notna().sum() >= 4
    assert frames.right_AU12_r.notna().sum() <= 1


def test_a_frame_gives_the_same_as_a_number_and_as_a_picture(shared_data, tmp_path):
    clip = shared_data / "clips/py-feat/WolfgangLanger_Pexels.mp4"
    PIL.Image.fromarray(next(read_frames([clip])).rgb()).save(tmp_path / "1.png")
    one, other = (
        afa.code(clip, neutral=given).frames.filter(regex="_c$") for given in (1, tmp_path / "1.png")
    )
    assert (one.fillna(-1) == other.fillna(-1)).mean().min() > 0.97
