"""The loops over pixels, compiled, so that they run outside the interpreter's lock."""

import math

import numpy as np
from numba import njit

from afa.arrays import FloatArray, Image


@njit(nogil=True, cache=True, fastmath=True)
def rasterise(sheet: FloatArray, values: FloatArray, height: int, width: int) -> tuple[Image, Image]:
    """Four values of the nearest part of a sheet at every pixel, as two pictures of two channels.

    `sheet` is (3, rows, columns): x and y in pixels, and nearness. `values` is (4, rows, columns).
    """
    first = np.zeros((height, width, 2), np.float32)
    second = np.zeros((height, width, 2), np.float32)
    nearest = np.full((height, width), -1e9, np.float32)
    at_a, per_x, per_y = np.empty(5, np.float32), np.empty(5, np.float32), np.empty(5, np.float32)
    for row in range(sheet.shape[1] - 1):
        for column in range(sheet.shape[2] - 1):
            for half in range(2):
                a, b, c = (row, column), (row + half, column + 1 - half), (row + 1, column + 1)
                if sheet[1][a] > sheet[1][b]:
                    a, b = b, a
                if sheet[1][b] > sheet[1][c]:
                    b, c = c, b
                if sheet[1][a] > sheet[1][b]:
                    a, b = b, a
                ax, ay, bx, by = sheet[0][a], sheet[1][a], sheet[0][b], sheet[1][b]
                cx, cy = sheet[0][c], sheet[1][c]
                area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
                if abs(area) < 1e-3:
                    continue
                for k in range(5):
                    plane = values[k] if k < 4 else sheet[2]
                    at_a[k], to_b, to_c = plane[a], plane[b] - plane[a], plane[c] - plane[a]
                    per_x[k] = (to_b * (cy - ay) - to_c * (by - ay)) / area
                    per_y[k] = (to_c * (bx - ax) - to_b * (cx - ax)) / area
                for y in range(max(math.ceil(ay), 0), min(math.ceil(cy), height)):
                    long = ax + (cx - ax) * (y - ay) / (cy - ay)
                    if y < by:
                        short = ax + (bx - ax) * (y - ay) / (by - ay)
                    else:
                        short = bx + (cx - bx) * (y - by) / (cy - by)
                    # Neighbours overlap by a hair, so that rounding leaves no pixel between them.
                    left, right = min(long, short) - 0.002, max(long, short) + 0.002
                    down = np.float32(y - ay)
                    u, v = at_a[0] + per_y[0] * down, at_a[1] + per_y[1] * down
                    p, q = at_a[2] + per_y[2] * down, at_a[3] + per_y[3] * down
                    z = at_a[4] + per_y[4] * down
                    du, dv, dp, dq, dz = per_x[0], per_x[1], per_x[2], per_x[3], per_x[4]
                    for x in range(max(math.ceil(left), 0), min(math.ceil(right), width)):
                        across, at = np.float32(x) - ax, np.uint32(x)
                        if z + dz * across > nearest[y, at]:
                            nearest[y, at] = z + dz * across
                            first[y, at, 0], first[y, at, 1] = u + du * across, v + dv * across
                            second[y, at, 0], second[y, at, 1] = p + dp * across, q + dq * across
    return first, second


@njit(nogil=True, cache=True, fastmath=True)
def shade(skin: Image, lighting: Image) -> Image:
    """RGB from skin (RGB, and furrows about 128) and lighting (gain, and how far the furrows show)."""
    rgb = np.empty((*skin.shape[:2], 3), np.uint8)
    source, light, target = skin.ravel(), lighting.ravel(), rgb.ravel()
    one, middle, white = np.float32(1), np.float32(128), np.float32(255)
    for at in range(len(target) // 3):
        gain = light[2 * at] * (one + light[2 * at + 1] * (np.float32(source[4 * at + 3]) / middle - one))
        for k in range(3):
            target[3 * at + k] = np.int32(min(max(np.float32(source[4 * at + k]) * gain, one), white))
    return rgb


@njit(nogil=True, cache=True, fastmath=True)
def reveal(rgb: Image, edges: FloatArray, sprite: Image, to_sprite: FloatArray, gain: float) -> None:
    """Paint an RGBA sprite where it shows between two lids or lips, in the shadow of the upper one.

    `edges` is (x and y, upper and lower, vertices). `to_sprite` is the affine map from pixels to the sprite.
    """
    left, right = edges[0, 0, 0], edges[0, 0, -1]
    for x in range(max(math.ceil(left), 0), min(math.ceil(right), rgb.shape[1])):
        top, bottom = np.interp(x, edges[0, 0], edges[1, 0]), np.interp(x, edges[0, 1], edges[1, 1])
        along = (x - left) / (right - left)
        corner = 0.45 + 0.55 * min(1.0, 6 * along * (1 - along))
        for y in range(max(int(top), 0), min(int(bottom) + 2, rgb.shape[0])):
            # Edges are soft over a pixel and a half, like the rest of the picture.
            cover = min(max((y - top) / 1.5 + 0.5, 0), 1) - min(max((y - bottom) / 1.5 + 0.5, 0), 1)
            if cover <= 0:
                continue
            u = to_sprite[0, 0] * x + to_sprite[0, 1] * y + to_sprite[0, 2]
            v = to_sprite[1, 0] * x + to_sprite[1, 1] * y + to_sprite[1, 2]
            u, v = min(max(u, 0), sprite.shape[1] - 1.001), min(max(v, 0), sprite.shape[0] - 1.001)
            i, j, s, t = int(v), int(u), v % 1, u % 1
            light = gain * corner * (1 - 0.6 * math.exp(-max(y - top, 0) / (0.045 * (right - left))))
            for k in range(3, -1, -1):
                value = (1 - s) * ((1 - t) * sprite[i, j, k] + t * sprite[i, j + 1, k])
                value += s * ((1 - t) * sprite[i + 1, j, k] + t * sprite[i + 1, j + 1, k])
                if k == 3:
                    cover *= value / 255
                else:
                    rgb[y, x, k] = min(rgb[y, x, k] * (1 - cover) + value * light * cover + 0.5, 255)
