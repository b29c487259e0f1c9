"""The data term of the fit: how far the picture under the nodes differs from a remembered appearance."""

from typing import Any

import numpy as np

from afa.arrays import FloatArray, IntArray
from afa.tracking.compiled import kernel
from afa.tracking.samples import Appearance, Samples

EDGE_NOISE = 0.03  # the variance of a residual grows by this times slope²: no edge is matched exactly
DISTRUST = 50.0  # a triangle's weight is divided by 1 + this times its mean loss squared


@kernel
def residuals(
    grey: FloatArray, known: Appearance, triangles: IntArray, samples: Samples, scale: float
) -> FloatArray:
    """Seen less remembered grey levels, without what a change of exposure or of shading explains.

    Shading is an offset at each node, estimated from the triangles around it.
    """
    starts, u, v, _ = samples
    one, sharpness = np.float32(1), np.float32(1 / (3 * scale) ** 2)
    gain = np.float32(known.grey.sum() / (grey.sum() + 1))
    residual = np.empty_like(grey)
    weight = np.empty_like(grey)
    for s in range(len(grey)):
        residual[s] = gain * grey[s] - known.grey[s]
        weight[s] = one / (one + sharpness * residual[s] * residual[s])
    offset = np.zeros(len(known.nodes), np.float32)
    support = np.full(len(known.nodes), 2, np.float32)
    for t in range(len(triangles)):
        total = count = np.float32(0)
        for s in range(starts[t], starts[t + 1]):
            total += weight[s] * residual[s]
            count += weight[s]
        for corner in range(3):
            offset[triangles[t, corner]] += total
            support[triangles[t, corner]] += count
    for t in range(len(triangles)):
        i, j, k = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        a, b, c = offset[i] / support[i], offset[j] / support[j], offset[k] / support[k]
        for s in range(starts[t], starts[t + 1]):
            residual[s] -= a + u[s] * (b - a) + v[s] * (c - a)
    return residual


