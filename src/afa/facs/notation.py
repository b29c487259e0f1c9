"""FACS codes as coders type them, such as `1+2+5B+26`, `AU 6, AU 12` or `R12A R14A`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from afa.errors import InputError
from afa.typed import narrowed

MAX_UNIT = 99  # the manual's numbers for head, eye and visibility codes end at 98
_GRADES = {"A": 1, "B": 2, "C": 3, "D": 4, "E": 5, "X": 2, "Y": 3, "Z": 5}  # X, Y, Z: the older scale
# A letter before the number is a side or a lip; after it, an intensity.
_ITEM = re.compile(
    r"(?P<early>[LRTBAUG])??(?:AU|AD|M)?(?P<side>[LRTBAUG])?(?P<unit>\d{1,3})(?P<grade>[A-EXYZ])?", re.ASCII
)

# What each visibility code says could not be seen: the brows, the eyes, the lower face, or anything.
_ALL = frozenset(range(1, MAX_UNIT + 1))
UNSEEN = frozendict(
    {
        70: frozenset({1, 2, 4}),
        71: frozenset({5, 6, 7, *range(41, 47), *range(61, 70)}),
        72: frozenset(range(8, 40)),
        73: _ALL,
        74: _ALL,
    }
)


class Action(NamedTuple):
    unit: int
    side: str = ""  # L, R, T (top lip), B (bottom lip), A (unequal), U (one side, unspecified)
    intensity: int | None = None  # 1 to 5 for A to E; None if ungraded

    def __str__(self) -> str:
        return f"{self.side}{self.unit}{'ABCDE'[self.intensity - 1] if self.intensity else ''}"


Code = tuple[Action, ...]  # empty for a neutral face


def parse_code(text: str) -> Code:
    """The actions of a code, in the order of their numbers."""
    closed_up = re.sub(r"\b(AU|AD|[LRTUG])[\s_-]+(?=[LRTBAUG]?\d)", r"\1", narrowed(text).upper())
    closed_up = re.sub(r"(?<=\d) +(?=[A-E] *([+,;]|$))", "", closed_up)
    items = re.findall(r"[^\s+,;]+", closed_up)
    if items == ["NEUTRAL"]:
        return ()
    actions = {_parse_item(item, text) for item in items}
    if {action.unit for action in actions} == {0}:
        return ()
    if not actions or any(action.unit == 0 for action in actions):
        raise InputError(f"{text!r} is not a FACS code: a neutral face is 0 alone")
    return tuple(sorted(actions, key=lambda action: (action.unit, action.side, action.intensity or 0)))


def _parse_item(item: str, text: str) -> Action:
    match = _ITEM.fullmatch(re.sub(r"\.0+$", "", item))  # 12.0 is how a numeric column is saved
    if not match or int(match["unit"]) > MAX_UNIT or (match["early"] and match["side"]):
        raise InputError(
            f"{text!r} is not a FACS code: {item!r} is not an action unit such as 12, 12B or L12"
        )
    side = (match["early"] or match["side"] or "").strip("G")  # G says no more than no letter does
    return Action(int(match["unit"]), side, _GRADES.get(match["grade"]))


def format_code(code: Code) -> str:
    return "+".join(map(str, code)) or "0"


def units_of(text: str) -> frozenset[int]:
    """The units of a code, without sides and intensities."""
    return frozenset(action.unit for action in parse_code(text))


def unseen_in(units: Iterable[int]) -> frozenset[int]:
    """The units of which a code says that they could not be seen, so that they are not known to be absent."""
    units = frozenset(units)
    return frozenset().union(*(UNSEEN.get(unit, ()) for unit in units)) - units


def format_units(units: frozenset[int]) -> str:
    return "+".join(map(str, sorted(units))) or "0"
