"""Feature-point tracking as both papers print it: pyramidal Lucas-Kanade between successive frames."""

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from afa.arrays import FloatArray, Image

# The papers give no rule. More iterations let a point that has slipped run further off.
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.01)

_SEARCH_STEP_PX = 8


class TrackerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    window_px: int = Field(ge=3, le=101)
    levels: int = Field(ge=1, le=8)
    max_displacement_px: float = Field(gt=0)


def follow(previous: Image, current: Image, points: FloatArray, settings: TrackerSettings) -> FloatArray:
    """Where `points` (n, 2) of one grey frame lie in the next. A point once lost is NaN."""
    held = np.isfinite(points).all(axis=1)
    moved = np.full(points.shape, np.nan)
    if held.any():
        start = points[held].astype(np.float32)
        end, found, _ = cv2.calcOpticalFlowPyrLK(
            previous,
            current,
            start,
            start + _common_shift(previous, current, start, settings.max_displacement_px),
            winSize=(settings.window_px, settings.window_px),
            maxLevel=settings.levels - 1,
            criteria=_STOP,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            minEigThreshold=0,  # paper A imposes no thresholds
        )
        # Half a pixel of slack, so that a step of exactly the limit is not lost to its own error.
        near = np.linalg.norm(end - start, axis=1) <= settings.max_displacement_px + 0.5
        moved[held] = np.where((found.ravel().astype(bool) & near)[:, None], end, np.nan)
    return moved


def _common_shift(previous: Image, current: Image, points: FloatArray, reach_px: float) -> FloatArray:
    """A rough shift of all the points together, to start from; zero unless the whole face has jumped.

    The papers' 100 px is half a window at the coarsest level, where Lucas-Kanade alone loses many points.
    """
    before, after = (
        cv2.resize(image, None, fx=1 / _SEARCH_STEP_PX, fy=1 / _SEARCH_STEP_PX, interpolation=cv2.INTER_AREA)
        for image in (previous, current)
    )
    low = np.maximum(points.min(axis=0) // _SEARCH_STEP_PX - 2, 0).astype(int)
    high = (points.max(axis=0) // _SEARCH_STEP_PX + 3).astype(int)
    corner = np.maximum(low - (reach := int(reach_px // _SEARCH_STEP_PX) + 1), 0)
    patch = before[low[1] : high[1], low[0] : high[0]]
    if not patch.size:
        return np.zeros(2, np.float32)
    around = after[corner[1] : high[1] + reach, corner[0] : high[0] + reach]
    _, likeness, _, best = cv2.minMaxLoc(cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED))
    steps = corner + best - low
    return (steps * _SEARCH_STEP_PX * (likeness > 0.7 and np.abs(steps).max() > 2)).astype(np.float32)
