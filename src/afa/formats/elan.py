"""ELAN's annotation files (.eaf)."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

from pympi import Eaf

from afa.atomic import replacing
from afa.errors import InputError
from afa.facs.notation import Action
from afa.formats.intervals import Interval
from afa.formats.text import read_bytes

MAX_MEGABYTES = 50
CODED = "coded"  # the tier that says which part of the recording was looked at
CHECKED = "checked"  # starts the name of a tier that says who checked a unit's events
_AS_WRITTEN = "afa-annotations"  # a property that ELAN keeps, by which a person's changes can be told
# ELAN picks a player by these, and takes any other video as `video/*`.
_KINDS = {".mp4": "video/mp4", ".mpg": "video/mpeg", ".mpeg": "video/mpeg", ".mov": "video/quicktime"}
_MOST_TAGS = 1_500_000  # and as many attributes: some 150,000 annotations
_SIDES = {"L": "left", "R": "right"}


class ElanEvent(NamedTuple):
    action: Action  # its side is L or R if only that side moved
    start_s: float  # the time of its first frame
    end_s: float  # the time of the frame after its last
    face: int = 0
    checked_by: str | None = None


class Annotations(NamedTuple):
    tiers: list[str]  # with the empty ones
    intervals: list[Interval]  # in the video's time
    untimed: int  # how many annotations were left out for want of a time
    as_written: list[Interval] | None = None  # if it is one of ours


def write_elan(
    path: Path,
    video: Path,
    events: Iterable[ElanEvent],
    *,
    units: Iterable[int] = (),
    coded: Mapping[int, Iterable[tuple[float, float]]] | None = None,
) -> None:
    """Write a tier for each unit, side and face, such as `AU12`, `AU12 left` or `face 1 AU12`.

    Each of `units` has a tier even if it never occurs, which shows that it was looked for. `coded` gives
    each face's measured spans as (start_s, end_s); without it, `afa agree` has to ask for them.
    """
    events, coded, units = sorted(events, key=lambda event: event.start_s), coded or {}, list(units)
    faces = sorted({event.face for event in events} | set(coded)) or [0]
    tiers: dict[tuple[int, int, str], list[tuple[float, float, str]]] = {
        (face, unit, ""): [] for face in faces for unit in units
    }
    tiers |= {(face, 0, ""): [(*span, CODED) for span in sorted(spans)] for face, spans in coded.items()}
    for action, start_s, end_s, face, checked_by in events:
        tiers.setdefault((face, action.unit, action.side), []).append((start_s, end_s, str(action)))
        if checked_by is not None:
            tiers.setdefault((face, action.unit, CHECKED), []).append(
                (start_s, end_s, " ".join(checked_by.split()))
            )

    document = Eaf(author="Automated Face Analysis")
    document.remove_tier("default")
    _link(document, video.absolute(), path.absolute().parent)
    for (face, unit, side), spans in sorted(tiers.items()):
        name = f"AU{unit:02} {_SIDES.get(side, side)}".strip() if unit else CODED
        name = f"{CHECKED} {unit}" if side == CHECKED else name
        name = f"face {face} {name}" if faces != [0] else name
        document.add_tier(name)
        for start_s, end_s, value in spans:
            start_ms = max(round(1000 * float(start_s)), 0)
            document.add_annotation(name, start_ms, max(round(1000 * float(end_s)), start_ms + 1), value)
    document.properties = [("lastUsedAnnotationId", document.maxaid)]  # ELAN numbers new ones from here
    written = {tier: document.get_annotation_data_for_tier(tier) for tier in document.get_tier_names()}
    document.properties.append((_AS_WRITTEN, json.dumps(written, separators=(",", ":"))))
    with replacing(path) as partial:
        document.to_file(partial)


def _link(document: Eaf, video: Path, folder: Path) -> None:
    def url(text: str) -> str:
        """ELAN keeps names as they are, so only what XML cannot hold is escaped."""
        return re.sub(r"[\x00-\x1f\ud800-\udfff]", lambda bad: quote(os.fsencode(bad[0])), text)

    relative = None
    with suppress(ValueError):  # on another drive
        relative = url(Path(os.path.relpath(video, folder)).as_posix())
        relative = relative if relative.startswith("../") else f"./{relative}"
    # ELAN turns to the relative path when the other leads nowhere, so no one's folders need be named.
    kind = _KINDS.get(video.suffix.lower(), "video/*")
    document.add_linked_file(url(f"file:///{video.name if relative else video.as_posix()}"), relative, kind)


def read_elan(path: Path) -> Annotations:
    """Every tier's annotations. pympi refuses files that other tools write, so this parses the XML."""
    content = read_bytes(path, max_megabytes=MAX_MEGABYTES)
    if max(content.count(b"<"), content.count(b"=")) > _MOST_TAGS:
        raise InputError(f"{path}: more than the limit of {_MOST_TAGS} XML tags or attributes")
    try:
        if b"<!ENTITY" in content.replace(b"\0", b""):  # each use can add a hundred times its size
            raise ValueError("it declares entities")
        root = ElementTree.fromstring(content)
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"its root is {root.tag}")
        return _annotations(root)
    except (
        ElementTree.ParseError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(f"{path}: not an ELAN file, or a damaged one: {error}") from None


def _annotations(root: ElementTree.Element) -> Annotations:
    if (unit := next((h.get("TIME_UNITS") for h in root.iter("HEADER")), None)) not in (None, "milliseconds"):
        raise ValueError(f"its times are in {unit}, and only milliseconds are read")
    media = sorted(root.iter("MEDIA_DESCRIPTOR"), key=lambda file: "video" not in file.get("MIME_TYPE", ""))
    origin_ms = int(media[0].get("TIME_ORIGIN", 0)) if media else 0
    times = {
        slot.attrib["TIME_SLOT_ID"]: (int(value) + origin_ms) / 1000
        for slot in root.iter("TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    tiers = {tier.attrib["TIER_ID"]: tier.findall("ANNOTATION/*") for tier in root.iter("TIER")}
    by_id = {note.get("ANNOTATION_ID"): note for notes in tiers.values() for note in notes}
    for notes in tiers.values():
        _share_out(times, {note.get("TIME_SLOT_REF1", ""): note.get("TIME_SLOT_REF2", "") for note in notes})

    intervals, untimed = [], 0
    for tier, notes in tiers.items():
        for note in notes:
            timed = note
            for _ in tiers:  # a chain of references passes through each tier at most once
                if "ANNOTATION_REF" not in timed.attrib:
                    break
                timed = by_id.get(timed.get("ANNOTATION_REF"), timed)
            start_s, end_s = (times.get(timed.get(f"TIME_SLOT_REF{at}", "")) for at in (1, 2))
            if start_s is None or end_s is None or end_s < start_s:
                untimed += 1
            else:
                value = note.findtext("ANNOTATION_VALUE", "").strip()
                intervals.append(Interval(start_s, end_s, value, tier=tier))
    as_written = None
    if text := root.findtext(f"HEADER/PROPERTY[@NAME='{_AS_WRITTEN}']"):
        spans = ((tier, *span) for tier, own in json.loads(text).items() for span in own)
        as_written = [
            Interval((start + origin_ms) / 1000, (end + origin_ms) / 1000, label, tier=tier)
            for tier, start, end, label in spans
        ]
    return Annotations(list(tiers), intervals, untimed, as_written)


def _share_out(times: dict[str, float], following: dict[str, str]) -> None:
    """Space untimed boundaries evenly between the timed ones around them, as ELAN shows a subdivision."""
    for first in [slot for slot in following if slot in times]:
        chain = [following[first]]
        while chain[-1] not in times and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if chain[-1] in times:
            step = (times[chain[-1]] - times[first]) / len(chain)
            times |= {slot: times[first] + at * step for at, slot in enumerate(chain[:-1], 1)}
