"""The networks are found under any folder name, and their faults are never called "no face"."""

import shutil

import cv2
import numpy as np
import pytest

from afa.errors import SetupError
from afa.face import networks
from afa.face.mesh import find_faces
from takes import take


@pytest.fixture
def models(tmp_path, monkeypatch):
    folder = shutil.copytree(networks.fetch(), tmp_path / "modèles ü 模型")
    monkeypatch.setenv("AFA_MODELS", str(folder))
    networks.weights.cache_clear()
    networks._loaded.cache_clear()
    yield folder
    networks.weights.cache_clear()


def faces_found():
    return find_faces(take(1)[0][0])


def test_a_folder_name_with_accents_holds_the_models(models):
    assert networks.models_folder() == models
    assert len(faces_found()) == 1


def test_a_damaged_model_is_named(models):
    (models / "face_landmark.tflite").write_bytes(b"half a download")
    with pytest.raises(SetupError, match=r"face_landmark\.tflite"):
        faces_found()


@pytest.mark.parametrize(
    ("network", "side", "outputs"),
    [
        ("mesh", 192, ["conv2d_21", "conv2d_31"]),
        ("iris", 64, ["output_eyes_contours_and_brows", "output_iris"]),
        ("detector", 128, ["regressors", "classificators"]),
    ],
)
def test_each_network_gives_what_opencv_s_reading_of_its_file_gives(network, side, outputs):
    image = cv2.resize(np.random.default_rng(0).random((12, 12, 3), np.float32), (side, side))
    other = cv2.dnn.readNetFromTFLite(np.frombuffer(networks.weights(network), np.uint8))
    other.setInput(cv2.dnn.blobFromImage(image))
    for ours, theirs in zip(networks.run(network, image, outputs), other.forward(outputs), strict=True):
        assert ours == pytest.approx(theirs.ravel(), abs=0.01)
