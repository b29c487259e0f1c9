"""Perspective alignment, furrows, flow, eigenflows, the HMMs and the fusion, against independent values."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from sklearn.decomposition import PCA

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take
from afa.face.alignment import AlignmentSettings, perspective_between
from afa.face.geometry import transform
from afa.papers import furrows
from afa.papers.eigenflows import Eigenflows
from afa.papers.flow import face_grid, flow_picture, region_flow, region_mask
from afa.papers.fusion import FusedClassifier
from afa.papers.hmm import LeftToRightHmms, forward_backward
from afa.papers.measuring import measure_sequence
from afa.study.settings import load_settings
from afa.tracking.topology import NODE_COUNT

PLANAR = np.array([[1.02, 0.03, 4], [-0.02, 0.97, -3], [4e-4, -3e-4, 1]])


def test_a_planar_map_is_recovered_though_some_points_move():
    source = np.random.default_rng(0).uniform(-100, 100, (18, 2))
    target = transform(PLANAR, source)
    moved = source.copy()
    moved[:3] += (0, 12)
    moved[3] = np.nan
    assert transform(perspective_between(moved, target), source) == pytest.approx(target, abs=0.15)


def test_perspective_alignment_undoes_what_affine_alignment_cannot():
    take = Take(plan(PhantomSettings(people=1, sequences=1))[0])
    face, marks = cv2.cvtColor(take.frame(0), cv2.COLOR_RGB2GRAY), take.truth()["points"][0].astype(float)
    centre = np.array([[1, 0, 320.0], [0, 1, 245], [0, 0, 1]])
    turns = [
        centre @ (np.eye(3) + share * (PLANAR - np.eye(3))) @ np.linalg.inv(centre)
        for share in np.linspace(0, 1, 6)
    ]

    def left_over(kind):
        frames = (
            SimpleNamespace(
                number=1, time_s=0, grey=lambda turn=turn: cv2.warpPerspective(face, turn, (640, 490))
            )
            for turn in turns
        )
        alignment = AlignmentSettings(transform=kind, per_frame=True)
        aligned = measure_sequence(frames, [marks], alignment, load_settings({}).tracker, 1)["aligned"]
        return np.linalg.norm(aligned[-1] - aligned[0], axis=1).mean()

    assert left_over("perspective") < 0.5 < 1 < left_over("affine")


def skin(*lines, brightness=150):
    face = np.full(furrows.WINDOW_SIZE[::-1], brightness, np.uint8)
    for start, end in lines:
        cv2.line(face, furrows.WINDOW_ORIGIN + start, furrows.WINDOW_ORIGIN + end, int(0.8 * brightness), 2)
    return face


def covered(first, later):
    means = furrows.block_means(furrows.FurrowDetector(first, 0.5)(later))[None]
    vectors = {part: furrows.furrow_vectors(means, part)[0] for part in furrows.ZONES}
    assert [len(vector) for vector in vectors.values()] == [26, 32, 16]
    return {part: np.flatnonzero(vector[: len(vector) // 2]).tolist() for part, vector in vectors.items()}


@pytest.mark.parametrize("brightness", [40, 200])
def test_a_new_furrow_shows_in_its_own_block_on_any_skin(brightness):
    forehead, nasolabial, crows_foot = ((-20, -95), (20, -95)), ((55, 85), (75, 105)), ((95, -8), (108, -8))
    found = covered(
        skin(brightness=brightness), skin(forehead, nasolabial, crows_foot, brightness=brightness)
    )
    assert found == {"upper": [1], "lower": [4], "eyes": [2]}


def test_a_permanent_line_is_ignored_even_a_pixel_away_and_in_other_light():
    later = skin(((-20, -94), (20, -94)), brightness=100)
    assert not any(covered(skin(((-20, -95), (20, -95))), later).values())


def test_a_blocks_variance_is_that_of_its_pixels():
    components = (np.random.default_rng(0).random(furrows.WINDOW_SIZE[::-1]) < 0.3).astype(np.uint8)
    vector = furrows.furrow_vectors(furrows.block_means(components)[None], "upper")[0]
    first_block = components[4:38, 30:90]
    assert vector[[0, 13]] == pytest.approx([first_block.mean(), first_block.var()])


@pytest.mark.parametrize("region", ["brow", "eye", "mouth"])
def test_eigenflows_are_the_principal_components_of_the_pixels(region):
    movement = np.random.default_rng(0).normal(size=(60, NODE_COUNT, 2))
    pixels = np.array([face_grid().field(frame)[region_mask(region)] for frame in movement], float)
    sequences = np.split(region_flow(movement, region), 3)
    ours = Eigenflows(10).fit(sequences)
    weights = np.concatenate(ours.transform(sequences))
    assert weights.shape == (60, 20)
    for direction in (0, 1):
        theirs = PCA(10, svd_solver="full").fit(pixels[..., direction])
        expected = pixels[..., direction] @ theirs.components_.T
        assert np.abs(weights[:, 10 * direction :][:, :10]) == pytest.approx(np.abs(expected), abs=1e-2)
        picture = flow_picture(ours.components_[direction, :, 0], region)[region_mask(region)]
        assert abs(picture @ theirs.components_[0]) == pytest.approx(1)


def test_forward_backward_agrees_with_hmmlearn():
    transitions = np.array([[0.7, 0.2, 0.1], [0, 0.6, 0.4], [0, 0, 1]])
    theirs = GaussianHMM(3, "diag", init_params="")
    theirs.startprob_, theirs.transmat_, theirs.n_features = np.eye(3)[0], transitions, 1
    theirs.means_, theirs.covars_ = np.array([[0.0], [2], [4]]), np.ones((3, 1))
    # Each ends so far beyond the last state that hmmlearn, which allows any ending, ends there too.
    sequences = [np.array([0.1, 0.9, 1.7, 2.5, 3.1, 20])[:, None], np.array([-0.3, 25])[:, None]]
    frames = np.concatenate(sequences)
    densities = -((frames - theirs.means_.T) ** 2 + np.log(2 * np.pi)) / 2
    likelihoods, states, steps = forward_backward(densities, np.array([6, 8]), transitions)
    assert likelihoods == pytest.approx([theirs.score(sequence) for sequence in sequences])
    assert states == pytest.approx(theirs.predict_proba(frames, [6, 2]), abs=1e-9)
    assert steps.sum(axis=0) == pytest.approx(np.delete(states, [0, 6], axis=0).sum(axis=0))


def test_hmms_tell_apart_two_ways_to_one_apex_at_any_length():
    rng = np.random.default_rng(0)

    def display(label, frames):
        time = np.linspace(0, 1, frames)
        path = np.column_stack([np.clip(2 * time, 0, 1), np.clip(2 * time - 1, 0, 1)])
        return path[:, :: 1 if label == "a" else -1] + rng.normal(0, 0.1, (frames, 2))

    labels = np.array(list("ab") * 20)
    model = LeftToRightHmms().fit([display(label, rng.integers(2, 30)) for label in labels], labels)
    assert (np.tril(model.transitions_, -1) == 0).all()
    for frames in (5, 20, 3000):
        posteriors = model.predict_proba([display(label, frames) for label in labels])
        assert (model.classes_[posteriors.argmax(axis=1)] == labels).all()


def test_fusion_beats_each_module_and_its_posteriors_are_calibrated():
    rng = np.random.default_rng(0)

    def draw(count):
        labels = rng.choice(["a", "b"], count)
        signal = np.where(labels == "a", 0.8, -0.8)[:, None] * np.eye(30)[0]
        return labels, [signal + rng.normal(size=(count, 30)), 50 * (signal + rng.normal(size=(count, 30)))]

    (labels, train), (truth, test) = draw(200), draw(4000)

    def tested(chosen):
        model = FusedClassifier().fit(list(zip(*train[chosen], strict=True)), labels, np.arange(200) // 4)
        posteriors = model.predict_proba(list(zip(*test[chosen], strict=True)))
        return np.mean(model.classes_[posteriors.argmax(axis=1)] == truth), posteriors.max(axis=1).mean()

    accuracy, confidence = tested(np.s_[:])
    assert accuracy > max(tested(np.s_[:1])[0], tested(np.s_[1:])[0]) + 0.04
    assert confidence == pytest.approx(accuracy, abs=0.05)
