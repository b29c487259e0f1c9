from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import pytest

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take, write_sequence
from afa.errors import InputError
from afa.face.marking import mark
from afa.face.points import canthus_distance, indices, part_indices

LAST = 9


def posed(*units, right=1.0, **settings):
    """One light-skinned person, whose units rise to full over ten frames."""
    settings = {"people": 1, "sequences": 1, "turn_degrees": 0, "noise": 0} | settings
    timing = {"start": 0, "rise": LAST, "hold": 1, "fall": 1}
    actions = [{"unit": unit, "right": right, "left": 1.0, **timing} for unit in units]
    return Take(plan(PhantomSettings(**settings))[0] | {"frames": LAST + 1, "actions": actions})


def movement(take, name):
    """Of a point without head motion, in canthus distances."""
    still = take.truth()["head_still"]
    return (still[LAST] - still[0])[indices(name)[0]] / canthus_distance(still[0])


def grey(rgb):
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def patch(take, index, names, size, offset=(0, 0)):
    centre = take.truth()["points"][index, indices(*names)].mean(axis=0) + offset
    return cv2.getRectSubPix(take.frame(index), size, centre.tolist()).astype(float)


OUT, IN, UP, DOWN = (1, 0), (-1, 0), (0, -1), (0, 1)


@pytest.mark.parametrize(
    ("units", "point", "direction"),
    [
        ((1,), "brow_inner", UP),
        ((2,), "brow_outer", UP),
        ((4,), "brow_inner", DOWN),
        ((4,), "brow_inner", IN),
        ((5,), "upper_lid_outer", UP),
        ((6,), "lower_lid_outer", UP),
        ((7,), "lower_lid_inner", UP),
        ((9,), "nostril_wing", UP),
        ((10,), "upper_lip_peak", UP),
        ((12,), "mouth_corner", UP),
        ((12,), "mouth_corner", OUT),
        ((14,), "mouth_corner", OUT),
        ((15,), "mouth_corner", DOWN),
        ((17,), "lower_lip_middle", UP),
        ((20,), "mouth_corner", OUT),
        ((23,), "upper_lip_peak", DOWN),
        ((24,), "lower_lip_middle", UP),
        ((25,), "lower_lip_middle", DOWN),
        ((43,), "upper_lid_inner", DOWN),
    ],
)
def test_units_move_the_face_as_facs_describes(units, point, direction):
    assert movement(posed(*units), f"left_{point}") @ direction > 0.025


def test_the_lower_lip_drops_further_with_16_26_and_27():
    drops = [movement(posed(25, *more), "left_lower_lip_middle")[1] for more in ((), (16,), (26,), (27,))]
    assert np.diff(drops).min() > 0.03


def test_a_left_sided_smile_moves_the_corner_on_the_pictures_right():
    take = posed(12, right=0)
    truth = take.truth()
    column = truth["units"].tolist().index(12)
    assert [truth[key][LAST, column] for key in ("left_levels", "right_levels", "levels")] == [1, 0, 1]
    right, left = truth["points"][0, indices("mouth_corner"), 0]
    assert left > right
    assert np.linalg.norm(movement(take, "left_mouth_corner")) > 0.2
    assert np.linalg.norm(movement(take, "right_mouth_corner")) < 0.02


def test_lids_meet_and_hide_the_iris():
    take = posed(45)
    points = take.truth()["points"][LAST]
    assert points[indices("upper_lid_inner")] == pytest.approx(points[indices("lower_lid_inner")], abs=1.5)
    lower = ("left_lower_lid_inner", "left_lower_lid_outer")
    iris, lid = (np.median(patch(take, index, lower, (7, 5), (0, -9))) for index in (0, LAST))
    assert lid > 1.4 * iris


def test_teeth_show_only_when_the_lips_part():
    def teeth(*units):
        mouth = patch(posed(*units), LAST, ("upper_lip_peak", "lower_lip_middle"), (30, 16))
        return np.mean((mouth[..., 1] > 0.88 * mouth[..., 0]) & (mouth[..., 0] > 100))

    assert teeth(10, 12) < 0.02
    assert teeth(10, 12, 25) > 0.25


def test_furrows_appear_only_where_the_muscle_acts():
    def forehead_lines(take, index):
        rows = patch(take, index, ("nose_root",), (60, 30), (0, -70)).mean(axis=(1, 2))
        return np.diff(rows).std()

    raised, smiling = posed(1, 2), posed(12)
    assert forehead_lines(raised, LAST) > 1.6 * forehead_lines(raised, 0)
    assert forehead_lines(smiling, LAST) < 1.3 * forehead_lines(smiling, 0)


