"""What lies behind the skin: eyeballs, teeth and tongue, as RGBA sprites at the scale of the atlas."""

import numpy as np
from numpy.random import Generator

from afa.arrays import Image
from afa.corpora.phantom.anatomy import ATLAS_PX, blob, smoothstep
from afa.corpora.phantom.portrait import paint, to_bytes

SPRITE_CENTRE = 80  # the pixel, in both directions, that lies behind the middle of the opening
SPRITE_X = ((np.arange(2 * SPRITE_CENTRE + 1) - SPRITE_CENTRE) / ATLAS_PX).astype(np.float32)[None]
SPRITE_Y = SPRITE_X.T
IRIS_Y = -0.015  # the iris is drawn a little above the eyeball's centre
_IRISES = ((52, 32, 22), (84, 54, 32), (104, 92, 56), (92, 116, 134))  # dark brown to blue


def _filled(*colour: float) -> Image:
    return (
        np.ones((1, SPRITE_X.size, SPRITE_X.size), np.float32) * np.array(colour, np.float32)[:, None, None]
    )


def draw_eyeball(rng: Generator, darkness: float) -> Image:
    radius, angle = np.hypot(SPRITE_X, SPRITE_Y - IRIS_Y), np.arctan2(SPRITE_Y, SPRITE_X)
    size = rng.uniform(0.17, 0.195)  # an iris is about 12 mm wide, and the canthi are 32 mm apart
    eye = _filled(208, 196, 186) * np.float32(rng.uniform(0.85, 1) - 0.14 * darkness)
    paint(eye, (160, 100, 94), smoothstep(np.abs(SPRITE_X), 0.22, 0.38) + 0 * SPRITE_Y)
    fibres = 1 + 0.2 * np.interp(angle, np.linspace(-np.pi, np.pi, 40), rng.standard_normal(40))
    iris = _filled(*_IRISES[rng.integers(4 if darkness < 0.4 else 2)]) * fibres
    paint(
        eye,
        iris * (1 - 0.55 * smoothstep(radius, 0.7 * size, size)),
        smoothstep(radius - size, 0.014, -0.014),
    )
    paint(eye, (10, 9, 10), smoothstep(radius - rng.uniform(0.05, 0.085), 0.012, -0.012))
    paint(
        eye,
        (255, 255, 255),
        1.3 * blob(SPRITE_X - rng.uniform(-0.07, 0.07), SPRITE_Y, 0, -0.05, 0.018, 0.016),
    )
    return to_bytes([*eye, *_filled(255)])


def draw_jaws(rng: Generator) -> tuple[Image, Image]:
    """The lower teeth with the tongue and the dark behind them, and the upper teeth to lay over that."""
    enamel = np.array([236, 226, 226 - rng.uniform(12, 38)]) * rng.uniform(0.82, 1)
    # Teeth stand on an arch, so from the front they narrow and darken towards the sides.
    around = np.arcsin(np.clip(SPRITE_X / 1.12, -1, 1))
    light = np.cos(around) ** 1.5 + 0.05

    def row(picture: Image, from_edge: Image, width: float, height: float) -> Image:
        """Paint teeth and gum, and return their cover. `from_edge` grows from the bite to the gum."""
        gap = np.abs(2 * (np.abs(around / width) ** 1.12 % 1) - 1)  # 1 between two teeth
        teeth = _filled(*enamel) * (1 - 0.4 * gap**8)
        paint(teeth, (176, 96, 98), smoothstep(from_edge + 0.08 * gap**2 - height, -0.02, 0.02))
        cover = smoothstep(from_edge - 0.025 * gap**4, -0.012, 0.012)
        paint(picture, teeth * light, cover)
        return cover

    bite = rng.uniform(0.03, 0.12) - rng.uniform(0.1, 0.25) * SPRITE_X**2
    lower, upper = _filled(34, 14, 16), _filled(34, 14, 16)
    tongue = blob(SPRITE_X, SPRITE_Y, 0, 0, 0.36, rng.uniform(0.12, 0.3))
    paint(lower, (150, 72, 76), tongue * rng.uniform(0.3, 1))
    row(lower, SPRITE_Y - bite + rng.uniform(0, 0.06), 0.17, 0.28)
    cover = row(upper, bite - SPRITE_Y, rng.uniform(0.22, 0.27), rng.uniform(0.32, 0.4))
    return to_bytes([*(0.8 * lower), *_filled(255)]), to_bytes([*upper, 255 * cover.astype(np.float32)])
