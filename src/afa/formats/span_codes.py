"""Action units as spans of time: what the tiers and labels of ELAN files and interval tables mean."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from afa.errors import InputError
from afa.facs.notation import UNSEEN, Action, Code, parse_code
from afa.formats.elan import CHECKED, CODED
from afa.formats.frame_codes import chosen_face
from afa.formats.intervals import Interval
from afa.formats.tables import read_table

UNCODED, IGNORE, CODES = "uncoded", "ignore", "codes"
Meaning = Code | str  # units, or one of those words, or CODED
TierMap = Mapping[str, Meaning]  # by casefolded tier or label

_WORDS = {word: word for word in (CODED, UNCODED, IGNORE, CODES)}
_WORDS |= {"not coded": UNCODED, "unscorable": UNCODED}
_LIKE_A_CODE = re.compile(r"\W*[a-z]{0,3}[ _-]?\d")
_UNREADABLE = "unreadable"
_SIDES = {"l": "L", "left": "L", "r": "R", "right": "R"}
_NO_SIDE = ("", "both", "b", "bilateral", "none", "na", "n/a", "-")
_GRADES = {name: at for names in ("0abcde", "012345") for at, name in enumerate(names)}
_GRADES |= {"no": 0, "absent": 0, "false": 0}
_FACE = re.compile(r"face[ _]?(\d{1,6})[ _]+(.+)", re.IGNORECASE)
_UNIT_IN_NAME = re.compile(r"(?<![a-z])au[ _-]?([lr]?\d\d?(?: ?\+ ?(?:au)?[lr]?\d\d?)*)(?!\d)")
_CODES_IN_NAME = re.compile(r"(?<![a-z])(aus?|facs|action[ _]units?)(?![a-z])")


@dataclass
class SpanCodes:
    """One face's coding."""

    source: Path
    spans: list[tuple[Action, float, float]] = field(default_factory=list)  # intensity 0 is absence
    units: set[Action] = field(default_factory=set)  # those looked for; with L or R if sides were told apart
    coded: list[tuple[float, float]] | None = None  # None if the file does not say
    uncoded: list[tuple[float, float]] = field(default_factory=list)
    unseen: list[tuple[frozenset[int], float, float]] = field(default_factory=list)  # only these units
    start_s: float = 0  # a player's time at its time 0
    notes: list[str] = field(default_factory=list)


def parse_map(entries: Mapping[str, str | int]) -> TierMap:
    meanings = {name.strip().casefold(): str(text).strip() for name, text in entries.items()}
    return {name: _WORDS.get(text.casefold()) or parse_code(text) for name, text in meanings.items()}


def read_map(path: Path) -> dict[str, str]:
    """A table with the columns tier and unit."""
    entries: dict[str, str] = {}
    for row in read_table(path, ("tier", "unit"), ("label", "unit")):
        name, unit = row.cells.get("tier") or row.cells.get("label"), row.cells.get("unit")
        if not name or not unit or row.unnamed or entries.setdefault(name, unit) != unit:
            raise InputError(f"{path}: row {row.number}: give each tier once, with one code such as 6+12")
    return entries


def span_codes(
    source: Path, intervals: Iterable[Interval], tiers: Sequence[str], meanings: TierMap, face: int | None
) -> SpanCodes:
    """A tier is named for its unit, or its labels are FACS codes. `tiers` may name empty ones."""
    by_tier: dict[str, list[Interval]] = {tier: [] for tier in tiers}
    for interval in intervals:
        by_tier.setdefault(interval.tier, []).append(interval)
    named = {tier: _FACE.fullmatch(tier) for tier in by_tier}
    faces = {int(match[1]) for match in named.values() if match}
    faces |= {int(row.face) for rows in by_tier.values() for row in rows if row.face.isdecimal()}
    face = chosen_face(source, faces, face)

    codes, ignored, tiers_of = SpanCodes(source), set(), dict[Action, list[str]]()
    unreadable = set[str]()
    for tier, rows in by_tier.items():
        match = named[tier]
        if match and int(match[1]) != face:
            continue
        rows = [row for row in rows if not row.face.isdecimal() or int(row.face) == face]
        name = (match[2] if match else tier).strip().casefold()
        meaning = meanings.get(tier.strip().casefold(), meanings.get(name, _named(name)))
        if meaning == CODED:
            codes.coded = codes.coded or []
        if isinstance(meaning, tuple):
            for action in meaning:
                tiers_of.setdefault(action._replace(intensity=None), []).append(tier)
        stated = _stated(rows, meaning, meanings)
        for row, own in zip(rows, stated, strict=True):
            if own == _UNREADABLE:
                unreadable.add(repr(row.label))
                _add(codes, row, UNCODED)
            elif own is None:
                ignored.add(f"label {row.label!r}" if not tier or any(stated) else f"tier {tier!r}")
            else:
                _add(codes, row, own)
    for action in {*(own for own in tiers_of if own.unit not in UNSEEN), *(own for own, _, _ in codes.spans)}:
        sides = "LR" if action.side in ("L", "R") else ""
        codes.units |= {Action(action.unit, side) for side in ("", *sides)}
    codes.notes = [
        f"{source}: the tiers {', '.join(map(repr, names))} are merged as AU {action}"
        for action, names in tiers_of.items()
        if len(names) > 1
    ]
    told = {"not taken for action units": ignored, "no FACS codes, so their time is left out": unreadable}
    for what, names in told.items():
        listed = ", ".join(sorted(names)[:10]) + (f" and {len(names) - 10} more" * (len(names) > 10))
        codes.notes += [f"{source}: {what}, unless --map names them: {listed}"] * bool(names)
    return codes


