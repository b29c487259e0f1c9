"""The furrows that a person's skin folds into. The muscles decide where and how far they show."""

import numpy as np
from numpy.random import Generator

from afa.arrays import FloatArray, Image
from afa.corpora.phantom.anatomy import blob
from afa.corpora.phantom.portrait import ATLAS_X, ATLAS_Y, blur, curve, grain, mirrored, strokes

# Knots of the lines on the left half of the face.
_FINE = (
    *(
        ((1.45, 0.06 * k - 0.03), (1.65, 0.11 * k), (1.88, 0.2 * k + 0.05)) for k in (-1, 0, 1, 2)
    ),  # crow's feet
    ((0.62, 0.17), (0.98, 0.25), (1.42, 0.16)),  # under the eye
    ((0.58, 0.25), (0.98, 0.43), (1.45, 0.36)),
    *(((0.08, 0.1 + k), (0.22, 0.13 + k), (0.37, 0.28 + k)) for k in (-0.08, 0.06, 0.2)),  # nose
    *(((0, y), (0.1, y), (0.22, y + 0.02)) for y in (-0.22, -0.1)),  # its root
)
_DEEP = (
    ((0.82, 1.8), (0.88, 1.94), (0.84, 2.08)),  # dimple
    ((0.84, 2.1), (0.95, 2.35), (0.98, 2.65)),  # below the corner of the mouth
    ((0, 2.42), (0.22, 2.44), (0.46, 2.56)),  # above the chin boss
)
_GLABELLAR = ((0.22, -0.85), (0.15, -0.58), (0.17, -0.3))
_NASOLABIAL = ((0.5, 0.88), (0.8, 1.3), (1.03, 1.75), (1.05, 2.2))


def draw_furrows(rng: Generator) -> Image:
    """An atlas of the relative change in brightness when every furrow is at its deepest."""

    def varied(lines: tuple[tuple[tuple[float, float], ...], ...]) -> list[FloatArray]:
        both = mirrored(curve(*knots) for knots in lines)
        return [line + curve(*rng.normal(0, 0.02, (2, 2))) for line in both]

    x = np.linspace(-1.5, 1.5, 40)
    arch = rng.uniform(0.02, 0.07) * np.cos(3.3 * x) + 0.04 * x**2
    forehead = [
        np.column_stack([x, y + arch + 0.015 * np.sin(rng.uniform(3, 7) * x + rng.uniform(0, 6))])
        for y in np.arange(-1.02, -1.85, -rng.uniform(0.15, 0.26))
    ]
    lines = 0.75 * strokes(varied(_FINE), 2, 1.1) + strokes(forehead + varied(_DEEP), 2, 1.4)
    lines += 1.6 * strokes(varied((_GLABELLAR,)), 3, 1.7)
    lines *= 1 + 0.25 * grain(rng, 14)
    lines += 1.7 * strokes(varied((_NASOLABIAL,)), 5, 2.9)
    lines += 0.25 * blob(ATLAS_X, ATLAS_Y, 0, 2.85, 0.3, 0.2) * grain(rng, 4)  # the chin puckers
    lines += 0.3 * blob(ATLAS_X, ATLAS_Y, 0, 1.93, 0.4, 0.22) * grain(rng, 3, 16)  # and so do the lips
    # Light comes from above, so the skin below a furrow is brighter than before.
    return (np.roll(blur(lines, 3.5), 3, axis=0) * 0.75 - lines) * np.float32(rng.uniform(0.12, 0.36))
