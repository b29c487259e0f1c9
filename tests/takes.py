"""Rendered takes with exact truth, and ways to feed them to the tracker."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np

from afa.batch.choices import parse_neutral
from afa.batch.grading import Grading
from afa.batch.running import Outcome
from afa.coding.corrections import corrected
from afa.coding.measuring import measure_person, measure_recording
from afa.coding.neutral import measure_neutral, resting_picture
from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import Take
from afa.face.points import NAMES
from afa.formats.settings import Settings
from afa.tracking.starting import start_on
from afa.tracking.tracker import Tracker

MOUTH = np.array(["lip" in name or "mouth" in name for name in NAMES])


@dataclass
class Shown:
    """A picture in memory as a frame."""

    number: int
    pixels: np.ndarray
    time_s: float = np.nan
    progress: float = 0.0
    start_s, damaged = 0, False

    @property
    def size(self):
        return self.pixels.shape[1::-1]

    def rgb(self):
        return self.pixels

    def grey(self):
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    def luma(self):
        return self.grey(), np.eye(3)


def shown(pictures):
    return [Shown(number, picture) for number, picture in enumerate(pictures, 1)]


@cache
def take(index, turn_degrees=5):
    """Pictures and truth. Take 0 drops the jaw and raises the brows; take 1 is another person's smile."""
    rendered = Take(plan(PhantomSettings(people=3, sequences=3, turn_degrees=turn_degrees))[index])
    return list(rendered), rendered.truth()


def track_of(frames, marks=None, corrections=None):
    return measure_person(frames, marks, corrections).whole.track


def code_files(files, neutral=None, marks=None, model=None):
    """Both passes, without a folder or data frames."""

    def measured(measurements, given, face):
        return measure_neutral(resting_picture(Path(given.given)), measurements, files, face)

    settings = Settings(neutral=neutral and parse_neutral(neutral))
    measurements = measure_recording(files)
    measurements = corrected(measurements, files, marks) if marks else measurements
    return Grading.of(measurements, settings, model, marks, None, measured).coder


def sightings_of(frames):
    tracker = Tracker(start_on(frames[0]), alone=True)
    return [tracker.advance(frame)[0] for frame in frames]


def movement_error(found, true):
    return np.linalg.norm((found - found[0]) - (true - true[0]), axis=-1)


def with_hand(picture, centre):
    """Skin-coloured fingers, aslant, over a place."""
    covered = picture.copy()
    for finger in range(-3, 4):
        x, y = round(centre[0]) + 19 * finger, round(centre[1])
        for colour, width in (((90, 60, 50), 22), ((205, 160, 135), 16)):
            cv2.line(covered, (x + 25, y - 25), (x - 35, y + 120), colour, width)
    return covered


def write_video(path, pictures, rotation=0, rate=25):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate, {"crf": "12", "preset": "ultrafast"})
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        stream.set_display_rotation(rotation)
        for picture in pictures:
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24"))
            )
        container.mux(stream.encode())
    return path


def die_on_b(recording, _progress):
    """A batch's job. It stands here so that a spawned process can import it."""
    if recording.name == "b":
        os._exit(1)
    return Outcome(note=recording.name)
