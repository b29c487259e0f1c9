"""The pixels by which the template is matched: which to take, and how they look in a picture."""

from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray, Image, IntArray
from afa.tracking.compiled import kernel
from afa.tracking.topology import ON_LIDS, ON_LIPS, TRIANGLES

COUNTS = (9000, 3000, 1000, 300)  # at most, on each level of the pyramid
# Lids and lips are small and move most, so their pixels are taken more readily.
_PREFERENCE = np.where((ON_LIDS | ON_LIPS)[TRIANGLES].sum(axis=1) >= 1, 2.5, 1.0)


class Samples(NamedTuple):
    """Places on the skin. Those of triangle t are `starts[t]` to `starts[t + 1]`."""

    starts: IntArray
    u: FloatArray  # the share of the triangle's second corner
    v: FloatArray  # and of its third
    zoom: float  # pixels of the pyramid's level per pixel of the crop


class Appearance(NamedTuple):
    """How the samples look in one picture."""

    nodes: FloatArray
    grey: FloatArray
    slope_x: FloatArray  # per pixel of the level
    slope_y: FloatArray


@kernel
def rasterise(nodes: FloatArray, triangles: IntArray, height: int, width: int) -> tuple[IntArray, FloatArray]:
    """For each pixel the triangle that covers it, or -1, and its shares (u, v) of that triangle's corners."""
    owner = np.full((height, width), -1, np.int32)
    shares = np.zeros((height, width, 2), np.float32)
    for t in range(len(triangles)):
        a, b, c = nodes[triangles[t, 0]], nodes[triangles[t, 1]], nodes[triangles[t, 2]]
        ux, uy, vx, vy = b[0] - a[0], b[1] - a[1], c[0] - a[0], c[1] - a[1]
        area = ux * vy - uy * vx
        for y in range(max(int(min(a[1], b[1], c[1])), 0), min(int(max(a[1], b[1], c[1])) + 1, height)):
            for x in range(max(int(min(a[0], b[0], c[0])), 0), min(int(max(a[0], b[0], c[0])) + 1, width)):
                u = ((x - a[0]) * vy - (y - a[1]) * vx) / area
                v = ((y - a[1]) * ux - (x - a[0]) * uy) / area
                if u >= -1e-5 and v >= -1e-5 and u + v <= 1 + 1e-5:
                    owner[y, x], shares[y, x, 0], shares[y, x, 1] = t, u, v
    return owner, shares


def choose_samples(image: Image, nodes: FloatArray, level: int) -> Samples:
    """The pixels with most gradient for their triangle, so that smooth skin has some too."""
    zoom = 0.5**level
    owner, shares = rasterise(nodes * np.float32(zoom), TRIANGLES, *image.shape)
    inside = owner >= 0
    triangle, shares = owner[inside], shares[inside]
    slope = np.hypot(*np.gradient(image.astype(np.float32)))[inside]
    typical = np.bincount(triangle, slope)[triangle] / np.bincount(triangle)[triangle]
    merit = _PREFERENCE[triangle] * slope / np.sqrt(typical + 0.1)
    best = np.sort(np.argsort(-merit, kind="stable")[: COUNTS[level]])
    best = best[np.argsort(triangle[best], kind="stable")]
    starts = np.searchsorted(triangle[best], np.arange(len(TRIANGLES) + 1)).astype(np.uint32)
    return Samples(starts, shares[best, 0], shares[best, 1], zoom)


@kernel
def locate(
    nodes: FloatArray, triangles: IntArray, samples: Samples, dx: float, dy: float
) -> tuple[FloatArray, FloatArray]:
    """The samples' x and y on their level, moved by (dx, dy)."""
    starts, u, v, zoom = samples
    count = len(u)
    x, y = np.empty(count, np.float32), np.empty(count, np.float32)
    scale = np.float32(zoom)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        x0, y0 = nodes[a, 0] * scale + np.float32(dx), nodes[a, 1] * scale + np.float32(dy)
        ux, uy = (nodes[b, 0] - nodes[a, 0]) * scale, (nodes[b, 1] - nodes[a, 1]) * scale
        vx, vy = (nodes[c, 0] - nodes[a, 0]) * scale, (nodes[c, 1] - nodes[a, 1]) * scale
        for s in range(starts[t], starts[t + 1]):
            x[s], y[s] = x0 + u[s] * ux + v[s] * vx, y0 + u[s] * uy + v[s] * vy
    return x, y


@kernel
def read_grey(
    image: Image, nodes: FloatArray, triangles: IntArray, samples: Samples, dx: float, dy: float
) -> FloatArray:
    """The picture at the samples, or (dx, dy) pixels beside them, by bilinear interpolation."""
    x, y = locate(nodes, triangles, samples, dx, dy)
    count, (height, width) = len(x), image.shape
    right, bottom, zero = np.float32(width - 1.001), np.float32(height - 1.001), np.float32(0)
    corner = np.empty(count, np.uint32)
    for s in range(count):
        # Written so that NaN lands inside the picture too.
        across = min(x[s], right) if x[s] > 0 else zero
        down = min(y[s], bottom) if y[s] > 0 else zero
        column, row = np.int32(across), np.int32(down)
        corner[s], x[s], y[s] = row * width + column, across - np.float32(column), down - np.float32(row)
    pixels, one, below = image.ravel(), np.uint32(1), np.uint32(width)
    grey = np.empty(count, np.float32)
    for s in range(count):
        at = corner[s]
        upper = pixels[at] + x[s] * (pixels[at + one] - pixels[at])
        lower = pixels[at + below] + x[s] * (pixels[at + below + one] - pixels[at + below])
        grey[s] = upper + y[s] * (lower - upper)
    return grey


@kernel
def gain(grey: FloatArray) -> float:
    """The factor that brings a reading to a mean of 130, so that exposure does not matter."""
    return 130 * len(grey) / (grey.sum() + 1)  # type: ignore[return-value]


@kernel
def read_appearance(image: Image, nodes: FloatArray, triangles: IntArray, samples: Samples) -> Appearance:
    """The grey levels and their slopes, at the standard exposure."""
    grey = read_grey(image, nodes, triangles, samples, 0.0, 0.0)
    slope_x = read_grey(image, nodes, triangles, samples, 1.0, 0.0)
    slope_y = read_grey(image, nodes, triangles, samples, 0.0, 1.0)
    left = read_grey(image, nodes, triangles, samples, -1.0, 0.0)
    above = read_grey(image, nodes, triangles, samples, 0.0, -1.0)
    factor = np.float32(gain(grey))
    for s in range(len(grey)):
        grey[s] *= factor
        slope_x[s], slope_y[s] = (slope_x[s] - left[s]) * factor / 2, (slope_y[s] - above[s]) * factor / 2
    return Appearance(nodes.copy(), grey, slope_x, slope_y)
