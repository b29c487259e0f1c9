"""Who appears in the phantom and what they do: one script of plain values for each sequence."""

import hashlib
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, ConfigDict, Field, model_validator

from afa.errors import InputError
from afa.facs.notation import format_units, units_of
lazy from afa.media.frames import pictures_in  # brings OpenCV and PyAV, which planning otherwise does without

Script = dict[str, Any]
Action = dict[str, float]  # a unit, its peak on each side, and its start, rise, hold and fall in frames

UNITS = (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 16, 17, 18, 20, 23, 24, 25, 26, 27, 28, 43, 45)
SIDED = (1, 2, 6, 10, 12, 14, 15, 20)  # the units that may act on one side only
TRACE = 0.2  # the level from which a unit is present
SKIN_TONES = ("light", "medium", "dark")

# Paper A's mouth classes, each with the company it keeps in posed emotion and with its possible extra units.
_DISPLAYS = (
    ("27", ("1+2+5", "1+2", "1+2+5", "5"), (16, 10)),
    ("12", ("6", "", "6", ""), (14,)),
    ("15+17", ("1+4", "4", "1+4", ""), (14, 10)),
    ("9+17", ("4+7", "7", "4", ""), (10, 25)),
    ("20+25", ("1+4+5", "1+4", "1+2+5", "4"), (16, 26)),
    ("12+25", ("", "6", "", "6"), (26, 16, 10)),
    ("17+23+24", ("4+7", "4", "7", "4+5"), (14, 10)),
    ("26", ("1+2", "", "1+2+5", "1+4"), (16, 10)),
    ("25", ("", "1+4+7", "6", "7"), (16, 10)),
)
_MOODS = ("12", "4", "1+2", "6+12", "1+4", "4+7+10", "1+2+12", "4+9")
# Units that pull against each other, so that a mixture has at most one of each set.
_EXCLUSIVE = (
    *({26, 27}, {5, 43}, {5, 6}, {12, 15}, {16, 17}, {17, 27}, {24, 28}),
    *({closing, unit} for closing in (24, 28) for unit in (16, 25, 26, 27)),
    *({18, unit} for unit in (12, 14, 20, 24, 27, 28)),
)
_FRAMES = {"displays": 20, "single": 20, "mixtures": 20, "speech": 90, "stream": 900}


class PhantomSettings(BaseModel):
    """What the phantom contains. The defaults give a corpus of the size and form of paper A's."""

    # A default of 5 becomes 5.0, as when it is typed; else one study would have two digests.
    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)

    seed: int = Field(default=0, ge=0, description="Decides the people and all that they do.")
    people: int = Field(default=100, ge=1, description="How many people appear.")
    sequences: int = Field(default=504, ge=1, description="How many sequences they share, evenly.")
    kind: Literal["displays", "single", "mixtures", "speech", "stream"] = Field(
        default="displays",
        description="The paper's displays, units alone, random mixtures, speech, or continuous takes.",
    )
    portraits: str | None = Field(
        default=None, description="A folder of frontal, neutral photographs to use instead of drawn faces."
    )
    frames: int | None = Field(
        default=None, ge=8, description="Mean length of a sequence: 20, or 90 for speech, 900 for a stream."
    )
    turn_degrees: float = Field(
        default=5, ge=0, le=30, description="The largest yaw. Pitch reaches 0.8 of it, and roll 0.6."
    )
    canthus_px: float = Field(
        default=64, ge=20, le=80, description="Mean distance between the inner eye corners, in pixels."
    )
    noise: float = Field(default=2, ge=0, le=16, description="Mean SD of sensor noise, in grey levels.")

    @model_validator(mode="after")
    def _everyone_appears(self) -> PhantomSettings:
        if self.sequences < self.people:
            raise ValueError(f"{self.people} people cannot all appear in {self.sequences} sequences")
        return self


