"""The rest that a recording shows of each of its participants, for their other recordings to share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from afa.formats import stored
from afa.units import picture
from afa.units.baseline import Baseline, RestingRegion

_KIND, _VERSION = "baselines", 1
_ARRAYS = ("nodes", "points", "noise")


def save_baselines(path: Path, rests: Sequence[tuple[str, Baseline]]) -> None:
    arrays, described = dict[str, Any](), []
    for at, (participant, rest) in enumerate(rests):
        arrays |= {f"{at}_{name}": getattr(rest, name) for name in _ARRAYS}
        for name, region in rest.regions.items():
            arrays |= {f"{at}_{name}_description": region.description, f"{at}_{name}_picture": region.picture}
        acting = {name: region.acting for name, region in rest.regions.items()}
        described.append([participant, rest.frame, rest.is_named, rest.source and rest.source.name, acting])
    stored.save(path, _KIND, _VERSION, arrays, rests=described, picture=picture.version())


def load_baselines(path: Path) -> list[tuple[str, Baseline]]:
    """Empty if other networks saw the pictures."""
    (arrays, meta), rests = stored.load(path, _KIND, _VERSION), []
    for at, (participant, frame, is_named, source, acting) in enumerate(meta["rests"]):
        regions = {
            name: RestingRegion(
                arrays[f"{at}_{name}_description"], arrays[f"{at}_{name}_picture"], tuple(units)
            )
            for name, units in acting.items()
        }
        nodes, points, noise = (arrays[f"{at}_{name}"] for name in _ARRAYS)
        rests.append(
            (participant, Baseline(frame, nodes, points, regions, noise, is_named, source and Path(source)))
        )
    return rests if meta["picture"] == picture.version() else []
