from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take
from afa.errors import InputError
from afa.face.alignment import AlignmentSettings, affine_to_standard
from afa.face.geometry import resample, transform
from afa.face.marking import mark
from afa.face.points import ANCHORS, MIRRORED, indices
from afa.face.standard import STANDARD_FACE
from afa.papers.measuring import measure_sequence
from afa.papers.points import follow
from afa.study.settings import load_settings

TRACKER = load_settings({}).tracker
TAKE = Take(plan(PhantomSettings(seed=3, people=1, sequences=2, turn_degrees=0))[1])  # a smile
TRUTH = TAKE.truth()
FACE, MARKS = cv2.cvtColor(TAKE.frame(0), cv2.COLOR_RGB2GRAY), TRUTH["points"][0].astype(float)


def frames(*pictures):
    return (SimpleNamespace(number=n, time_s=n / 30, grey=lambda p=p: p) for n, p in enumerate(pictures, 1))


def measure(frames, marks, per_frame=True):
    return measure_sequence(
        frames, marks, AlignmentSettings(transform="affine", per_frame=per_frame), TRACKER, 1
    )


def texture(shift):
    """Detail at every scale, moved exactly through its Fourier phases."""
    down, across = np.meshgrid(np.fft.fftfreq(1024), np.fft.fftfreq(1024), indexing="ij")
    frequency = np.hypot(across, down)
    spectrum = np.fft.fft2(np.random.default_rng(0).normal(size=(1024, 1024))) * (frequency < 0.2)
    spectrum *= np.exp(-2j * np.pi * (across * shift[0] + down * shift[1])) / (frequency + 0.001) ** 1.6
    image = np.fft.ifft2(spectrum).real
    return np.clip(128 + 45 * (image - image.mean()) / image.std(), 0, 255).round().astype(np.uint8)


@pytest.mark.parametrize("shift", [(100, 0), (0, -100), (0.1, 0)])
def test_a_large_and_a_tiny_shift_are_recovered(shift):
    points = STANDARD_FACE + 480
    moved = follow(texture((0, 0)), texture(shift), points, TRACKER) - points
    errors = np.linalg.norm(moved - shift, axis=1)
    assert errors.mean() < 0.02
    assert errors.max() < 0.05


@pytest.mark.parametrize("shift", [(100, 0), (-60, 60), (0.1, 0), (0, -0.1)])
def test_a_shifted_face_is_followed_from_picture_to_picture(shift):
    scale = 60 / np.linalg.norm(MARKS[ANCHORS[0]] - MARKS[ANCHORS[1]])
    large = cv2.resize(FACE, None, fx=10 * scale, fy=10 * scale, interpolation=cv2.INTER_CUBIC)
    pictures = [
        cv2.resize(
            np.roll(large, np.multiply(by, 10).astype(int), axis=(1, 0)),
            None,
            fx=0.1,
            fy=0.1,
            interpolation=cv2.INTER_AREA,
        )
        for by in ((0, 0), shift)
    ]
    found = measure(frames(*pictures), [(MARKS + 0.5) * scale - 0.5])
    moved = np.diff(found["image_points"], axis=0)[0]
    assert np.isfinite(moved).mean() > 0.9  # Lucas-Kanade may lose a point on a smooth lip
    assert np.nanmedian(moved, axis=0) == pytest.approx(shift, abs=0.03)


@given(st.lists(st.floats(-0.3, 0.3), min_size=6, max_size=6), st.floats(0.2, 8))
def test_alignment_undoes_any_affine_map(terms, scale):
    distortion = np.vstack([(np.eye(2, 3) + np.reshape(terms, (2, 3)) * [1, 1, 900]) * scale, [0, 0, 1]])
    seen = transform(distortion, STANDARD_FACE)
    assert transform(affine_to_standard(seen), seen) == pytest.approx(STANDARD_FACE, abs=1e-6)


@pytest.mark.parametrize("scale", [0.6, 1, 3.5])
def test_a_face_of_any_size_gives_the_true_movement(scale):
    zoom = np.diag([scale, scale, 1.0])
    size = round(640 * scale), round(490 * scale)
    pictures = [resample(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), zoom, size) for rgb in TAKE]
    aligned = measure(frames(*pictures), [MARKS * scale])["aligned"]
    true = transform(affine_to_standard(TRUTH["points"]), TRUTH["points"])
    corners = indices("mouth_corner")
    assert np.abs(true[-1] - true[0])[corners].min() > 4
    assert np.median(np.linalg.norm(aligned[-1] - true[-1], axis=1)) < 1
    assert aligned[-1, corners] == pytest.approx(true[-1, corners], abs=3)


def test_head_motion_is_removed_only_by_the_map_of_each_frame():
    pictures = FACE, np.roll(FACE, 6, axis=1)
    for per_frame, low, high in ((True, 0, 0.3), (False, 5, 7)):
        aligned = measure(frames(*pictures), [MARKS], per_frame)["aligned"]
        assert low <= np.median(np.linalg.norm(aligned[1] - aligned[0], axis=1)) < high


@pytest.mark.parametrize("after", [np.full_like(FACE, 90), FACE[::-1].copy(), texture((0, 0))[:490, :640]])
def test_a_cut_away_from_the_face_loses_the_anchors(after):
    with pytest.raises(InputError, match="anchors are lost at frame 3"):
        measure(frames(FACE, FACE, after), [MARKS])


def test_automatic_marks_lie_on_the_features_and_mirror_with_the_face():
    found = mark(TAKE.frame(0))
    assert np.linalg.norm(found - MARKS, axis=1).mean() < 4
    mirrored = mark(cv2.flip(TAKE.frame(0), 1))[MIRRORED] * [-1, 1] + [639, 0]
    assert np.linalg.norm(mirrored - found, axis=1).mean() < 0.7
