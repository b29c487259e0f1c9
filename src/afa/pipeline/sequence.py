"""The papers' measurement of one sequence: map it to the standard face and track its points."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from afa.arrays import FloatArray, Image
from afa.errors import InputError
from afa.face.alignment import STANDARD_TO_CANVAS, affine_to_standard, aligned_picture
from afa.face.geometry import transform
from afa.face.marking import mark
from afa.face.points import ANCHORS, NAMES
from afa.face.standard import STANDARD_ANCHORS
from afa.media.frames import Frame
from afa.motion.points import TrackerSettings, follow

# Lucas-Kanade reports success on almost anything, so the anchors are also judged by what they hold.
_MAX_DISTORTION = 1.6  # of their triangle since the first frame: one way's stretch over the other's
_MIN_LIKENESS = 0.3  # correlation of the aligned eyes and nose with the first frame's
_MIDFACE_SIZE = (36, 24)
_STANDARD_TO_MIDFACE = np.array([[0.25, 0, 17.5], [0, 0.25, 5], [0, 0, 1]])


class Tracked(NamedTuple):
    """One frame's measurement."""

    frame: Frame
    picture: Image  # through the first frame's map to the standard face, on the canvas
    points: FloatArray  # on that picture
    image_points: FloatArray


def measure_sequence(
    frames: Iterator[Frame], marks: list[FloatArray | None], settings: TrackerSettings, *, per_frame: bool
) -> dict[str, NDArray[Any]]:
    """The points in the picture and on the standard face, each (frames, 40, 2), with times and marks.

    `marks` has the points of one marker or two, None standing for automatic ones. The first are tracked.
    """
    first = next(frames)
    marked = [mark(first.rgb()) if points is None else points for points in marks]
    measured = [(t.frame.time_s, t.image_points) for t in track(chain([first], frames), marked[0], settings)]
    if len(measured) < 2:
        raise InputError("there is one frame only, and movement needs two")
    time_s, image_points = map(np.array, zip(*measured, strict=True))
    return {
        "time_s": time_s,
        "size": np.array(first.grey().shape[::-1]),
        "image_points": image_points,
        "aligned": transform(affine_to_standard(image_points if per_frame else marked[0]), image_points),
        "marked_automatically": np.array(marks[0] is None),
        **dict(zip(("marks", "marks_2"), marked, strict=False)),
    }


def track(frames: Iterable[Frame], marks: FloatArray, settings: TrackerSettings) -> Iterator[Tracked]:
    """Follow the first frame's `marks` through the frames. Losing an anchor is an InputError."""
    to_standard = affine_to_standard(marks)
    to_canvas = STANDARD_TO_CANVAS @ to_standard
    points, previous = transform(to_canvas, marks), None
    for frame in frames:
        grey = frame.grey()
        picture = aligned_picture(grey, to_standard)
        if previous is None:
            first_midface = _midface(picture, points)
        else:
            points = follow(previous, picture, points, settings)
        image_points = transform(np.linalg.inv(to_canvas), points)
        outside = ((image_points < -0.5) | (image_points > np.array(grey.shape[::-1]) - 0.5)).any(axis=1)
        points[outside] = image_points[outside] = np.nan
        if cause := _anchor_fault(picture, points, first_midface):
            raise InputError(f"the anchors are lost at frame {frame.number}: {cause}")
        yield Tracked(frame, picture, points, image_points)
        previous = picture


def _midface(picture: Image, points: FloatArray) -> Image:
    to_midface = _STANDARD_TO_MIDFACE @ affine_to_standard(points)
    return cv2.warpAffine(picture, to_midface[:2], _MIDFACE_SIZE)


def _anchor_fault(picture: Image, points: FloatArray, first_midface: Image) -> str:
    if lost := [NAMES[at] for at in ANCHORS if np.isnan(points[at, 0])]:
        return f"{lost[0]} is outside the picture or cannot be followed"
    edges = points[ANCHORS[1:]] - points[ANCHORS[0]]
    change = np.linalg.solve(STANDARD_ANCHORS[1:] - STANDARD_ANCHORS[0], edges)
    if np.linalg.det(change) <= 0 or np.linalg.cond(change) > _MAX_DISTORTION:
        return "their triangle has lost its shape"
    likeness = cv2.matchTemplate(_midface(picture, points), first_midface, cv2.TM_CCOEFF_NORMED).item()
    return "they no longer lie on the face" if likeness < _MIN_LIKENESS else ""
