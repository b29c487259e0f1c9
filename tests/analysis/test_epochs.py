"""Epochs and their means, against pandas, SciPy and the true timing of rendered takes."""

from pathlib import PurePath

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

import afa
from afa.analysis.epochs import Source, Window
from afa.cli.main import app
from afa.corpora.phantom.plan import PhantomSettings, action_of, plan
from afa.corpora.phantom.render import Take
from afa.errors import InputError
from afa.formats.intervals import Interval
from afa.formats.record import Face
from takes import write_video

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def coding_of(curves, rates=(), faces=None, intervals=()):
    """`curves` has each recording's functions of time, one for each face. They last 10 s."""
    tables, sources = [], []
    for at, (name, functions) in enumerate(curves.items()):
        times_s = np.arange(10 * (rate := [*rates, *[10] * len(curves)][at])) / rate
        for face, function in enumerate(functions):
            row = {
                "recording": name,
                "frame": 1 + np.arange(len(times_s)),
                "face_id": face,
                "timestamp": times_s,
            }
            tables.append(pd.DataFrame(row | {"AU12_r": function(times_s)}))
        known = (faces or {}).get(name, dict.fromkeys(range(len(functions)), Face()))
        sources.append(Source(name, PurePath(f"/v/{name}.mp4"), known, intervals, None))
    return afa.Coding(pd.concat(tables, ignore_index=True), pd.DataFrame(), pd.DataFrame(), [], [], sources)


def ramp(times_s):
    return times_s / 2


def test_every_frame_rate_gives_one_grid_and_the_true_values():
    coding = coding_of({"a": [ramp], "b": [ramp], "c": [ramp]}, (7, 25, 60))
    table = coding.epochs([2.03, 6], (-0.25, 0.5), measures=12).table
    assert table.time.unique().tolist() == [-0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.5]
    assert table.value.tolist() == pytest.approx(((table.onset + table.time) / 2).tolist(), abs=1e-4)
    changes = coding.epochs([2.03], (0, 1), baseline=(-2, -1), measures="AU12").table
    assert changes.value.tolist() == pytest.approx(((changes.time + 1.5) / 2).tolist(), abs=1e-4)


def test_unmeasured_time_stays_missing_and_so_does_an_epoch_without_a_baseline():
    coding = coding_of({"a": [lambda times_s: np.where((times_s > 0.95) & (times_s < 2.05), np.nan, 1)]})
    found = coding.epochs([0.1, 9.7], (-0.2, 1), measures=[12]).table.groupby("epoch").value.apply(list)
    assert np.isfinite(found[1]).tolist() == [False] + [True] * 10 + [False] * 2
    assert np.isfinite(found[2]).tolist() == [True] * 5 + [False] * 8
    assert coding.epochs([2], (0, 1), baseline=(-0.9, 0), measures=[12]).table.value.isna().all()


@given(
    st.lists(st.tuples(st.integers(1, 40), st.sampled_from([np.nan, 0, 1.5, 4])), min_size=2, max_size=30),
    st.floats(0, 3),
)
def test_samples_are_those_of_numpy_between_measured_frames(frames, onset_s):
    steps, values = map(np.array, zip(*frames, strict=True))
    frames_s, window = steps.cumsum() / 100, Window((-1, 1), named=[12])
    wanted_s = round(onset_s, 2) + 0.003 + window.times_s
    found = window.cut(frames_s, values[:, None].astype(float), wanted_s[10:11])[0, 0]
    assert found == pytest.approx(
        np.interp(wanted_s, frames_s, values, np.nan, np.nan), abs=1e-4, nan_ok=True
    )


def test_means_are_over_participants_with_student_s_limits():
    rng = np.random.default_rng(0)
    people = dict(zip("abcdefg", ["1", "2", "1", "3", "4", "1", "2"], strict=True))
    curves = {
        name: [lambda times_s: np.where(rng.random(100) < 0.2, np.nan, rng.random(100))] for name in people
    }
    coding = coding_of(curves, faces={name: {0: Face({"participant": own})} for name, own in people.items()})
    onsets = pd.DataFrame({"onset": [1, 3, 5, 7], "kind": list("xxxy")})
    epochs = coding.epochs(onsets, (0, 0.5), by="Kind", measures=[12])
    each = epochs.table.groupby(["kind", "time", "participant"]).value.mean().dropna()
    for row in epochs.means.itertuples():
        own = each[row.kind, row.time]
        assert (row.participants, row.mean) == (len(own), pytest.approx(own.mean(), abs=1e-4))
        assert (row.low, row.high) == pytest.approx(
            stats.ttest_1samp(own, 0).confidence_interval(), abs=1e-4, nan_ok=True
        )
    assert epochs.means.epochs.sum() == epochs.table.value.count()

    figure, axes = plt.subplots()
    assert epochs.plot(ax=axes) is figure
    assert axes.lines[1].get_ydata().tolist() == epochs.means.query("kind == 'x'")["mean"].tolist()
    plt.close(figure)


