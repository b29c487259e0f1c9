"""A person at rest, and the brushes that paint one."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from afa.arrays import FloatArray, Image
from afa.corpora.phantom.anatomy import ATLAS_CORNER, ATLAS_PX, ATLAS_SHAPE, to_atlas

# The place of every atlas pixel, as a row and a column that broadcast.
ATLAS_X = (np.arange(ATLAS_SHAPE[1]) / ATLAS_PX + ATLAS_CORNER[0]).astype(np.float32)[None]
ATLAS_Y = (np.arange(ATLAS_SHAPE[0]) / ATLAS_PX + ATLAS_CORNER[1]).astype(np.float32)[:, None]


class Portrait(NamedTuple):
    sheet: FloatArray  # (3, rows, columns): the skin at rest
    atlas: Image  # RGB
    eyes: tuple[Image, Image]  # sprites of the right and the left eyeball


def blur(picture: Image, sd_px: float) -> Image:
    if sd_px < 3:
        return cv2.GaussianBlur(picture, (0, 0), sd_px)
    box = (2 * round(1.2 * sd_px) + 1,) * 2  # two boxes make a fair Gaussian at any size
    return cv2.blur(cv2.blur(picture, box), box)


def strokes(lines: Iterable[ArrayLike], width_px: int = 1, sd_px: float = 0.6) -> Image:
    """An atlas that is 1 under the lines, each of shape (vertices, 2), and 0 elsewhere."""
    canvas = np.zeros(ATLAS_SHAPE, np.uint8)
    sixteenths = [np.rint(16 * to_atlas(line)).astype(np.int32) for line in lines]
    cv2.polylines(canvas, sixteenths, False, 255, width_px, cv2.LINE_AA, shift=4)
    return blur(canvas, sd_px) * np.float32(1 / 255)


def curve(*knots: tuple[float, float]) -> FloatArray:
    """Vertices along the polynomial through a few knots."""
    fit = np.polynomial.polynomial.polyfit(np.linspace(0, 1, len(knots)), knots, len(knots) - 1)
    return np.polynomial.polynomial.polyval(np.linspace(0, 1, 14), fit).T


def mirrored(lines: Iterable[FloatArray]) -> list[FloatArray]:
    return [line * (side, 1) for line in lines for side in (-1, 1)]


def grain(rng: Generator, across_px: float, down_px: float | None = None) -> Image:
    """An atlas of smooth noise with an SD near 1, whose spots have about this size."""
    height, width = ATLAS_SHAPE
    coarse = rng.random((int(height / (down_px or across_px)) + 2, int(width / across_px) + 2), np.float32)
    return cv2.resize(4 * coarse - 2, (width, height), interpolation=cv2.INTER_CUBIC)


def paint(planes: Image, colour: ArrayLike, cover: Image) -> None:
    """Lay a colour, or three planes of colours, over the three planes of a picture."""
    x, y, width, height = cv2.boundingRect((cover > 0.004).view(np.uint8))
    box = np.s_[..., y : y + height, x : x + width]
    over = np.asarray(colour, np.float32)
    planes[box] += ((over[:, None, None] if over.ndim == 1 else over[box]) - planes[box]) * cover[box].clip(
        0, 1
    )


def to_bytes(planes: Iterable[Image]) -> Image:
    return cv2.convertScaleAbs(cv2.merge([np.maximum(plane, 0) for plane in planes]))
