"""One baseline for all of a participant's recordings: the most restful face in any of them, by region.

Where a recording comes to that same rest, its own frames stand for it, because they have its light and its
template. Where it never does, as under a frown that is held throughout, the other's rest is borrowed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from afa.arrays import FloatArray
from afa.units.baseline import Baseline, RestingRegion
from afa.units.model import UnitModel
from afa.units.movement_model import REGIONS
from afa.units.rest import action_in, by_region
from afa.units.scale import column, mean_of_sides, stronger_side

type SharedRest = Mapping[str, Baseline]  # for each region, the baseline that shows it most at rest

# By how much a unit is stronger at a recording's own rest than at the shared one, if that is no rest: in
# logits of the picture alone; or in these, and in grades of movement too.
_PLAIN_RISE, _RISE, _MOVED = 4.0, 1.5, 1.5
_POSSIBLE = -2.0  # a logit below which the picture shows nothing, whatever it has risen from


def shared_rest(model: UnitModel, rests: Sequence[Baseline]) -> SharedRest:
    """A rest that a person named comes before any that was found."""

    def action(name: str, rest: Baseline) -> tuple[bool, float]:
        return not rest.is_named, float(action_in(_logits(model, name, rest.regions[name])))

    seen = {name: [rest for rest in rests if name in rest.regions] for name in REGIONS}
    return {name: min(own, key=lambda rest: action(name, rest)) for name, own in seen.items() if own}


def sharing(model: UnitModel, own: Baseline, shared: SharedRest, *, is_single: bool = False) -> Baseline:
    """`own`, with the regions borrowed in which it is not at rest. One frame alone borrows all."""
    lenders = {
        name: rest
        for name, rest in shared.items()
        if name in own.regions and (is_single or _acts(model, name, own.regions[name], rest.regions[name]))
    }
    if own.is_named or not lenders:
        return own
    upper, lower = (lenders.get(name, own) for name in REGIONS)
    return replace(
        lenders.get("lower", upper),
        nodes=by_region(upper.nodes, lower.nodes),
        points=by_region(upper.points, lower.points),
        regions=own.regions
        | {name: rest.regions[name]._replace(is_borrowed=True) for name, rest in lenders.items()},
        noise=own.noise,
    )


def _logits(model: UnitModel, name: str, rest: RestingRegion) -> FloatArray:
    assert model.heads
    return mean_of_sides(model.heads.read(rest.picture[None]).presence)[
        0, 0, list(map(column, REGIONS[name].units))
    ]


def _acts(model: UnitModel, name: str, own: RestingRegion, shared: RestingRegion) -> bool:
    region, logits = REGIONS[name], _logits(model, name, own)
    rise = logits - _logits(model, name, shared)
    moved = stronger_side(model.networks[name].sides(region, (own.description - shared.description)[None]))
    agreed = (rise > _RISE) & (moved[0, list(map(column, region.units))] > _MOVED)
    return bool(np.any((logits > _POSSIBLE) & (agreed | (rise > _PLAIN_RISE))))