def test_bids_files_go_to_the_recordings_that_they_name(tmp_path):
    coding = coding_of({"sub-01_task-a_video": [ramp], "sub-02_task-a_video": [ramp], "sub-1_task-a": [ramp]})
    for subject, onset in (("01", "-0.5"), ("02", "4")):
        (tmp_path / f"sub-{subject}").mkdir()
        text = f"onset\tduration\ttrial_type\tvideo\n{onset}\tn/a\tgo\tx.mp4\n"
        (tmp_path / f"sub-{subject}/sub-{subject}_task-a_events.tsv").write_text(text)
    table = coding.epochs(tmp_path, (1, 1), measures=[12]).table
    assert table[["recording", "value", "trial_type"]].to_numpy().tolist() == [
        ["sub-01_task-a_video", 0.25, "go"],
        ["sub-02_task-a_video", 2.5, "go"],
    ]
    assert table.onset_duration.isna().all()


def test_a_face_s_events_are_onsets_for_the_other_faces_but_not_for_a_poster():
    faces = {"call": {0: Face(), 1: Face(), 2: Face(is_bystander=True)}}
    coding = coding_of(
        {"call": [ramp, np.sqrt, ramp]},
        faces=faces,
        intervals=[Interval(3, 5, "talk", columns={"topic": "x"})],
    )
    events = pd.DataFrame({"face_id": 0, "unit": [12, 12, 4], "onset": [0, 4, 6], "speed": [np.nan, 2, 2]})
    events = events.assign(side="both", offset=9, peak=2)
    table = coding.epochs(events, (0, 0), where={"unit": 12}, measures=[12]).table
    assert table[["face_id", "value", "source_face_id", "interval", "topic"]].to_numpy().tolist() == [
        [1, 2, "0", "talk", "x"]
    ]


def test_onsets_that_match_nothing_or_lie_past_the_end_are_reported():
    onsets = pd.DataFrame({"recording": ["a", "a", "c"], "onset": ["1", "0:02:00", "1"]})
    notes = " ".join(coding_of({"a": [ramp], "b": [ramp]}).epochs(onsets, (0, 1)).notes)
    for part in ("not among the inputs: c", "no row for: b", "1 of its 2 onsets lie past the end", "Excel"):
        assert part in notes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": (1, 0)}, "end after"),
        ({"window": (0, 1e9)}, "limit"),
        ({"step": 0}, "step"),
        ({"by": "mood"}, "no column mood"),
        ({"measures": [3]}, "not a unit"),
        ({"where": {"mood": "x"}}, "no column mood"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        coding_of({"a": [ramp]}).epochs([1], **{"window": (0, 1)} | options)


def test_rendered_smiles_at_mixed_rates_rise_at_their_true_time(tmp_path):
    rows = ["recording;onset;note"]
    for person, (rate, stimulus_s) in enumerate([(12, 0.5), (25, 0.8), (40, 0.63)]):
        action = action_of(12, 0.9, 0.9, *rate * np.array([stimulus_s + 0.3, 0.2, 0.5, 0.2]))
        script = plan(PhantomSettings(people=3, sequences=3))[person] | {
            "frames": round(2.4 * rate),
            "actions": [action],
        }
        write_video(tmp_path / f"videos/{person}.mp4", list(Take(script)), rate=rate)
        rows.append(f"{person};{stimulus_s};=banana, ok".replace(".", ","))
    (tmp_path / "onsets.csv").write_text("\n".join(rows))
    for command in (
        f"code {tmp_path}/videos --out {tmp_path}/out --cores 1",
        f"epochs {tmp_path}/out --onsets {tmp_path}/onsets.csv --window -0.7:1.5 --baseline -0.3:0 "
        f"--out {tmp_path}/ep",
    ):
        assert CliRunner().invoke(app, command.split(), catch_exceptions=False).exit_code == 0
    table, means = (pd.read_csv(tmp_path / f"ep/{name}.csv") for name in ("epochs", "means"))
    present = table.query("measure == 'AU12_r' and value >= 1").groupby("recording").time.agg(["min", "max"])
    assert present.to_numpy() == pytest.approx(np.tile([0.4, 1.1], (3, 1)), abs=0.11)
    assert means.query("measure == 'AU12_r'").participants.tolist()[:4] == [1, 2, 3, 3]
    assert set(table.note) == {"'=banana, ok"}
    assert "3 epochs ran from -0.7 to 1.5 s" in (tmp_path / "ep/methods.md").read_text()
    assert (tmp_path / "ep/means.pdf").read_bytes().startswith(b"%PDF")

    in_python = afa.load(tmp_path / "out").epochs(tmp_path / "onsets.csv", (-0.7, 1.5), baseline=(-0.3, 0))
    assert in_python.table.value.tolist() == pytest.approx(table.value.tolist(), nan_ok=True)
    pd.testing.assert_frame_equal(in_python.means, means, check_dtype=False)
