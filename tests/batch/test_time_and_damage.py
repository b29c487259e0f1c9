"""What a stall, damage or a late picture does to the outputs."""

from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pympi
import pytest

import afa
from takes import take


def write(path, stamps, *, sound=False):
    pictures = take(1)[0]
    pictures = pictures[:1] * 6 + pictures + pictures[-1:] * (len(stamps) - 6 - len(pictures))
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", 25, {"g": "10", "bf": "0"}, width=640, height=490)
        if sound:
            audio = container.add_stream("pcm_s16le", 8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence))
        for stamp, picture in zip(stamps, pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


def test_a_stall_is_unmeasured_ends_events_and_is_told(run, out, tmp_path):
    done = run(write(tmp_path / "a.mkv", [*range(40), *range(540, 550)]), "--out", out, "--elan")
    assert "no frames from 1.60 to 21.60 s" in done.stderr
    smiles = pd.read_csv(out / "a.events.csv").query("unit == 12")
    assert (smiles.offset.tolist(), smiles.onset.iloc[1], smiles.whole.tolist()) == ([1.6, 22], 21.6, [0, 0])
    summary = pd.read_csv(out / "summary.csv").iloc[0]
    assert (summary.length_s, summary.measured_s) == (22, 2)
    assert [span[:2] for span in pympi.Eaf(out / "a.eaf").get_annotation_data_for_tier("coded")] == [
        (0, 1600),
        (21600, 22000),
    ]
    onsets = pd.DataFrame({"onset": [1]})
    epochs = afa.load(out).epochs(onsets, window=(0, 2), measures=[12]).table
    assert epochs.dropna(subset="value").time.max() == 0.5  # the last frame before the gap is at 0.56


def test_damaged_frames_are_empty_and_coding_goes_on(run, out, tmp_path):
    path = write(tmp_path / "a.ts", range(50))
    with av.open(path) as container:
        at = [packet.pos for packet in container.demux(video=0) if packet.is_keyframe][1] + 5 * 188
    path.write_bytes(path.read_bytes()[:at] + path.read_bytes()[at + 376 :])
    done = run(path, "--out", out)
    table = pd.read_csv(out / "a.csv")
    assert (done.exit_code, len(table), table.success[10:20].sum(), table.success[20:].all()) == (
        0,
        50,
        0,
        True,
    )
    assert table.AU12_r[10:20].isna().all()
    assert "damaged frames" in done.stderr


def test_a_picture_that_starts_after_the_sound(run, out, tmp_path):
    run(write(tmp_path / "a.mkv", range(25, 65), sound=True), "--out", out, "--elan")
    (onset_s,) = pd.read_csv(out / "a.events.csv").query("unit == 12").onset
    ((start_ms, end_ms, _),) = pympi.Eaf(out / "a.eaf").get_annotation_data_for_tier("AU12")
    assert start_ms == pytest.approx(1000 * (1 + onset_s))
    (tmp_path / "coder.csv").write_text(f"start,end,label\n{start_ms / 1000},{end_ms / 1000},12\n")
    for codes in (out / "a.eaf", tmp_path / "coder.csv", out / "a.events.csv"):
        for pair in ((out / "a.csv", codes), (codes, out / "a.csv")):
            assert afa.agree(*pair, span="all", units=[12]).units.kappa[0] == 1
