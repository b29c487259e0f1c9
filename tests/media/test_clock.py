"""The times of frames, through gaps, jumps, reordering and damage."""

from fractions import Fraction
from itertools import accumulate

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afa.media.clock import Clock, rising_times
from afa.media.decoding import Decoder
from afa.media.seeking import open_film
from afa.media.video import read_video
from afa.statistics.runs import runs

PERIOD = 0.04
steps = st.lists(st.sampled_from([1, 1, 1, 1, 2, 3, 50, 15_000]), min_size=1, max_size=30)


@given(st.lists(st.none() | st.floats(-1e5, 1e5), min_size=1, max_size=30))
def test_times_start_at_0_and_rise_whatever_the_stamps(stamps):
    times = list(rising_times(stamps, PERIOD))
    assert (len(times), times[0]) == (len(stamps), pytest.approx(0, abs=1e-9))
    assert (np.diff(times) > 0).all()


@given(steps, st.floats(-100, 1e4))
def test_rising_stamps_are_kept_with_their_gaps(steps, start):
    times = np.array([0, *accumulate(steps)]) * PERIOD
    assert list(rising_times(start + times, PERIOD)) == pytest.approx(times, abs=1e-6)


@given(st.integers(20, 60), st.integers(1, 18), st.sampled_from([-3000, -1, 1, 3000]))
def test_one_stray_stamp_moves_nothing(count, at, by):
    stamps = (times := np.arange(count) * PERIOD) + by * (np.arange(count) == at)
    assert list(rising_times(stamps, PERIOD)) == pytest.approx(times, abs=1e-6)


@given(st.lists(st.integers(20, 60), min_size=2, max_size=4))
def test_recordings_whose_clocks_start_again_follow_each_other(counts):
    stamps = np.concatenate([1.4 + np.arange(count) * PERIOD for count in counts])
    assert list(rising_times(stamps, PERIOD)) == pytest.approx(np.arange(sum(counts)) * PERIOD, abs=1e-6)


@given(st.lists(st.integers(3, 20), min_size=1, max_size=5), st.sampled_from([0.6, 20, 600]))
def test_a_gap_is_no_frame_s_time_and_ends_a_run(counts, gap_s):
    clock = Clock(np.arange(sum(counts)) * PERIOD + gap_s * np.repeat(np.arange(len(counts)), counts))
    assert (clock.ends_s - clock.starts_s).sum() == pytest.approx(sum(counts) * PERIOD, abs=1e-3)
    assert np.diff(clock.gaps_s).ravel() == pytest.approx([gap_s] * (len(counts) - 1), abs=1e-3)
    assert np.diff(runs(np.ones(sum(counts), bool), clock.after_gap)).ravel().tolist() == counts


def test_a_time_lapse_has_no_gaps():
    assert not Clock(np.arange(10.0) * 2).after_gap.any()


def write(path, stamps, codec="libx264", aspect=1, **options):
    noise = np.random.default_rng(0).integers(0, 255, (64, 96 + len(stamps), 3), np.uint8)
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, options, width=96, height=64, pix_fmt="yuv420p")
        stream.cctx.sample_aspect_ratio = Fraction(aspect)
        for at, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(noise[:, at : at + 96].copy(), format="rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def read_both_ways(path):
    """In order, once it is sure that seeking gives the same."""
    frames, film = list(read_video(path)), open_film([path])
    for frame in frames[::-3]:
        sought = film.frame(frame.number)
        assert (sought.time_s, sought.size, sought.damaged) == (
            pytest.approx(frame.time_s),
            frame.size,
            frame.damaged,
        )
        assert frame.damaged or np.array_equal(sought.grey(), frame.grey())
    film.close()
    return frames


@pytest.mark.parametrize(
    ("name", "stamps"), [("b_frames.avi", range(40)), ("stall.mkv", [*range(20), *range(500, 520)])]
)
def test_reading_and_seeking_give_the_coder_s_times(tmp_path, name, stamps):
    frames = read_both_ways(write(tmp_path / name, stamps, bf="3", g="10", b_strategy="0"))
    assert [frame.time_s for frame in frames] == pytest.approx(np.array(stamps) / 25)


def test_damage_lasts_until_the_next_key_frame(tmp_path):
    path = write(tmp_path / "a.ts", range(60), g="10", bf="0", sc_threshold="0")
    whole, content = [frame.grey() for frame in read_video(path)], path.read_bytes()
    with av.open(path) as container:
        at = [packet.pos for packet in container.demux(video=0)][20] + 5 * 188
    path.write_bytes(content[:at] + content[at + 376 :])
    frames = read_both_ways(path)
    damaged = [frame.number for frame in frames if frame.damaged]
    assert (len(frames), damaged[-10:], len(damaged) <= 11) == (60, [*range(21, 31)], True)
    assert all(np.array_equal(own.grey(), whole[own.number - 1]) for own in frames if not own.damaged)


def test_a_change_of_pixel_aspect_is_followed(tmp_path):
    parts = [write(tmp_path / f"{aspect}.ts", range(20), aspect=aspect).read_bytes() for aspect in (1, 2)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert [frame.size[0] for frame in read_video(tmp_path / "joined.ts")] == [96] * 20 + [192] * 20


def test_the_default_stream_is_taken(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        streams = [container.add_stream("ffv1", 25, width=width, height=16) for width in (16, 32)]
        streams[1].disposition = av.stream.Disposition.default
        for stream in streams:
            container.mux([*stream.encode(av.VideoFrame(stream.cctx.width, 16)), *stream.encode()])
    assert next(read_video(tmp_path / "a.mkv")).size == (32, 16)


def test_theora_s_empty_packet_repeats_a_frame(tmp_path):
    with av.open(write(tmp_path / "a.mkv", [0], "ffv1")) as container:
        decoder, empty = Decoder(container.streams.video[0]), av.Packet()
        decoder._repeats, empty.pts = True, 40  # no encoder for Theora comes with PyAV
        (first,) = decoder.frames(next(container.demux()))
        assert decoder.holds_frame(empty)
        assert decoder.frames(empty) == [first._replace(stamp=40)]
