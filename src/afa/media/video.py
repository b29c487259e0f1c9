"""Decoding a video into upright frames with their own times."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from afa.arrays import FloatArray, Image
from afa.errors import InputError
from afa.media.clock import rising_times
from afa.media.decoding import Decoded, Decoder, Packet, planes_of, stamps_packets
from afa.media.depth import white_of
from afa.media.endings import ends_abruptly

# Only for picking the videos out of a folder. A file that is named is tried whatever its suffix.
VIDEO_SUFFIXES = {
    ".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m2v", ".m4v", ".mkv", ".mod", ".mov", ".mp4",
    ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m",
}  # fmt: skip
MAX_MEGAPIXELS = 40  # above 8K
_LIMIT = {"max_pixels": str(MAX_MEGAPIXELS * 10**6)}
_LARGE_PIXELS = 2 * 10**6  # from 1080p, decoding costs more than all the rest
_BURST_FRAMES, _BURST_PIXELS = 32, 20 * 10**6  # at most
_MOST_THREADS = 4  # each holds frames of its own
_BREAKS = (av.FFmpegError, OSError, EOFError)
_PLAIN_LUMA = {"yuv420p", "yuv422p", "yuv444p", "yuv411p", "nv12", "yuvj420p", "yuvj422p", "yuvj444p"}
_TO_FULL_RANGE = np.clip(np.round((np.arange(256) - 16) * 255 / 219), 0, 255).astype(np.uint8)
_ANTICLOCKWISE = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
_FIELD_BLEND = np.array([[0.25], [0.5], [0.25]])  # the mean of both fields, with no comb
_YCGCO, _BT2020 = 8, 9  # as H.273 numbers the matrices
_FROM_YCGCO = np.array([[1, -1, 1, 0], [1, 1, 0, -128], [1, -1, -1, 256]], np.float32)

cores_for_one = ContextVar("cores_for_one", default=1)  # that one recording may use


def large_video_threads() -> int:
    return min(cores_for_one.get(), _MOST_THREADS)


class Cut(NamedTuple):
    """A key frame at which reading can start."""

    frame: int
    stamp: int
    packets: int  # before it


class TruncatedError(InputError):
    """The video breaks off, after some frames."""


@dataclass
class VideoFrame:
    number: int
    time_s: float
    progress: float
    coded: av.VideoFrame
    shown_size: tuple[int, int]  # width and height with square pixels, before any rotation
    flipped: bool  # top for bottom, before the rotation: so a phone tags a mirrored selfie
    # One for each pixel format, shared by a video's frames: setting one up costs more than using it.
    reformatters: defaultdict[str, VideoReformatter]
    start_s: float
    damaged: bool
    white: float  # of the video's first frame, if it has 16 bits a sample

    @property
    def size(self) -> tuple[int, int]:
        return self.shown_size[::-1] if self.coded.rotation % 180 == 90 else self.shown_size

    def followed_by(self, decoded: Decoded, number: int, time_s: float, progress: float) -> VideoFrame:
        """Another frame of the same video, at this one's height."""
        coded, height = decoded.coded, self.shown_size[1]
        size = round(coded.width * decoded.aspect * height / coded.height), height
        return VideoFrame(
            *(number, time_s, progress, coded, size, self.flipped, self.reformatters),
            *(self.start_s, decoded.damaged, self.white),
        )

    def luma(self) -> tuple[Image, FloatArray]:
        stored_size = self.coded.width, self.coded.height
        return self._luma, _to_upright(stored_size, self.shown_size, self.flipped, self.coded.rotation % 360)

    def grey(self) -> Image:
        name = self.coded.format.name
        limited = name in _PLAIN_LUMA and self.coded.color_range != ColorRange.JPEG and "yuvj" not in name
        return self._as_shown(cv2.LUT(self._luma, _TO_FULL_RANGE) if limited else self._luma)

    def rgb(self) -> Image:
        return self._rgb

    @cached_property
    def _rgb(self) -> Image:
        return self._as_shown(self._deinterlaced(self._converted("rgb24")))

    @cached_property
    def _luma(self) -> Image:
        coded = self.coded
        if coded.format.name not in _PLAIN_LUMA:
            return self._deinterlaced(self._converted("gray"))
        plane: Any = coded.planes[0]  # a buffer, which its type does not say
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
        return self._deinterlaced(rows[: coded.height, : coded.width])

    def _converted(self, pixel_format: str) -> Image:
        coded = _filled(self.coded, self.white) if self.white else self.coded
        convert = partial(self.reformatters[pixel_format].reformat, coded, threads=1)
        if coded.colorspace == _YCGCO and pixel_format == "rgb24":
            coded.colorspace = _BT2020  # FFmpeg refuses this matrix, so its planes are taken as they are
            planes = convert(format="yuv444p", dst_color_range=ColorRange.JPEG).to_ndarray(channel_last=True)
            coded.colorspace = _YCGCO
            return cv2.transform(planes, _FROM_YCGCO)
        matrix = coded.colorspace
        coded.colorspace = matrix if matrix < _YCGCO else _BT2020  # the later ones differ only in hue
        converted = convert(format=pixel_format).to_ndarray()
        coded.colorspace = matrix
        return converted

    def _deinterlaced(self, image: Image) -> Image:
        return cv2.filter2D(image, -1, _FIELD_BLEND) if self.coded.interlaced_frame else image

    def _as_shown(self, image: Image) -> Image:
        if image.shape[1::-1] != self.shown_size:
            image = cv2.resize(image, self.shown_size, interpolation=cv2.INTER_LINEAR)
        if self.flipped:
            image = cv2.flip(image, 0)
        turn = _ANTICLOCKWISE.get(self.coded.rotation % 360)
        return image if turn is None else cv2.rotate(image, turn)


