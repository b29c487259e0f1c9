"""Several faces: who is who."""

import cv2
import numpy as np
import pytest

from afa.tracking.starting import start_on
from afa.tracking.tracker import Tracker
from takes import MOUTH, shown, take, with_hand

BLANK = np.full((490, 640, 3), 128, np.uint8)


def sightings_in(pictures, marks=None):
    scene = Tracker(None if marks is None else start_on(shown(pictures)[0], marks))
    return [scene.advance(frame) for frame in shown(pictures)], scene


def test_a_face_that_enters_later_gets_its_own_id():
    one, other = take(0)[0], take(1)[0]
    seen, _ = sightings_in(
        [np.hstack([BLANK if at < 8 else other[at // 2], one[at // 2]]) for at in range(24)]
    )
    assert [set(faces) for faces in seen[:8]] == [{0}] * 8
    assert [set(faces) for faces in seen[16:]] == [{0, 1}] * 8
    assert all(faces[1].nodes[:, 0].max() < 640 < faces[0].nodes[:, 0].min() for faces in seen[16:])


def test_a_face_that_returns_keeps_its_id_and_its_reference():
    pictures = take(1)[0]
    seen, scene = sightings_in(pictures[:4] + [BLANK] * 15 + [np.roll(pictures[-1], 90, axis=1)] * 3)
    assert [set(faces) for faces in seen] == [{0}] * 4 + [set()] * 15 + [{0}] * 3
    assert scene.references[0].frame == 1


@pytest.mark.parametrize("marked", [False, True])
def test_a_cut_to_another_person_in_the_same_place_changes_the_id(marked):
    (one, truth), (other, other_truth) = take(0), take(1)
    onto, _ = cv2.estimateAffinePartial2D(other_truth["points"][0], truth["points"][0], method=cv2.LMEDS)
    stranger = cv2.warpAffine(other[0], onto, (640, 490), borderMode=cv2.BORDER_REPLICATE)
    seen, _ = sightings_in(one[:3] + [stranger] * 12 + one[:3], truth["points"][0] if marked else None)
    assert [set(faces) for faces in seen] == [{0}] * 3 + [{1}] * 12 + [{0}] * 3


def test_a_reference_with_a_hand_in_it_is_given_up():
    pictures, truth = take(1)
    covered = with_hand(pictures[0], truth["points"][0, MOUTH].mean(axis=0))
    seen, scene = sightings_in([covered] * 3 + pictures)
    assert set(seen[0]) == set(seen[-1]) == {0}
    assert scene.references[0].frame == 4
    assert seen[-1][0].confidence.all()


def test_two_faces_keep_their_ids_as_they_change_places():
    one, other = (cv2.resize(take(index)[0][0], (320, 245), interpolation=cv2.INTER_AREA) for index in (0, 1))
    pictures = []
    for left in range(0, 321, 10):
        pictures.append(BLANK.copy())
        pictures[-1][:245, left : left + 320], pictures[-1][245:, 320 - left : 640 - left] = one, other
    seen, _ = sightings_in(pictures)
    above = [{face: sighting.nodes[:, 1].mean() < 245 for face, sighting in faces.items()} for faces in seen]
    assert sorted(above[0].values()) == [False, True]
    assert above == [above[0]] * len(pictures)
