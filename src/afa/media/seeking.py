"""Any frame of a recording, out of order, under the number that reading from the start gives it.

A video's times do not say how many frames came before, and seeking lands only near its goal. So the packets
are listed once, each goes to the decoder with its place in that list for a time stamp, and a frame is known
by the place that it comes out with.
"""

import threading
from bisect import bisect_right
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Protocol

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from afa.errors import InputError
from afa.media.decoding import Decoded, Decoder, Packet, stamps_packets
from afa.media.frames import Footage, Frame, HeldFrames, read_frames
from afa.media.pictures import PICTURE_RATE, Picture, is_picture, white_of_series
from afa.media.video import VideoFrame, large_video_threads, open_video, timing_of

KEPT_PIXELS = 150 * 10**6  # of decoded frames, for stepping back
_LEAD_IN = 8  # the frames before a jump's goal that are decoded in full
_CHECKED = 12  # the frames that are decoded to see whether the packets tell the truth
# Others, such as MPEG-4 Part 2 and VP8, have packets that give no frame.
_ONE_FRAME_A_PACKET = {"h264", "hevc", "vp9", "av1", "mpeg2video", "ffv1"}
_CAN_SKIP = {"h264", "hevc", "mpeg2video"}  # frames from which no other is predicted

_Run = Iterator[tuple[int, Decoded]]  # frames with their numbers, decoded as they are asked for


class Film(Protocol):
    """A recording whose frames can be asked for in any order, from any thread."""

    rate: float  # frames a second, roughly

    @property
    def count(self) -> int:
        """The number of frames; an estimate until they have been counted."""

    def wait_for(self, number: int, seconds: float | None) -> bool:
        """False if the frames are being counted, and the count has not reached this one in time."""

    def frame(self, number: int) -> Frame: ...

    def close(self) -> None: ...


def open_film(files: Sequence[Path], known_count: int | None = None, *, browsed: bool = True) -> Film:
    """`known_count` is the number of frames, if the recording has been read through before.

    Somebody waits for a film that is `browsed`, and may step back: it takes every core, and keeps frames.
    """
    return _Pictures(files) if is_picture(files[0]) else _Video(files[0], known_count, browsed)


def chosen_frames(files: Footage, count: int, numbers: Iterable[int]) -> Iterator[Frame]:
    """Some of a recording's `count` frames, in order. Most of those between them are never decoded."""
    if isinstance(files, HeldFrames):
        yield from map(files.frame, sorted(numbers))
        return
    with closing(open_film(files, count, browsed=False)) as film:
        yield from map(film.frame, sorted(numbers))


class _Pictures:
    rate: float = PICTURE_RATE

    def __init__(self, files: Sequence[Path]) -> None:
        self._files, self.count, self._white = files, len(files), white_of_series(files)

    def wait_for(self, number: int, seconds: float | None) -> bool:
        return True

    def frame(self, number: int) -> Frame:
        if not 0 < number <= self.count:
            raise _no_frame(self._files[0], number, self.count)
        return Picture(self._files[number - 1], number, white=self._white)

    def close(self) -> None:
        """No file stays open."""


class _Key(NamedTuple):
    """A packet at which decoding can start."""

    place: int
    position: int | None  # in the file
    size: int
    stamp: int | None


