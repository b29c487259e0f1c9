"""From a full FACS code to the one class of a region that the papers analyse."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from afa.facs.notation import format_units, unseen_in

Rule = Literal["tolerant", "strict"]
NO_ACTION = "no action in this region"


class ActionClass(BaseModel):
    """A unit or a combination that is analysed as one."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    required: tuple[int, ...]
    tolerated: tuple[int, ...] = ()  # the papers' "±": allowed even by the strict rule
    forbidden: tuple[int, ...] = ()

    def fits(self, units: frozenset[int], rule: Rule) -> bool:
        if not units.issuperset(self.required) or not units.isdisjoint(self.forbidden):
            return False
        return rule == "tolerant" or units <= {*self.required, *self.tolerated}


class Labelled(NamedTuple):
    label: str | None
    cause: str = ""  # why there is no label


class RegionClasses(BaseModel):
    """The units that belong to a region, and its classes by name."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    units: tuple[int, ...]
    classes: dict[str, ActionClass]

    def label(self, code: frozenset[int], *, rule: Rule, coded: frozenset[int] | None = None) -> Labelled:
        """The class of a code. Units outside `coded`, if that is given, are unknown rather than absent."""
        if code & {26, 27}:  # the papers' 26 and 27 have parted lips, whether or not the coder wrote 25
            code |= {25}
        units = code.intersection(self.units)
        deciding = {unit for kind in self.classes.values() for unit in kind.required}
        unknown = frozenset() if coded is None else frozenset(deciding - coded - code)
        unknown |= deciding & unseen_in(code)
        fitting = [name for name, kind in self.classes.items() if kind.fits(units, rule)]
        if len(fitting) > 1:
            return Labelled(None, f"{format_units(units)} fits more than one class")
        if fitting:
            unknown = unknown.intersection(self.classes[fitting[0]].forbidden)
        if unknown:
            return Labelled(None, f"AU {', '.join(map(str, sorted(unknown)))} not coded")
        if fitting:
            return Labelled(fitting[0])
        return Labelled(None, f"{format_units(units)} fits no class" if units else NO_ACTION)
