"""A unit model's folder: its weights, and what they were trained on."""

from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from afa.atomic import cached_by_version
from afa.errors import InputError
from afa.formats import stored
from afa.tracking.topology import VERTICES
from afa.units.model import REGIONS, Network, UnitModel
from afa.units.movement import FEATURE_COUNT
from afa.units.rest import RestFinder
from afa.units.scale import UNITS

VERSION = 1
WEIGHTS, REST_WEIGHTS = "units.npz", "rest.npz"
SHIPPED = Path(__file__).parents[1] / "model"
# The unit of each network's outputs, in a file that does not name them.
_OUTPUTS = {"upper": (1, 2, 4, 5, 6, 7, 43), "lower": (9, 10, 12, 14, 15, 17, 20, 23, 24, 25, 26, 27)}


class Provenance(NamedTuple):
    trained_on: str  # completes "The model was trained on ...", as in "504 sequences of 100 people of CK+"
    rendered: bool  # whether those faces were rendered, and not recorded


def save_model(folder: Path, model: UnitModel, provenance: Provenance) -> None:
    described = {"units": model.units, "outputs": model.outputs} | provenance._asdict()
    _save(folder / WEIGHTS, "unit-model", model.networks, **described)


def save_rest_finder(folder: Path, finder: RestFinder) -> None:
    _save(folder / REST_WEIGHTS, "rest-finder", finder.networks)


def _save(path: Path, kind: str, networks: dict[str, Network], **meta: Any) -> None:
    arrays = {
        f"{region}_{name}": weights
        for region, network in networks.items()
        for name, weights in network._asdict().items()
    }
    stored.save(path, kind, VERSION, arrays | {"vertices": VERTICES}, features=FEATURE_COUNT, **meta)


def weights_file(path: Path) -> Path:
    """Of a model's folder, or of the study that holds it as `model/`."""
    found = next(filter(Path.is_file, (path / WEIGHTS, path / "model" / WEIGHTS, path)), None)
    if found is None:
        raise InputError(f"{path}: no unit model is there; name the model/ folder of a study")
    return found


def load_model(folder: Path = SHIPPED) -> tuple[UnitModel, Provenance]:
    return _model_in(weights_file(folder))


@cached_by_version  # a batch asks once for each recording
def _model_in(path: Path) -> tuple[UnitModel, Provenance]:
    networks, meta = _load(path, "unit-model")
    outputs = {region: tuple(meta.get("outputs", _OUTPUTS)[region]) for region in networks}
    if unknown := sorted(set(chain(*outputs.values())) - set(UNITS)):
        raise InputError(f"{path}: it grades AU {unknown[0]}, which {stored.made_by()} does not know")
    model = UnitModel(tuple(meta["units"]), networks, outputs)
    return model, Provenance(meta["trained_on"], meta["rendered"])


@cache
def load_rest_finder() -> RestFinder:
    """The shipped one. It serves every unit model, since a study's codes do not teach it."""
    return RestFinder(_load(SHIPPED / REST_WEIGHTS, "rest-finder")[0])


def _load(path: Path, kind: str) -> tuple[dict[str, Network], dict[str, Any]]:
    arrays, meta = stored.load(path, kind, VERSION)
    if meta["features"] != FEATURE_COUNT or not np.array_equal(arrays["vertices"], VERTICES):
        raise InputError(f"{path}: {meta['made_by']} measured faces in another way; train the model again")
    networks = {
        region: Network(*(arrays[f"{region}_{name}"] for name in Network._fields))
        for region in REGIONS
        if f"{region}_bias" in arrays
    }
    return networks, meta
