"""One face: the tracker against the phantom's truth, and its parts against independent values."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from afa.errors import InputError
from afa.face.points import canthus_distance, indices
from afa.face.pose import angles
from afa.tracking import banded, starting
from afa.tracking.head import Head
from afa.tracking.topology import MEAN_NODES, NODE_COUNT, ON_LIPS, PART_OF_NODE, PARTS
from afa.tracking.warp import DenseWarp
from takes import MOUTH, movement_error, shown, sightings_of, take, track_of, with_hand


def test_the_banded_solver_agrees_with_a_dense_one():
    rng, size = np.random.default_rng(0), 2 * NODE_COUNT
    lower = np.triu(np.tril(rng.normal(size=(size, size))), 1 - banded.WIDTH)
    matrix = lower @ lower.T + 5 * np.eye(size)
    band, force = banded.empty_system()
    for below in range(banded.WIDTH):
        band[: size - below, below] = np.diagonal(matrix, -below)
    force[:] = rng.normal(size=force.shape)
    assert banded.solve(band, force).ravel() == pytest.approx(
        np.linalg.solve(matrix, force.ravel()), abs=1e-4
    )


@pytest.mark.parametrize("degrees", [(0, 0, 0), (4, -3, 2), (-20, 30, 50)])
def test_a_turn_of_the_head_is_pose_and_a_dropped_jaw_is_expression(degrees):
    drop = np.outer(MEAN_NODES[:, 1] > MEAN_NODES[PART_OF_NODE == 3, 1].mean() + 15, (0, 15, 0))
    turned = 1.7 * Rotation.from_euler("XYZ", degrees, degrees=True).apply(MEAN_NODES + drop) + 300
    still, rotation, *_ = Head(MEAN_NODES).separate(turned[None, :, :2], np.ones((1, len(PARTS)), bool))
    assert np.degrees(angles(rotation[0])) == pytest.approx(degrees, abs=1)
    assert still[0] == pytest.approx((MEAN_NODES + drop)[:, :2], abs=1.5)  # a tenth of the drop


@pytest.mark.parametrize(("index", "turn_degrees"), [(0, 5), (1, 5), (1, 20)])
def test_movement_is_measured_with_and_without_the_head(index, turn_degrees):
    pictures, truth = take(index, turn_degrees)
    track = track_of(shown(pictures))
    assert movement_error(track.points, truth["points"])[-1].mean() < 1.5
    still = truth["head_still"]
    movement = track.point_movement(track.rest_at(0)) * canthus_distance(still[0]) / 100
    assert np.linalg.norm(still[-1] - still[0], axis=1)[MOUTH].mean() > 4
    assert movement_error(movement, still)[-1].mean() < 2
    turn = np.degrees(angles(track.view) - angles(track.view[0])) * (
        1,
        -1,
        1,
    )  # the phantom's yaw has the other sign
    assert turn == pytest.approx(truth["turn_degrees"] - truth["turn_degrees"][0], abs=5)


def test_points_return_to_rest_with_the_face():
    pictures, _ = take(0)
    track = track_of(shown((pictures + pictures[::-1]) * 3 + pictures[:1] * 3))
    assert np.linalg.norm(track.points[-1] - track.points[0], axis=1).max() < 0.5


def test_two_pictures_far_apart_are_tracked():
    pictures, truth = take(1)
    track = track_of(shown([pictures[0], np.roll(pictures[-1], 130, axis=1)]))
    assert movement_error(track.points, truth["points"][[0, -1]] + [[(0, 0)], [(130, 0)]])[1].mean() < 2


@pytest.mark.parametrize("face_is_found", [True, False])
def test_given_marks_are_the_ones_tracked(monkeypatch, face_is_found):
    if not face_is_found:
        monkeypatch.setattr(starting, "find_faces", lambda *_, **__: [])
    pictures, truth = take(1)
    track = track_of(shown(pictures), truth["points"][0])
    assert track.points[0] == pytest.approx(truth["points"][0], abs=0.01)
    assert np.linalg.norm(track.points[-1] - truth["points"][-1], axis=1).mean() < 1.5


def test_a_covered_mouth_is_empty_and_then_resumes():
    pictures, truth = take(1)
    mouths = truth["points"][:, MOUTH].mean(axis=1)
    covered = [
        with_hand(picture, mouths[at]) if 4 <= at < 9 else picture for at, picture in enumerate(pictures)
    ]
    track = track_of(shown(covered))
    assert np.isnan(track.points[4:9, MOUTH]).all()
    assert np.isfinite(track.points[4:9, indices("brow_middle")]).all()
    assert track.confidence[4:9].max() < track.confidence[-1]
    assert movement_error(track.points, truth["points"])[-1].mean() < 1.5


def test_threads_give_the_same_tracks():
    sequences = [shown(take(index)[0]) for index in (0, 1, 0, 1)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(track_of, sequences))
    for frames, track in zip(sequences[:2], together[2:], strict=True):
        assert np.array_equal(track.nodes, track_of(frames).nodes)


def test_the_dense_warp_undoes_an_expression():
    warp = DenseWarp(level=1)
    fits = [seen.fit for seen in sightings_of(shown(take(0)[0]))]
    rest, apex, unfitted = (
        warp.face(fit)[warp.skin] for fit in (fits[0], fits[-1], fits[-1]._replace(nodes=fits[0].nodes))
    )
    assert np.abs(apex - rest).mean() < 0.6 * np.abs(unfitted - rest).mean()
    down, across = np.nonzero(warp.inside)
    assert warp.field(warp.layout)[warp.inside] == pytest.approx(np.column_stack([across, down]), abs=1e-2)


def test_a_sequence_without_a_face_is_refused():
    with pytest.raises(InputError, match="no face"):
        track_of(shown([np.full((200, 200, 3), 128, np.uint8)]))


def test_the_points_of_a_still_face_rest():
    picture, rng = take(1)[0][0], np.random.default_rng(0)
    noisy = [np.clip(picture + rng.normal(0, 4, (490, 640, 1)), 0, 255).astype(np.uint8) for _ in range(20)]
    assert np.linalg.norm(track_of(shown(noisy)).points.std(axis=0), axis=1).max() < 0.25


def test_a_bearded_mouth_is_tracked_as_it_opens_or_its_confidence_falls():
    pictures, truth = take(0)
    fits = sightings_of(shown(pictures))
    hair = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 1.2, (490, 640)), (0, 0), 0.7, sigmaY=3)
    on_beard, rest = (PARTS.index("mouth") == PART_OF_NODE) & ~ON_LIPS, fits[0].nodes
    bearded = []
    for picture, fit in zip(pictures, fits, strict=True):
        warp = DenseWarp(fit.nodes, (640, 490))
        grown = cv2.remap(hair**3, *warp.field(rest, outside=0).transpose(2, 0, 1), cv2.INTER_LINEAR)
        share = warp.field(np.column_stack([on_beard, on_beard]), outside=0)[..., 0]
        bearded.append((picture * (1 - share * (1 - grown.clip(0, 1)))[..., None]).astype(np.uint8))
    track = track_of(shown(bearded))
    error = movement_error(track.points, truth["points"])[:, MOUTH].mean(axis=1)
    sure = track.part_confidence[:, PARTS.index("mouth")] > 0.9
    assert error[sure].max() < 2.5
    assert error[-1] < np.linalg.norm(truth["points"][-1] - truth["points"][0], axis=1)[MOUTH].mean() / 3
