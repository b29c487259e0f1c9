"""A recording's page: its timelines, resting frame and apexes, in one file without scripts."""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from jinja2 import Template

from afa.analysis.summary import Row
from afa.arrays import BoolArray, FloatArray, Image, IntArray
from afa.atomic import replacing
from afa.coding.coder import Coder
from afa.coding.curves import Course, Curves
from afa.coding.events import Event
from afa.formats.intervals import Interval
from afa.formats.record import Record
from afa.formats.stored import made_by
from afa.media.frames import Frame, read_frames
from afa.report.templating import page_environment
from afa.statistics.runs import runs
from afa.units.scale import MAXIMUM, NAMES, TRACE

Frames = Callable[[Iterable[int]], Iterable[Frame]]  # of the recording, by number

MOST_PICTURES = 1000  # of apexes; about 2.5 MB
MOST_LABELS = 12  # on the timeline
WIDTH = 8000  # of a timeline, in its own units: a pixel each when it is zoomed
_STEPS = 4  # of its height, in a grade
_APEX_PX, _REST_PX = 112, 224
_AROUND = 1.7  # the side of a picture, in extents of the face's points
_TICKS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600)

_TURN, _SHIFT_MM = np.pi / 4, 100  # from the middle of a lane to its edge
# Each column's title, which names what is drawn upwards, and the value at the lane's top.
_BEARINGS = {
    "gaze_angle_x": ("gaze left", _TURN),
    "gaze_angle_y": ("gaze up", -_TURN),
    "pose_Ry": ("head turned left", -_TURN),
    "pose_Rx": ("head raised", -_TURN),
    "pose_Rz": ("head tilted left", _TURN),
    "pose_Tx": ("head moved left", _SHIFT_MM),
    "pose_Ty": ("head moved up", -_SHIFT_MM),
    "pose_Tz": ("head moved nearer", -_SHIFT_MM),
}


class _Lane(NamedTuple):
    unit: int
    present: str  # SVG paths
    faint: str
    unmeasured: str


def write_page(
    path: Path,
    record: Record,
    coder: Coder,
    course: Course,
    events: Sequence[Event],
    summary: Sequence[Row],
    frames: Frames,
) -> None:
    axis = course.times_s if course.is_timed else np.arange(1.0, course.frames + 2)
    edges = np.rint((axis - axis[0]) / (axis[-1] - axis[0]) * WIDTH).astype(int)
    shown, pictured = _shown(events)
    own_rests = {
        (face, rest.frame) for face, rest in coder.rests.items() if face in course.faces and not rest.source
    }
    pictures = dict(
        _pictures(course, dict.fromkeys(pictured, _APEX_PX) | dict.fromkeys(own_rests, _REST_PX), frames)
    )
    faces = [
        {
            "id": face,
            "rest": _rest(coder, face, course, pictures),
            "lanes": [_lane(curves, unit, edges) for unit, peak in curves.peaks.items() if peak >= TRACE],
            "bearings": [_bearing(curves, name, edges) for name in _BEARINGS],
            "absent": [unit for unit, peak in curves.peaks.items() if peak < TRACE],
            "unmeasured": [unit for unit in NAMES if unit not in curves.peaks],
            "summary": [row for row in summary if row["face_id"] == face],
            "events": [event for event in shown if event.face_id == face],
        }
        for face, curves in course.faces.items()
    ]
    page = _template().render(
        record=record,
        source=Path(record.source).name,
        notes=[record.without_folders(note) for note in (record.fault, *record.notes) if note],
        made_by=made_by(),
        provenance=coder.provenance,
        course=course,
        faces=faces,
        names=NAMES,
        pictures={key: pictures[key] for key in pictured},
        events=len(events),
        shown=len(shown),
        labels=_labels(record.settings.intervals, axis[-1]) if course.is_timed else {},
        ticks=list(_ticks(axis, course.is_timed)),
        zoomable=course.frames > 600,
        width=WIDTH,
        height=round(MAXIMUM * _STEPS),
        most_labels=MOST_LABELS,
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")  # a path need not be Unicode


@cache
def _template() -> Template:
    environment = page_environment()
    environment.filters |= {
        "clock": clock,
        "fixed": lambda value, decimals=1: "" if value is None else f"{value:,.{decimals}f}",
    }
    return environment.get_template("recording.html")


def clock(seconds: float, decimals: int = 2) -> str:
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    within = f"{rest:0{2 + decimals + bool(decimals)}.{decimals}f}"
    return f"{hours}:{minutes:02}:{within}" if hours else f"{minutes}:{within}"


def _shown(events: Sequence[Event]) -> tuple[list[Event], list[tuple[int, int]]]:
    """The events with a picture, and its face and frame. The units take turns, with their strongest first."""
    by_unit: dict[tuple[int, int], list[Event]] = {}
    for event in sorted(events, key=lambda event: -event.peak):
        by_unit.setdefault((event.face_id, event.unit), []).append(event)
    ranked = filter(None, chain.from_iterable(zip_longest(*by_unit.values())))
    apexes = dict.fromkeys((event.face_id, event.apex_frame) for event in ranked)
    chosen = dict.fromkeys(islice(apexes, MOST_PICTURES))
    return [event for event in events if (event.face_id, event.apex_frame) in chosen], list(chosen)


def _pictures(
    course: Course, sizes: dict[tuple[int, int], int], frames: Frames
) -> Iterator[tuple[tuple[int, int], str]]:
    wanted: dict[int, list[int]] = {}
    for face, number in sizes:
        wanted.setdefault(number, []).append(face)
    for frame in frames(wanted) if wanted else ():
        for face in wanted[frame.number]:
            x, y, extent = course.faces[face].box(frame.number)
            side = max(round(_AROUND * extent), 8)
            around = cv2.getRectSubPix(frame.rgb(), (side, side), (x, y))
            yield (face, frame.number), _embedded(around, sizes[face, frame.number])


def _embedded(picture: Image, longest_px: int) -> str:
    scale = longest_px / max(picture.shape[:2])
    size = [max(round(length * scale), 1) for length in picture.shape[1::-1]]
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    _, coded = cv2.imencode(".webp", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_WEBP_QUALITY, 65])
    return f"data:image/webp;base64,{base64.b64encode(coded.tobytes()).decode()}"


