"""What `Coding.epochs` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from afa.analysis.epochs import Window
from afa.analysis.means import Means
from afa.errors import InputError
from afa.formats.epochs import EPOCH_COLUMNS
lazy from afa.report.means import most_active, plot_means


@dataclass(frozen=True, repr=False)
class Epochs:
    """Time courses around onsets, and their means. What was not measured is missing.

    Attributes
    ----------
    table : DataFrame
        epochs.csv: `recording`, `face_id`, `epoch`, `time`, `measure`, `value`, `onset`, and the columns of
        the design, the intervals and the onsets. Text is categorical, to save memory.
    means : DataFrame
        means.csv: the columns of `by`, `measure`, `time`, `mean`, its 95% limits `low` and `high`, and the
        numbers of `participants` and `epochs` that were measured at that time.
    notes : list of str
        Such as which onsets lie past the end.

    Examples
    --------
    >>> epochs = coding.epochs("onsets.csv", (-1, 4), baseline=(-1, 0), by="condition")
    >>> epochs.table.query("time > 0").groupby(["participant", "condition", "measure"]).value.mean()
    """

    table: pd.DataFrame
    means: pd.DataFrame
    notes: list[str]
    _window: Window
    _by: list[str]

    @classmethod
    def of(cls, means: Means) -> Self:
        cuts, window = list(means.passing()), means.window
        epochs = pd.DataFrame(
            {"recording": cut.source.name, "face_id": cut.face, "epoch": number}
            | {name: cell or None for name, cell in columns.items()}
            for cut in cuts
            for number, columns in enumerate(cut.columns, 1)
        ).astype({"onset": float})
        epochs = epochs.astype(dict.fromkeys(epochs.select_dtypes(exclude="number"), "category"))
        measures, times = len(window.measures), len(window.times_s)
        table = epochs.loc[epochs.index.repeat(measures * times)].reset_index(drop=True)
        table["time"] = np.tile(window.times_s, len(epochs) * measures)
        codes = np.tile(np.arange(measures, dtype=np.int16).repeat(times), len(epochs))
        table["measure"] = pd.Categorical.from_codes(codes, window.measures)
        table["value"] = np.concatenate([cut.values.ravel() for cut in cuts])
        columns = list(dict.fromkeys([*EPOCH_COLUMNS, *table]))
        return cls(table[columns], means.table(), means.notes, window, means.by)

    def __repr__(self) -> str:
        return f"<Epochs with table: {len(self.table)}, means: {len(self.means)}, notes: {len(self.notes)}>"

    def plot(self, measures: Sequence[str | int] = (), *, ax: Any = None) -> Figure:
        """Draw the means with their intervals.

        Parameters
        ----------
        measures : list of int or str, optional
            By default, those that were named when the epochs were cut, or else the six most active.
        ax : Axes or list of Axes, optional
            One for each measure. By default, a new figure.

        Examples
        --------
        >>> figure, ax = plt.subplots()
        >>> epochs.plot([12], ax=ax)
        """
        window = self._window
        if measures:
            shown = Window(window.span, step_s=window.step_s, named=measures).measures
        else:
            shown = (
                window.measures
                if window.named
                else most_active(self.means)[: None if ax is None else np.size(ax)]
            )
        for measure in set(shown) - set(window.measures):
            raise InputError(f"{measure} is not among the measures of these epochs")
        return plot_means(self.means, self._by, shown, is_change=window.baseline is not None, axes=ax)