class _Video:
    def __init__(self, path: Path, known_count: int | None, browsed: bool) -> None:
        self._path = path
        self._threads, self._kept_pixels = (0, KEPT_PIXELS) if browsed else (large_video_threads(), 0)
        self._first = next(frame for frame in read_frames([path], 1, 1) if isinstance(frame, VideoFrame))
        self._lock, self._counted = threading.Lock(), threading.Condition()
        self._kept = OrderedDict[int, Decoded]()
        self._places: list[int] = []  # of each frame's packet
        self._numbers: dict[int, int] = {}  # by place
        self._starts: list[tuple[int, _Key]] = []  # the keys with their frames' numbers
        self._counting = self._closed = False
        self._goal = self._reached = self._whole_from = 0
        self._files = ExitStack()
        self._run: _Run = iter([])

        with self._opened() as (container, stream):
            self.rate = float(stream.guessed_rate or PICTURE_RATE)
            self._timing, self._stamps_packets = timing_of(stream), stamps_packets(stream)
            codec = stream.cctx.codec
            self._keys, stamps = list_packets(container, stream)
            self._stamps, self._times_s = stamps, list[float]()
            self._estimate = known_count or len(stamps)
            simple = (
                codec.canonical_name in _ONE_FRAME_A_PACKET or codec.intra_only or known_count == len(stamps)
            )
            order = order_shown(stamps, bool(stream.cctx.has_b_frames)) if simple else []
        told_apart = Counter((key.position, key.size) for key in self._keys.values())
        self._landmarks: dict[tuple[int | None, int], _Key] = {
            (key.position, key.size): key
            for key in self._keys.values()
            if key.position is not None and told_apart[key.position, key.size] == 1
        }

        decoded = list(islice(self._decoded_places(), _CHECKED))
        order = order[order.index(decoded[0]) :] if decoded[0] in order else []
        listed = order[:_CHECKED] == decoded and known_count in (None, len(order))
        self._can_skip = listed and codec.canonical_name in _CAN_SKIP
        if listed:
            for place in order:
                self._enter(place)
        else:
            self._counting = True
            threading.Thread(target=self._count, daemon=True).start()

    @property
    def count(self) -> int:
        return self._estimate if self._counting else len(self._places)

    def wait_for(self, number: int, seconds: float | None) -> bool:
        with self._counted:
            return self._counted.wait_for(lambda: number <= len(self._places) or not self._counting, seconds)

    def frame(self, number: int) -> Frame:
        self.wait_for(number, None)
        if not 0 < number <= len(self._places):
            raise _no_frame(self._path, number, len(self._places))
        with self._lock:
            if number not in self._kept:
                self._reach(number)
            self._goal = number
            self._kept.move_to_end(number)
            decoded = self._kept[number]
        frame = self._first.followed_by(decoded, number, self._time_of(number), number / self.count)
        return replace(frame, reformatters=defaultdict(VideoReformatter))  # not shared between threads

    def _time_of(self, number: int) -> float:
        if number >= len(self._times_s):  # the last that has been counted may yet prove to be a stray
            self.wait_for(number + 1, None)
            places = self._places.copy()
            places = sorted(places) if self._stamps_packets else places
            self._times_s = list(self._timing(map(self._stamps.get, places)))
        return self._times_s[number - 1]

    def close(self) -> None:
        self._closed = True
        with self._lock:
            self._files.close()
            self._reached = 0

    def _enter(self, place: int) -> None:
        self._places.append(place)
        if self._numbers.setdefault(place, len(self._places)) == len(self._places) and place in self._keys:
            self._starts.append((len(self._places), self._keys[place]))

    def _count(self) -> None:
        """Decode the whole video, where its packets do not say which frames there are."""
        try:
            for place in self._decoded_places():
                with self._counted:
                    self._enter(place)
                    self._counted.notify_all()
        finally:
            with self._counted:
                self._counting = False
                self._counted.notify_all()

    def _decoded_places(self) -> Iterator[int]:
        with self._opened() as (container, stream):
            decoder = Decoder(stream)
            for place, packet in enumerate(_packets(container, stream)):
                for decoded in _decode(decoder, packet, place):
                    if self._closed:
                        return
                    yield _place_of(decoded)

    def _reach(self, number: int) -> None:
        """Decode up to a frame: on from the last, else from its key, from earlier keys, or from the start."""
        if not self._reached:  # the first packets may hold what all others need
            self._follow(self._from_start(), 1)
        stepping_back = 0 < self._goal - number <= 2 * _LEAD_IN
        self._whole_from = 0 if stepping_back else number - _LEAD_IN
        at = bisect_right(self._starts, number, key=lambda start: start[0]) - 1
        near = self._starts[at][0] - _LEAD_IN if at > 0 else 0
        runs = [self._run] if near <= self._reached <= number else []
        runs += [self._from_key(at - back) for back in (0, 1, 4) if at - back > 0]
        if not any(self._follow(run, number) for run in [*runs, self._from_start()]):
            self._reached = 0
            raise InputError(f"{self._path}: frame {number} is damaged")

    def _follow(self, run: _Run, number: int) -> bool:
        self._run = run
        with suppress(av.FFmpegError, StopIteration):
            while number not in self._kept:
                self._reached, decoded = next(run)
                self._kept[self._reached] = decoded
                self._kept.move_to_end(self._reached)
                while len(self._kept) > 1 + self._kept_pixels // (decoded.coded.width * decoded.coded.height):
                    self._kept.popitem(last=False)
                if self._reached >= number:
                    break
        return number in self._kept

    def _from_start(self) -> _Run:
        self._reopen()
        yield from self._numbered(enumerate(_packets(self._container, self._stream)), 1)

    def _from_key(self, at: int) -> _Run:
        number, key = self._starts[at]
        packets = (item for item in self._packets_before(at) if item[0] >= key.place)
        yield from self._numbered(packets, number)

    def _packets_before(self, at: int) -> Iterator[tuple[int, Packet]]:
        """The packets with their places, from somewhere no later than a key."""
        container, stream, wanted = self._container, self._stream, self._starts[at][1]
        # The times of a broadcast stream may start again, and a raw stream has none.
        flags = av.format.Flags(container.format.flags)
        by_byte = flags & (av.format.Flags.ts_discont | av.format.Flags.no_timestamps)
        for back in (0, 1, 4, 16):
            key = self._starts[max(at - back, 0)][1]
            if (offset := key.position if by_byte else key.stamp) is None:
                continue
            with suppress(av.FFmpegError):
                container.seek(offset, stream=stream, unsupported_byte_offset=bool(by_byte))
                packets = _packets(container, stream)
                for packet in packets:
                    if found := self._landmarks.get((packet.pos, packet.size)):
                        if found.place <= wanted.place:
                            return enumerate(chain([packet], packets), found.place)
                        break
        self._reopen()
        return enumerate(_packets(self._container, self._stream))

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        with open_video(self._path) as (_, container, stream):
            stream.cctx.thread_count, stream.cctx.thread_type = self._threads, "AUTO"
            yield container, stream

    def _reopen(self) -> None:
        self._files.close()
        self._container, self._stream = self._files.enter_context(self._opened())
        self._decoder = Decoder(self._stream)

    def _numbered(self, packets: Iterator[tuple[int, Packet]], first: int) -> _Run:
        """Frames from number `first`, for as long as they are the expected ones."""
        expected = first
        for place, packet in packets:
            if self._can_skip:
                unwanted = first < self._numbers.get(place, 0) < self._whole_from
                self._stream.cctx.skip_frame = "NONREF" if unwanted else "DEFAULT"
            for decoded in _decode(self._decoder, packet, place):
                number = self._numbers.get(_place_of(decoded), 0)
                if self._places[expected - 1 : expected] == [_place_of(decoded)]:
                    number = expected
                elif number < first and expected == first:  # it hangs on frames before the key
                    continue
                elif expected > len(self._places) or not (self._can_skip and number > expected):
                    return
                expected = number + 1
                yield number, decoded


