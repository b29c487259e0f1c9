"""From a video stream's packets to pictures, through damage. Reading in order and seeking both use it."""

from fractions import Fraction
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.frame import PictureType

type Packet = av.Packet[Any]


class Decoded(NamedTuple):
    coded: av.VideoFrame
    stamp: int | None  # in the stream's time base
    aspect: float  # of its pixels
    damaged: bool  # itself, or a frame that it is predicted from


class Decoder:
    def __init__(self, stream: av.VideoStream) -> None:
        self.stream = stream
        self.failure: av.FFmpegError | None = None  # if no frame has come since
        self._repeats = stream.cctx.name == "theora"  # it stores a repeated frame as an empty packet
        self._stated = stream.sample_aspect_ratio or Fraction(1)
        self._coded_aspect, self._aspect = stream.cctx.sample_aspect_ratio, float(self._stated)
        self._last: Decoded | None = None
        self._is_tainted, self._incomplete = False, set[int | None]()

    def holds_frame(self, packet: Packet) -> bool:
        return packet.size > 0 or (self._repeats and packet.pts is not None)

    def frames(self, packet: Packet | None) -> list[Decoded]:
        """Those that this packet completes. None gives the rest."""
        if packet is not None and not packet.size:
            return [self._last._replace(stamp=packet.pts)] if self._last else []
        if packet is not None and packet.is_corrupt:
            self._incomplete.add(packet.pts)
        try:
            return list(map(self._judged, self.stream.cctx.decode(packet)))
        except av.FFmpegError as error:
            self.failure, self._is_tainted = error, True
            return []

    def _judged(self, coded: av.VideoFrame) -> Decoded:
        if coded.key_frame:
            now = self.stream.cctx.sample_aspect_ratio
            # A container may overrule the codec's aspect, but knows nothing of a change in mid-file.
            self._aspect = float(now if now and self._coded_aspect not in (None, 0, now) else self._stated)
        is_broken = coded.is_corrupt or (coded.pts is not None and coded.pts in self._incomplete)
        damaged = is_broken or (self._is_tainted and not coded.key_frame)
        if coded.pict_type != PictureType.B:
            self._is_tainted = damaged
        self.failure, self._last = None, Decoded(coded, coded.pts, self._aspect, damaged)
        return self._last


def stamps_packets(stream: av.VideoStream) -> bool:
    """AVI times packets as they are stored, so the nth frame that is shown has the nth packet's time."""
    return stream.container.format.name == "avi" and stream.cctx.codec.canonical_name in ("h264", "hevc")


def planes_of(coded: av.VideoFrame) -> list[Any]:
    """Of a frame with 16 bits a sample: each plane's rows, not copied and without their padding."""
    kind, planes = ">u2" if coded.format.is_big_endian else "<u2", list[Any](coded.planes)
    across = 1 if coded.format.is_planar else len(coded.format.components)
    return [np.frombuffer(own, kind).reshape(own.height, -1)[:, : across * own.width] for own in planes]
