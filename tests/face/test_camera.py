"""The camera's axes, rotations and the line of sight, against SciPy and against plain geometry."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from afa.face import camera, gaze
from afa.face.pose import angles, rotation_of

TURNS = st.tuples(*[st.floats(-0.7, 0.7)] * 3).map(np.array)


@given(TURNS)
def test_a_rotation_is_pitch_yaw_and_roll_in_that_order(turns):
    assert rotation_of(turns) == pytest.approx(Rotation.from_euler("XYZ", turns).as_matrix())
    assert angles(rotation_of(turns)) == pytest.approx(turns)


@given(TURNS)
def test_the_axis_is_turned_towards_a_place_by_the_least_rotation(offsets):
    place = 500 * (offsets + np.array([0, 0, 1]))
    least, _ = Rotation.align_vectors([place], [(0, 0, 1)])
    assert camera.towards(place[None])[0] == pytest.approx(least.as_matrix(), abs=1e-7)


def test_the_focal_length_is_500_px_at_640_by_480():
    size, pixels = np.array([[640, 480]]), np.array([[[420.0, 190]]])
    place = camera.in_space(pixels, np.array([[1000]]), size)
    assert place.ravel() == pytest.approx([200, -100, 1000])
    assert camera.in_picture(place, size) == pytest.approx(pixels)


@given(TURNS, TURNS)
def test_the_line_of_sight_of_a_modelled_eye_is_recovered(turns, looks):
    rotation, line = rotation_of(turns), gaze.gaze_lines(looks[None, :2])[0]
    iris = complex(*(rotation @ gaze.CENTRE + gaze.RADIUS * line)[:2]) / complex(*rotation[:2, 0])
    found = gaze.line_of_sight(np.array([[iris.real, iris.imag]]), rotation[None])
    assert gaze.gaze_angles(found)[0] == pytest.approx(looks[:2])