def plan(settings: PhantomSettings) -> list[Script]:
    """One script for each sequence, person by person. A script alone determines its pixels."""
    people = _people(settings)
    rng = np.random.default_rng([settings.seed, list(_FRAMES).index(settings.kind)])
    length = settings.frames or _FRAMES[settings.kind]
    scripts = []
    for number, share in enumerate(np.array_split(np.arange(settings.sequences), settings.people)):
        subject = f"P{number + 1:03}"
        person, traits = people[number]
        for take, index in enumerate(share.tolist(), start=1):
            frames = length if settings.kind == "stream" else round(length * rng.uniform(0.75, 1.25))
            units, actions = _performance(settings.kind, index, frames, rng)
            scripts.append(
                {
                    "sequence": f"{subject}_{take:03}",
                    "subject": subject,
                    "facs": format_units(frozenset(units)),
                    "traits": dict(traits),
                    "person": dict(person),
                    "seed": int(rng.integers(2**31)),
                    "frames": frames,
                    "actions": actions,
                    **settings.model_dump(include={"kind", "turn_degrees", "canthus_px", "noise"}),
                }
            )
    return scripts


def _people(settings: PhantomSettings) -> list[tuple[dict[str, Any], dict[str, str]]]:
    """For each person, what `render` needs to make the portrait, and the traits to report."""
    seeds = np.random.default_rng(settings.seed).integers(2**31, size=settings.people).tolist()
    if settings.portraits is None:
        tones = [SKIN_TONES[number % len(SKIN_TONES)] for number in range(settings.people)]
        return [({"seed": s, "skin_tone": t}, {"skin_tone": t}) for s, t in zip(seeds, tones, strict=True)]
    folder = Path(settings.portraits).resolve()
    if not folder.is_dir():
        raise InputError(f"{folder}: `portraits` must be a folder of photographs")

    paths = pictures_in(folder)
    if len(paths) < settings.people:
        raise InputError(f"{folder} holds {len(paths)} portraits, but `people` is {settings.people}")
    return [
        # The hash makes the script change when the picture does.
        ({"seed": seed, "photograph": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}, {})
        for seed, path in zip(seeds, paths, strict=False)
    ]


