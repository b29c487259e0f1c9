"""What each recording's outputs are called, in whichever order the recordings come."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from afa.batch.recordings import OVERLAY_SUFFIX, Recording
from afa.formats.record import OPENFACE, RECORDS, TRACKS, Record
from afa.media.pictures import is_picture
from afa.typed import as_on_disk

SUMMARY, PHOTOGRAPHS = "summary.csv", "all_photographs.csv"
_NAME_BYTES = 200  # leaves room for the outputs' suffixes, where a file's name may have 255


class OutputNames(NamedTuple):
    """Paths in the folder."""

    tracks: str
    corrected: str  # the tracks under a person's marks
    rests: str
    warning: str
    table: str
    events: str
    summary: str
    elan: str
    report: str
    overlay: str
    openface: str


def output_names(name: str, files: Sequence[Path] | Sequence[str]) -> OutputNames:
    return OutputNames(
        f"{TRACKS}/{name}.npz",
        f"{TRACKS}/corrected/{name}.npz",
        f"{TRACKS}/rests/{name}.npz",
        f"{name}.incomplete.txt",
        f"{name}.csv",
        f"{name}.events.csv",
        f"{RECORDS}/{name}.csv",
        f"{name}.eaf",
        f"{name}.html",
        f"{name}{OVERLAY_SUFFIX}{'.png' if is_photograph(files) else '.mp4'}",
        f"{OPENFACE}/{name}.csv",
    )


def is_photograph(files: Sequence[Path] | Sequence[str]) -> bool:
    return len(files) == 1 and is_picture(Path(files[0]))


def is_whole(out: Path, record: Record) -> bool:
    """Whether it belongs in the summary. A user drops a recording from that by deleting its table."""
    names = output_names(record.name, record.files)
    return record.state == "finished" and (out / names.table).exists() and (out / names.summary).exists()


def named_apart(recordings: Sequence[Recording]) -> list[Recording]:
    """Of all that a folder is to hold. Namesakes gain their suffix or their folders until they differ.

    So a newcomer renames its earlier namesakes, unless these keep their names.
    """
    sources = [recording.source for recording in recordings]
    stems = [
        source.name if len(own.files) > 1 else source.stem
        for source, own in zip(sources, recordings, strict=True)
    ]
    earlier = {
        at: own.record
        for at, own in enumerate(recordings)
        if own.record and as_on_disk(Path(own.record.source).name) == as_on_disk(sources[at].name)
    }
    new = [at for at in range(len(recordings)) if at not in earlier]
    # Only the order of their coming tells apart two recordings that have lain in one place.
    replaced = {sources[at]: at for at in sorted(earlier, key=lambda at: -len(earlier[at].name))}
    later = {at: replaced[sources[at]] for at in new if sources[at] in replaced}
    fixed = {*later, *later.values(), *(at for at, record in earlier.items() if record.keeps_name)}
    disturbed = {as_on_disk(stems[at]) for at in new if at not in later}
    names = {
        at: own.name for at, own in earlier.items() if at in fixed or as_on_disk(stems[at]) not in disturbed
    }
    taken = set(map(as_on_disk, names.values()))
    for at, first in later.items():
        numbered = (f"{names[first]}_{number}" for number in count(2))
        names[at] = next(name for name in numbered if as_on_disk(name) not in taken)
        taken.add(as_on_disk(names[at]))

    siblings = Counter((source.parent, source.stem) for source in set(sources))
    choices = {
        at: _names_for(
            stems[at], source, len(recordings[at].files) > 1, siblings[source.parent, source.stem] > 1
        )
        for at, source in sorted(enumerate(sources), key=lambda pair: pair[1])
        if at not in names
    }
    clashing = list(enumerate(choices, 1))
    while clashing:
        for rank, at in clashing:
            names[at] = next(choices[at], None) or f"{names[at]}_{rank}"
        counts = Counter([*taken, *(as_on_disk(names[at]) for at in choices)])
        clashing = [(rank, at) for rank, at in enumerate(choices, 1) if counts[as_on_disk(names[at])] > 1]
    return [own._replace(name=names[at], keeps_name=at in fixed) for at, own in enumerate(recordings)]


def _names_for(stem: str, source: Path, is_folder: bool, has_namesake: bool) -> Iterator[str]:
    def fitted(name: str) -> str:
        return name.encode(errors="replace")[-_NAME_BYTES:].decode(errors="ignore").lstrip(".") or "_"

    name = fitted(stem)
    is_reserved = f"{name.casefold()}.csv" in (SUMMARY, PHOTOGRAPHS) or name.casefold().endswith(".events")
    if not is_reserved:
        yield name
    if is_reserved or has_namesake:
        name = fitted(source.name.replace(".", "_") + "_frames" * is_folder)
        yield name
    for folder in source.parents[:-1]:
        name = fitted(f"{folder.name}_{name}")
        yield name
