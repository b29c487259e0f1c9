"""Watching for faces that are not yet tracked, without searching every frame whole."""

import cv2
import numpy as np

from afa.arrays import FloatArray
from afa.face.detection import Square, tile_levels
from afa.face.mesh import faces_in, square_around
from afa.media.frames import Frame

LEVELS = 3  # of tiles, which find a face down to about a thirtieth of the picture's width
GLANCE_FRAMES = 8  # between comparisons of the thumbnail, while some face is tracked
ROUTINE_FRAMES = 120  # between searches of one tile, while nothing much changes
_TILE_FRAMES = 4  # between searches of a smaller tile, while nobody is tracked
URGENT_SHARE = 0.06  # of a tile, which has changed outside the known faces: it is searched at once
CUT_SHARE = 0.4  # of the picture, between two glances: every tile is searched
_CUT_FRAMES = 30  # between such searches at least: a panning camera is one long cut
_CHANGE_GREY = 20  # well above sensor noise
_THUMBNAIL_PX = 96
_FILLING = 1.0  # a face whose square is this share of the picture leaves no room for another
_AGEING = 2e-4  # per frame, so that every tile has its turn


class FaceSearch:
    """Searches the tile that has changed most since it was last searched."""

    def __init__(self, frame: Frame) -> None:
        self.size = frame.size
        self._levels = list(tile_levels(*frame.size, LEVELS))
        self._tiles = [tile for level in self._levels for tile in level]
        self._scale = _THUMBNAIL_PX / max(frame.size)
        self._thumbnail = self._shrunk(frame)
        self._regions = np.zeros((len(self._tiles), *self._thumbnail.shape), bool)
        for region, tile in zip(self._regions, self._tiles, strict=True):
            region[self._cells(tile)] = True
        # A small tile counts as one of half the side: swaying hair fills as much of it as a face would.
        areas = self._regions.sum(axis=(1, 2))
        self._areas = np.maximum(areas, areas[:3].min()) + 1
        self._searched_as = np.repeat(self._thumbnail[None], len(self._tiles), axis=0)
        self._searched_at = np.zeros(len(self._tiles), int)
        self._cut_at = -_CUT_FRAMES

    def new_faces(self, frame: Frame, known: list[Square]) -> list[FloatArray]:
        """The meshes of any faces but the `known`, if this frame is one to search."""
        if not self._searched_at.any():
            return self._search_all(frame, known)
        before, self._thumbnail = self._thumbnail, self._shrunk(frame)
        elsewhere = np.ones(before.shape, bool)
        for square in known:
            elsewhere[self._cells(square)] = False
        cut = ((np.abs(self._thumbnail - before) > _CHANGE_GREY) & elsewhere).mean() > CUT_SHARE
        if cut and frame.number - self._cut_at >= _CUT_FRAMES:
            self._cut_at = frame.number
            return self._search_all(frame, known)
        changed = (np.abs(self._thumbnail - self._searched_as) > _CHANGE_GREY) & self._regions & elsewhere
        shares = np.array([np.count_nonzero(cells) for cells in changed]) / self._areas
        idle = frame.number - self._searched_at
        if shares.max() < URGENT_SHARE and idle.min() < (ROUTINE_FRAMES if known else GLANCE_FRAMES):
            return []
        chosen = [int(np.argmax(shares + _AGEING * idle))]
        if not known and chosen != [0]:  # most faces are found in the whole picture
            chosen = [0] if frame.number % _TILE_FRAMES else [0, *chosen]
        self._searched_as[chosen], self._searched_at[chosen] = self._thumbnail, frame.number
        return _faces_in(frame, [[self._tiles[at]] for at in chosen], known)

    def _search_all(self, frame: Frame, known: list[Square]) -> list[FloatArray]:
        self._searched_as[:], self._searched_at[:] = self._thumbnail, frame.number
        return _faces_in(frame, self._levels, known)

    def _shrunk(self, frame: Frame) -> FloatArray:
        luma, to_picture = frame.luma()
        size = np.ceil(np.array(self.size) * self._scale).astype(int)
        small = cv2.warpAffine(
            luma, 2 * self._scale * to_picture[:2], 2 * size, borderMode=cv2.BORDER_REPLICATE
        )
        return cv2.resize(small, size, interpolation=cv2.INTER_AREA).astype(np.int16)

    def _cells(self, square: Square) -> tuple[slice, slice]:
        low, high = (
            np.maximum((square.centre + side * square.side / 2) * self._scale, 0) for side in (-1, 1)
        )
        return slice(int(low[1]), int(high[1]) + 1), slice(int(low[0]), int(high[0]) + 1)


def all_faces(frame: Frame) -> list[FloatArray]:
    return _faces_in(frame, list(tile_levels(*frame.size, LEVELS)), [])


def _faces_in(frame: Frame, levels: list[list[Square]], known: list[Square]) -> list[FloatArray]:
    meshes: list[FloatArray] = []
    for tiles in levels:
        if meshes and square_around(meshes[0]).side > _FILLING * max(frame.size):
            break
        meshes += faces_in(frame.rgb(), tiles, [*known, *map(square_around, meshes)])
    return sorted(meshes, key=lambda mesh: -square_around(mesh).side)
