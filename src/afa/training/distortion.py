"""What recordings do to a picture, done at random so that a network learns to see through it or to say so."""

import cv2
import numpy as np
from numpy.random import Generator

from afa.arrays import FloatArray, Image
from afa.face.geometry import similarity, transform
from afa.tracking.topology import nodes_at
from afa.units.views import SCALE, View, evened, to_mean_face

COVERED_SHARE = 0.12  # of the pictures, which get a mask, glasses, a hand or a thing
_PROBES = np.array(  # where each of `COVERABLE` is looked for: (parts, right and left, nodes)
    [nodes_at(53, 52, 65, 55), nodes_at(160, 158, 144, 153), nodes_at(61, 39, 181, 13)]
)
_NOISE = np.random.default_rng(0).standard_normal((512, 512), np.float32)


def distorted(
    view: View, crop: Image, nodes: FloatArray, other: Image, rng: Generator
) -> tuple[Image, FloatArray]:
    """A view of a crop, `evened`, and the share (right and left, parts) that was covered.

    `other` is any other crop, from which to take a texture.
    """
    middle = np.array([0, view.top + view.height / SCALE / 2])
    shift = middle + rng.normal(0, 2.5, 2)
    jitter = similarity(middle, np.exp(rng.normal(0, 0.05)), rng.normal(0, 0.05), (shift[0], shift[1]))
    jitter[:2, :2] += rng.normal(0, 0.025, (2, 2))
    to_face = jitter @ to_mean_face(nodes)
    picture: Image = view.cut(crop, to_face).astype(np.float32)
    covered = np.zeros((2, len(_PROBES)))
    height, width = picture.shape
    down, across = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    if rng.random() < COVERED_SHARE:
        probes = transform(view.from_mean_face @ to_face, nodes[:, :2])[_PROBES]
        cover, look = _cover(picture, probes, other, rng)
        picture += cover * (look - picture)
        x, y = np.moveaxis(probes.round().astype(int).clip(0, (width - 1, height - 1)), -1, 0)
        covered = cover[y, x].mean(axis=2).T
    if rng.random() < 0.3:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.8))
    picture *= 1 + rng.normal(0, 0.15) * across + rng.normal(0, 0.08) * down
    if rng.random() < 0.3:
        top, left = rng.integers(len(_NOISE) - width, size=2)
        picture += rng.uniform(0, 0.04) * picture.mean() * _NOISE[top : top + height, left : left + width]
    return evened(picture, 0.6 * np.exp(rng.normal(0, 0.3))), covered


def _cover(picture: Image, probes: FloatArray, other: Image, rng: Generator) -> tuple[Image, Image]:
    """Where something lies before the face, from 0 to 1, and how it looks. `probes` are in the picture."""
    height, width = picture.shape
    y, x = np.mgrid[:height, :width].astype(np.float32)
    _, eyes, mouth = probes.mean(axis=2)
    skin, kind = float(picture.mean()), rng.random()
    shading = 1 + rng.normal(0, 0.004) * (x - width / 2) + rng.normal(0, 0.004) * (y - height / 2)

    def blob(centre: FloatArray, radii: FloatArray, power: float) -> Image:
        return np.abs((x - centre[0]) / radii[0]) ** power + np.abs((y - centre[1]) / radii[1]) ** power < 1

    if kind < 0.35 and mouth[0, 1] < height:  # a mask, with pleats
        shape = blob(
            mouth.mean(axis=0) + rng.normal(0, 3, 2), rng.uniform((38, 30), (60, 50)), rng.uniform(2, 4)
        )
        pleats = np.sin(y / rng.uniform(1, 4) + rng.normal(0, 0.03) * np.abs(x - width / 2))
        look = rng.uniform(20, 240) * shading * (1 + rng.uniform(0, 0.12) * pleats)
    elif kind < 0.35:  # dark glasses
        radii, power = rng.uniform((18, 11), (26, 19)), rng.uniform(2, 8)
        right, left = (
            blob(eye + np.array([0, radii[1] - rng.uniform(10, 13)]), radii, power) for eye in eyes
        )
        shape = right | left | blob(eyes.mean(axis=0) - (0, 3), np.array([14, 1.5]), 4)
        look = skin * rng.uniform(0.03, 0.35) * shading**3
    else:
        centre = rng.uniform((0.15, 0.15), (0.85, 0.85)) * (width, height)
        angle = rng.uniform(0, np.pi)
        along = (x - centre[0]) * np.cos(angle) + (y - centre[1]) * np.sin(angle)
        shape = blob(centre, rng.uniform(14, 50, 2), rng.uniform(2, 4))
        if kind < 0.7:  # fingers
            creases = np.abs(np.sin(along / rng.uniform(3.5, 6.5))) ** rng.uniform(0.15, 0.5)
            look = skin * rng.uniform(0.75, 1.35) * shading * (1 - rng.uniform(0.3, 0.8) * (1 - creases))
        else:  # hair, cloth or wall, from the edge of a crop
            look = other[-height:, :width][::-1, :: rng.choice([-1, 1])] * rng.uniform(0.3, 1.2)
    return cv2.GaussianBlur(shape.astype(np.float32), (0, 0), 0.7), look.astype(np.float32)
