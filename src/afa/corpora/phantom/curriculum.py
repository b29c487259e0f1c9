"""The takes that the shipped unit model learns from: short, crowded, and far more varied than a study's."""

import numpy as np
from numpy.random import Generator

from afa.corpora.phantom.plan import Action, PhantomSettings, Script, action_of, plan

SEED = 7  # not a study's default, so the default phantom's people are strangers to the model
_SHARES = {"mixtures": 6, "displays": 2, "single": 1, "speech": 1}  # of one person
_CHAINED = 3  # expressions in a take, each fading into the next
_STEP = 5  # frames from one to the next


def curriculum(people: int) -> list[list[Script]]:
    """Each person's scripts. All start at rest, and none has a `facs` code: only the levels count."""
    rng = np.random.default_rng(SEED)
    plans = [
        plan(PhantomSettings(seed=SEED, people=people, sequences=share * people, kind=kind, frames=14))  # type: ignore[arg-type]
        for kind, share in _SHARES.items()
    ]
    lessons = []
    for person in range(people):
        *expressions, speech = (
            script
            for scripts, share in zip(plans, _SHARES.values(), strict=True)
            for script in scripts[share * person :][:share]
        )
        order = rng.permutation(len(expressions)).reshape(-1, _CHAINED)
        takes = [*(_chain([expressions[at] for at in row], rng) for row in order), speech]
        manner = rng.uniform(-0.2, 1.3)
        lessons.append(
            [
                take
                | _circumstances(rng)
                | {"sequence": f"{take['subject']}_{at}", "facs": "", "manner": manner}
                for at, take in enumerate(takes, 1)
            ]
        )
    return lessons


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
        actions.append(action_of(45, 1, 1, rng.uniform(1, frames - 2), 2, 0.5, 3))
    return scripts[0] | {"frames": frames, "actions": actions}


def _circumstances(rng: Generator) -> Script:
    return {
        "turn_degrees": rng.choice([4.0, 8.0, 16.0, 26.0], p=[0.35, 0.25, 0.2, 0.2]),
        "canthus_px": rng.uniform(50, 72) if rng.random() < 0.7 else rng.uniform(22, 50),
        "glancing": rng.choice([1.0, 2.0, 3.5]),
    }
