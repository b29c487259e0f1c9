"""Feature-point tracking as both papers print it: pyramidal Lucas-Kanade between successive frames."""

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from afa.arrays import FloatArray, Image

_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)  # the papers give no rule; OpenCV's own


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
            start.copy(),
            winSize=(settings.window_px, settings.window_px),
            maxLevel=settings.levels - 1,
            criteria=_STOP,
            minEigThreshold=0,  # paper A imposes no thresholds
        )
        # Half a pixel of slack, so that a step of exactly the limit is not lost to its own error.
        near = np.linalg.norm(end - start, axis=1) <= settings.max_displacement_px + 0.5
        moved[held] = np.where((found.ravel().astype(bool) & near)[:, None], end, np.nan)
    return moved
