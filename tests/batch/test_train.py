"""`afa train`, with simulated coders of rendered takes."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from afa.cli.main import app
from afa.corpora.phantom.plan import PhantomSettings, action_of, plan
from afa.corpora.phantom.render import Take
from afa.formats.edits import Edits, EventEdit, write_edits
from afa.formats.marks import saved_edits
from afa.formats.unit_model import load_model
from takes import write_video

PEOPLE, SHOWN = 10, 6


@pytest.fixture(scope="module")
def lab(run, tmp_path_factory):
    """A folder of outputs, and the true level of 12 on each frame of each recording."""
    folder, rng, levels = tmp_path_factory.mktemp("lab"), np.random.default_rng(0), {}
    for at, script in enumerate(
        plan(PhantomSettings(seed=3, people=PEOPLE, sequences=PEOPLE, canthus_px=50))
    ):
        strengths = rng.permutation(np.linspace(0.28, 1, SHOWN))
        actions = [
            action_of(12, level, level, 3 + 12 * step, 2, 3, 2) for step, level in enumerate(strengths)
        ]
        actions += [action_of(4, 0.8, 0.8, start, 2, 4, 2) for start in (10, 46)]
        take = Take(script | {"frames": 12 * SHOWN + 4, "actions": actions})
        write_video(folder / f"videos/p{at}.mp4", list(take), rate=8)
        truth = take.truth()
        levels[f"p{at}"] = truth["levels"][:, truth["units"].tolist().index(12)]
    assert run(folder / "videos", "--out", folder / "out").exit_code == 0
    return folder / "out", levels


def trained(out, model, *codes):
    done = CliRunner().invoke(
        app, ["train", str(out), *map(str, codes), "--out", str(model)], catch_exceptions=False
    )
    return done.stdout, pd.read_csv(model / "training.csv").set_index("unit")


def coders(out, folder, presences):
    """They agree with afa on every unit but 12."""
    folder.mkdir()
    for name, present in presences.items():
        table = pd.read_csv(out / f"{name}.csv").filter(regex="^(frame|timestamp|AU.._c)$")
        table.assign(AU12_c=present.astype(int)).to_csv(folder / f"{name}.csv", index=False)
    return folder


def test_stricter_coders_teach_their_unit_and_no_other(run, lab, tmp_path):
    out, levels = lab
    strict = {name: own >= 0.5 for name, own in levels.items()}
    stranger = strict.pop("p0")
    said, report = trained(out, tmp_path / "model", coders(out, tmp_path / "codes", strict))
    assert "AU 12 tuned" in said
    assert list(load_model(tmp_path / "model")[0].tunings) == [12]
    assert report.after[12] > report.before[12] + 0.1

    run(out, "--out", tmp_path / "again", "--model", tmp_path / "model")
    before, after = (pd.read_csv(folder / "p0.csv") for folder in (out, tmp_path / "again"))
    assert (after.AU12_c != stranger).sum() < (before.AU12_c != stranger).sum()
    pd.testing.assert_frame_equal(*(own.drop(columns=own.filter(like="AU12")) for own in (before, after)))


@pytest.mark.parametrize("seed", range(2))
def test_shuffled_codes_keep_the_shipped_model(lab, tmp_path, seed):
    out, levels = lab
    rng = np.random.default_rng(seed)
    shuffled = {name: rng.permutation(own >= 0.5) for name, own in levels.items()}
    said, _ = trained(out, tmp_path / "model", coders(out, tmp_path / "codes", shuffled))
    assert "the shipped model is kept for all" in said
    assert not load_model(tmp_path / "model")[0].tunings


def test_reviewed_events_teach_too(run, lab, tmp_path):
    run(lab[0], "--out", out := tmp_path / "out")
    for name, levels in lab[1].items():
        edits = [
            EventEdit(
                verdict="accepted"
                if levels[own.onset_frame - 1 : own.offset_frame].max() >= 0.6
                else "deleted",
                face=0,
                unit=12,
                first=own.onset_frame,
                last=own.offset_frame,
                peak=own.peak,
            )
            for own in pd.read_csv(out / f"{name}.events.csv").query("unit == 12").itertuples()
        ]
        write_edits(saved_edits(out, name), Edits(events=edits))
    _, report = trained(out, tmp_path / "model")
    assert report.index.tolist() == [12]
    assert report.after[12] > report.before[12]


def test_spans_of_too_few_people_keep_the_shipped_model_and_say_why(lab, tmp_path):
    (tmp_path / "codes.csv").write_text("recording,start,end,label\np1,0.5,1,smile\np2,2,3,smile\n")
    said, report = trained(
        lab[0], tmp_path / "model", tmp_path / "codes.csv", "--span", "all", "--map", "smile=12"
    )
    assert (report.people[12], report.events[12], report.kept_because[12]) == (2, 2, "few codes")
    assert "shipped: few codes" in said