def _packets(container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
    """Those that hold something, and then an empty one, which drains the decoder."""
    with suppress(av.FFmpegError):
        yield from filter(Decoder(stream).holds_frame, container.demux(stream))
    yield av.Packet()


def _decode(decoder: Decoder, packet: Packet, place: int) -> list[Decoded]:
    is_end = not packet.size and packet.pts is None
    packet.pts = packet.dts = place
    return decoder.frames(None if is_end else packet)


def _place_of(decoded: Decoded) -> int:
    return -1 if decoded.stamp is None else decoded.stamp


def list_packets(
    container: InputContainer, stream: av.VideoStream
) -> tuple[dict[int, _Key], dict[int, int | None]]:
    """By place: the keys, and the time of each packet that is meant to be shown."""
    keys, stamps = {}, {}
    for place, packet in enumerate(_packets(container, stream)):
        if packet.is_keyframe and packet.size:
            keys[place] = _Key(
                place, packet.pos, packet.size, packet.dts if packet.pts is None else packet.pts
            )
        if (packet.size or packet.pts is not None) and not packet.is_discard:
            stamps[place] = packet.pts
    return keys, stamps


def order_shown(stamps: dict[int, int | None], reorders: bool) -> list[int]:
    """The packets' places in the order of their times, or none if the times cannot be believed."""
    timed = {stamp: place for place, stamp in stamps.items() if stamp is not None}
    order = [timed[stamp] for stamp in sorted(timed)]
    if len(order) < len(stamps) or (reorders and order == list(stamps)):  # AVI times packets, not frames
        return []
    # No codec moves a frame further than this; two recordings that were joined do.
    return order if all(abs(a - b) <= 32 for a, b in zip(order, stamps, strict=True)) else []


def _no_frame(path: Path, number: int, count: int) -> InputError:
    return InputError(f"{path}: there is no frame {number}; the last that can be read is {count}")
