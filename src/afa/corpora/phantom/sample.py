"""Three small studies of drawn people, on which the manual's examples run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import PIL.Image

from afa.atomic import replacing, write_text
from afa.corpora.phantom.plan import Action, PhantomSettings, Script, action_of, plan
from afa.corpora.phantom.render import RATE, WIDTH, Take, write_video

_PARTICIPANTS, _STIMULUS_S = 6, 1.0
_SMILE, _SADNESS = (6, 12, 25), (1, 4, 15)
TABLES = {
    "reactions.csv": "recording,participant,film\n"
    + "".join(
        f"p{at}_{film},p{at},{film}\n" for at in range(1, _PARTICIPANTS + 1) for film in ("funny", "sad")
    ),
    "onsets.csv": f"onset\n{_STIMULUS_S}\n",
    "call.csv": "recording,neutral,role\ncall,host.png,host\ncall,guest.png,guest\n",
    "clinic.csv": "recording,participant,visit\nvisit1,patient,before\nvisit2,patient,after\n",
    "phases.csv": "start,end,label\n0,4,listening\n4,8,exercises\n",
}


def videos() -> dict[str, list[Script]]:
    """The scripts of each file, whose people stand side by side."""
    people = plan(PhantomSettings(seed=5, people=_PARTICIPANTS + 3, sequences=_PARTICIPANTS + 3))
    rng, found = np.random.default_rng(5), {}

    def take(person: int, seconds: float, *actions: Iterator[Action], **more: object) -> Script:
        own = [action for group in actions for action in group]
        return (
            people[person]
            | {"frames": round(RATE * seconds), "actions": own, "seed": int(rng.integers(10**6))}
            | more
        )

    for person in range(_PARTICIPANTS):
        for film, units in (("funny", _SMILE), ("sad", _SADNESS)):
            reaction = _acting(
                units, _STIMULUS_S + rng.uniform(0.2, 0.6), rng.uniform(0.6, 1.2), rng.uniform(0.5, 1)
            )
            found[f"reactions/p{person + 1}_{film}.mp4"] = [take(person, 3.6, reaction)]
    smiles_s = (1.2, 5.2, 9.2)
    found["call.mp4"] = [
        take(-3, 12.5, *(_acting(_SMILE, start_s, 1, 0.9) for start_s in smiles_s)),
        take(-2, 12.5, *(_acting((12,), start_s + 0.6, 0.8, 0.8) for start_s in smiles_s)),
    ]
    for visit, left, nods, away_s in ((1, 0.15, 1, 2), (2, 0.75, 3, 0.5)):
        exercises = _acting((1, 2), 4.3, 0.6, 0.9, left), _acting((12, 25), 6.2, 0.6, 0.9, left)
        bearing = {
            "swings": [(0, 8, RATE * 0.3, RATE * 0.45, nods)],
            "looks": [(30, RATE * 1.9, RATE * (1.9 + away_s))],
        }
        found[f"clinic/visit{visit}.mp4"] = [take(-1, 8, *exercises, **bearing)]
    return found


def write_take(path: Path, scripts: Sequence[Script]) -> None:
    write_video(path, map(np.hstack, zip(*map(Take, scripts), strict=True)), WIDTH * len(scripts))


def write_others(folder: Path) -> None:
    """The tables, and a resting picture of each person in the call."""
    for name, text in TABLES.items():
        write_text(folder / name, text)
    for role, script in zip(("host", "guest"), videos()["call.mp4"], strict=True):
        with replacing(folder / f"{role}.png") as partial:
            PIL.Image.fromarray(Take(script | {"seed": 0}).frame(0)).save(partial)


def _acting(
    units: Sequence[int], start_s: float, hold_s: float, level: float, left: float = 1
) -> Iterator[Action]:
    """`left` is the share of the level that the left side has."""
    timing = RATE * np.array([start_s, 0.4, hold_s, 0.5])
    return (action_of(unit, level, level if unit == 25 else level * left, *timing) for unit in units)