@kernel
def add_data_term(
    band: FloatArray,
    force: FloatArray,
    residual: FloatArray,
    known: Appearance,
    nodes: FloatArray,
    triangles: IntArray,
    samples: Samples,
    usable: FloatArray,
    scale: float,
) -> None:
    """Add one Gauss-Newton step's equations, with Cauchy weights.

    A triangle counts less the more it has shrunk or fails to match: otherwise the lips stick together.
    """
    starts, u, v, zoom = samples
    _, _, slope_x, slope_y = known
    one, sharpness, growth = np.float32(1), np.float32(1 / scale**2), np.float32(EDGE_NOISE / zoom)
    weight, loss = np.empty_like(residual), np.empty_like(residual)
    for s in range(len(residual)):
        precision = one / (one + growth * (slope_x[s] * slope_x[s] + slope_y[s] * slope_y[s]))
        inlier = one / (one + sharpness * precision * residual[s] * residual[s])
        weight[s], loss[s] = precision * inlier, one - inlier
    for t in range(len(triangles)):
        if starts[t] == starts[t + 1] or not usable[t]:
            continue
        # Sums over the triangle, in the remembered picture's axes: for each pair of corners the products of
        # slopes xx, xy and yy, and for each corner the pulls and the loss. Tuples stay in registers.
        zero = np.float32(0)
        aa = ab = ac = bb = bc = cc = (zero, zero, zero)
        on_a = on_b = on_c = (zero, zero, zero)
        for s in range(starts[t], starts[t + 1]):
            a, b, c = one - u[s] - v[s], u[s], v[s]
            wx, wy = weight[s] * slope_x[s], weight[s] * slope_y[s]
            slopes = wx * slope_x[s], wx * slope_y[s], wy * slope_y[s]
            aa, ab, ac = _add(aa, a * a, slopes), _add(ab, a * b, slopes), _add(ac, a * c, slopes)
            bb, bc, cc = _add(bb, b * b, slopes), _add(bc, b * c, slopes), _add(cc, c * c, slopes)
            pulls = -residual[s] * wx, -residual[s] * wy, loss[s]
            on_a, on_b, on_c = _add(on_a, a, pulls), _add(on_b, b, pulls), _add(on_c, c, pulls)
        products, pull = (aa, ab, ac, bb, bc, cc), (on_a, on_b, on_c)
        mean_loss = (on_a[2] + on_b[2] + on_c[2]) / np.float32(starts[t + 1] - starts[t])
        ax, bx, ay, by, area_ratio = _slope_map(known.nodes, nodes, triangles[t], zoom)
        trust = min(area_ratio, 1) / (1 + DISTRUST * mean_loss**2)
        pair = 0
        for first in range(3):
            at = 2 * triangles[t, first]
            force[at // 2, 0] += trust * (ax * pull[first][0] + bx * pull[first][1])
            force[at // 2, 1] += trust * (ay * pull[first][0] + by * pull[first][1])
            for second in range(first, 3):
                apart = 2 * triangles[t, second] - at
                sxx, sxy, syy = products[pair]
                mixed = trust * (ax * ay * sxx + (ax * by + bx * ay) * sxy + bx * by * syy)
                band[at, apart] += trust * (ax * ax * sxx + 2 * ax * bx * sxy + bx * bx * syy)
                band[at + 1, apart] += trust * (ay * ay * sxx + 2 * ay * by * sxy + by * by * syy)
                band[at, apart + 1] += mixed
                if apart:
                    band[at + 1, apart - 1] += mixed
                pair += 1


@kernel
def _add(total: Any, share: Any, terms: Any) -> Any:
    return total[0] + share * terms[0], total[1] + share * terms[1], total[2] + share * terms[2]


@kernel
def _slope_map(
    before: FloatArray, after: FloatArray, corners: IntArray, zoom: float
) -> tuple[float, float, float, float, float]:
    """The 2×2 matrix, by rows, that carries a triangle's slopes along with it, and its ratio of areas."""
    a, b, c = corners[0], corners[1], corners[2]
    px, py = before[b, 0] - before[a, 0], before[b, 1] - before[a, 1]
    qx, qy = before[c, 0] - before[a, 0], before[c, 1] - before[a, 1]
    ux, uy = after[b, 0] - after[a, 0], after[b, 1] - after[a, 1]
    vx, vy = after[c, 0] - after[a, 0], after[c, 1] - after[a, 1]
    area = px * qy - py * qx
    ratio = (ux * vy - uy * vx) / area if abs(area) > 1e-3 else 0.0
    if not ratio > 0.05:  # folded out of sight
        return 0.0, 0.0, 0.0, 0.0, 0.0
    k = zoom / (area * max(ratio, 0.3))  # a squeezed edge is no sharper than the camera allows
    return (
        k * (vy * px - uy * qx),
        k * (vy * py - uy * qy),
        k * (ux * qx - vx * px),
        k * (ux * qy - vx * py),
        ratio,
    )


@kernel
def correlations(one: FloatArray, other: FloatArray, starts: IntArray, membership: FloatArray) -> FloatArray:
    """The correlation of two readings, each triangle about its own mean, in groups of triangles.

    `membership` (triangles, groups) weighs each triangle in each group.
    """
    sums = np.zeros((3, membership.shape[1]))
    for t in range(len(membership)):
        x = y = xy = xx = yy = 0.0
        for s in range(starts[t], starts[t + 1]):
            a, b = np.float64(one[s]), np.float64(other[s])
            x, y, xy, xx, yy = x + a, y + b, xy + a * b, xx + a * a, yy + b * b
        count = max(float(starts[t + 1] - starts[t]), 1.0)
        for group, weight in enumerate(membership[t]):
            sums[0, group] += weight * (xy - x * y / count)
            sums[1, group] += weight * (xx - x * x / count)
            sums[2, group] += weight * (yy - y * y / count)
    return (sums[0] / np.sqrt(np.abs(sums[1] * sums[2]) + 1e-6)).astype(np.float32)


@kernel
def shift_step(grey: FloatArray, known: Appearance, scale: float) -> FloatArray:
    """One Gauss-Newton step for a shift of the whole face, in pixels of the level."""
    gain = known.grey.sum() / (grey.sum() + 1)
    xx = yy = 1.0
    xy = pull_x = pull_y = 0.0
    for s in range(len(grey)):
        residual, across, down = gain * grey[s] - known.grey[s], known.slope_x[s], known.slope_y[s]
        weight = 1 / (1 + (residual / scale) ** 2)
        xx, xy, yy = xx + weight * across**2, xy + weight * across * down, yy + weight * down**2
        pull_x, pull_y = pull_x - weight * across * residual, pull_y - weight * down * residual
    step = np.array((yy * pull_x - xy * pull_y, xx * pull_y - xy * pull_x)) / (xx * yy - xy * xy)
    return step.astype(np.float32)
