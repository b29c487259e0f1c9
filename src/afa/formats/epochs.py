"""epochs.csv: a long table, with a row for each epoch, measure and time."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from afa.arrays import FloatArray
from afa.atomic import replacing
from afa.formats.tables import table_text

EPOCH_COLUMNS = ("recording", "face_id", "epoch", "time", "measure", "value")

type Epoch = tuple[
    Sequence[str], FloatArray, Sequence[str]
]  # its first three cells, values, and carried cells


def write_epochs(
    path: Path, carried: Sequence[str], measures: Sequence[str], times_s: FloatArray, epochs: Iterable[Epoch]
) -> None:
    """Values have shape (measures, times). Rows are millions, so each epoch is formatted at once."""
    template = b"".join(
        b"%r,%b,%%.9g\n" % (time_s, name.encode()) for name in measures for time_s in times_s.tolist()
    )

    def line(cells: Iterable[str]) -> bytes:
        return table_text(cells, []).encode(errors="replace")

    with replacing(path) as partial, partial.open("wb") as file:
        file.write(line([*EPOCH_COLUMNS, *carried]))
        for keys, values, cells in epochs:
            before, after = line([*keys, ""])[:-1], line(["", *cells])
            rows = (template % tuple(values.ravel().tolist())).replace(b",nan\n", b",\n")[:-1]
            file.write(before + rows.replace(b"\n", after + before) + after)
