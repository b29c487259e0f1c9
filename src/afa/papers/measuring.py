"""The papers' measurement of one sequence: align it, track its points and find its furrows."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from afa.arrays import FloatArray, Image
from afa.errors import InputError
from afa.face.alignment import (
    CANVAS_ORIGIN,
    STANDARD_TO_CANVAS,
    STEADY_PLACES,
    STEADY_POINTS,
    AlignmentSettings,
    affine_to_standard,
    aligned_picture,
    perspective_between,
)
from afa.face.geometry import transform
from afa.face.marking import mark
from afa.face.points import ANCHORS, NAMES
from afa.face.standard import STANDARD_ANCHORS
from afa.media.frames import Frame
from afa.papers.furrows import STANDARD_TO_WINDOW, WINDOW_SIZE, FurrowDetector, block_means
from afa.papers.points import TrackerSettings, follow

# Lucas-Kanade reports success on almost anything, so the anchors are also judged by what they hold.
_MAX_DISTORTION = 1.6  # of their triangle since the first frame: one way's stretch over the other's
_MIN_LIKENESS = 0.3  # correlation of the aligned eyes and nose with the first frame's
_MIDFACE_SIZE = (36, 24)
_STANDARD_TO_MIDFACE = np.array([[0.25, 0, 17.5], [0, 0.25, 5], [0, 0, 1]])
_CANVAS_TO_STANDARD = np.linalg.inv(STANDARD_TO_CANVAS)


class Tracked(NamedTuple):
    """One frame's measurement."""

    frame: Frame
    image_points: FloatArray
    to_standard: FloatArray  # from the picture
    face: Image  # aligned, in the window of afa.papers.furrows


def measure_sequence(
    frames: Iterator[Frame],
    marks: list[FloatArray | None],
    alignment: AlignmentSettings,
    tracker: TrackerSettings,
    furrow_threshold: float,
    corrections: Mapping[int, FloatArray] | None = None,
) -> dict[str, NDArray[Any]]:
    """Points (frames, 40, 2) in the picture and on the standard face, with furrows, times and marks.

    `marks` has the points of one marker or two, None standing for automatic ones. The first are tracked.
    """
    first = next(frames)
    marked = [mark(first.rgb()) if points is None else points for points in marks]
    measured, furrows = [], None
    for seen in track(chain([first], frames), marked[0], alignment, tracker, corrections):
        furrows = furrows or FurrowDetector(seen.face, furrow_threshold)
        measured.append(
            (seen.frame.time_s, seen.image_points, seen.to_standard, block_means(furrows(seen.face)))
        )
    if len(measured) < 2:
        raise InputError("there is one frame only, and movement needs two")
    time_s, image_points, to_standard, furrow_means = map(np.array, zip(*measured, strict=True))
    return {
        "time_s": time_s,
        "size": np.array(first.grey().shape[::-1]),
        "image_points": image_points,
        "to_standard": to_standard,
        "aligned": transform(to_standard, image_points),
        "furrows": furrow_means.astype(np.float32),
        "furrow_threshold": np.array(furrow_threshold),
        "marked_automatically": np.array(marks[0] is None),
        **dict(zip(("marks", "marks_2"), marked, strict=False)),
    }


def track(
    frames: Iterable[Frame],
    marks: FloatArray,
    alignment: AlignmentSettings,
    tracker: TrackerSettings,
    corrections: Mapping[int, FloatArray] | None = None,
) -> Iterator[Tracked]:
    """Follow the first frame's `marks` through the frames. Losing an anchor is an InputError.

    `corrections` are points that a person moved, by frame, with NaN for the others.
    """
    first_map = affine_to_standard(marks)
    to_canvas = STANDARD_TO_CANVAS @ first_map
    from_canvas = np.linalg.inv(to_canvas)
    start = transform(to_canvas, marks)
    if alignment.transform == "perspective":
        start = np.vstack([start, STEADY_PLACES + CANVAS_ORIGIN])
    points, previous = start.copy(), None
    for frame in frames:
        grey = frame.grey()
        picture = aligned_picture(grey, first_map)
        if previous is None:
            first_midface = _midface(picture, points)
        else:
            points = follow(previous, picture, points, tracker)
        if corrections and frame.number in corrections:
            moved = np.flatnonzero(np.isfinite(corrections[frame.number][:, 0]))
            points[moved] = transform(to_canvas, corrections[frame.number][moved])
        image_points = transform(from_canvas, points)
        outside = ((image_points < -0.5) | (image_points > np.array(grey.shape[::-1]) - 0.5)).any(axis=1)
        points[outside] = image_points[outside] = np.nan
        if cause := _anchor_fault(picture, points, first_midface):
            raise InputError(f"the anchors are lost at frame {frame.number}: {cause}")
        to_standard = _canvas_to_standard(points, start, alignment)
        face = cv2.warpPerspective(
            picture, STANDARD_TO_WINDOW @ to_standard, WINDOW_SIZE, borderMode=cv2.BORDER_REPLICATE
        )
        yield Tracked(frame, image_points[: len(marks)], to_standard @ to_canvas, face)
        previous = picture


def _canvas_to_standard(points: FloatArray, start: FloatArray, alignment: AlignmentSettings) -> FloatArray:
    if not alignment.per_frame:
        return _CANVAS_TO_STANDARD
    if alignment.transform == "affine":
        return affine_to_standard(points)
    steady = np.r_[STEADY_POINTS, len(NAMES) : len(points)]
    return (
        perspective_between(points[steady] - CANVAS_ORIGIN, start[steady] - CANVAS_ORIGIN)
        @ _CANVAS_TO_STANDARD
    )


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
