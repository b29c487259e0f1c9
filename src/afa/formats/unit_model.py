"""A unit model's folder: its weights, and what they were trained on."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from afa.atomic import cached_by_version
from afa.errors import InputError
from afa.formats import stored
from afa.tracking.topology import VERTICES
from afa.units import picture
from afa.units.heads import Heads
from afa.units.model import UnitModel
from afa.units.movement import FEATURE_COUNT
from afa.units.movement_model import REGIONS, Network
from afa.units.scale import UNITS
from afa.units.tuning import Tuning

VERSION = 2  # 1 has no heads
MAX_MEGABYTES = 20
WEIGHTS = "units.npz"
SHIPPED = Path(__file__).parents[1] / "model"
# The unit of each network's outputs, in a file that does not name them.
_OUTPUTS = {"upper": (1, 2, 4, 5, 6, 7, 43), "lower": (9, 10, 12, 14, 15, 17, 20, 23, 24, 25, 26, 27)}
_LAYERS = Network._fields[1:]


class Provenance(NamedTuple):
    trained_on: str  # completes "The model was trained on ...", as in "504 sequences of 100 people of CK+"
    unvalidated: bool  # no people coded its examples: they were rendered or model-labelled


def save_model(folder: Path, model: UnitModel, provenance: Provenance, networks_version: str = "") -> None:
    """`networks_version` is that of the picture networks which the heads read, if not the shipped ones."""
    arrays: dict[str, Any] = {"vertices": VERTICES}
    for region, network in model.networks.items():
        arrays |= {f"{region}_{name}": getattr(network, name) for name in _LAYERS}
    described: dict[str, Any] = {
        "features": FEATURE_COUNT,
        "units": model.units,
        "outputs": {region: network.units for region, network in model.networks.items()},
    }
    if model.heads:
        arrays |= model.heads._asdict()
        described |= {"head_units": UNITS, "picture": networks_version or picture.version()}
    for unit, tuning in model.tunings.items():
        arrays |= {f"tuned_{name}_{unit}": weights for name, weights in tuning._asdict().items()}
    described["tuned"] = list(model.tunings)
    stored.save(folder / WEIGHTS, "unit-model", VERSION, arrays, **described, **provenance._asdict())


def weights_file(path: Path) -> Path:
    """Of a model's folder, or of the study that holds it as `model/`."""
    found = next(filter(Path.is_file, (path / WEIGHTS, path / "model" / WEIGHTS, path)), None)
    if found is None:
        raise InputError(
            f"{path}: no unit model is there; name the folder of `afa train`, or the model/ of a study"
        )
    return found


def load_model(folder: Path = SHIPPED) -> tuple[UnitModel, Provenance]:
    with stored.reading(path := weights_file(folder), "unit-model"):
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise InputError(f"{path}: larger than the limit of {MAX_MEGABYTES} MB for a model")
        return _model_in(path)


@cached_by_version  # a batch asks once for each recording
def _model_in(path: Path) -> tuple[UnitModel, Provenance]:
    arrays, meta = stored.load(path, "unit-model", VERSION)
    if meta["features"] != FEATURE_COUNT or not np.array_equal(arrays["vertices"], VERTICES):
        raise InputError(f"{path}: {meta['made_by']} measured faces in another way; train the model again")
    networks = {
        region: Network(
            tuple(meta.get("outputs", _OUTPUTS)[region]), *(arrays[f"{region}_{name}"] for name in _LAYERS)
        )
        for region in REGIONS
        if f"{region}_bias" in arrays
    }
    if unknown := sorted({unit for network in networks.values() for unit in network.units} - set(UNITS)):
        raise InputError(f"{path}: it grades AU {unknown[0]}, which {stored.made_by()} does not know")
    heads = None
    if meta.get("picture") == picture.version():
        known = meta["head_units"]
        columns = [known.index(unit) if unit in known else -1 for unit in UNITS]
        by_unit = (
            np.where(np.isin(UNITS, known), arrays[name][:, columns], np.nan) for name in Heads._fields[:2]
        )
        heads = Heads(*by_unit, arrays["hidden"], arrays["iris"])  # type: ignore[call-arg]
    elif meta.get("tuned"):
        raise InputError(f"{path}: {meta['made_by']} saw faces in another way; run `afa train` again")
    tunings = {
        unit: Tuning(*(arrays[f"tuned_{name}_{unit}"] for name in Tuning._fields))
        for unit in meta.get("tuned", ())
    }
    provenance = Provenance(meta["trained_on"], meta["unvalidated" if meta["version"] > 1 else "rendered"])
    return UnitModel(tuple(meta["units"]), networks, heads, tunings), provenance
