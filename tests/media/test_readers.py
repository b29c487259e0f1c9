"""The readers give upright frames with their own times, or say what is wrong with the file."""

from fractions import Fraction

import av
import numpy as np
import PIL.ExifTags
import PIL.Image
import pillow_heif
import pytest

from afa.atomic import replacing
from afa.errors import InputError
from afa.face.geometry import transform
from afa.media.frames import pictures_in, read_frames
from afa.media.pictures import read_picture
from afa.media.video import read_video

SPOT = (20.5, 10.5)


def card(width=96, height=64):
    """Grey, with a bright square centred on SPOT."""
    picture = np.full((height, width, 3), 60, np.uint8)
    picture[7:15, 17:25] = 220
    return picture


def spot_in(grey):
    down, across = np.nonzero(grey > 140)
    return across.mean(), down.mean()


def write(
    path, pictures, *, times_ms=None, pix_fmt="yuv420p", rotation=0, mirror=False, aspect=None, **options
):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream("libx264", 25, {"crf": "10", "bf": "0"})
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        stream.cctx.pix_fmt = pix_fmt
        stream.time_base = stream.cctx.time_base = Fraction(1, 1000)
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        if aspect:
            stream.cctx.sample_aspect_ratio = aspect
        for at, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = times_ms[at] if times_ms else 40 * at, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def assert_upright(frame):
    luma, to_picture = frame.luma()
    assert frame.size == (96, 64)
    assert frame.rgb().shape == (64, 96, 3)
    assert spot_in(frame.grey()) == pytest.approx(SPOT, abs=0.1)
    assert spot_in(frame.rgb()[..., 1]) == pytest.approx(SPOT, abs=0.1)
    assert transform(to_picture, np.array([spot_in(luma)]))[0] == pytest.approx(SPOT, abs=0.1)
    assert int(frame.grey()[40, 60]) == pytest.approx(60, abs=3)


@pytest.mark.parametrize("quarters", [0, 1, 2, 3])
def test_a_rotation_tag_is_honoured(tmp_path, quarters):
    stored = np.rot90(card(), -quarters).copy()
    assert_upright(next(read_video(write(tmp_path / "a.mp4", [stored], rotation=90 * quarters))))


@pytest.mark.parametrize("quarters", [0, 1, 2, 3])
def test_a_selfie_s_mirror_tag_is_honoured(tmp_path, quarters):
    stored = np.rot90(card()[:, ::-1], -quarters).copy()
    for frame in read_video(write(tmp_path / "a.mov", [stored] * 2, rotation=90 * quarters, mirror=True)):
        assert_upright(frame)


def test_pixels_are_made_square(tmp_path):
    squeezed = np.full((64, 48, 3), 60, np.uint8)
    squeezed[7:15, 8:13] = 220  # columns 16 to 25 once they are twice as wide
    assert_upright(next(read_video(write(tmp_path / "a.mp4", [squeezed], aspect=Fraction(2)))))


def test_ten_bits_are_scaled_to_eight(tmp_path):
    assert_upright(next(read_video(write(tmp_path / "a.mp4", [card()], pix_fmt="yuv420p10le"))))


def test_each_frame_has_its_own_time(tmp_path):
    times_ms = [500, 508, 516, 700, 733, 1500]
    frames = list(read_video(write(tmp_path / "a.mkv", [card()] * 6, times_ms=times_ms)))
    assert [frame.number for frame in frames] == [1, 2, 3, 4, 5, 6]
    assert [frame.time_s for frame in frames] == pytest.approx([0, 0.008, 0.016, 0.2, 0.233, 1])


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mov", "libx265"),
        ("a.webm", "libvpx-vp9"),
        ("a.avi", "mpeg4"),
        ("a.wmv", "wmv2"),
        ("a.ts", "libx264"),
    ],
)
def test_no_frame_is_dropped_at_120_a_second(tmp_path, name, codec):
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, 120, width=96, height=64)
        for at in range(40):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(card(), at, 1), format="rgb24")))
        container.mux(stream.encode())
    frames = list(read_video(tmp_path / name))
    assert [spot_in(frame.grey())[0] for frame in frames] == pytest.approx(SPOT[0] + np.arange(40), abs=0.3)
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(40) / 120, abs=0.001)


