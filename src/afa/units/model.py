"""The unit model: it takes a face's evidence and its baseline, and gives grades.

One picture shows real skin, teeth and held expressions, but takes a build for an action. Movement from rest
shows faint actions, sides and onsets, but needs rest. The two are weighed as logits.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from afa.arrays import BoolArray, FloatArray
from afa.tracking.topology import PARTS
from afa.units.baseline import Baseline
from afa.units.evidence import Evidence
from afa.units.heads import PART_OF_UNIT, Heads, Seen, alike, evened_sides, inputs_of
from afa.units.movement import describe
from afa.units.movement_model import REGIONS, Network
from afa.units.scale import LIDS, MAXIMUM, SIDED, TRACE, UNITS, column, mean_of_sides
from afa.units.tuning import Cues, Tuning, graded

# Set on the training portraits. A logit above the first is a unit, and above the second a hidden part.
_PRESENT, _HIDDEN = -0.3, -2.2
# Set on the real clips and the rendered yardstick.
_KNOWN_REST = 1.2  # logits that a unit gains once a build can be told from it
# A resting logit beyond any build.
_HELD = 1 + np.array([{5: np.inf, 25: 4, 26: 4}.get(unit, 0) for unit in UNITS])
_HALF_TRUST = 0.02  # by which a part's likeness falls short of 1, where movement and picture count the same
_LEAST_MOVEMENT, _NOISES = 0.8, 1.3  # a grade of movement that shows a unit, and the noises added to it
_PER_GRADE = 5  # logits for each grade of movement, where it is trusted; 1 where it is not

# Lowered lids look much like closed ones, so a closure takes more logits than another unit.
_STRICTER = 1.5 * np.isin(UNITS, LIDS)

_LOST = 2  # logits for a part being hidden, if the tracker has lost it
ONE_SIDED_DEGREES = 45  # of yaw, beyond which the far side of the face is not graded
_TRACKED_PART = [[PARTS.index(part) for part in (eye, eye, "mouth")] for eye in ("right_eye", "left_eye")]
_PLAIN_TO_SEE = np.isin(UNITS, (26, 27, 43))  # the picture shows these better than the nodes do


@dataclass(frozen=True)
class UnitModel:
    units: tuple[int, ...]  # those that it has learned
    networks: dict[str, Network]  # of movement, by region
    heads: Heads | None  # without them it has only movement
    tunings: Mapping[int, Tuning] = frozendict()  # by unit, from a lab's codes

    def hidden(self, face: Evidence) -> BoolArray:
        """Shape (frames, right and left, `COVERABLE`)."""
        return self._hidden(face, self._seen(face.channels["picture"]))

    def grade(self, face: Evidence, baseline: Baseline | None) -> FloatArray:
        """Shape (frames, right and left, `UNITS`), with NaN for a hidden part or a unit that it lacks.

        One frame cannot tell a blink from closed eyes, so 43 and 45 are equal until they are postprocessed.
        """
        grades = self.grades_from(self.cues(face, baseline))
        is_far = face.track.view[:, 0, 2, None] * [1, -1] > np.sin(np.radians(ONE_SIDED_DEGREES))
        grades[is_far[..., None] & np.isin(UNITS, SIDED)] = np.nan
        return grades

    def grades_from(self, cues: Cues) -> FloatArray:
        grades = graded(cues.logit, cues.size)
        for unit, tuning in self.tunings.items():
            grades[..., column(unit)] = tuning.grades(cues, unit)
        grades = np.where(np.isnan(cues.shown), cues.moved, grades)
        grades[..., column(45)] = grades[..., column(43)]
        grades[..., ~np.isin(UNITS, self.units)] = np.nan
        return grades

    def cues(self, face: Evidence, baseline: Baseline | None) -> Cues:
        seen = self._seen(channel := face.channels["picture"])
        hidden = self._hidden(face, seen)[..., PART_OF_UNIT]
        shown = evened_sides(np.where(hidden, np.nan, seen.presence)) - _STRICTER
        moved = np.where(hidden, np.nan, self._moved(face, baseline))
        resting = self._resting(baseline)
        noise = baseline.noise if baseline else 0
        likeness = face.track.part_confidence[:, _TRACKED_PART][..., PART_OF_UNIT]
        for name, rest in baseline.regions.items() if baseline else ():
            likeness[..., list(map(column, REGIONS[name].units))] *= not rest.is_borrowed
        joined = _joined(shown, mean_of_sides(seen.grade), resting, moved, noise, likeness)
        return Cues(*joined, shown, moved, np.nan_to_num(inputs_of(channel)).mean(axis=1))

    def _seen(self, channel: FloatArray) -> Seen:
        if self.heads:
            return self.heads.read(channel)
        return Seen(*(np.full((len(channel), 2, size), np.nan) for size in (len(UNITS), len(UNITS), 3)))

    def _hidden(self, face: Evidence, seen: Seen) -> BoolArray:
        lost = face.track.part_confidence[:, _TRACKED_PART] <= 0
        return np.where(np.isnan(seen.hidden), lost, alike(seen.hidden) + _LOST * lost > _HIDDEN)

    def _moved(self, face: Evidence, baseline: Baseline | None) -> FloatArray:
        moved = np.full((len(face.track.frames), 2, len(UNITS)), np.nan, np.float32)
        described = describe(face)
        if not baseline:
            return moved
        for name, rest in baseline.regions.items():
            # Without the picture, movement from a face that acts would be wrong by that action.
            if name in self.networks and (self.heads or baseline.is_named or not rest.acting):
                moved = np.fmax(moved, self.networks[name].sides(REGIONS[name], described - rest.description))
        return moved

    def _resting(self, baseline: Baseline | None) -> FloatArray:
        """The logits (right and left, units) of the resting face itself."""
        logits = np.full((2, len(UNITS)), np.nan, np.float32)
        for name, rest in baseline.regions.items() if baseline else ():
            own = list(map(column, REGIONS[name].units))
            logits[:, own] = evened_sides(self._seen(rest.picture[None]).presence)[0][:, own]
        return logits


def _joined(
    shown: FloatArray,
    size: FloatArray,
    resting: FloatArray,
    moved: FloatArray,
    noise: FloatArray | float,
    likeness: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Logits and sizes, from the picture's, the logits at rest, and the grades of movement from there.

    Movement decides while the template explains the picture. Furrows, teeth and grimaces spoil that, and are
    just what the picture shows well.
    """
    held = np.nan_to_num((resting - _HELD) / 2).clip(0, 1)
    logit, at_rest = shown - _PRESENT + _KNOWN_REST * np.isfinite(resting), resting - _PRESENT + _KNOWN_REST
    logit -= (1 - held) * np.nan_to_num(at_rest).clip(0)  # the build
    beyond = np.nan_to_num(moved - _LEAST_MOVEMENT - _NOISES * noise)
    trust = (1 - held) * (np.isfinite(moved) & ~_PLAIN_TO_SEE) / (1 + ((1 - likeness) / _HALF_TRUST) ** 2)
    logit = (1 - trust) * (logit + beyond.clip(max=2)) + trust * _PER_GRADE * beyond
    size = np.clip(size + trust * np.nan_to_num(moved - size), TRACE, MAXIMUM)
    return logit, size
