"""The steps of `make model` that train the weights in afa/model/."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from afa.atomic import replacing
from afa.fingerprint import sha256_of
from afa.formats import stored
from afa.formats.unit_model import Provenance, save_model
from afa.training.examples import DRAWN_PEOPLE, MOVED_PORTRAITS, load_movements, load_stills
from afa.training.movement_network import STEPS, train_movement
from afa.training.picture_network import Schedule, train_view
from afa.units.heads import Heads
from afa.units.model import UnitModel
from afa.units.movement_model import REGIONS, Network
from afa.units.scale import COVERABLE, UNITS
from afa.units.views import VIEWS

TRAINED_ON = (
    "FairFace's portraits with model-labelled units, "
    f"and on rendered takes of {MOVED_PORTRAITS} of them and of {DRAWN_PEOPLE} drawn people"
)
_KIND, _VERSION = "trained-layers", 1


def learn_view(
    name: str, real: Sequence[str], rendered: Sequence[str], share: float, onnx: Path, heads: Path
) -> None:
    schedule = Schedule(steps=round(share * Schedule().steps))
    stored.save(
        heads, _KIND, _VERSION, train_view(name, load_stills(real), load_stills(rendered), schedule, onnx)
    )


def learn_movement(rendered: Sequence[str], share: float, path: Path) -> None:
    networks = train_movement(load_movements(rendered), round(share * STEPS))
    arrays = {
        f"{region}_{name}": layer for region, own in networks.items() for name, layer in own._asdict().items()
    }
    stored.save(path, _KIND, _VERSION, arrays)


def ship(networks: Sequence[str], heads: Sequence[str], movement: str, folder: Path) -> None:
    """`networks` and `heads` are in the order of `VIEWS`."""
    by_view = [stored.load(Path(path), _KIND, _VERSION)[0] for path in heads]
    layers, _ = stored.load(Path(movement), _KIND, _VERSION)
    moving = {
        name: Network(region.units, *(layers[f"{name}_{layer}"] for layer in Network._fields[1:]))
        for name, region in REGIONS.items()
    }
    for path in map(Path, networks):
        with replacing(folder / path.name) as partial:
            path.copy(partial)
    model, version = UnitModel(UNITS, moving, joined_heads(by_view)), sha256_of(*map(Path, networks))[:16]
    save_model(folder, model, Provenance(TRAINED_ON, unvalidated=True), version)


def joined_heads(by_view: Sequence[dict[str, np.ndarray]]) -> Heads:
    """One head over the features of both views. A unit that both have learned gets their mean."""
    units = np.array([np.isin(UNITS, view.units) for view in VIEWS.values()])
    parts = np.array([np.isin(list(COVERABLE), view.parts) for view in VIEWS.values()])
    eyes = np.array([["eye" in view.parts] for view in VIEWS.values()])
    joined = []
    for name, knows in zip(Heads._fields, (units, units, parts, eyes), strict=True):
        shares = knows / np.maximum(knows.sum(axis=0), 1)
        weighed = [own[name] * share for own, share in zip(by_view, shares, strict=True)]
        joined.append(
            np.vstack([*(head[:-1] for head in weighed), sum(head[-1] for head in weighed)], dtype=np.float32)
        )
    return Heads(*joined)