def _named(name: str) -> Meaning | None:
    if re.fullmatch(rf"{CHECKED} \d+", name):
        return IGNORE
    if units := _UNIT_IN_NAME.findall(name):
        side = next((_SIDES[word] for word in re.findall("[a-z]+", name) if word in _SIDES), "")
        code = _code("+".join(units)) or ()
        if len(units) > 1 or re.search(r"\d ?- ?\d", name):  # "AU 1-7" is a region, not a combination
            return CODES
        return tuple(action._replace(side=action.side or side) for action in code)
    if re.fullmatch(r"[lr]?\d\d?", name):
        return _code(name)
    return CODES if _CODES_IN_NAME.search(name) else _WORDS.get(name)


@lru_cache(4096)
def _code(label: str) -> Code | None:
    try:
        return parse_code(label)
    except InputError:
        return None


def _stated(rows: list[Interval], meaning: Meaning | None, meanings: TierMap) -> list[Meaning | None]:
    """What each annotation of one tier says; None if that is not about action units."""
    labels = [row.label.casefold() for row in rows]
    if isinstance(meaning, tuple):
        return list(_on_unit_tier(labels, meaning, meanings))
    if meaning not in (None, CODES):
        return [meaning] * len(rows)
    # A tier of trials 1, 2, 3 is not one of units. In a table without tiers, the labels are all there is.
    found = [label for label in labels if _code(label) or _LIKE_A_CODE.match(label)]
    is_codes = 2 * len(found) > len(labels) and any(_code(own) and not own.isdecimal() for own in found)
    only_codes = is_codes or meaning == CODES
    if not only_codes and any(row.tier for row in rows):
        return [meanings.get(label, _WORDS.get(label)) for label in labels]

    def read(label: str) -> Meaning | None:
        """What cannot be read may be any unit, and so is not their absence."""
        is_code = _LIKE_A_CODE.match(label) or (only_codes and rows[0].tier and label)
        return code if (code := _code(label)) is not None else _UNREADABLE if is_code else None

    return [meanings.get(label, _WORDS.get(label, read(label))) for label in labels]


def _on_unit_tier(labels: list[str], units: Code, meanings: TierMap) -> Iterator[Meaning]:
    """The label may add a grade or a side; any other text only marks the span."""
    numbers = {action.unit for action in units}
    repeats_unit = set(labels) <= {"", *map(str, numbers)}  # 4 on the tier AU4 is then no grade
    for label in labels:
        code = _code(label)
        if label in meanings or label in _WORDS:
            yield meanings[label] if label in meanings else _WORDS[label]
        elif code and all(action.unit in UNSEEN for action in code):
            yield code
        elif code and {action.unit for action in code} == numbers and not label.isdecimal():
            side = {action.unit: action.side for action in units}
            yield tuple(action._replace(side=action.side or side[action.unit]) for action in code)
        else:
            yield _qualified(units, [] if repeats_unit else re.findall(r"[^\s,;]+", label))


def _qualified(code: Code, words: list[str]) -> Code:
    """The code with the side and the grade that the words give, if they are only such."""
    words = [re.sub(r"(?<=\d)\.0+$", "", word) for word in words]
    if not all(word in _SIDES or word in _GRADES for word in words):
        return code
    for word in words:
        code = tuple(
            action._replace(side=_SIDES[word]) if word in _SIDES else action._replace(intensity=_GRADES[word])
            for action in code
        )
    return code


def _add(codes: SpanCodes, row: Interval, meaning: Meaning) -> None:
    span = row.start_s, row.end_s
    if meaning == CODED:
        codes.coded = codes.coded or []
        codes.coded.append(span)
    elif meaning == UNCODED:
        codes.uncoded.append(span)
    elif isinstance(meaning, tuple):
        if row.intensity and _qualified((Action(1),), [row.intensity.casefold()])[0].intensity is None:
            raise InputError(f"{codes.source}: the intensity {row.intensity!r} is not 0 to 5 or A to E")
        if row.side.casefold() not in (*_SIDES, *_NO_SIDE):
            raise InputError(f"{codes.source}: the side {row.side!r} is not left, right or both")
        for detail in (_SIDES.get(row.side.casefold(), ""), row.intensity):
            meaning = _qualified(meaning, [detail.casefold()])
        codes.spans += [(action, *span) for action in meaning if action.unit not in UNSEEN]
        codes.unseen += [
            (UNSEEN[own.unit], *span) for own in meaning if own.unit in UNSEEN and own.intensity != 0
        ]
