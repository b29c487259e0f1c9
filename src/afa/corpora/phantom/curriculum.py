"""The takes that the shipped unit model learns from: short, and far more varied than a study's."""

import numpy as np

from afa.corpora.phantom.plan import PhantomSettings, Script, plan

SEED = 7  # not a study's default, so the default phantom's people are strangers to the model
# Each kind's takes for one person, and their mean length. Many short takes teach more than a few long ones.
_TAKES = {"mixtures": (4, 9), "displays": (2, 9), "single": (1, 9), "speech": (1, 16)}


def curriculum(people: int, portraits: str | None = None) -> list[Script]:
    """Scripts, person by person. People differ in manner, and takes in size, noise and head movement."""
    rng = np.random.default_rng(SEED)
    manners = rng.uniform(-0.2, 1.3, people)
    scripts = []
    for kind, (takes, frames) in _TAKES.items():
        shared = {"seed": SEED, "people": people, "portraits": portraits}
        settings = PhantomSettings.model_validate(
            shared | {"kind": kind, "sequences": takes * people, "frames": frames}
        )
        for at, script in enumerate(plan(settings)):
            varied = {
                "sequence": f"{script['sequence']}_{kind}",
                "manner": manners[at // takes],
                "turn_degrees": rng.choice([4.0, 8.0, 16.0, 26.0], p=[0.4, 0.25, 0.2, 0.15]),
                "canthus_px": rng.uniform(50, 72) if rng.random() < 0.7 else rng.uniform(22, 50),
            }
            scripts.append(script | varied)
    return sorted(scripts, key=lambda script: script["sequence"])
