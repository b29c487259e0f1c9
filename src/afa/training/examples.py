"""The shipped model's training set, made and stored in shards."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from afa.formats import stored
from afa.training.portraits import Portrait, Still, read_portraits, still_of
from afa.training.rendering import Movements, examples_of

MOVED_PORTRAITS, DRAWN_PEOPLE = 500, 200
_KIND, _VERSION = "training-examples", 1


def _training_split(labels: Path, pictures: Path) -> list[Portrait]:
    return [portrait for portrait in read_portraits(labels, pictures) if portrait.split == "train"]


def _part[Item](items: Sequence[Item], share: float, shard: int, shards: int) -> Sequence[Item]:
    return items[:: round(1 / share)][shard::shards]


def _columns(stills: Iterable[Still]) -> dict[str, Any]:
    return dict(zip(Still._fields, map(np.array, zip(*stills, strict=True)), strict=True))


def crop(labels: Path, pictures: Path, share: float, shard: int, shards: int, path: Path) -> None:
    portraits = _part(_training_split(labels, pictures), share, shard, shards)
    stored.save(path, _KIND, _VERSION, _columns(filter(None, map(still_of, portraits))))


def render(labels: Path, pictures: Path, share: float, shard: int, shards: int, path: Path) -> None:
    resting = [portrait.picture for portrait in _training_split(labels, pictures) if portrait.is_at_rest]
    people = list(enumerate([*resting[:MOVED_PORTRAITS], *[None] * DRAWN_PEOPLE]))
    made = [examples_of(*person) for person in _part(people, share, shard, shards)]
    features, grades = map(np.concatenate, zip(*(take for takes, _ in made for take in takes), strict=True))
    stills = _columns(still for _, own in made for still in own)
    stored.save(path, _KIND, _VERSION, stills | {"moved": features, "moved_grades": grades})


def _joined(paths: Iterable[str | Path], names: Iterable[str]) -> list[Any]:
    def read(path: str | Path, name: str) -> Any:
        with stored.opened(Path(path), _KIND, _VERSION) as (archive, _):
            return archive[name]

    return [np.concatenate([read(path, name) for path in paths]) for name in names]


def load_stills(paths: Sequence[str | Path]) -> Still:
    """Each part has one more axis, in front."""
    return Still(*_joined(paths, Still._fields))


def load_movements(paths: Sequence[str | Path]) -> Movements:
    return Movements(*_joined(paths, ("moved", "moved_grades")))
