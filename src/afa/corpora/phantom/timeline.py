"""What a script does at each frame: the levels of the muscles, and the drift of head, eyes and light."""

import numpy as np
from numpy.random import Generator
from scipy.interpolate import PchipInterpolator

from afa.arrays import FloatArray, IntArray
from afa.corpora.phantom.anatomy import smoothstep
from afa.corpora.phantom.plan import TRACE, UNITS, Script
from afa.statistics.runs import runs


def muscle_levels(script: Script) -> FloatArray:
    """Shape (frames, right and left, `UNITS`)."""
    frames = np.arange(script["frames"])
    levels = np.zeros((len(frames), 2, len(UNITS)), np.float32)
    for action in script["actions"]:
        apex = action["start"] + action["rise"]
        release = apex + action["hold"]
        course = smoothstep(frames, action["start"], apex) - smoothstep(
            frames, release, release + action["fall"]
        )
        level = levels[..., UNITS.index(action["unit"])]
        np.maximum(level, np.outer(course, (action["right"], action["left"])), out=level)
    return levels


def events(levels: FloatArray) -> IntArray:
    """Unit, first and last frame (from 0) of each run of presence in levels of shape (frames, `UNITS`)."""
    found = [
        (unit, start, stop - 1)
        for unit, level in zip(UNITS, levels.T, strict=True)
        for start, stop in runs(level >= TRACE).tolist()
    ]
    return np.array(sorted(found, key=lambda event: event[1]), int).reshape(-1, 3)


def drift(rng: Generator, frames: int, channels: int, period: float) -> FloatArray:
    """Smooth wandering within ±1 that starts near 0 and turns once in `period` frames: (frames, channels)."""
    knots = rng.uniform(-1, 1, (int(frames / period) + 2, channels))
    knots[0] *= 0.3
    return PchipInterpolator(period * np.arange(len(knots)), knots)(np.arange(frames))


def swings(script: Script) -> FloatArray:
    """The degrees (frames, 3) of its nods and shakes. Each is an axis, degrees, start, period and count."""
    frames, turn = np.arange(script["frames"]), np.zeros((script["frames"], 3))
    for axis, degrees, start, period, count in script.get("swings", ()):
        turn[:, axis] += degrees * np.sin(np.pi * ((frames - start) / period).clip(0, count)) ** 2
    return turn


def looks(script: Script) -> FloatArray:
    """Lines of sight (frames, 3): into the camera, but for each look's degrees from its start to its stop."""
    aside = np.zeros(script["frames"])
    for degrees, start, stop in script["looks"]:
        aside[round(start) : round(stop)] = np.radians(degrees)
    return np.column_stack([np.sin(aside), 0 * aside, np.cos(aside)])


def gaze(rng: Generator, frames: int, glancing: float = 1) -> FloatArray:
    """How far the irises are from straight ahead, (frames, 2).

    Fixations last about three seconds. With more `glancing` they are shorter and lie further apart.
    """
    fixation = np.cumsum(rng.random(frames) < glancing**2.5 / 90)
    return glancing * rng.normal(0, (0.03, 0.012), (fixation[-1] + 1, 2))[fixation]