def _filled(coded: av.VideoFrame, white: float) -> av.VideoFrame:
    """A frame whose camera used only the low bits of 16, over the whole range."""
    planes = planes_of(coded)
    if (gain := 2**16 // (int(max(white, white_of(planes[0]))) + 1)) < 2:
        return coded
    filled = av.VideoFrame(coded.width, coded.height, coded.format.name)
    filled.colorspace, filled.color_range = coded.colorspace, coded.color_range
    for own, source in zip(planes_of(filled), planes, strict=True):
        own[:] = np.minimum(source, (2**16 - 1) // gain) * gain
    return filled


@lru_cache
def _to_upright(
    stored_size: tuple[int, int], shown_size: tuple[int, int], flipped: bool, degrees: int
) -> FloatArray:
    """What `_as_shown` does to a picture, as a map of its pixels."""
    across, down = np.divide(shown_size, stored_size)
    stretch = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    right, bottom = shown_size[0] - 1, shown_size[1] - 1
    if flipped:
        stretch = np.array([[1, 0, 0], [0, -1, bottom], [0, 0, 1]]) @ stretch
    turns = {
        90: [[0, 1, 0], [-1, 0, right]],
        180: [[-1, 0, right], [0, -1, bottom]],
        270: [[0, -1, bottom], [1, 0, 0]],
    }
    return np.array([*turns[degrees], [0, 0, 1]]) @ stretch if degrees in turns else stretch


def _is_flipped(coded: av.VideoFrame) -> bool:
    """`rotation` is only the angle of the matrix's first row, and so takes a mirror for half a turn."""
    matrix: Any = coded.side_data.get("DISPLAYMATRIX")
    return matrix is not None and bool(np.linalg.det(np.frombuffer(matrix, np.int32).reshape(3, 3)) < 0)


def read_video(path: Path, cut: Cut | None = None) -> Generator[VideoFrame]:
    """Every frame in order, at the height of the first. After the last, a break raises.

    From a `cut`, times count from there.
    """
    number, sizeless, first = 0, False, None
    if cut:
        with closing(read_video(path)) as frames:
            first = next(frames)
    try:
        with open_video(path) as (file, container, stream):
            sizeless = not stream.cctx.width  # some decoders forget a size that they have refused
            is_large = stream.cctx.width * stream.cctx.height > _LARGE_PIXELS
            if is_large and (threads := large_video_threads()) > 1:
                stream.cctx.thread_count, stream.cctx.thread_type = threads, "AUTO"
            length_s, breaks = (container.duration or math.inf) / av.time_base, list[Exception]()
            pictures, stamped = _twice(_in_bursts(_decode(container, stream, cut), breaks))
            times_s = timing_of(stream)(own.stamp for own in stamped)
            for number, (time_s, own) in enumerate(
                zip(times_s, pictures, strict=True), cut.frame if cut else 1
            ):
                first = first or _first_frame(container, stream, own)
                frame = first.followed_by(own, number, time_s, min(time_s / length_s, 1))
                _check_size(path, *frame.shown_size)
                yield frame
            if breaks:
                raise breaks[0]
            if ends_abruptly(file, container.format.name):
                raise EOFError("the file ends abruptly")
    except _BREAKS as error:
        cause = getattr(error, "strerror", None) or error
        if number:
            raise TruncatedError(f"{path}: the video breaks off after frame {number} ({cause})") from None
        if sizeless:
            cause = f"its frames are damaged, or larger than the limit of {MAX_MEGAPIXELS} megapixels"
        raise InputError(f"{path}: cannot be read as a video ({cause})") from None
    if not number:
        raise InputError(f"{path}: the video has no frames")


def timing_of(stream: av.VideoStream) -> Callable[[Iterable[int | None]], Iterator[float]]:
    """What gives its frames' times from their stamps, in the order in which they are shown."""
    tick_s, period_s = float(stream.time_base or 0), 1 / float(stream.guessed_rate or 25)
    return lambda stamps: rising_times((None if own is None else own * tick_s for own in stamps), period_s)


def _twice(frames: Iterator[Decoded]) -> tuple[Iterator[Decoded], Iterator[Decoded]]:
    """The second must be read ahead of the first. `tee` would hold on to dozens of frames."""
    waiting = deque[Decoded]()

    def ahead() -> Iterator[Decoded]:
        for frame in frames:
            waiting.append(frame)
            yield frame

    return iter(lambda: waiting.popleft() if waiting else None, None), ahead()


def _first_frame(container: InputContainer, stream: av.VideoStream, decoded: Decoded) -> VideoFrame:
    coded = decoded.coded
    stamp = decoded.stamp if decoded.stamp is not None and not stamps_packets(stream) else stream.start_time
    start_s = float((stamp or 0) * (stream.time_base or 0)) - (container.start_time or 0) / av.time_base
    is_deep = all(part.bits == 16 for part in coded.format.components) and "f16" not in coded.format.name
    return VideoFrame(
        *(1, 0, 0, coded, (coded.width, coded.height), _is_flipped(coded), defaultdict(VideoReformatter)),
        start_s=max(round(start_s, 3), 0),
        damaged=decoded.damaged,
        white=white_of(planes_of(coded)[0]) if is_deep else 0,
    )


@contextmanager
def open_video(path: Path) -> Iterator[tuple[BinaryIO, InputContainer, av.VideoStream]]:
    # A file object and no protocols: a playlist can then open neither a connection nor another file.
    options = {"protocol_whitelist": "none", **_LIMIT}
    with path.open("rb") as file, av.open(file, "r", options=options) as container:
        yield file, container, _video_stream(container, path)


def _video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    cover_art = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover_art]
    if not streams:
        raise InputError(f"{path}: the file has no video stream")
    stream = next((own for own in streams if own.disposition & av.stream.Disposition.default), streams[0])
    if stream.cctx is None:
        raise InputError(f"{path}: there is no decoder for this video's codec")
    _check_size(path, stream.cctx.width, stream.cctx.height)
    stream.cctx.options = dict(_LIMIT)
    stream.cctx.thread_count = 1
    return stream


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise InputError(f"{path}: its frames are larger than the limit of {MAX_MEGAPIXELS} megapixels")


def _in_bursts(frames: Iterator[Decoded], breaks: list[Exception]) -> Iterator[Decoded]:
    """The same frames, decoded some at a time. What ends them early is added to `breaks`.

    The decoder and the tracker push each other out of the processor's caches; fewer turns save a fifth.
    """
    waiting, burst = deque[Decoded](), 1  # it grows, for those who want only the first frame
    try:
        for frame in frames:
            waiting.append(frame)
            if len(waiting) >= min(burst, _BURST_PIXELS // (frame.coded.width * frame.coded.height)):
                burst = min(2 * burst, _BURST_FRAMES)
                while waiting:
                    yield waiting.popleft()
    except _BREAKS as error:
        breaks.append(error)
    yield from waiting


def _packets_from(container: InputContainer, stream: av.VideoStream, cut: Cut) -> Iterator[Packet]:
    """Seeking lands only near its goal, and may land after it."""
    for back_s in (0, 5, 60):
        container.seek(cut.stamp - round(back_s / (stream.time_base or 1)), stream=stream)
        packets = container.demux()
        for packet in packets:
            if packet.stream_index == stream.index and packet.is_keyframe and (packet.pts or 0) >= cut.stamp:
                if packet.pts == cut.stamp:
                    return chain([packet], packets)
                break
    raise EOFError("a key frame cannot be found again")


def _decode(container: InputContainer, stream: av.VideoStream, cut: Cut | None) -> Iterator[Decoded]:
    """The stream's frames; EOFError where the file holds less than its header promises."""
    packets, end_s, is_partial = cut.packets if cut else 0, 0.0, False
    tick_s = [float(each.time_base or 0) for each in container.streams]
    decoder, stamps = Decoder(stream), deque[int | None]() if stamps_packets(stream) else None

    def frames(packet: Packet | None) -> list[Decoded]:
        found = decoder.frames(packet)
        if cut:  # some frames that are stored after a key frame are shown before it
            return [own for own in found if own.stamp is None or own.stamp >= cut.stamp]
        if stamps is None:
            return found
        if packet is not None and not decoder.failure:
            stamps.append(packet.dts)
        return [own._replace(stamp=stamps.popleft() if stamps else None) for own in found]

    for packet in _packets_from(container, stream, cut) if cut else container.demux():
        stamp = packet.pts if packet.pts is not None else packet.dts
        if stamp is not None:
            end_s = max(end_s, (stamp + (packet.duration or 0)) * tick_s[packet.stream_index])
        if packet.size:
            is_partial = packet.is_corrupt
        if packet.stream_index == stream.index and decoder.holds_frame(packet):
            packets += 1
            yield from frames(packet)
    failure = decoder.failure
    yield from frames(None)
    if failure := failure or decoder.failure:
        raise failure
    if is_partial:
        raise EOFError("its last packet is incomplete")
    # Neither sign is enough: an edit list hides frames, and a duration is rounded or estimated.
    promised_s = (container.duration or 0) / av.time_base
    slack_s = 0.02 if stream.frames else 0.25
    if not 0 < stream.frames <= packets and 0 < end_s < promised_s - slack_s:
        raise EOFError(f"{end_s:.2f} s of the {promised_s:.2f} s in its header")