def test_optical_flow_follows_the_true_points():
    take = posed(1, 2, 12, turn_degrees=8, noise=2)
    truth = take.truth()["points"][:, np.r_[part_indices("brow"), part_indices("mouth")]]
    frames, points = [grey(rgb) for rgb in take], truth[0].copy()
    for index in range(LAST):
        points = cv2.calcOpticalFlowPyrLK(*frames[index : index + 2], points, None, winSize=(13, 13))[0]
    assert np.linalg.norm(truth[LAST] - truth[0], axis=1).mean() > 8
    assert np.linalg.norm(points - truth[LAST], axis=1).mean() < 1.2


def test_the_true_flow_carries_the_last_frame_back_to_the_first():
    take = posed(15, 17, turn_degrees=8)
    flow, start = take.flow(LAST), take.truth()["points"][0]
    targets = np.dstack(np.meshgrid(np.arange(640), np.arange(490))) + np.nan_to_num(flow)
    first, last = grey(take.frame(0)), grey(take.frame(LAST))
    back = cv2.remap(last, targets.astype(np.float32), None, cv2.INTER_LINEAR)
    x, y = start[indices("philtrum_top")[0]].astype(int)
    mouth = np.s_[y - 20 : y + 60, x - 60 : x + 60]
    assert np.corrcoef(first[mouth].ravel(), back[mouth].ravel())[0, 1] > 0.95
    assert np.corrcoef(first[mouth].ravel(), last[mouth].ravel())[0, 1] < 0.7
    x, y = start[indices("left_upper_lid_inner", "left_lower_lid_outer")].mean(axis=0).astype(int)
    assert np.isnan(flow[y, x]).all()


def test_the_nose_swings_with_the_recorded_turn_and_head_still_does_not():
    truth = posed(turn_degrees=20, seed=3).truth()
    points = truth["points"] @ (1, 1j)
    right, left = points[:, indices("canthus")].T
    nose = (points[:, indices("nose_tip")[0]] - (right + left) / 2) / (left - right)
    pitch, yaw, roll = truth["turn_degrees"].T
    for angle, seen in ((pitch, nose.imag), (yaw, nose.real), (roll, np.angle(left - right))):
        assert np.corrcoef(angle, seen)[0, 1] > 0.9
    assert np.ptp(truth["head_still"][:, part_indices("nose")], axis=0).max() < 0.1


def test_a_streams_events_are_its_runs_of_presence():
    truth = Take(plan(PhantomSettings(kind="stream", people=1, sequences=1, frames=300))[0]).truth()
    present = np.zeros(truth["levels"].shape, bool)
    for unit, first, last in truth["events"]:
        present[first : last + 1, truth["units"] == unit] = True
    assert 0.1 < present.any(axis=1).mean() < 0.9
    assert np.array_equal(present, truth["levels"] >= 0.2)


def test_files_hold_the_take_and_are_the_same_from_any_thread(tmp_path):
    script = plan(PhantomSettings(people=1, sequences=1, frames=8, seed=4))[0]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda n: write_sequence(script, tmp_path / f"{n}.mp4", tmp_path / f"{n}.npz"), "ab"))
    for suffix in ("mp4", "npz"):
        assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()
    with av.open(tmp_path / "a.mp4") as video:
        stream = video.streams.video[0]
        assert (stream.cctx.codec.name, stream.cctx.width, stream.cctx.height, stream.average_rate) == (
            "h264",
            640,
            490,
            30,
        )
        decoded = np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(stream)], float)
    assert np.abs(decoded - list(Take(script))).mean() < 4
    with np.load(tmp_path / "a.npz", allow_pickle=False) as truth:
        assert truth["points"].shape == (len(decoded), 40, 2)


def test_the_marker_finds_drawn_faces_of_every_skin_tone_at_their_true_points():
    for script in plan(PhantomSettings(people=6, sequences=6, frames=8)):
        take = Take(script)
        assert np.linalg.norm(mark(take.frame(0)) - take.truth()["points"][0], axis=1).mean() < 5


def test_a_photograph_keeps_its_face_and_moves(tmp_path):
    picture = posed(seed=2).frame(0)
    cv2.imwrite(str(tmp_path / "face.png"), picture[..., ::-1])
    take = posed(25, 27, portraits=str(tmp_path))
    to_render = cv2.estimateAffinePartial2D(mark(picture), take.truth()["points"][0])[0]
    x, y = take.truth()["points"][0, indices("nose_tip")[0]].astype(int)
    face = np.s_[y - 100 : y + 100, x - 90 : x + 90]
    expected = grey(cv2.warpAffine(picture, to_render, (640, 490)))[face]
    assert np.corrcoef(expected.ravel(), grey(take.frame(0))[face].ravel())[0, 1] > 0.9
    assert movement(take, "left_lower_lip_middle")[1] > 0.5


def test_a_portrait_without_a_face_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "wall.png"), np.full((200, 200), 128, np.uint8))
    with pytest.raises(InputError, match=r"wall\.png: no face"):
        posed(portraits=str(tmp_path))
