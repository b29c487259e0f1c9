"""A person's marks and corrections are where tracking goes on from."""

import numpy as np
import pytest

from afa.coding.corrections import corrected, marked_face
from afa.coding.measuring import measure_recording
from afa.face import networks
from afa.face.points import NAMES, indices
from afa.formats.marks import Marks
from afa.media.frames import HeldFrames, read_frames
from afa.tracking import mesh_check
from takes import MOUTH, shown, take, track_of, with_hand

BLANK = np.full((490, 640, 3), 128, np.uint8)


def only(points, which):
    given = np.full_like(points, np.nan)
    given[which] = points[which]
    return given


def in_scene(frames, marks, corrections=None):
    """The marked face's points on each frame, and every id."""
    footage = HeldFrames([frame.pixels for frame in frames])
    found = corrected(measure_recording(footage), footage, Marks(marks, corrections=corrections or {}))
    points, rows = np.full((len(frames), len(NAMES), 2), np.nan), np.concatenate(list(found.rows()))
    track = found.faces_in(rows)[marked_face(found, Marks(marks))].track
    points[track.frames - 1] = track.points
    return points, set(found.references)


def in_sequence(frames, marks, corrections=None):
    return track_of(frames, marks, corrections=corrections).points, {0}


@pytest.fixture
def no_detector(monkeypatch):
    """The networks run, and see no face anywhere."""
    run = networks.run

    def blind(network, image, outputs):
        places, logits = run(network, image, outputs)
        return places, np.full_like(logits, -10)

    monkeypatch.setattr(networks, "run", blind)


@pytest.mark.parametrize("tracked", [in_scene, in_sequence])
@pytest.mark.parametrize(("name", "drag"), [("left_brow_middle", (5, -9)), ("right_mouth_corner", (-8, 3))])
def test_a_dragged_point_is_where_it_was_put_and_stays_there(monkeypatch, tracked, name, drag):
    monkeypatch.setattr(mesh_check, "CALM_FRAMES", 3)
    pictures, truth = take(1)
    frames, marks, at = shown(pictures + pictures[::-1]), truth["points"][0], NAMES.index(name)
    plain, _ = tracked(frames, marks)
    points, ids = tracked(frames, marks, {6: only(plain[5] + drag, at)})
    assert ids == {0}
    assert np.array_equal(points[:5], plain[:5])
    assert points[5, at] == pytest.approx(plain[5, at] + drag, abs=0.01)
    assert np.linalg.norm(points[5:, at] - plain[5:, at] - drag, axis=1).max() < 2.5
    others = np.linalg.norm(np.delete(points - plain, at, axis=1), axis=2)
    assert others[5].max() < (0.1 if tracked is in_sequence else 0.5)  # three points share the lip's nodes
    assert others[5:].mean() < 0.4


@pytest.mark.parametrize("tracked", [in_scene, in_sequence])
@pytest.mark.parametrize("given", [slice(None), indices("nose_tip")])
def test_a_correction_revives_a_lost_face(no_detector, tracked, given):
    pictures, truth = take(1)
    frames = shown([*pictures[:2], BLANK, *(np.roll(picture, 200, axis=1) for picture in pictures[3:])])
    true = truth["points"] + (200, 0)
    assert np.isnan(tracked(frames, truth["points"][0])[0][2:]).all()
    points, _ = tracked(frames, truth["points"][0], {5: only(true[4], given)})
    assert np.isnan(points[2:4]).all()
    assert points[4, given] == pytest.approx(true[4, given], abs=0.01)
    assert np.linalg.norm(points[4:] - true[4:], axis=2).mean(axis=1).max() < 1.5


def test_correcting_a_brow_does_not_learn_the_hand_on_the_mouth():
    pictures, truth = take(1)
    true = truth["points"]
    covered = [
        with_hand(picture, true[at, MOUTH].mean(axis=0)) if 3 <= at < 8 else picture
        for at, picture in enumerate(pictures)
    ]
    points, _ = in_sequence(shown(covered), true[0], {5: only(true[4], indices("left_brow_middle"))})
    assert np.isnan(points[3:8, MOUTH]).all()
    assert np.linalg.norm(points[-1] - true[-1], axis=1)[MOUTH].mean() < 2.5


@pytest.mark.parametrize("tracked", [in_scene, in_sequence])
def test_a_marked_face_that_no_detector_finds_is_tracked_and_resumed(no_detector, monkeypatch, tracked):
    monkeypatch.setattr(mesh_check, "CALM_FRAMES", 3)
    pictures, truth = take(0)
    points, _ = tracked(shown(pictures[:4] + [BLANK] * 2 + pictures[4:]), truth["points"][0])
    assert np.isnan(points[4:6]).all()
    error = np.linalg.norm(np.delete(points, [4, 5], axis=0) - truth["points"], axis=2)
    assert error.mean(axis=1).max() < 1.5


def test_real_eyes_that_are_corrected_in_a_blink_open_again(shared_data):
    frames = list(read_frames([shared_data / "clips/grid/bbaf2n.mpg"]))
    marks, lids = track_of(frames[:1]).points[0], indices("upper_lid_inner", "upper_lid_outer")
    plain, _ = in_sequence(frames, marks)
    points, _ = in_sequence(frames, marks, {43: only(plain[42] + (0, 1), lids)})
    assert np.median(np.abs(points - plain)[52:64, lids, 1]) < 1.5  # the eye is 6 px high
