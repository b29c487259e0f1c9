"""A design table: who is in each recording, how they look at rest, and what else is known of them."""

from typing import NamedTuple

from afa.errors import InputError
from afa.formats.intervals import RECORDINGS, Columns, filled, parse_face, parsed
from afa.formats.tables import Row, Table, read_table
from afa.typed import as_on_disk, narrowed

PARTICIPANT = "participant"
_PARTICIPANTS = (PARTICIPANT, "participant_id", "subject", "subject_id")


class DesignRow(NamedTuple):
    number: int
    recording: str
    face: int | None
    neutral: str
    columns: Columns  # all the others; the participant's is always called PARTICIPANT


def read_design(path: Table) -> list[DesignRow]:
    rows = read_table(path, *([name] for name in RECORDINGS))
    recording, participant = filled(rows, RECORDINGS), filled(rows, _PARTICIPANTS)

    spellings: dict[str, str] = {}  # P01 and p01 are one person

    def design_row(row: Row) -> DesignRow:
        if recording not in row.cells:
            raise InputError("it names no recording")
        name = row.cells.get(participant, "")
        person = {PARTICIPANT: spellings.setdefault(as_on_disk(narrowed(name)), name)} if participant else {}
        columns = frozendict(person | row.others({recording, "recording", "face_id", "neutral", PARTICIPANT}))
        return DesignRow(
            row.number, row.cells[recording], parse_face(row), row.verbatim.get("neutral", ""), columns
        )

    if not rows:
        raise InputError(f"{path}: it has no rows")
    return parsed(path, rows, design_row)
