"""Rendered faces to learn from: the phantom's takes, measured as any recording is, with their true levels."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from afa.arrays import FloatArray
from afa.coding.measuring import measure_person
from afa.corpora.phantom import plan
from afa.corpora.phantom.curriculum import curriculum
from afa.corpora.phantom.render import Take, write_sequence
from afa.corpora.phantom.timeline import muscle_levels
from afa.errors import InputError
from afa.media.frames import Frame, read_frames
from afa.tracking.track import ROUGH
from afa.training.portraits import Still, cropped
from afa.units.evidence import Evidence
from afa.units.movement import describe
from afa.units.scale import COVERABLE, TRACE, column, grades_of_levels

_STILLS = [5, 10, 15]  # the frames of a take on which its expressions peak


class Movements(NamedTuple):
    features: FloatArray  # from rest
    grades: FloatArray  # (frames, right and left, units)


def examples_of(person: int, photograph: Path | None) -> tuple[list[Movements], list[Still]]:
    """One person's takes, rendered and measured. Some are also played backwards, to start in mid-action."""
    takes, stills = [], list[Still]()
    with tempfile.TemporaryDirectory() as scratch:
        video = Path(scratch, "take.mp4")
        for at, script in enumerate(curriculum(person, photograph)):
            try:
                write_sequence(script, video, video.with_suffix(".npz"))
                frames = list(read_frames([video]))
                forwards = _measured(frames)
                backwards = _measured(frames[::-1]) if (at + person) % 3 == 0 else None
            except InputError:  # the detector missed a small or contorted face
                continue
            grades = grades_of_levels(plan.UNITS, *muscle_levels(script).swapaxes(0, 1))
            grades[..., column(43)] = np.fmax(grades[..., column(43)], grades[..., column(45)])
            takes.append((grades, forwards, backwards))
            closest = int(grades[..., column(45)].max(axis=1).argmax())  # a blink, or else rest
            rows = sorted({closest, *(row for row in _STILLS if row < len(frames))})
            irises = Take(script).irises if photograph is None else lambda _: np.full((2, 2), np.nan)
            stills += [
                _still(frames[row], forwards.track.nodes[row], irises(row), grades[row])
                for row in rows
                if forwards.track.part_confidence[row].min() > ROUGH
            ]
    return list(_movements(takes)), stills


def _measured(frames: list[Frame]) -> Evidence:
    return measure_person(frames, unread=["picture"]).whole  # its networks are what is being made


def _still(frame: Frame, nodes: FloatArray, irises: FloatArray, grades: FloatArray) -> Still:
    """One picture cannot show a trace for certain, so a faint unit is doubtful."""
    presence = (grades - TRACE / 2) / 2
    presence[:, column(25)] = grades[:, column(25)] - TRACE / 2
    presence[:, column(43)] = (grades[:, column(43)] - 2.5) / 2
    presence[:, column(26)] *= grades[:, column(27)] < 2
    return Still(*cropped(frame, nodes, irises), grades, presence.clip(0, 1), np.zeros(len(COVERABLE)))


def _movements(takes: list[tuple[FloatArray, Evidence, Evidence | None]]) -> Iterator[Movements]:
    """Each take in the ways that recordings come: from rest, from mid-action, and with another neutral."""
    for at, (grades, forwards, backwards) in enumerate(takes):
        described = describe(forwards)
        changing = 1 + np.flatnonzero(np.abs(np.diff(grades, axis=0)).max(axis=(1, 2)) > 0.05)
        yield Movements(described[changing] - described[0], grades[changing])
        if backwards:
            described = describe(backwards)[::-1]
            yield Movements(described[changing[::-2]] - described[0], grades[changing[::-2]])
        other, reference = takes[at - 1][1], (backwards or forwards).track.reference
        neutral = describe(other._replace(track=replace(other.track, reference=reference)))[0]
        yield Movements(described[[0, -1]] - neutral, grades[[0, -1]])
