"""Where a long video is cut into parts that can be decoded apart. The places depend on the file alone."""

from contextlib import closing, suppress
from pathlib import Path

import av

from afa.errors import InputError
from afa.media.video import Cut, open_video, read_video
lazy from afa.media.seeking import list_packets, order_shown

PART_FRAMES = 2000  # at least, but for the last part, which has at least half as many


def cuts_in(path: Path) -> list[Cut]:
    """At key frames. None if it is short, or if its time stamps cannot be believed."""
    with suppress(av.FFmpegError, OSError, InputError):  # reading it will name the cause
        with open_video(path) as (_, container, stream):
            estimate = stream.frames or (container.duration or 0) / av.time_base * (stream.guessed_rate or 0)
            if 0 < estimate < 1.5 * PART_FRAMES:
                return []
            keys, stamps = list_packets(container, stream)
            order = order_shown(stamps, bool(stream.cctx.has_b_frames))
        cuts = list[Cut]()
        for frame, place in enumerate(order[: -PART_FRAMES // 2], 1):
            if place in keys and frame > (cuts[-1].frame - 1 if cuts else 0) + PART_FRAMES:
                cuts.append(Cut(frame, stamps[place] or 0, place))
        # Some streams have key frames in name only, after which the picture takes a while to form.
        with closing(read_video(path, cuts[0] if cuts else None)) as frames:
            return cuts if cuts and next(frames).coded.pts == cuts[0].stamp else []
    return []
