import shutil

import pytest
from typer.testing import CliRunner

import afa
from afa.batch import writer
from afa.cli.main import app
from takes import take, write_video


@pytest.fixture(scope="session")
def run():
    """`afa code` in this process."""
    return lambda *arguments: CliRunner().invoke(app, ["code", "--cores", "1", *map(str, arguments)])


@pytest.fixture(scope="session")
def smile(tmp_path_factory):
    """A smile, then three frames of nobody."""
    pictures = take(1)[0]
    return write_video(tmp_path_factory.mktemp("videos") / "smile.mp4", pictures + [pictures[0] * 0] * 3)


@pytest.fixture(scope="session")
def brief(tmp_path_factory):
    """Four frames of another person."""
    return write_video(tmp_path_factory.mktemp("videos") / "brief.mp4", take(0)[0][:4])


@pytest.fixture(scope="session")
def table(smile):
    return afa.code(smile).frames


@pytest.fixture
def place(tmp_path):
    """Copies a file to a path within the test's folder."""

    def copy(source, name):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(source, tmp_path / name)

    return copy


@pytest.fixture
def tracked(monkeypatch):
    """The names of the files that the first pass has been run on."""
    names, measure = [], writer.measure_recording

    def noting(files, *options):
        names.append(files[0].name)
        return measure(files, *options)

    monkeypatch.setattr(writer, "measure_recording", noting)
    return names


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
