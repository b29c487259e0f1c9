"""Which recordings the rows of a user's table mean."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePath, PureWindowsPath

from afa.typed import as_on_disk


def owners(
    cells: Iterable[str], sources: Mapping[str, PurePath], others: Collection[str] = ()
) -> dict[str, list[str]]:
    """For each cell, the names of the `sources` that it means. An empty one means all.

    A cell is an output's name, a file's name or the end of its path. `others` are the names of further
    recordings, which no source with a row of its own is taken for.
    """
    by_name = {as_on_disk(name): name for name in sources}
    by_ending: dict[tuple[str, ...], list[str]] = {}
    for name, source in sources.items():
        *folders, file = map(as_on_disk, source.parts or [name])
        for start in range(len(folders) + 1):
            for last in {file, PurePath(file).stem}:
                by_ending.setdefault((*folders[start:], last), []).append(name)
    # A Windows path splits at either kind of slash.
    paths = {cell: PureWindowsPath(as_on_disk(cell)) for cell in dict.fromkeys(cells) if cell}
    namesakes = Counter(path.name for path in set(paths.values()))
    exact, taken = {by_name.get(as_on_disk(cell)) for cell in paths}, set(map(as_on_disk, others))

    def meant(cell: str, path: PureWindowsPath) -> list[str]:
        if own := by_name.get(as_on_disk(cell)):
            return [own]
        found = by_ending.get(tuple(part for part in path.parts if part not in (path.anchor, "..")), [])
        elsewhere = by_ending.get((path.name,), []) if path.anchor else []  # a path on another computer
        found = found or (elsewhere if len(elsewhere) == namesakes[path.name] == 1 else [])
        return [name for name in found if name not in exact or as_on_disk(cell) not in taken]

    return {cell: meant(cell, path) for cell, path in paths.items()} | {"": list(sources)}


def dealt[Item](
    rows: Sequence[tuple[str, Item]], sources: Mapping[str, PurePath], what: str, others: Collection[str] = ()
) -> tuple[dict[str, list[Item]], list[str]]:
    """Each recording's items, from rows of a cell and an item; and notes on what found no partner."""
    meant = owners((cell for cell, _ in rows), sources, others)
    own: dict[str, list[Item]] = {name: [] for name in sources}
    for cell, item in rows:
        for name in meant[cell]:
            own[name].append(item)
    lists = {
        f"{what} names recordings that are not among the inputs": [
            cell for cell in meant if cell and not meant[cell]
        ],
        f"{what} has no row for": [name for name, items in own.items() if not items],
    }
    notes = [f"{text}: {listed(names)}" for text, names in lists.items() if names]
    if rows and len(meant) == 1 < len(sources):
        notes.append(f"{what} has no column `recording`, so each row applies to every recording")
    return own, notes


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def past_the_end(what: str, times_s: Collection[float], length_s: float) -> str:
    """A note on times that no frame has."""
    note = f"{what} past the end, which is at {length_s:g} s"
    if all(time_s % 60 == 0 for time_s in times_s):
        note += "; Excel stores a typed 0:02 as two minutes, so write seconds as plain numbers"
    return note
