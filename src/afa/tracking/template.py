"""A face's template, and one step of fitting it to a crop."""

from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.tracking import banded
from afa.tracking.crop import Crop, in_picture
from afa.tracking.elasticity import add_prior, add_springs, make_skin
from afa.tracking.matching import add_data_term, correlations, residuals
from afa.tracking.samples import Appearance, choose_samples, read_appearance, read_grey
from afa.tracking.topology import PART_OF_NODE, PARTS, TRIANGLES

_PART_OF_TRIANGLE = (PART_OF_NODE[TRIANGLES, None] == np.arange(len(PARTS))).mean(axis=1, dtype=np.float32)


class Stage(NamedTuple):
    """The settings of one Gauss-Newton step."""

    level: int
    prior: float
    damping: float
    scale: float  # of the Cauchy loss, in grey levels


class Springs(NamedTuple):
    anchors: FloatArray
    stiffness: FloatArray  # one for each node; 0 leaves it free


class Template:
    """The look and the 3-D shape of a face in its reference frame."""

    def __init__(self, crop: Crop, shape: FloatArray) -> None:
        self.nodes = np.ascontiguousarray(shape[:, :2], np.float32)
        self._learned = in_picture(crop.to_picture, crop.picture_size, self.nodes, TRIANGLES)
        self.skin = make_skin(shape)
        self.samples = [choose_samples(image, self.nodes, level) for level, image in enumerate(crop.pyramid)]
        self.reference = [self.appearance(crop, self.nodes, level) for level in range(len(crop.pyramid))]

    def appearance(self, crop: Crop, nodes: FloatArray, level: int) -> Appearance:
        return read_appearance(crop.pyramid[level], nodes, TRIANGLES, self.samples[level])

    def grey(self, crop: Crop, nodes: FloatArray, level: int) -> FloatArray:
        return read_grey(crop.pyramid[level], nodes, TRIANGLES, self.samples[level], 0.0, 0.0)

    def step(
        self,
        crop: Crop,
        nodes: FloatArray,
        stage: Stage,
        known: Appearance | None = None,
        springs: Springs | None = None,
    ) -> FloatArray:
        """How to move the nodes so that they better match `known`, or else the reference."""
        samples, known = self.samples[stage.level], known or self.reference[stage.level]
        band, force = banded.empty_system()
        residual = residuals(self.grey(crop, nodes, stage.level), known, TRIANGLES, samples, stage.scale)
        add_data_term(
            band, force, residual, known, nodes, TRIANGLES, samples, self.usable(crop, nodes), stage.scale
        )
        add_prior(band, force, self.skin, nodes, stage.prior, stage.damping)
        add_springs(band, force, nodes, *(springs or (nodes, np.zeros(len(nodes), np.float32))))
        return banded.solve(band, force)

    def correlation(
        self, one: FloatArray, other: FloatArray, level: int, usable: FloatArray | None = None
    ) -> FloatArray:
        """For each of `PARTS`, how alike two readings of a level's samples are within their triangles."""
        membership = _PART_OF_TRIANGLE if usable is None else _PART_OF_TRIANGLE * usable[:, None]
        return correlations(one, other, self.samples[level].starts, membership)

    def usable(self, crop: Crop, nodes: FloatArray) -> FloatArray:
        """1 for each triangle that is in the picture, and was in the reference frame's."""
        return self._learned * in_picture(crop.to_picture, crop.picture_size, nodes, TRIANGLES)
