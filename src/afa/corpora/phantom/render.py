"""Turning a script into frames, a video, and the truth about them."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from afa.arrays import FloatArray, Image
from afa.atomic import replacing
from afa.corpora.phantom import anatomy, timeline
from afa.corpora.phantom.anatomy import ATLAS_PX, UPPER_LID, UPPER_LIP, X, Y, smoothstep
from afa.corpora.phantom.drawing import draw_portrait
from afa.corpora.phantom.furrows import draw_furrows
from afa.corpora.phantom.interior import IRIS_Y, SPRITE_CENTRE, draw_jaws
from afa.corpora.phantom.muscles import JAW_SWING, Moved, Muscles
from afa.corpora.phantom.photograph import rig_photograph
from afa.corpora.phantom.plan import UNITS, Script
from afa.corpora.phantom.portrait import Portrait, blur, to_bytes
from afa.corpora.phantom.raster import rasterise, reveal, shade
from afa.formats import stored

WIDTH, HEIGHT, RATE = 640, 490, 30  # as in paper A
TRUTH_VERSION = 1
# The fastest preset moves blocks by whole pixels, which makes tracks drift; `subme` restores the fractions.
_X264 = {"preset": "ultrafast", "qp": "23", "x264-params": "subme=2", "threads": "1"}

_PIVOT = np.array([0, 1.3, anatomy.BACK])[:, None, None]  # the top of the spine
_CAMERA = 35  # its distance: a little over a metre
# The head turns whole, hair included. The neck twists, and the shoulders stay.
_TURNS = (smoothstep(anatomy.head_radius(X, Y), 1.9, 1.3) * smoothstep(Y, 4.8, 3.4)).astype(np.float32)
_ON_FACE = smoothstep(anatomy.head_radius(X, Y), 1.05, 0.85).astype(np.float32)
_OPENINGS = ((UPPER_LID, anatomy.RIGHT_EYE), (UPPER_LID, anatomy.LEFT_EYE), (UPPER_LIP, anatomy.MOUTH))
_EYEBALL = 0.37  # its radius
_SPRITE_AXES = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], np.float32)
_SPRITE_PX = _SPRITE_AXES[:, :2] * ATLAS_PX + SPRITE_CENTRE
# Two frames long, so that each frame can start somewhere else in it. Its SD is 32.
_NOISE = np.random.default_rng(0).normal(128, 32, 2 * HEIGHT * WIDTH).clip(0, 255).astype(np.uint8).repeat(3)


@lru_cache(maxsize=8)
def _person(description: str) -> tuple[Portrait, tuple[Image, Image]]:
    """A portrait whose atlas has the furrows as a fourth channel, and the person's jaws."""
    person = json.loads(description)
    rng = np.random.default_rng([person["seed"], 0])
    furrows, jaws = draw_furrows(rng), draw_jaws(rng)
    if "photograph" in person:
        portrait, age = rig_photograph(Path(person["photograph"])), 0.0
    else:
        portrait, age = draw_portrait(rng, person["skin_tone"]), 0.45 * rng.random() ** 2
    lined = 1 + age * furrows  # age leaves a part of each furrow at rest
    atlas = to_bytes([*(plane * lined for plane in cv2.split(portrait.atlas)), 128 * (1 + furrows)])
    return portrait._replace(sheet=portrait.sheet.astype(np.float32), atlas=atlas), jaws


def _normals(sheet: FloatArray) -> FloatArray:
    down, across = np.gradient(sheet, axis=(1, 2))
    normals = np.cross(across, down, axis=0)
    return normals / np.sqrt((normals * normals).sum(axis=0) + 1e-12)