def test_a_change_of_resolution_keeps_the_first_size(tmp_path):
    doubled = card().repeat(2, axis=0).repeat(2, axis=1)
    parts = [write(tmp_path / f"{at}.ts", [picture] * 3) for at, picture in enumerate([card(), doubled])]
    (tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = list(read_video(tmp_path / "a.ts"))
    assert [frame.coded.width for frame in frames] == [96] * 3 + [192] * 3
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(6) / 25)
    for frame in frames:
        assert_upright(frame)


def test_interlaced_fields_leave_no_comb(tmp_path):
    combed = card()
    combed[30:60:2, 10:40] = 180
    with av.open(tmp_path / "a.ts", "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "5", "flags": "+ildct"}, width=96, height=64)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(combed, format="rgb24")), *stream.encode()])
    frame = next(read_video(tmp_path / "a.ts"))
    for picture in (frame.grey(), frame.rgb(), frame.luma()[0]):
        assert picture[34:56, 14:36].astype(int) == pytest.approx(120, abs=4)


def test_sound_alone_is_refused(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*stream.encode(silence), *stream.encode()])
    with pytest.raises(InputError, match="no video stream"):
        next(read_video(tmp_path / "a.mp4"))


@pytest.mark.parametrize("name", ["a.mp4", "a.png"])
@pytest.mark.parametrize("content", [b"", b"some words", None])
def test_an_empty_foreign_or_missing_file_is_named(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        next(read_frames([tmp_path / name])).grey()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"),
        ("list.ffconcat", "ffconcat version 1.0\nfile part.ts\n"),
    ],
)
def test_a_playlist_opens_nothing(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    part = write(tmp_path / "part.ts", [card()] * 5)
    (tmp_path / name).write_text(text.format(part))
    with av.open(str(tmp_path / name)) as unguarded:
        assert len(list(unguarded.decode(video=0))) == 5
    with pytest.raises(InputError):
        next(read_video(tmp_path / name))


def test_a_picture_is_turned_as_its_exif_tag_says(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    PIL.Image.fromarray(np.rot90(card())).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert_upright(next(read_frames([tmp_path / "a.jpg"])))


def test_an_iphone_s_picture_is_turned_once(tmp_path):
    pillow_heif.register_heif_opener()
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = 6  # to be turned clockwise
    PIL.Image.fromarray(np.rot90(card())).save(tmp_path / "IMG_1.HEIC", quality=95, exif=exif.tobytes())
    assert_upright(next(read_frames([tmp_path / "IMG_1.HEIC"])))
    (tmp_path / "cut.heic").write_bytes((tmp_path / "IMG_1.HEIC").read_bytes()[:-40])
    with pytest.raises(InputError, match=r"cut\.heic"):
        read_picture(tmp_path / "cut.heic")


def test_a_picture_that_is_replaced_is_read_again(tmp_path):
    for grey in (10, 200):
        with replacing(tmp_path / "a.bmp") as partial:
            PIL.Image.new("L", (8, 8), grey).save(partial)
        assert read_picture(tmp_path / "a.bmp")[0, 0] == grey


def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path):
    PIL.Image.fromarray(card()[..., 0].astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert np.array_equal(read_picture(tmp_path / "a.png"), card()[..., 0])


def test_twelve_bits_stored_in_sixteen_are_not_dark(tmp_path):
    PIL.Image.fromarray(card()[..., 0].astype(np.uint16) * 16).save(tmp_path / "a.tif")
    assert read_picture(tmp_path / "a.tif") == pytest.approx(card()[..., 0], abs=1)


def test_frames_are_in_natural_order_without_hidden_files(tmp_path):
    for name in ("10.png", "9.png", "._9.png", "notes.txt", "1.PNG"):
        (tmp_path / name).touch()
    assert [path.name for path in pictures_in(tmp_path)] == ["1.PNG", "9.png", "10.png"]


def test_a_span_of_frames_keeps_their_numbers(tmp_path):
    path = write(tmp_path / "a.mp4", [card()] * 5)
    assert [frame.number for frame in read_frames([path], 2, 4)] == [2, 3, 4]
    with pytest.raises(InputError, match="only 5"):
        list(read_frames([path], 2, 9))
