"""The takes that the shipped unit model learns from: short, crowded, and far more varied than a study's."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from afa.corpora.phantom.plan import SKIN_TONES, Action, PhantomSettings, Script, action_of, plan

SEED = 1000  # not a study's default, so the default phantom's people are strangers to the model
_SHARES = {"mixtures": 4, "displays": 1, "single": 1}  # expressions of one person
_SPEAKERS = 3  # one person in so many also speaks
_TURNS = 36  # a plan so long has every display and every unit
_CHAINED = 3  # expressions in a take, each fading into the next
_STEP = 5  # frames from one to the next


def curriculum(person: int, photograph: Path | None = None) -> list[Script]:
    """The scripts of one person, who is drawn unless a `photograph` shows them at rest.

    All start at rest, and none has a `facs` code: only the levels count.
    """
    rng = np.random.default_rng([SEED, person])

    def some(kind: str, count: int) -> list[Script]:
        # Displays and single units take turns, so each person starts elsewhere in a longer plan.
        settings = {"seed": SEED + person, "people": 1, "sequences": _TURNS, "kind": kind, "frames": 14}
        scripts = plan(PhantomSettings.model_validate(settings))
        return [scripts[at] for at in rng.choice(_TURNS, count, replace=False)]

    expressions = [script for kind, count in _SHARES.items() for script in some(kind, count)]
    order = rng.permutation(len(expressions)).reshape(-1, _CHAINED)
    takes = [_chain([expressions[at] for at in row], rng) for row in order]
    takes += some("speech", 1) * (person % _SPEAKERS == 0)
    looks: Script = {"seed": takes[0]["person"]["seed"]}
    looks |= (
        {"photograph": str(photograph)} if photograph else {"skin_tone": SKIN_TONES[person % len(SKIN_TONES)]}
    )
    own = {"person": looks, "facs": "", "manner": rng.uniform(-0.2, 1.3)}
    return [take | _circumstances(rng) | own for take in takes]


def _chain(scripts: list[Script], rng: Generator) -> Script:
    frames = _STEP * len(scripts) + 1
    actions: list[Action] = []
    for at, script in enumerate(scripts):
        own = {action["unit"]: action for action in script["actions"] if action["unit"] != 45}
        if 24 in own and rng.random() < 0.5:  # pressed lips are often tightened too
            own[23] = own[24] | {"unit": 23}
        for unit, action in own.items():
            # The lips part first and close last, since nothing else can open them.
            lag = 0 if unit == 25 else rng.uniform(0, 0.7)
            timing = {
                "start": _STEP * at + 0.3 + lag,
                "rise": _STEP - 1,
                "hold": 1.4 - 2 * lag,
                "fall": _STEP - 1,
            }
            actions.append(action | timing)
    if rng.random() < 0.5:
        sides = ((1, 1), (1, 1), (1, 0), (0, 1))[rng.integers(4)]  # blinks and winks
        actions.append(action_of(45, *sides, rng.uniform(1, frames - 2), 2, 0.5, 3))
    return scripts[0] | {"frames": frames, "actions": actions}


def _circumstances(rng: Generator) -> Script:
    return {
        "turn_degrees": rng.choice([4.0, 8.0, 16.0, 26.0], p=[0.35, 0.25, 0.2, 0.2]),
        "canthus_px": rng.uniform(50, 72) if rng.random() < 0.7 else rng.uniform(22, 50),
        "glancing": rng.choice([1.0, 2.0, 3.5]),
    }
