"""A long video is cut at fixed places, measured on any number of cores, and resumed."""

from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pytest

import afa
from afa.coding import relay
from afa.media import cuts
from afa.media.video import read_video
from takes import take


def write(path, pictures, codec="libx264", **options):
    with av.open(path, "w") as container:
        height, width = pictures[0].shape[:2]
        stream = container.add_stream(codec, 25, {"g": "10", **options}, width=width, height=height)
        for at, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = at, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """One person smiles four times. Another joins on frame 46, and at a cut the two change places."""
    one, other = (take(at)[0][::2] + take(at)[0][::-2] for at in (1, 0))
    one, other = ((own * 5)[:100] for own in (one, other))
    pairs = [(one[at], other[at] * (at >= 45))[:: 1 if at < 80 else -1] for at in range(100)]
    return write(tmp_path_factory.mktemp("long") / "a.mp4", list(map(np.hstack, pairs)), sc_threshold="0")


@pytest.fixture
def _short_parts(monkeypatch):
    monkeypatch.setattr(cuts, "PART_FRAMES", 20)


@pytest.mark.usefixtures("_short_parts")
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"x264-params": "open-gop=1:scenecut=0:b-adapt=0"}),
        ("a.ts", "libx264", {}),
        ("a.webm", "libvpx", {}),
        ("a.avi", "mpeg4", {}),
    ],
)
def test_reading_from_a_cut_gives_the_same_frames(tmp_path, name, codec, options):
    noise = np.random.default_rng(0).integers(0, 255, (64, 200, 3), np.uint8)
    path = write(tmp_path / name, [noise[:, at : at + 96].copy() for at in range(75)], codec, **options)
    whole, found = [frame.grey() for frame in read_video(path)], cuts.cuts_in(path)
    assert [cut.frame for cut in found] == [21, 41, 61]
    for cut in found:
        assert np.array_equal([frame.grey() for frame in read_video(path, cut)], whole[cut.frame - 1 :])


def test_parts_give_the_same_bytes_on_any_cores_and_nearly_the_uncut_result(
    run, video, tmp_path, monkeypatch
):
    uncut = afa.code(video).frames
    monkeypatch.setattr(cuts, "PART_FRAMES", 20)
    for cores in (1, 2):
        assert run(video, "--out", tmp_path / f"{cores}", "--cores", cores).exit_code == 0
    assert (tmp_path / "1/a.csv").read_bytes() == (tmp_path / "2/a.csv").read_bytes()
    assert not (tmp_path / "2/tracks/parts").exists()
    table, keys = pd.read_csv(tmp_path / "1/a.csv"), ["frame", "face_id", "timestamp"]
    assert table.AU12_r.tolist() == afa.code(video).frames.AU12_r.tolist()
    assert table[keys][:80].to_numpy().tolist() == uncut[keys][:80].to_numpy().tolist()
    assert set(table.face_id) == {0, 1}
    assert table.query("frame == 100").set_index("face_id").x_nose_tip.idxmax() == 0
    both = table.merge(uncut, on=keys)
    assert (both.dy_left_mouth_corner_x - both.dy_left_mouth_corner_y).abs().max() < 1
    assert (both.AU12_c_x == both.AU12_c_y).mean() > 0.97


@pytest.mark.usefixtures("_short_parts")
def test_an_interrupted_video_goes_on_from_its_last_part(run, video, tmp_path, monkeypatch):
    run(video, "--out", tmp_path / "whole")
    measure, starts = relay.measure_between, []

    def failing_once(path, cut, following, seam, progress):
        starts.append(seam.frame)
        if starts == [1, 21, 41, 61]:
            raise MemoryError
        return measure(path, cut, following, seam, progress)

    monkeypatch.setattr(relay, "measure_between", failing_once)
    assert [run(video, "--out", tmp_path / "out").exit_code for _ in range(2)] == [1, 0]
    assert starts == [1, 21, 41, 61, 61, 81]
    assert (tmp_path / "out/a.csv").read_bytes() == (tmp_path / "whole/a.csv").read_bytes()
