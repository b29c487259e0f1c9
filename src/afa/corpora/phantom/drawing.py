"""Drawing a person: a shape, lit skin, lips, brows and hair, all from a seed."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from afa.arrays import FloatArray, Image
from afa.corpora.phantom import anatomy
from afa.corpora.phantom.anatomy import ATLAS_PX, smoothstep
from afa.corpora.phantom.interior import draw_eyeball
from afa.corpora.phantom.plan import SKIN_TONES
from afa.corpora.phantom.portrait import (
    ATLAS_X,
    ATLAS_Y,
    Portrait,
    blur,
    curve,
    grain,
    mirrored,
    paint,
    strokes,
    to_bytes,
)
from afa.face.points import indices

_SKIN = np.array([(236, 200, 182), (216, 168, 138), (168, 116, 84), (88, 58, 46)])  # lightest to darkest
_HAIR = np.array([(24, 21, 21), (48, 35, 28), (92, 64, 42), (128, 72, 40), (176, 146, 102), (150, 148, 146)])
_RADIUS = anatomy.head_radius(ATLAS_X, ATLAS_Y)


def draw_portrait(rng: Generator, skin_tone: str) -> Portrait:
    darkness = (SKIN_TONES.index(skin_tone) + rng.random()) / len(SKIN_TONES)
    colour = np.array([np.interp(darkness, np.linspace(0, 1, len(_SKIN)), channel) for channel in _SKIN.T])
    colour *= rng.normal(1, 0.015, 3)
    hair = _HAIR[rng.integers(len(_HAIR) if darkness < 0.4 else 2)] * rng.uniform(0.85, 1.15)
    relief = anatomy.RELIEF.copy()
    relief[:, 2:] *= np.exp(rng.normal(0, (0.05, 0.05, 0.16), (len(relief), 3)))

    planes = _skin(rng, colour, relief)
    _nose_and_eyes(planes, rng, colour)
    _lips(planes, rng, colour)
    _facial_hair(planes, rng, np.minimum(0.7 * hair, 0.42 * colour))
    _surroundings(planes, rng, colour, hair)

    sheet = np.stack([*anatomy.fit_sheet(_shape(rng)), anatomy.depth(anatomy.X, anatomy.Y, relief)])
    eyeball = draw_eyeball(rng, darkness)
    return Portrait(sheet, to_bytes(planes), (eyeball, eyeball))


def _shape(rng: Generator) -> FloatArray:
    """A person's `LANDMARKS`. The spreads are about those of the yardstick's first 36 people."""

    def spread(sd: float) -> float:
        return sd * float(np.clip(rng.standard_normal(), -2, 2))

    x, y = np.abs(anatomy.LANDMARKS[:, 0]), anatomy.LANDMARKS[:, 1]
    dx, dy = np.zeros((2, len(x)))
    brow, eye = (y < -0.3) & (y > -1), (np.abs(y + 0.05) < 0.2) & (x > 0.4) & (x < 1.5)
    nose, mouth = (y > 0.5) & (y < 1.3), (y > 1.5) & (y < 2.3)
    dy += brow * (spread(0.06) + spread(0.06) * (x - 0.9) + spread(0.035) * (np.abs(x - 1.1) < 0.1))
    dx += brow * spread(0.05) * (1.7 - x)
    dy += eye * (spread(0.13) * (y + 0.06 * (x - 0.5)) + spread(0.04) * (x - 0.5))
    dx += eye * spread(0.04) * (x - 0.5)
    dx += x * (nose * spread(0.09) + mouth * spread(0.06) + (x > 1.4) * spread(0.03))
    dx += x * (y > 2.5) * spread(0.06)
    dy += mouth * (spread(0.17) * (y - 1.915) + spread(0.04) + spread(0.05) * x**2)
    dy += nose * spread(0.04) + (y > 2.5) * spread(0.07)
    size = spread(0.04)  # of the rest of the face, beside the distance between the eyes
    dx += size * np.where(y < 0.3, np.maximum(x - 0.5, 0), x)
    dy += (size + spread(0.035)) * y
    shift = np.column_stack([dx * np.sign(anatomy.LANDMARKS[:, 0]), dy])
    return anatomy.LANDMARKS + shift + rng.normal(0, 0.005, shift.shape)


def _blob(*place: float) -> Image:
    return anatomy.blob(ATLAS_X, ATLAS_Y, *place)


def _tint(planes: Image, factor: ArrayLike, cover: Image) -> None:
    """Multiply by a colour, which keeps the shading and the grain underneath."""
    paint(planes, planes * np.asarray(factor, np.float32).reshape(-1, 1, 1), cover)


def _skin(rng: Generator, colour: FloatArray, relief: FloatArray) -> Image:
    z = anatomy.depth(ATLAS_X[:, ::2], ATLAS_Y[::2], relief)  # at half size, for light varies slowly
    slope_y, slope_x = np.gradient(z, 2 / ATLAS_PX)
    length = np.sqrt(1 + slope_x**2 + slope_y**2)

    def facing(x: float, y: float) -> Image:
        return np.maximum(1 - x * slope_x - y * slope_y, 0) / length / (1 + x * x + y * y) ** 0.5

    x, y = rng.uniform(-0.45, 0.45), rng.uniform(-0.6, -0.2)
    hollow = np.clip(z - blur(z, 6), -0.1, 0.02)
    light, gloss = (
        cv2.resize(half, None, fx=2, fy=2)[:-1, :-1]
        for half in (0.42 + 0.6 * facing(x, y) + 1.3 * hollow, np.maximum(facing(x / 2, y / 2), 0.5) ** 36)
    )
    pores = grain(rng, 1.7)
    light = light * (
        1 + rng.uniform(0.6, 1.4) * (0.02 * pores + 0.017 * grain(rng, 4) + 0.011 * grain(rng, 11))
    )
    spots = rng.uniform((-2, -2), (2, 3.2), (int(rng.integers(20, 260)), 1, 2)).repeat(2, axis=1)
    light *= 1 - 0.2 * strokes(spots, 2, 1) - 0.4 * strokes(spots[: rng.integers(5)], 3, 0.9)
    # Red light travels furthest in skin, so shadows are warmer than the lit parts.
    planes = np.stack([float(c) * light**power for c, power in zip(colour, (0.92, 1.1, 1.18), strict=True)])
    flush = _blob(1.15, 0.95, 0.45, 0.4) + _blob(0, 0.9, 0.3, 0.25) + 0.15 * grain(rng, 30)
    planes[1:] *= 1 - rng.uniform(0.02, 0.1) * flush
    planes += rng.uniform(8, 30) * gloss * (1 + 0.25 * pores)
    return planes


def _nose_and_eyes(planes: Image, rng: Generator, colour: FloatArray) -> None:
    wing = curve((0.47, 0.84), (0.57, 1), (0.55, 1.15), (0.42, 1.24))
    under = curve((0, 1.28), (0.2, 1.27), (0.42, 1.23))
    shadow = rng.uniform(0.4, 0.7) * strokes(mirrored([wing, under]), 2, 1.9) + 0.3 * _blob(
        0, 1.22, 0.3, 0.08
    )
    shadow += rng.uniform(0.05, 0.35) * _blob(0.85, 0.22, 0.3, 0.1) + 0.3 * _blob(0, 2.33, 0.3, 0.06)
    shadow += rng.uniform(0.1, 0.5) * _blob(0.9, -0.26, 0.38, 0.1) + 0.25 * _blob(0.48, -0.05, 0.1, 0.18)
    shadow += 0.7 * _blob(0.5, 0.005, 0.045, 0.028)  # the tear duct

    x = np.linspace(anatomy.INNER_CANTHUS, anatomy.OUTER_CANTHUS, 30)
    upper, lower = (np.column_stack([x, y]) for y in anatomy.lids(x))
    crease = (upper - (0.93, 0)) * (1.1, 1) + (0.94, -rng.uniform(0.07, 0.14))
    shadow += rng.uniform(0.15, 0.9) * strokes(mirrored([crease[2:]]), 2, 1.1)
    shadow += rng.uniform(0.1, 0.4) * strokes(mirrored([lower[4:] + np.array([0, 0.11])]), 1, 1.5)
    _tint(planes, (0.55, 0.47, 0.46), shadow)
    nostrils = _blob(0.26, 1.16, rng.uniform(0.06, 0.085), rng.uniform(0.022, 0.042))
    paint(planes, colour * (0.2, 0.12, 0.12), 1.5 * nostrils)

    # The opening is painted over in each frame; its rim shows at the edge.
    top, bottom = anatomy.lids(ATLAS_X)
    paint(planes, colour * (0.62, 0.48, 0.48), ((top < ATLAS_Y) & (bottom > ATLAS_Y)).astype(np.float32))
    lashes = []
    for margin, reach in ((upper, -rng.uniform(0.05, 0.09)), (lower, rng.uniform(0.02, 0.04))):
        roots = margin[rng.integers(5, len(x), 30)] + (0, 0.3 * reach)
        tips = roots + np.column_stack([0.12 * (roots[:, 0] - 0.8), reach * rng.uniform(0.4, 1, len(roots))])
        lashes.append(strokes(mirrored(np.stack([roots, tips], axis=1))))
    liner = strokes(mirrored([upper[2:] - (0, 0.018)]), 3, 1) + 0.4 * strokes(mirrored([lower]), 2, 1)
    paint(planes, (26, 20, 19), rng.uniform(0.65, 1) * (0.85 * liner + 0.7 * lashes[0] + 0.35 * lashes[1]))


def _lips(planes: Image, rng: Generator, colour: FloatArray) -> None:
    top, seam, bottom = (edge.astype(np.float32) for edge in anatomy.lips(ATLAS_X))
    red = blur(((top < ATLAS_Y) & (bottom > ATLAS_Y)).astype(np.float32), rng.uniform(0.9, 1.8))
    strength = rng.uniform(0.7, 1.25) if rng.random() < 0.85 else 2  # some wear lipstick
    _tint(planes, np.array([0.91, 0.72, 0.79]) ** strength, red)
    ridges = grain(rng, 2, 9)
    _tint(planes, (0.6, 0.52, 0.52), red * (0.15 + 0.08 * ridges + 0.25 * (seam > ATLAS_Y)))
    paint(planes, colour * 0.5 + 120, _blob(0, 2.05, 0.2, 0.035) * rng.uniform(0.1, 0.4) * (1 + 0.4 * ridges))
    x = np.linspace(-1, 1, 40) * anatomy.MOUTH_CORNER
    line = [np.column_stack([x, anatomy.lips(x)[1]])]
    dark = 0.7 * strokes(line, 1, 0.8) + 0.3 * strokes(line, 3, 2) + 0.4 * _blob(0.77, 1.93, 0.045, 0.03)
    paint(planes, colour * (0.26, 0.15, 0.15), dark)


def _facial_hair(planes: Image, rng: Generator, colour: FloatArray) -> None:
    centre = curve(*anatomy.POINTS[indices("left_brow_inner", "left_brow_middle", "left_brow_outer")])
    thickness, hairs = rng.uniform(0.03, 0.06), []
    for side in (-1, 1):
        along = rng.random(int(thickness * rng.uniform(2800, 5500)))
        middle = np.column_stack([np.interp(along, np.linspace(0, 1, len(centre)), c) for c in centre.T])
        middle += rng.normal(0, thickness, middle.shape) * (1.1 - 0.75 * along[:, None] ** 2)
        # Hairs stand up at the inner end and lie down towards the outer.
        angle = np.interp(along, (0, 0.2, 1), (-1.3, -0.45, 0.7)) + rng.normal(0, 0.2, len(along))
        half = 0.045 * np.column_stack([np.cos(angle), np.sin(angle)])
        hairs += list(np.stack([middle - half, middle + half], axis=1) * (side, 1))
    brows = strokes(hairs)
    paint(planes, colour, rng.uniform(0.6, 1) * (0.45 * brows + 0.75 * blur(brows, 3.5)))
    if rng.random() < 0.3:
        top, _, bottom = (edge.astype(np.float32) for edge in anatomy.lips(ATLAS_X))
        beard = smoothstep(ATLAS_Y + 0.55 * np.abs(ATLAS_X), 2.3, 2.9) + 1.2 * _blob(0, 1.56, 0.5, 0.13)
        beard *= 1 - blur(((top < ATLAS_Y) & (bottom > ATLAS_Y)).astype(np.float32), 2)
        paint(planes, colour, beard.clip(0, 1) * rng.uniform(0.15, 0.65) * (1 + 0.3 * grain(rng, 1.2, 2.2)))


def _surroundings(planes: Image, rng: Generator, skin: FloatArray, hair: FloatArray) -> None:
    """The wall, neck, shirt and ears behind the face, and the hair around it."""
    x, y = np.abs(ATLAS_X), ATLAS_Y
    wall = rng.uniform(90, 225) * rng.uniform(0.93, 1.07, 3)
    behind = wall.astype(np.float32)[:, None, None] * (1 + rng.uniform(-0.03, 0.03) * ATLAS_X - 0.015 * y)

    # Strands fan out from a parting, and curls bend them.
    parting, curl = rng.uniform(-1, 1), rng.uniform(1, 9) * grain(rng, rng.uniform(9, 40))
    across, down = ATLAS_X - parting, y + 3.4
    fan = (170 * np.arctan2(across, down) + 290 + curl, 60 * np.hypot(across, down))
    strands = cv2.remap(
        grain(rng, 1.5, 30) + grain(rng, 7, 60), *fan, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP
    )
    locks = hair.astype(np.float32)[:, None, None] * (0.85 + 0.16 * strands + 0.4 * _blob(0, -2.6, 1.5, 0.35))
    volume = rng.uniform(1.05, 1.22)
    length = rng.uniform(1.5, 4) if rng.random() < 0.45 else rng.uniform(-0.3, 0.3)
    outline = anatomy.head_radius(x, np.minimum(y, 0.1)) + 0.012 * strands
    mane = smoothstep(outline - volume + 0.25 * smoothstep(y - length, -1.2, 0.4), 0.02, -0.02)
    mane *= smoothstep(y - length + 0.1 * strands, 0.3, 0)
    paint(behind, 0.8 * locks, mane)

    tone = skin.astype(np.float32)[:, None, None]
    neck = x - rng.uniform(1.3, 1.6) - 0.9 * np.maximum(y - 3.6, 0) ** 2.5
    lit = (0.5 + 0.33 * smoothstep(_RADIUS, 1, 1.4)) * (1 - 0.08 * np.minimum(x, 1.6) ** 2)
    paint(behind, tone * lit * (1 + 0.015 * grain(rng, 3)), smoothstep(neck, 0.02, -0.02) * (y > 1))
    shirt = smoothstep(y - np.maximum(4.85 - 0.33 * x**2, 3.55 + 0.26 * x), -0.02, 0.02)
    paint(behind, rng.uniform(30, 200) * rng.uniform(0.7, 1.25, 3), shirt)
    ear = np.hypot((x - 2.08 + 0.12 * (y - 0.5)) / rng.uniform(0.2, 0.3), (y - 0.5) / 0.68)
    folds = np.array([0.86, 0.76, 0.75], np.float32)[:, None, None] * (0.8 + 0.17 * np.cos(8 * (ear - 0.85)))
    paint(behind, tone * folds, smoothstep(ear, 1.05, 0.95) * (length < 2.5))
    paint(planes, behind, smoothstep(_RADIUS, 0.985, 1.005))

    brow_line = rng.uniform(1.7, 2.35) if rng.random() < 0.85 else rng.uniform(1, 1.4)  # some have a fringe
    face = (x / 1.93) ** 3 + (np.maximum(0.3 - y + 0.1 * parting * ATLAS_X, 0) / (brow_line + 0.3)) ** 4
    scalp = smoothstep(face + 0.05 * strands, 0.9, 1.12) * smoothstep(y, 0.4, -0.2) * mane
    _tint(planes, (0.7, 0.66, 0.66), blur(scalp, 7) * (_RADIUS < 1))
    paint(planes, locks, scalp)
