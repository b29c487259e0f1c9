"""The networks are found under any folder name, and their faults are never called "no face"."""

import shutil
from concurrent.futures import ThreadPoolExecutor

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
    yield folder
    networks.weights.cache_clear()


def faces_found():
    with ThreadPoolExecutor(1) as new_thread:  # which has loaded no network yet
        return new_thread.submit(find_faces, take(1)[0][0]).result()


def test_a_folder_name_with_accents_holds_the_models(models):
    assert networks.models_folder() == models
    assert len(faces_found()) == 1


def test_a_damaged_model_is_named(models):
    (models / "face_landmark.tflite").write_bytes(b"half a download")
    with pytest.raises(SetupError, match=r"face_landmark\.tflite"):
        faces_found()
