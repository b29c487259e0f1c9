"""Whether a video file stops in the middle of its own structure.

FFmpeg takes such an end for an ordinary one wherever no header states a length: in a browser's WebM, a
camcorder's transport stream or a fragmented MP4. A cut exactly between two chunks of those leaves no sign.
"""

import mmap
import os
import struct
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

# From the first bytes of a chunk: how far on the next one starts, and whether this one holds frames.
# Others may overrun, because phones append data of their own.
_Chunk = Callable[[bytes], tuple[int, bool]]
_HEAD_BYTES = 32
_ASF_DATA = bytes.fromhex("3626b2758e66cf11a6d900aa0062ce6c")
_EBML_WITH_FRAMES = {0x18538067, 0x1F43B675, 0xA0, 0xA3}  # segment, cluster, block group, simple block
_PACK = b"\0\0\1\xba"  # of an MPEG program stream
_OGG_PAGE_BYTES = 65_307  # at most


def ends_abruptly(file: BinaryIO, demuxer: str) -> bool:
    """`demuxer` is FFmpeg's name for the container. False of those that cannot tell."""
    check = _CHECKS.get(demuxer.partition(",")[0])
    return check is not None and file.seekable() and check(file)


def _overruns(chunk: _Chunk, file: BinaryIO, at: int = 0) -> bool:
    size = file.seek(0, os.SEEK_END)
    while at < size:
        file.seek(at)
        length, holds_frames = chunk(file.read(_HEAD_BYTES).ljust(_HEAD_BYTES, b"\x01"))
        if not length:  # left open by its writer
            return False
        at += length
    return at > size and holds_frames


def _mp4_box(head: bytes) -> tuple[int, bool]:
    length, kind, long_length = struct.unpack_from(">I4sQ", head)
    return long_length if length == 1 else length, kind in (b"moof", b"mdat")


def _riff_chunk(head: bytes) -> tuple[int, bool]:
    kind, length = struct.unpack_from("<4sI", head)
    return 8 + length if kind == b"RIFF" and 0 < length < 0xFFFFFFFF else 0, True


def _asf_object(head: bytes) -> tuple[int, bool]:
    kind, length = struct.unpack_from("<16sQ", head)
    return length, kind == _ASF_DATA


def _mxf_item(head: bytes) -> tuple[int, bool]:
    digits = head[16] - 128
    length = head[16] if digits < 0 else digits + int.from_bytes(head[17 : 17 + digits])
    return 17 + length if head.startswith(b"\x06\x0e\x2b\x34") else 0, True


def _ebml_element(head: bytes) -> tuple[int, bool]:
    """An element of unknown length is entered."""
    start = 9 - head[0].bit_length()
    digits = 9 - head[start].bit_length()
    if start > 4 or digits > 8:
        return 0, False
    unknown = (1 << 7 * digits) - 1
    length = int.from_bytes(head[start : start + digits]) & unknown
    return start + digits + length * (length != unknown), int.from_bytes(head[:start]) in _EBML_WITH_FRAMES


def _program_packet(head: bytes) -> tuple[int, bool]:
    if head.startswith(_PACK):
        return 14 + head[13] % 8 if head[4] >> 6 == 1 else 12, True  # MPEG-2, or MPEG-1
    has_length = head.startswith(b"\0\0\1") and head[3] > _PACK[3]
    return 6 + int.from_bytes(head[4:6]) if has_length else 0, True


def _within_a_program_packet(file: BinaryIO) -> bool:
    with _mapped(file) as data:
        return _overruns(_program_packet, file, max(data.rfind(_PACK, 0), 0))


def _mapped(file: BinaryIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _tail(file: BinaryIO, count: int) -> bytes:
    file.seek(max(file.seek(0, os.SEEK_END) - count, 0))
    return file.read().rjust(count, b"\0")


def _within_a_transport_packet(file: BinaryIO) -> bool:
    """Each packet starts with G. It has 188 bytes, and may have 4 more before it or 16 after."""
    tail = _tail(file, 2 * 204)
    return not any(
        tail[-last] == tail[-last - apart] == ord("G") for last, apart in ((188, 188), (188, 192), (204, 204))
    )


def _without_a_last_page(file: BinaryIO) -> bool:
    page = _tail(file, _OGG_PAGE_BYTES).rpartition(b"OggS\0")[2]
    if len(page) < 22 or not page[0] & 4:
        return True
    return len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]])


def _with_a_short_last_frame(file: BinaryIO) -> bool:
    with _mapped(file) as data:
        first = data.find(b"FRAME\n", 0)
        second = data.find(b"FRAME\n", first + 1)
        return second > 0 and (len(data) - first) % (second - first) > 0


_CHECKS: dict[str, Callable[[BinaryIO], bool]] = {
    "mov": partial(_overruns, _mp4_box),
    "avi": partial(_overruns, _riff_chunk),
    "asf": partial(_overruns, _asf_object),
    "mxf": partial(_overruns, _mxf_item),
    "matroska": partial(_overruns, _ebml_element),
    "mpeg": _within_a_program_packet,
    "mpegts": _within_a_transport_packet,
    "ogg": _without_a_last_page,
    "yuv4mpegpipe": _with_a_short_last_frame,
    "gif": lambda file: not _tail(file, 2).endswith(b"\0;"),
    "dv": lambda file: all(file.seek(0, os.SEEK_END) % frame for frame in (120_000, 144_000)),
}
