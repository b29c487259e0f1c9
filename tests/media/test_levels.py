"""Pictures and videos of any bit depth, colour matrix and naming."""

import av
import cv2
import numpy as np
import PIL.Image
import pytest

from afa.errors import InputError
from afa.media.frames import pictures_in, read_frames
from afa.media.pictures import read_picture

RAMP = np.tile(np.arange(256, dtype=np.uint8), (64, 1))
COLOURS = np.dstack([RAMP, RAMP[:, ::-1], RAMP // 2])


def deep(picture, bits):
    return np.round(picture * ((2**bits - 1) / 255)).astype(np.uint16)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("picture", [RAMP, COLOURS], ids=["grey", "colour"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_few_bits_in_16_fill_the_range_despite_a_hot_pixel(tmp_path, suffix, picture, bits):
    levels = deep(picture, bits)
    levels[0, 0] = 65535
    cv2.imwrite(path := tmp_path / f"a.{suffix}", levels[..., ::-1] if levels.ndim == 3 else levels)
    assert np.array_equal(read_picture(path)[1:], picture[1:])


@pytest.mark.parametrize("picture", [RAMP, COLOURS], ids=["grey", "colour"])
@pytest.mark.parametrize("white", [1, 255, 4095])
def test_floating_point(tmp_path, picture, white):
    levels = picture * np.float32(white / 255)
    cv2.imwrite(tmp_path / "a.tif", levels[..., ::-1] if levels.ndim == 3 else levels, [259, 1])
    assert np.array_equal(read_picture(tmp_path / "a.tif"), picture)


def test_a_dark_frame_of_a_series_stays_dark(tmp_path):
    for name, picture in (("1", RAMP // 8), ("2", RAMP)):
        cv2.imwrite(tmp_path / f"{name}.png", deep(picture, 12))
    assert [frame.grey().max() for frame in read_frames(pictures_in(tmp_path))] == [31, 255]


def test_pages_are_refused_and_a_thumbnail_is_not(tmp_path):
    page, small = PIL.Image.fromarray(RAMP), PIL.Image.new("L", (8, 8))
    page.save(tmp_path / "pages.tif", save_all=True, append_images=[page])
    with pytest.raises(InputError, match=r"pages\.tif.*several pictures"):
        read_picture(tmp_path / "pages.tif")
    small.encoderinfo = {"tiffinfo": {254: 1}}
    page.save(tmp_path / "one.tif", save_all=True, append_images=[small])
    assert np.array_equal(read_picture(tmp_path / "one.tif"), RAMP)


def first_frame(path, frame, matrix=2):
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 25, width=256, height=64, pix_fmt=frame.format.name)
        stream.cctx.colorspace = frame.colorspace = matrix
        stream.cctx.color_range = frame.color_range = 2
        container.mux([*stream.encode(frame), *stream.encode()])
    return next(read_frames([path]))


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_a_video_of_few_bits_in_16(tmp_path, bits):
    frame = first_frame(tmp_path / "a.mkv", av.VideoFrame.from_ndarray(deep(RAMP, bits), "gray16le"))
    assert np.abs(frame.grey().astype(int) - RAMP).max() <= 2


@pytest.mark.parametrize("matrix", [8, 10], ids=["YCgCo", "constant luminance"])
def test_colour_matrices_that_ffmpeg_does_not_convert(tmp_path, matrix):
    weights = {  # from H.273; the second is the other BT.2020, which is the same for grey
        8: [[0.25, 0.5, 0.25], [-0.25, 0.5, -0.25], [0.5, 0, -0.5]],
        10: [[0.2627, 0.678, 0.0593], [-0.1396, -0.3604, 0.5], [0.5, -0.4598, -0.0402]],
    }
    planes = (COLOURS @ np.transpose(weights[matrix]) + (0, 128, 128)).round().clip(0, 255).astype(np.uint8)
    coded = av.VideoFrame.from_ndarray(planes, "yuv444p", channel_last=True)
    assert np.abs(first_frame(tmp_path / "a.mkv", coded, matrix).rgb().astype(int) - COLOURS).max() <= 3


@pytest.mark.parametrize(
    "names",
    [
        ["t_0.0", "t_0.033", "t_0.067", "t_0.1", "t_0.95", "t_1.0", "t_10.5"],
        ["0,1", "0,15", "0,2", "0,25"],
        ["take2.8", "take2.9", "take2.10", "take2.12"],
        ["a-1", "a-2", "a-10"],
    ],
)
def test_frames_are_ordered_by_count_or_by_time(tmp_path, names):
    for name in names:
        (tmp_path / f"{name}.png").touch()
    assert [path.stem for path in pictures_in(tmp_path)] == names