def _performance(kind: str, index: int, frames: int, rng: Generator) -> tuple[set[int], list[Action]]:
    """The coded units of the sequence, and every action in it, coded or not."""
    if kind == "speech":
        # Half of the takes are spoken through an expression.
        mood = set(units_of(_MOODS[index // 2 % len(_MOODS)])) if index % 2 else set()
        actions = _speech(frames, rng) + _expression(
            mood, 0.2 * frames, 0.2 * frames, frames, 1, rng, posed=False
        )
        units = {int(action["unit"]) for action in actions if max(action["right"], action["left"]) >= TRACE}
        return units, actions + _blinks(frames, rng)
    if kind == "stream":
        return _stream(frames, rng)
    if kind == "displays":
        units = _display(index, rng)
    else:
        units = _with_parted_lips({UNITS[index % len(UNITS)]}) if kind == "single" else _mixture(rng)
    start, rise = frames * rng.uniform(0.08, 0.2), frames * rng.uniform(0.4, 0.6)
    actions = _expression(units - {45}, start, rise, frames, 1, rng, posed=kind == "displays")
    if 45 in units:  # a code describes the last frame, so the sequence ends inside the blink
        actions.append(action_of(45, 1, 1, frames - 4, 3, 1, 5))
    return units, actions + _blinks(frames, rng)


def _display(index: int, rng: Generator) -> set[int]:
    """The classes take turns, so that a plan of any size covers them evenly."""
    turn, at = divmod(index, len(_DISPLAYS))
    mouth, company, extras = _DISPLAYS[at]
    units = set(units_of(f"{mouth}+{company[turn % len(company)]}"))
    if (turn + at) % 3 == 2:
        units.add(extras[rng.integers(len(extras))])
    return _with_parted_lips(units)


def _mixture(rng: Generator) -> set[int]:
    """Up to five units that can act together; sometimes none."""
    units: set[int] = set()
    for unit in rng.choice(UNITS[:-1], size=rng.integers(6), replace=False).tolist():
        if not any(pair <= units | {unit} for pair in _EXCLUSIVE):
            units.add(unit)
    if units & {9, 10, 12, 20} and not units & {24, 28} and rng.random() < 0.4:  # these often bare the teeth
        units.add(25)
    return _with_parted_lips(units)


def _with_parted_lips(units: set[int]) -> set[int]:
    return units | {25} if units & {16, 26, 27} else units


def action_of(unit: int, right: float, left: float, *timing: float) -> Action:
    keys = ("right", "left", "start", "rise", "hold", "fall")
    return {"unit": unit} | {k: round(float(v), 3) for k, v in zip(keys, (right, left, *timing), strict=True)}


def _expression(
    units: set[int], start: float, rise: float, hold: float, fall: float, rng: Generator, *, posed: bool
) -> list[Action]:
    """Units that act at about the same time, with two others below the threshold of coding."""
    actions = []
    effort = rng.random()
    side = rng.integers(2) if rng.random() < (0.03 if posed else 0.25) else None
    for unit in sorted(units):
        # A faint jaw stretch would be a jaw drop, and eyes barely lowered are not closed.
        least = {25: 0.5, 26: 0.45, 27: 0.65, 43: 0.6}.get(unit, 0.35 if posed else 0.25)
        peaks = [least + (1.05 - least) * (0.4 * effort + 0.6 * rng.random())] * 2
        if unit in SIDED and side is not None:
            peaks[side] = 0
        elif unit in SIDED:
            peaks[rng.integers(2)] *= rng.uniform(0.8, 1)
        # The lips part first and close last, since nothing else can open them.
        lag = 0 if unit == 25 else rise * rng.uniform(0, 0.2)
        actions.append(action_of(unit, peaks[0], peaks[1], start + lag, rise, hold - 2 * lag, fall))
    idle = [unit for unit in UNITS if unit not in units and unit not in (16, 25, 26, 27, 45)]
    for at in rng.permutation(len(idle))[:2]:
        level = rng.uniform(0, 0.7 * TRACE)
        actions.append(action_of(idle[at], level, level, start, rise, hold, fall))
    return actions


def _blinks(frames: int, rng: Generator) -> list[Action]:
    """About one blink in four seconds, never in the first or the last frame."""
    actions = []
    start = 1 + rng.exponential(110)
    while start < frames - 11:
        actions.append(action_of(45, 1, 1, start, rng.uniform(2, 3), 1, rng.uniform(3, 6)))
        start += 12 + rng.exponential(110)
    return actions


def _speech(frames: int, rng: Generator) -> list[Action]:
    """Four or five syllables a second, with the lips spread, rounded or lowered, and pauses."""
    actions = []
    start = rng.uniform(1, 2.5)
    while start < frames - 3:
        length = rng.uniform(5, 9)
        shape, most = ((20, 0.9 * TRACE), (18, 1), (16, 0.7))[rng.integers(3)]
        for unit, level in (
            (25, rng.uniform(0.5, 1)),
            (26, rng.uniform(0.05, 0.8)),
            (shape, most * rng.random()),
        ):
            actions.append(action_of(unit, level, level, start, 0.5 * length, 0.1 * length, 0.6 * length))
        start += length * (rng.uniform(0.7, 1.1) if rng.random() < 0.88 else 3)
    return actions


def _stream(frames: int, rng: Generator) -> tuple[set[int], list[Action]]:
    """Displays and mixtures that come and go, with rest between them."""
    coded: set[int] = set()
    actions = _blinks(frames, rng)
    start = rng.uniform(15, 45)
    while True:
        rise, hold, fall = rng.uniform((6, 12, 8), (16, 50, 22))
        if start + rise + hold + fall >= frames:
            return coded, actions
        units = _display(int(rng.integers(1000)), rng) if rng.random() < 0.5 else _mixture(rng)
        actions += _expression(units, start, rise, hold, fall, rng, posed=False)
        coded |= units
        start += rise + hold + fall + rng.uniform(15, 70)
