"""From a folder of outputs and some onsets to a folder of epochs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import matplotlib.pyplot as plt

from afa.analysis.epochs import Cutter, Window
from afa.analysis.means import Means
from afa.atomic import replacing
from afa.batch.folder import write_methods
from afa.batch.planning import is_outputs
from afa.batch.reading import finished_records, source_of
from afa.errors import InputError
from afa.formats.epochs import Epoch, write_epochs
from afa.formats.onsets import read_onsets
from afa.formats.tables import write_table
from afa.report.means import most_active, plot_means
from afa.report.methods import methods, of_epochs

_FIGURES = ("means.pdf", "means.png")


def write_epochs_of(
    folder: Path,
    onsets: Path,
    where: Mapping[str, str],
    window: Window,
    by: Sequence[str],
    out: Path,
    tell: Callable[[str], None],
) -> Means:
    if is_outputs(out):
        raise InputError(f"{out} holds the outputs of `afa code`; give the epochs a folder of their own")
    records = {record.name: record for record in finished_records(folder)}
    cutter = Cutter([source_of(folder, own) for own in records.values()], read_onsets(onsets, where), window)
    means = Means(cutter, by)

    def epochs() -> Iterator[Epoch]:
        for cut in means.passing():
            for number, (columns, values) in enumerate(zip(cut.columns, cut.values, strict=True), 1):
                yield (cut.source.name, str(cut.face), str(number)), values, [*columns.values()]
        for name in ("means.csv", *_FIGURES):  # or an interruption would leave them beside other epochs
            (out / name).unlink(missing_ok=True)

    write_epochs(out / "epochs.csv", cutter.columns, window.measures, window.times_s, epochs())
    table = means.table()
    write_table(
        out / "means.csv", table.columns, table.astype(object).where(table.notna(), None).to_dict("records")
    )
    shown = window.measures if window.named else most_active(table)
    figure = plot_means(table, means.by, shown, is_change=window.baseline is not None)
    for name in _FIGURES:
        # Journals ask for TrueType, and for text that stays text.
        with replacing(out / name) as partial, plt.rc_context({"pdf.fonttype": 42}):
            figure.savefig(
                partial, dpi=300, metadata={"CreationDate": None} if name.endswith("pdf") else None
            )
    plt.close(figure)
    paragraph = of_epochs(window, means.epochs, means.participants, means.measured, means.by)
    write_methods(out, methods([records[source.name] for source in cutter.sources], paragraph), tell)
    return means