class Take:
    """One sequence in memory. Frames count from 0 and can be asked for in any order, from any thread."""

    def __init__(self, script: Script) -> None:
        self._script = script
        portrait, self._jaws = _person(json.dumps(script["person"], sort_keys=True))
        rng, frames = np.random.default_rng(script["seed"]), script["frames"]
        self._rest, self._eyes = portrait.sheet, portrait.eyes
        self._rest_normals = _normals(self._rest)
        own = np.random.default_rng([script["person"]["seed"], 1])
        self._muscles = Muscles(own, rng, float(script.get("manner", 0)))
        self._levels = timeline.muscle_levels(script)

        period = min(frames, 60)
        self._turn = script["turn_degrees"] * timeline.drift(rng, frames, 3, period) * (0.8, 1, 0.6)
        self._turn += timeline.swings(script)
        # Positive angles turn the nose down, turn it to the picture's right, and roll the head clockwise.
        self._rotations = Rotation.from_euler("xyz", self._turn * (-1, 1, 1), degrees=True).as_matrix()
        size = script["canthus_px"] * rng.uniform(0.88, 1.1)
        self._scale = size * (1 + 0.02 * timeline.drift(rng, frames, 1, period)[:, 0])
        centre = np.array([WIDTH / 2, HEIGHT / 2 - 0.7 * size]) + rng.uniform(-1, 1, 2) * (35, 12)
        self._centre = centre + 0.12 * size * timeline.drift(rng, frames, 2, period)
        self._gaze = timeline.gaze(rng, frames, script.get("glancing", 1))
        # The eyes stay partly on the camera as the head turns.
        self._gaze[:, 0] -= rng.random() * _EYEBALL * np.sin(np.radians(self._turn[:, 1]))
        if "looks" in script:
            self._gaze = _EYEBALL * np.einsum("fij,fi->fj", self._rotations, timeline.looks(script))[:, :2]
            self._gaze[:, 1] -= IRIS_Y
        self._exposure = rng.uniform(0.85, 1.08) * (1 + 0.05 * timeline.drift(rng, frames, 1, period)[:, 0])
        self._side_light = rng.normal(0, 0.1) + 0.06 * timeline.drift(rng, frames, 1, period)[:, 0]
        self._noise = script["noise"] * rng.uniform(0.5, 1.5) / 32
        self._noise_starts = 3 * rng.integers(0, HEIGHT * WIDTH, (frames,))
        # The lens's blur, which also keeps a small face from aliasing.
        self._atlas = blur(portrait.atlas, rng.uniform(0.35, 0.7) * ATLAS_PX / size)
        # Eyeballs and teeth lie a little behind the middle of their openings.
        middles = [self._rest[:, row : row + 2, columns[len(columns) // 2]] for row, columns in _OPENINGS]
        self._sockets = np.mean(middles, axis=2) - np.array([(0, 0, 0.03), (0, 0, 0.03), (0, 0, 0.2)])

    def __len__(self) -> int:
        return len(self._levels)

    def __iter__(self) -> Iterator[Image]:
        return map(self.frame, range(len(self)))

    def _moved(self, index: int) -> Moved:
        return self._muscles.move(self._rest, self._levels[index], self._gaze[index, 1])

    def _turned(self, places: FloatArray, index: int, share: FloatArray | float = _TURNS) -> FloatArray:
        change = np.einsum("ij,jrc->irc", self._rotations[index] - np.eye(3), places - _PIVOT)
        return (places + share * change).astype(np.float32)

    def _projected(self, places: FloatArray, index: int) -> FloatArray:
        """x and y in pixels, and z unchanged."""
        pixels = places.copy()
        pixels[:2] *= float(self._scale[index]) * _CAMERA / (_CAMERA - places[2])
        pixels[:2] += self._centre[index, :, None, None]
        return pixels

    def _on_head(self, places: FloatArray, index: int) -> FloatArray:
        """The pixels, shape (n, 2), of places (3, n) that turn with the head."""
        return self._projected(self._turned(places[:, None], index, 1), index)[:2, 0].T.copy()

    def frame(self, index: int) -> Image:
        """RGB, shape (490, 640, 3)."""
        sheet, furrows, jaw = self._moved(index)
        turned = self._turned(sheet, index)
        pixels = self._projected(turned, index)
        # The portrait is already lit, so only the change of each normal alters its brightness.
        normals, exposure = _normals(turned), float(self._exposure[index])
        change = normals - self._rest_normals
        relit = 0.3 * change[2] - 0.22 * change[1] + self._side_light[index] * normals[0]
        values = np.stack([*anatomy.ATLAS_XY.transpose(2, 0, 1), exposure * (1 + _ON_FACE * relit), furrows])
        in_atlas, lighting = rasterise(pixels, values.astype(np.float32), HEIGHT, WIDTH)
        skin = cv2.remap(self._atlas, in_atlas, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        rgb = shade(skin, lighting)

        look, drop = np.append(self._gaze[index], 0), jaw * np.array([0, 1, -JAW_SWING])
        sprites = zip((0, 1, 2, 2), (*self._eyes, *self._jaws), (look, look, drop, 0 * drop), strict=True)
        for opening, sprite, shift in sprites:
            axes = self._on_head((self._sockets[opening] + shift + _SPRITE_AXES).T, index)
            row, columns = _OPENINGS[opening]
            edges = np.ascontiguousarray(pixels[:2, row : row + 2, columns])
            reveal(rgb, edges, sprite, cv2.getAffineTransform(axes, _SPRITE_PX), exposure)

        noise = _NOISE[self._noise_starts[index] :][: rgb.size].reshape(rgb.shape)
        return cv2.addWeighted(rgb, 1, noise, self._noise, -128 * self._noise, dst=rgb)

    def irises(self, index: int) -> FloatArray:
        """The centres (2, 2) of a drawn person's right iris and the left."""
        x, y = self._gaze[index]
        return self._on_head((self._sockets[:2] + np.array([x, y + IRIS_Y, 0])).T, index)

    def gaze_angles(self) -> FloatArray:
        """The line of sight on each frame in radians, to the picture's right and down."""
        across = (self._gaze + np.array([0, IRIS_Y])) / _EYEBALL
        ahead = np.sqrt(np.maximum(1 - (across**2).sum(axis=1), 0))
        lines = np.einsum("fij,fj->fi", self._rotations, np.column_stack([across, ahead]))
        return np.arctan2(lines[:, :2], lines[:, 2:])

    def flow(self, index: int) -> FloatArray:
        """How far the skin at each pixel of the first frame has moved by this one, shape (490, 640, 2).

        Skin that has since been hidden keeps its flow. The eyeballs are not skin, and are NaN.
        """
        first, later = (self._projected(self._turned(self._moved(at).sheet, at), at) for at in (0, index))
        flow, _ = rasterise(first, np.tile(later[:2] - first[:2], (2, 1, 1)), HEIGHT, WIDTH)
        for row, columns in _OPENINGS[:2]:
            rim = np.hstack([first[:2, row, columns], first[:2, row + 1, columns[::-1]]]).T
            cv2.fillPoly(flow, [np.rint(rim).astype(np.int32)], (np.nan, np.nan))
        return flow

    def truth(self) -> dict[str, NDArray[Any]]:
        """The arrays of the truth file, which docs/phantom.md describes."""
        points, head_still = np.empty((2, len(self), *anatomy.POINTS.shape), np.float32)
        for index in range(len(self)):
            sheet = self._moved(index).sheet
            places = np.array([map_coordinates(plane, anatomy.POINTS_IN_GRID, order=1) for plane in sheet])
            points[index], head_still[index] = self._on_head(places, index), self._on_head(places, 0)
        sides = self._levels
        truth = {
            "points": points,
            "head_still": head_still,
            "units": np.array(UNITS),
            "levels": sides.max(axis=1),
            "right_levels": sides[:, 0],
            "left_levels": sides[:, 1],
            "turn_degrees": self._turn.astype(np.float32),
        }
        if self._script["kind"] == "stream":
            truth["events"] = timeline.events(truth["levels"])
        return truth


def write_sequence(script: Script, video: Path, truth: Path) -> None:
    """Write a script's H.264 video and its truth. The same script gives the same bytes."""
    take = Take(script)
    write_video(video, take)
    stored.save(truth, "phantom-truth", TRUTH_VERSION, take.truth(), script=script)


def write_video(path: Path, pictures: Iterable[Image], width: int = WIDTH) -> None:
    with replacing(path) as partial, av.open(partial, "w", "mp4", {"fflags": "+bitexact"}) as container:
        stream = container.add_stream("libx264", RATE, dict(_X264))
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = width, HEIGHT, "yuv420p"
        for rgb in pictures:
            planes: Image = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())
