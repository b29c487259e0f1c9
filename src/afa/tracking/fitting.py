"""The schedules by which a template is fitted: onward from the last frame, and home to the reference."""

from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.tracking.crop import Crop
from afa.tracking.matching import shift_step
from afa.tracking.template import Springs, Stage, Template

# docs/tracker.md says how these and the other constants of the fit were chosen.
ONWARD_COARSE = Stage(3, 0.0, 100.0, 30.0)
ONWARD = Stage(2, 0.0, 20.0, 24.0)
# Against the reference, by how far from it the nodes may start.
NEAR = [Stage(0, 10.0, 6.0, 6.5)]
USUAL = [Stage(1, 11.0, 20.0, 8.0), *NEAR]
FAR = [Stage(2, 5.0, 20.0, 12.0), Stage(1, 10.0, 10.0, 8.0), *USUAL]
JUDGED_LEVEL = 1
SHIFT_STEPS, ONWARD_STEPS = 8, 4  # at most
SHIFT_DONE_PX, ONWARD_DONE_PX = 1.0, 2.5


class Fit(NamedTuple):
    """The template laid on one frame."""

    crop: Crop
    nodes: FloatArray  # in the crop
    grey: FloatArray  # at the samples of JUDGED_LEVEL
    likeness: FloatArray  # of each part to the reference


def shifted(template: Template, last: Fit, crop: Crop, nodes: FloatArray) -> FloatArray:
    """Follow the whole face's shift since the last frame."""
    coarse = template.appearance(last.crop, last.nodes, ONWARD_COARSE.level)
    for _ in range(SHIFT_STEPS):
        grey = template.grey(crop, nodes, ONWARD_COARSE.level)
        shift = shift_step(grey, coarse, ONWARD_COARSE.scale) * 2**ONWARD_COARSE.level
        nodes = nodes + shift
        if abs(shift[0]) + abs(shift[1]) < SHIFT_DONE_PX:
            break
    return nodes


def deformed(template: Template, last: Fit, crop: Crop, nodes: FloatArray) -> FloatArray:
    """Follow each node's movement since the last frame. The steps go on only while they are large."""
    finer = template.appearance(last.crop, last.nodes, ONWARD.level)
    for count in range(ONWARD_STEPS):
        if count == 1:
            coarse = template.appearance(last.crop, last.nodes, ONWARD_COARSE.level)
            nodes = nodes + template.step(crop, nodes, ONWARD_COARSE, coarse)
        step = template.step(crop, nodes, ONWARD, finer)
        nodes = nodes + step
        if np.abs(step).max() < ONWARD_DONE_PX:
            break
    return nodes


def home(template: Template, crop: Crop, nodes: FloatArray, springs: Springs, stages: list[Stage]) -> Fit:
    """Match the reference itself, so that no error outlives its frame."""
    for stage in stages:
        nodes = nodes + template.step(crop, nodes, stage, springs=springs)
    return judge(template, crop, nodes)


def afresh(template: Template, crop: Crop, guess: FloatArray) -> Fit:
    """Match the reference from a rough guess, with no last frame to go by."""
    return home(template, crop, guess, Springs(guess, np.full(len(guess), 0.5, np.float32)), FAR)


def judge(template: Template, crop: Crop, nodes: FloatArray) -> Fit:
    grey, remembered = template.grey(crop, nodes, JUDGED_LEVEL), template.reference[JUDGED_LEVEL].grey
    return Fit(
        crop, nodes, grey, template.correlation(grey, remembered, JUDGED_LEVEL, template.usable(crop, nodes))
    )
