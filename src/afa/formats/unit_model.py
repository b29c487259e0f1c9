"""A unit model's folder: its weights, and what they were trained on."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from afa.errors import InputError
from afa.formats import stored
from afa.motion.template.topology import VERTICES
from afa.recognition.units.features import FEATURE_COUNT
from afa.recognition.units.model import REGIONS, Network, UnitModel

VERSION = 1
WEIGHTS = "units.npz"
SHIPPED = Path(__file__).parents[1] / "model"


class Provenance(NamedTuple):
    trained_on: str  # completes "The model was trained on ...", as in "504 sequences of 100 people of CK+"
    rendered: bool  # whether those faces were rendered, and not recorded


def save_model(folder: Path, model: UnitModel, provenance: Provenance) -> None:
    arrays = {
        f"{region}_{name}": weights
        for region, network in model.networks.items()
        for name, weights in network._asdict().items()
    }
    described = {"units": model.units, "features": FEATURE_COUNT, **provenance._asdict()}
    stored.save(folder / WEIGHTS, "unit-model", VERSION, arrays | {"vertices": VERTICES}, **described)


def weights_file(path: Path) -> Path:
    """Of a model's folder, or of the study that holds it as `model/`."""
    found = next(filter(Path.is_file, (path / WEIGHTS, path / "model" / WEIGHTS, path)), None)
    if found is None:
        raise InputError(f"{path}: no unit model is there; name the model/ folder of a study")
    return found


def load_model(folder: Path = SHIPPED) -> tuple[UnitModel, Provenance]:
    path = weights_file(folder)
    arrays, meta = stored.load(path, "unit-model", VERSION)
    if meta["features"] != FEATURE_COUNT or not np.array_equal(arrays["vertices"], VERTICES):
        raise InputError(f"{path}: {meta['made_by']} measured faces in another way; train the model again")
    networks = {
        region: Network(*(arrays[f"{region}_{name}"] for name in Network._fields))
        for region in REGIONS
        if f"{region}_bias" in arrays
    }
    return UnitModel(tuple(meta["units"]), networks), Provenance(meta["trained_on"], meta["rendered"])