def _rest(
    coder: Coder, face: int, course: Course, pictures: dict[tuple[int, int], str]
) -> dict[str, Any] | None:
    if not (rest := coder.rests.get(face)):
        return None
    if rest.source:
        picture = None  # a participant's other recording is known only by its name
        if rest.source.is_absolute() and rest.source.is_file():
            with closing(read_frames([rest.source], rest.frame)) as frames:
                picture = _embedded(next(frames).rgb(), _REST_PX)
        return {"picture": picture, "caption": f"frame {rest.frame} of {rest.source.name}"}
    when = f", at {clock(course.times_s[rest.frame - 1])}" if course.is_timed else ""
    return {"picture": pictures[face, rest.frame], "caption": f"frame {rest.frame}{when}"}


def _lane(curves: Curves, unit: int, edges: IntArray) -> _Lane:
    """Frames that share a place on the page are drawn as the highest of them."""
    curve = np.full(len(edges) - 1, np.nan)
    curve[: curves.places[-1] + 1] = curves.curve(unit)
    firsts = np.flatnonzero(np.diff(edges[:-1], prepend=-1))
    highest, places = np.fmax.reduceat(curve, firsts), np.append(edges[firsts], WIDTH)
    faint = _outline(places, np.where(highest < TRACE, highest, 0)) if len(curve) <= WIDTH else ""
    return _Lane(
        unit,
        _outline(places, np.where(highest >= TRACE, highest, 0)),
        faint,
        _bands(places, np.isnan(highest)),
    )


def _bearing(curves: Curves, name: str, edges: IntArray) -> tuple[str, str, str]:
    """A lane's title, its curve about the middle, and its unmeasured stretches."""
    (title, top), curve = _BEARINGS[name], np.full(len(edges) - 1, np.nan)
    curve[curves.places] = curves.bearings(name)[:, 0]
    if name.startswith("pose_T") and np.isfinite(curve).any():
        curve -= np.nanmedian(curve)
    firsts = np.flatnonzero(np.diff(edges[:-1], prepend=-1))
    shown, places = np.clip(curve[firsts] / top, -1, 1), np.append(edges[firsts], WIDTH)
    return (
        title,
        _outline(places, np.nan_to_num(shown) * MAXIMUM / 2, MAXIMUM / 2),
        _bands(places, np.isnan(shown)),
    )


def _outline(places: IntArray, grades: FloatArray, base: float = MAXIMUM) -> str:
    rises = np.diff(np.rint(grades * _STEPS).astype(int), prepend=0, append=0)
    changes = np.flatnonzero(rises)
    steps = zip(np.diff(places[changes], prepend=0).tolist(), rises[changes].tolist(), strict=True)
    return f"M0 {base * _STEPS:.0f}" + "".join(f"h{across}v{-rise}" for across, rise in steps)


def _bands(places: IntArray, marked: BoolArray) -> str:
    return _spans(places[runs(marked)].tolist())


def _spans(spans: Iterable[Sequence[float]]) -> str:
    return "".join(f"M{start:.0f} 0H{max(end, start + 1):.0f}v99H{start:.0f}" for start, end in spans)


def _labels(intervals: Sequence[Interval], length_s: float) -> dict[str, str]:
    spans: dict[str, list[tuple[float, float]]] = {}
    for start_s, end_s, label, *_ in intervals:
        spans.setdefault(label, []).append((start_s / length_s * WIDTH, end_s / length_s * WIDTH))
    return {label: _spans(own) for label, own in spans.items()}


def _ticks(axis: FloatArray, timed: bool) -> Iterator[tuple[float, str, bool]]:
    """Each tick's place in percent, its text, and whether it shows only when the timeline is zoomed."""
    length, steps = axis[-1] - axis[0], [step for step in _TICKS_S if timed or step >= 1]
    for most, is_fine in ((10, False), (80, True)):
        step = next((step for step in steps if length / step <= most), length / most)
        for value in np.arange(axis[0], axis[-1] - step / 2, step):
            yield (
                100 * (value - axis[0]) / length,
                clock(value, int(step < 1)) if timed else f"{value:.0f}",
                is_fine,
            )
