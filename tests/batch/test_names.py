"""What outputs are called, and which intervals are whose."""

from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from afa.analysis.matching import dealt
from afa.batch.names import named_apart
from afa.batch.recordings import Recording, find_recordings
from afa.formats.record import Record


def recordings(*paths):
    return [Recording(Path(path).stem, [Path(path)]) for path in paths]


def test_inputs_with_one_stem_get_different_names(tmp_path):
    for name in (
        "a/take.mp4",
        "b/Take.mp4",
        "b/x.mp4",
        "b/x.mov",
        "b/only.mp4",
        "b/._only.mp4",
        "a_take.mp4",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = named_apart(find_recordings([tmp_path, tmp_path / "b/only.mp4"])[0])
    names = {recording.name.lower() for recording in found}
    assert len(names) == len(found) == 6
    assert {"only", "b_take", "x_mp4", "x_mov"} < names


def test_a_phone_s_live_photograph_is_two_recordings(tmp_path):
    for name in ("IMG_1.HEIC", "IMG_1.MOV", "IMG_1.AAE"):
        (tmp_path / name).touch()
    found, complaints = find_recordings([tmp_path])
    assert ([recording.name for recording in named_apart(found)], complaints) == (
        ["IMG_1_HEIC", "IMG_1_MOV"],
        [],
    )


_STEMS = ["x", "X", "x.events", "summary", "Summary", "x_mp4", "a_x", ".x", "é" * 125, "x\udcff"]
_PATHS = st.builds(
    "/{}{}{}".format,
    st.sampled_from(["", "a/", "b/a/"]),
    st.sampled_from(_STEMS),
    st.sampled_from([".mp4", ".events"]),
)


@given(st.lists(_PATHS, unique=True, max_size=12), st.integers(0, 12))
def test_no_two_files_of_a_folder_share_a_name_and_those_of_an_earlier_release_stay(paths, split):
    earlier = named_apart(recordings(*paths[:split]))
    coded = [own._replace(record=Record(own.name, str(own.source), keeps_name=True)) for own in earlier]
    named = named_apart([*coded, *recordings(*paths[split:])])
    assert [own.name for own in named[:split]] == [own.name for own in earlier]
    files = ["summary.csv", *(own.name + suffix for own in named for suffix in (".csv", ".events.csv"))]
    assert len({file.lower() for file in files}) == len(files)
    assert all(len(file.encode()) < 250 and not file.startswith(".") for file in files)


@pytest.mark.parametrize(
    ("cell", "owners"),
    [
        ("", "one take b_take"),
        ("ONE", "one"),
        ("one.mp4", "one"),
        ("C:\\videos\\one.mp4", "one"),
        ("one1", ""),
        ("take", "take"),
        ("b_take", "b_take"),
        ("b\\take.mp4", "b_take"),
        ("./a/take", "take"),
        ("c/take.mp4", ""),
        ("C:\\videos\\take.mp4", ""),
    ],
)
def test_an_interval_finds_its_recording(cell, owners):
    sources = {"one": Path("/v/one.mp4"), "take": Path("/v/a/take.mp4"), "b_take": Path("/v/b/take.mp4")}
    found, notes = dealt([(cell, "trial")], sources, "the table")
    assert [name for name, own in found.items() if own] == owners.split()
    assert any("not among the inputs" in note for note in notes) == (not owners)


def test_a_later_run_never_takes_an_earlier_one_s_outputs(run, brief, smile, place, tmp_path):
    out = tmp_path / "out"
    run(place(brief, "a/take.mp4"), "--out", out)
    first = (out / "take.csv").read_bytes()
    result = run(
        place(smile, "b/take.mp4"), place(brief, "summary.mp4"), place(brief, "take.events.mp4"), "--out", out
    )
    assert "b_take.csv" in result.stderr
    assert (out / "a_take.csv").read_bytes() == first
    assert "onset" in pd.read_csv(out / "a_take.events.csv")
    summary = pd.read_csv(out / "summary.csv", index_col="recording")
    assert set(summary.index) == {"b_take", "summary_mp4", "a_take", "take_events_mp4"}
    assert summary.frames["a_take"] == 4 < summary.frames["b_take"]


def test_names_and_labels_stay_text(run, smile, place, tmp_path):
    (tmp_path / "spans.csv").write_text("start,end,label\n0,1,<script>x</script>\n0,1,../x\n0,1,@a\n")
    name, out = "=1+1<b>{a}", tmp_path / "out"
    options = ["--report", "--elan", "--intervals", tmp_path / "spans.csv"]
    assert run(place(smile, f"{name}.mp4"), "--out", out, *options).exit_code == 0
    summary = pd.read_csv(out / "summary.csv")
    assert set(summary.recording) == {f"'{name}"}
    assert summary.interval[1:].tolist() == ["<script>x</script>", "../x", "'@a"]
    page = BeautifulSoup((out / f"{name}.html").read_text(encoding="utf-8"), "html.parser")
    assert page.h1.text == name
    assert not page.script
    assert "<script>x</script>" in page.text
