"""A frame that is reached out of order is the very one that the tracker reads under that number."""

import random
from contextlib import closing, suppress
from fractions import Fraction

import av
import numpy as np
import PIL.Image
import pytest

from afa.errors import InputError
from afa.media import seeking
from afa.media.frames import read_frames
from afa.media.seeking import chosen_frames, open_film
from afa.media.video import TruncatedError

GROUPS = {"g": "12", "bf": "2", "sc_threshold": "0"}
CODINGS = {
    "closed.mp4": ("libx264", GROUPS),
    "open.mkv": ("libx264", {"x264-params": "open-gop=1:keyint=12:scenecut=0:b-adapt=0"}),
    "refresh.mp4": ("libx264", {"x264-params": "intra-refresh=1:keyint=12"}),
    "broadcast.ts": ("libx264", GROUPS),
    "untimed.avi": ("libx264", GROUPS),
    "raw.h264": ("libx264", GROUPS),
    "hevc.mp4": ("libx265", {"preset": "ultrafast", "x265-params": "keyint=12:log-level=0"}),
    "vp9.webm": ("libvpx-vp9", {"g": "12", "deadline": "realtime", "cpu-used": "8"}),
    "mpeg2.mpg": ("mpeg2video", {"g": "12", "bf": "2"}),
    "mpeg4.avi": ("mpeg4", {"g": "12", "bf": "2"}),
    "old.wmv": ("wmv2", {"g": "12"}),
    "lossless.mkv": ("ffv1", {}),
}


@pytest.fixture(autouse=True)
def _keep_few_frames(monkeypatch):
    monkeypatch.setattr(seeking, "KEPT_PIXELS", 2 * 96 * 64)


def write(path, codec="libx264", options=GROUPS, *, ticks=range(60), rotation=0, aspect=None):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, dict(options))
        stream.cctx.width, stream.cctx.height = 96, 64
        if rotation:
            stream.set_display_rotation(rotation)
        if aspect:
            stream.cctx.sample_aspect_ratio = aspect
        for at, tick in enumerate(ticks):
            picture = np.full((64, 96, 3), 40 + at, np.uint8)
            picture[20:40, at : at + 20] = 240
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def assert_exact(files):
    read = []
    with suppress(TruncatedError):
        read.extend(frame.rgb() for frame in read_frames(files))
    assert len({picture.tobytes() for picture in read}) > 20
    numbers = list(range(1, len(read) + 1))
    with closing(open_film(files)) as film:
        for number in [*random.Random(0).sample(numbers, len(numbers)), *numbers[::-1], *numbers]:
            assert np.array_equal(film.frame(number).rgb(), read[number - 1]), number
        with pytest.raises(InputError, match=f"no frame {len(read) + 1}"):
            film.frame(len(read) + 1)
        assert film.count == len(read)
    chosen = sorted({1, 2, 15, len(read) // 2, len(read)})
    for number, frame in zip(chosen, chosen_frames(files, len(read), chosen[::-1]), strict=True):
        assert np.array_equal(frame.rgb(), read[number - 1]), number
    return read


@pytest.mark.parametrize("name", CODINGS)
def test_any_codec(tmp_path, name):
    assert len(assert_exact([write(tmp_path / name, *CODINGS[name])])) == 60


def test_a_varying_frame_rate(tmp_path):
    assert_exact([write(tmp_path / "a.mp4", ticks=[*range(20), *range(50, 250, 5)])])


def test_an_edit_list_hides_frames(tmp_path):
    assert len(assert_exact([write(tmp_path / "a.mp4", ticks=range(-7, 53))])) == 53


def test_frames_are_upright_with_square_pixels(tmp_path):
    assert assert_exact([write(tmp_path / "a.mp4", rotation=90, aspect=Fraction(2))])[0].shape == (192, 64, 3)


def test_times_that_start_again(tmp_path):
    parts = [write(tmp_path / "a.ts"), write(tmp_path / "b.ts", options=GROUPS | {"crf": "35"})]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert len(assert_exact([tmp_path / "joined.ts"])) == 120


def test_a_video_that_breaks_off(tmp_path):
    path = write(tmp_path / "a.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert len(assert_exact([path])) < 60


def test_a_count_that_the_packets_contradict_is_settled_by_decoding(tmp_path, monkeypatch):
    monkeypatch.setattr(
        seeking, "order_shown", lambda *_, order=seeking.order_shown: np.delete(order(*_), 30).tolist()
    )
    path = write(tmp_path / "a.mp4")
    with closing(open_film([path], known_count=60)) as film:
        assert np.array_equal(film.frame(50).rgb(), next(read_frames([path], 50)).rgb())


def test_pictures(tmp_path):
    files = [tmp_path / f"{at}.png" for at in range(25)]
    for at, path in enumerate(files):
        PIL.Image.new("L", (8, 8), at).save(path)
    assert_exact(files)


@pytest.mark.parametrize("name", ["closed.mp4", "broadcast.ts", "raw.h264", "mpeg4.avi"])
def test_a_jump_decodes_only_from_the_key_before_it(tmp_path, monkeypatch, name):
    with closing(open_film([write(tmp_path / name, *CODINGS[name])])) as film:
        film.frame(60)
        decoded, decode = [], seeking._decode
        monkeypatch.setattr(seeking, "_decode", lambda *what: decoded.append(what[2]) or decode(*what))
        film.frame(42)
    assert 30 < min(decoded) < 42
