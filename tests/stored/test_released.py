"""What users stored with a released afa opens whole.

Each version_N/ was written by the release that brought that format, on a drawn face. Never write one again.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from afa.cli.main import app
from afa.coding.coder import Coder
from afa.coding.resting import Moment
from afa.errors import InputError
from afa.formats.frame_table import COLUMNS
from afa.formats.marks import as_document, read_marks
from afa.formats.tracks import load_measurements
from afa.formats.unit_model import load_model, save_model
from afa.review.coded import Coded
from afa.units.movement import FEATURE_COUNT
from afa.units.movement_model import REGIONS


@pytest.fixture(params=sorted(Path(__file__).parent.glob("version_*")), ids=lambda path: path.name)
def released(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "moved")


def test_marks_lose_nothing(released):
    path = released / "coded/marks/take.json"
    written, read = json.loads(path.read_text()), json.loads(json.dumps(as_document(read_marks(path))))
    kept = written.keys() - {"format", "version", "made_by"}
    assert {key: read[key] for key in kept} == {key: written[key] for key in kept}


def test_tracks_and_model_give_the_table_that_they_gave(released):
    tracks = load_measurements(released / "coded/tracks/take.npz")
    then = pd.read_csv(released / "coded/take.csv").filter(regex="(?<!_checked)$")
    (block,) = Coder.of(tracks, neutrals=[(None, Moment(1))], model=released / "model").blocks()
    now = pd.DataFrame(block, columns=list(COLUMNS))[then.columns]
    slack = np.where(then.columns.str.contains("_r$|pose_T"), 0.06, 0.011)  # rounding, and less smoothing
    assert now.isna().equals(then.isna())
    assert not ((now - then).abs() > slack).any(axis=None)


def test_the_shipped_model_grades_the_tracks(released):
    (block,) = Coder.of(load_measurements(released / "coded/tracks/take.npz")).blocks()
    assert pd.DataFrame(block, columns=list(COLUMNS)).AU12_c.iloc[[0, -1]].tolist() == [0, 1]


def test_the_page_shows_the_folder(released):
    project = Coded(released / "coded")
    (recording,) = project.recordings()
    (layer,) = project.stored(recording).summary(None)["layers"]
    assert recording.files == (released / "take.mp4",)
    assert {event["unit"] for event in layer["events"]} - {26} == {12, 25}


def test_coding_into_the_folder_again_uses_its_marks_and_keeps_its_name(released):
    out = released / "coded"
    then = pd.read_csv(out / "take.csv").filter(regex="^[xy]_").iloc[0]
    assert CliRunner().invoke(app, ["code", str(released / "take.mp4"), "--out", str(out)]).exit_code == 0
    assert pd.read_csv(out / "summary.csv").recording.tolist() == ["take"]
    assert pd.read_csv(out / "take.csv").loc[0, then.index].tolist() == pytest.approx(
        then.tolist(), abs=0.011
    )


def test_edits_hold_when_the_folder_is_coded_again(released):
    def checked():
        events = pd.read_csv(released / "coded/take.events.csv").reindex(
            columns=["unit", "peak", "checked_by"]
        )
        return events.dropna().to_numpy().tolist()

    then = checked()
    CliRunner().invoke(app, ["code", str(released / "take.mp4"), "--out", str(released / "coded")])
    assert (checked(), bool(then)) == (then, (released / "coded/edits").exists())


def test_a_model_does_not_depend_on_today_s_list_of_units(released, tmp_path):
    features = np.random.default_rng(0).normal(0, 2, (20, FEATURE_COUNT)).astype(np.float32)
    model, provenance = load_model(released / "model")
    save_model(tmp_path / "again", model, provenance)
    lower = REGIONS["lower"]
    before = model.networks["lower"].sides(lower, features)
    after = (
        load_model(tmp_path / "again")[0]
        .networks["lower"]
        .sides(lower._replace(units=(16, *lower.units)), features)
    )
    assert np.array_equal(after, before, equal_nan=True)


def test_a_model_with_a_unit_from_a_later_release_is_refused_by_name(released, tmp_path):
    model, provenance = load_model(released / "model")
    save_model(
        tmp_path,
        replace(model, networks={"upper": model.networks["upper"]._replace(units=(99,))}),
        provenance,
    )
    with pytest.raises(InputError, match="AU 99"):
        load_model(tmp_path)
