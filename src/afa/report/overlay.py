"""The recording with its measured points, their trails, its gaze and the units drawn on it."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, groupby
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image

from afa.arrays import FloatArray, Image
from afa.atomic import replacing
from afa.face.camera import in_picture
from afa.face.gaze import gaze_lines
from afa.face.points import POINTS, SIDE, indices, part_indices
from afa.face.pose import rotation_of
from afa.facs.notation import Action
from afa.formats.frame_table import GAZE, INTENSITIES, PLACES, POSE, POSITION, SIDED_INTENSITIES, columns_from
from afa.media.frames import Frame
from afa.media.pictures import PICTURE_RATE
from afa.units.scale import NAMES, SIDED, SIDES, TRACE, UNITS

TRAIL_FRAMES = 8
_TIME_BASE = Fraction(1, 90_000)
# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = {
    "brow": (230, 159, 0),
    "eye": (86, 180, 233),
    "nose": (240, 228, 66),
    "mouth": (0, 210, 150),
    "anchor": (255, 255, 255),
}
_ARROWS_FROM = [
    *(np.intersect1d(part_indices("eye"), np.flatnonzero(side == SIDE)) for side in (-1, 1)),
    indices("nose_tip"),
]
_ARROW_COLOURS, _ARROW_MM = ((213, 94, 0), (213, 94, 0), (204, 121, 167)), 60
_BITS = 4  # of sub-pixel position
_FONT, _LONGEST_LINE = cv2.FONT_HERSHEY_SIMPLEX, "R15D lip corner depressor"


def draw_overlay(frames: Iterable[Frame], blocks: Iterable[FloatArray]) -> Iterator[tuple[float, Image]]:
    """The time of each frame that the table has rows for, and the frame with those rows drawn on it."""
    trails = defaultdict[int, deque[FloatArray]](lambda: deque(maxlen=TRAIL_FRAMES))
    by_frame = groupby(chain.from_iterable(blocks), key=lambda row: row[0])
    # The table comes first, so that a video which breaks off is not read up to its break.
    for (_, rows), frame in zip(by_frame, frames, strict=False):
        picture, seen = frame.rgb().copy(), set()
        for row in rows:
            _, face, time_s, confidence, success = row[columns_from("frame", 5)]
            if success:
                seen.add(int(face))
                trails[int(face)].append(row[PLACES].reshape(-1, 2))
                lines = [f"face {face:.0f}, confidence {confidence:.2f}", *_units(row)]
                _draw_face(picture, np.array(trails[int(face)]), lines, _arrows(row, frame.size))
        for gone in trails.keys() - seen:
            del trails[gone]
        yield time_s, picture


def _units(row: FloatArray) -> list[str]:
    """A line for each unit that is present, with L or R if only that side is."""
    grades = row[INTENSITIES]
    if np.isnan(grades).all():
        return ["units not measured"]
    sides = dict(zip(SIDED, row[SIDED_INTENSITIES].reshape(len(SIDES), -1).T.tolist(), strict=True))
    lines = []
    for unit, grade in zip(UNITS, grades.tolist(), strict=True):
        if grade >= TRACE:
            right, left = sides.get(unit, (grade, grade))
            side = "L" if right < TRACE else "R" if left < TRACE else ""
            lines.append(f"{Action(unit, side, int(grade))} {NAMES[unit]}")
    return lines + ["partly hidden"] * bool(np.isnan(row[PLACES]).any())


def _arrows(row: FloatArray, size: tuple[int, int]) -> FloatArray:
    """The starts and ends (3, 2, 2) of each eye's line of sight, and of the head's direction."""
    ways = np.vstack([np.zeros(3), gaze_lines(np.tile(row[GAZE], (2, 1))), -rotation_of(row[POSE])[:, 2]])
    (ends,) = in_picture((row[POSITION] + _ARROW_MM * ways)[None], np.array([size]))
    points = row[PLACES].reshape(-1, 2)
    starts = np.array([points[own].mean(axis=0) for own in _ARROWS_FROM])
    return np.stack([starts, starts + ends[1:] - ends[0]], axis=1)


def _draw_face(picture: Image, trail: FloatArray, lines: list[str], arrows: FloatArray) -> None:
    if np.isnan(trail[-1]).all():
        return
    low, high = np.nanmin(trail[-1], axis=0), np.nanmax(trail[-1], axis=0)
    unit = max(float((high - low).max()) / 120, 1)
    for point, path in zip(POINTS, trail.swapaxes(0, 1), strict=True):
        if np.isfinite(path[-1, 0]):
            fixed = np.round(path[np.isfinite(path[:, 0])] * 2**_BITS).astype(np.int32)
            colour = _COLOURS[point.part]
            cv2.polylines(picture, [fixed], False, colour, max(round(unit / 3), 1), cv2.LINE_AA, _BITS)
            cv2.circle(picture, fixed[-1], round(unit * 2**_BITS), colour, -1, cv2.LINE_AA, _BITS)
    for arrow, colour in zip(arrows, _ARROW_COLOURS, strict=True):
        if np.isfinite(arrow).all():
            start, end = np.round(arrow * 2**_BITS).astype(np.int32).tolist()
            cv2.arrowedLine(picture, start, end, colour, max(round(unit / 2), 1), cv2.LINE_AA, _BITS, 0.2)
    _draw_lines(picture, lines, low, high, unit)


def _draw_lines(picture: Image, lines: list[str], low: FloatArray, high: FloatArray, unit: float) -> None:
    """On a dark panel beside the face, where there is room. Its width is fixed, so it does not jump."""
    height, width = picture.shape[:2]
    scale, weight = 0.34 * min(unit, width / 450), max(round(unit / 3), 1)
    (across, up), _ = cv2.getTextSize(_LONGEST_LINE, _FONT, scale, weight)
    line = round(1.5 * up)
    across, down, gap = across + line, line * len(lines) + line // 2, 22 * unit
    x = high[0] + gap if width - high[0] > low[0] * 0.7 else low[0] - gap - across
    x, y = (
        max(round(min(start, room)), 0)
        for start, room in ((x, width - across), (low[1] - gap, height - down))
    )
    picture[y : y + down, x : x + across] //= 3
    for at, text in enumerate(lines, 1):
        cv2.putText(
            picture, text, (x + line // 2, y + at * line), _FONT, scale, (255, 255, 255), weight, cv2.LINE_AA
        )


def write_overlay(path: Path, drawn: Iterable[tuple[float, Image]]) -> None:
    """An H.264 video in which each frame keeps its time; or, if `path` is a .png, the first frame."""
    with replacing(path) as partial, partial.open("wb") as file:
        if path.suffix == ".png":
            PIL.Image.fromarray(next(iter(drawn))[1]).save(file, "png")
            return
        with av.open(file, "w", "mp4") as container:
            stream = container.add_stream(
                "libx264", PICTURE_RATE, {"preset": "veryfast", "crf": "20", "bf": "0"}
            )
            stream.cctx.pix_fmt, stream.cctx.thread_count = "yuv420p", 1
            stream.time_base = stream.cctx.time_base = _TIME_BASE
            for at, (own_s, picture) in enumerate(drawn):
                even = np.pad(picture, ((0, len(picture) % 2), (0, picture.shape[1] % 2), (0, 0)), "edge")
                if at == 0:
                    stream.cctx.height, stream.cctx.width = even.shape[:2]
                coded = av.VideoFrame.from_ndarray(even, format="rgb24")
                time_s = at / PICTURE_RATE if np.isnan(own_s) else own_s
                coded.pts, coded.time_base = round(time_s / _TIME_BASE), _TIME_BASE
                container.mux(stream.encode(coded))
            container.mux(stream.encode())
