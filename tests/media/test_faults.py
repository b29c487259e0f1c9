"""Files that are cut short, too large, or not what they seem."""

import socket
import struct
import subprocess
import sys
import zlib
from contextvars import ContextVar
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import PIL.Image
import pytest

from afa.errors import InputError
from afa.media import video
from afa.media.frames import read_frames
from afa.media.pictures import read_picture
from afa.media.video import TruncatedError, read_video

COUNT = 50
CONTAINERS = [
    ("a.mp4", "libx264", {"movflags": "faststart"}),
    ("fragments.mp4", "mpeg4", {"movflags": "frag_keyframe+empty_moov"}),
    ("a.mov", "mjpeg", {"movflags": "faststart"}),
    ("a.mkv", "libx264", {}),
    ("browser.webm", "libvpx", {"live": "1"}),
    ("a.avi", "mjpeg", {}),
    ("a.flv", "flv", {}),
    ("a.ts", "libx264", {}),
    ("camcorder.m2ts", "libx264", {}),
    ("a.mpg", "mpeg2video", {}),
    ("a.mxf", "mpeg2video", {}),
    ("a.wmv", "wmv2", {}),
    ("a.ogv", "libvpx", {}),
    ("a.gif", "gif", {}),
    ("a.y4m", "wrapped_avframe", {}),
]


def write_noise(path, codec="libx264", options=None):
    with av.open(path, "w", options=options or {}) as container:
        stream = container.add_stream(codec, 25, width=96, height=64)
        stream.cctx.pix_fmt = {"mjpeg": "yuvj420p", "gif": "rgb8"}.get(codec, "yuv420p")
        for picture in np.random.default_rng(0).integers(0, 255, (COUNT, 64, 96, 3), np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize(("name", "codec", "options"), CONTAINERS)
def test_a_truncated_video_gives_its_good_frames_and_then_raises(
    tmp_path, monkeypatch, name, codec, options, threaded
):
    if threaded:
        monkeypatch.setattr(video, "_LARGE_PIXELS", 0)
        monkeypatch.setattr(video, "cores_for_one", ContextVar("threads", default=4))
    path = write_noise(tmp_path / name, codec, options)
    content, whole = path.read_bytes(), [frame.grey() for frame in read_video(path)]
    assert len(whole) == COUNT
    for share in (0.613, 0.787, 0.961):
        path.write_bytes(content[: int(share * len(content)) | 1])
        frames = []
        with pytest.raises(TruncatedError, match=name):
            frames.extend(frame.grey() for frame in read_video(path))
        assert len(frames) > COUNT / 5
        assert np.array_equal(frames[:-4], whole[: len(frames) - 4])  # the last may be out of order


@pytest.mark.parametrize(("name", "codec", "options"), CONTAINERS[:6])
def test_data_that_a_phone_appends_is_no_break(tmp_path, name, codec, options):
    path = write_noise(tmp_path / name, codec, options)
    path.write_bytes(path.read_bytes() + b"\0\0\x01\x0a\x0e\0\0\0Image_UTC_Data1700000000000SEFH" + b"SEFT")
    assert len(list(read_video(path))) == COUNT


def test_a_video_cut_before_its_index_is_refused(tmp_path):
    path = write_noise(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cannot be read as a video"):
        next(read_video(path))


def huge_png(path):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">2I5B", 12_000, 12_000, 16, 6, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))))
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this cap")
def test_what_is_too_large_is_refused_in_little_memory(tmp_path):
    (tmp_path / "frames.y4m").write_bytes(b"YUV4MPEG2 W15000 H15000 F25:1 C444\nFRAME\n" + bytes(1000))
    for name, side, aspect in (("coded.mkv", 6400, 1), ("stretched.mov", 640, 200)):
        with av.open(tmp_path / name, "w") as container:
            stream = container.add_stream("mjpeg", 25, width=side, height=side, pix_fmt="yuvj420p")
            stream.cctx.sample_aspect_ratio = Fraction(aspect)
            blank = av.VideoFrame.from_ndarray(np.zeros((side * 3 // 2, side), np.uint8), "yuvj420p")
            container.mux([*stream.encode(blank), *stream.encode()])
    huge_png(tmp_path / "picture.png")
    script = """
import os, resource, sys
from pathlib import Path
from afa.errors import InputError
from afa.media.frames import read_frames
cap = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGESIZE") + 50 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in Path(sys.argv[1]).iterdir():
    try:
        next(read_frames([path])).rgb()
    except InputError as error:
        print(error)
"""
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).splitlines()
    assert ["larger than the limit of" in line for line in said] == [True] * 4, said


def test_postscript_under_a_picture_s_name_is_not_run(tmp_path):
    PIL.Image.new("L", (8, 8)).save(tmp_path / "a.png", format="EPS")
    with pytest.raises(InputError, match="not a picture"):
        read_picture(tmp_path / "a.png")


@pytest.fixture
def server():
    """A loopback port that queues connections and answers none."""
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        yield listening


def was_called(server):
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"),
        ("master.m3u8", "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{}\n"),
        ("a.mp4", "ffconcat version 1.0\nfile {}\noption rw_timeout 50000\n"),
    ],
)
def test_a_playlist_opens_no_connection(tmp_path, server, name, text):
    path = tmp_path / name
    path.write_text(text.format(f"http://127.0.0.1:{server.getsockname()[1]}/part.ts"))
    with pytest.raises(InputError, match=name):
        next(read_frames([path]))
    assert not was_called(server)
    with pytest.raises(av.FFmpegError):  # it would call, if let
        av.open(str(path), options={"protocol_whitelist": "file,http,tcp", "safe": "0"}, timeout=0.2)
    assert was_called(server)


@pytest.mark.parametrize("address", ["http://{}/a.mp4", "http://{}/a.png", "tcp://{}", "rtsp://{}/a"])
def test_a_url_opens_no_connection(server, address):
    with pytest.raises(InputError, match=r"127\.0\.0\.1"):
        next(read_frames([Path(address.format(f"127.0.0.1:{server.getsockname()[1]}"))])).rgb()
    assert not was_called(server)
