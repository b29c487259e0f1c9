"""Means of epochs, first within each participant and then over participants, with 95% intervals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from natsort import natsorted
from scipy.special import stdtrit

from afa.analysis.design import MEAN_COLUMNS
from afa.analysis.epochs import Cut, Cutter
from afa.arrays import FloatArray
from afa.errors import InputError
from afa.formats.tables import column_name

type Group = tuple[str, ...]  # its cell in each of the columns that the means are by


class Means:
    """Gathers them while the epochs go by. `by` are carried columns, or recording and face_id."""

    def __init__(self, cutter: Cutter, by: Sequence[str] = ()) -> None:
        known = {column_name(name): name for name in ("recording", "face_id", *cutter.columns)}
        for name in by:
            if column_name(name) not in known:
                raise InputError(f"the epochs have no column {name}, only {', '.join(known.values())}")
        self.by, self._cutter = list(dict.fromkeys(known[column_name(name)] for name in by)), cutter
        self.window = cutter.window
        self._shape = len(cutter.window.measures), len(cutter.window.times_s)
        # Of each group: the participants, the sum of their means and of those squared, and the epochs.
        self._totals = defaultdict[Group, FloatArray](self._zeros(4))
        self.participants = self.epochs = 0

    def passing(self) -> Iterator[Cut]:
        sources = self._cutter.sources
        left = Counter(source.participant(face) for source in sources for face in source.faces)
        sums = defaultdict[Hashable, dict[Group, FloatArray]](lambda: defaultdict(self._zeros(2)))
        for source in sources:
            for cut in self._cutter.cuts(source):
                for columns, values in zip(cut.columns, cut.values, strict=True):
                    cells = {"recording": source.name, "face_id": str(cut.face)} | columns
                    own = sums[source.participant(cut.face)][tuple(cells[name] for name in self.by)]
                    own += np.isfinite(values), np.nan_to_num(values)
                self.epochs += len(cut.columns)
                yield cut
            left.subtract(map(source.participant, source.faces))
            for participant in [own for own in sums if left[own] <= 0]:  # type: ignore[index]
                self._finish(sums.pop(participant))
        if not self.epochs:
            raise InputError("; ".join(["there are no epochs", *self._cutter.notes[:5]]))

    @property
    def notes(self) -> list[str]:
        return self._cutter.notes

    @property
    def measured(self) -> float:
        """The share of the epochs' values."""
        return float(sum(totals[-1].mean() for totals in self._totals.values()) / self.epochs)

    def table(self) -> pd.DataFrame:
        """Once all have passed. The limits are Student's, and missing for fewer than two participants."""
        groups, window = natsorted(self._totals), self.window
        people, total, squares, epochs = np.stack([self._totals[group] for group in groups], axis=1).reshape(
            4, -1
        )
        with np.errstate(invalid="ignore", divide="ignore"):
            mean = total / people
            half = stdtrit(people - 1, 0.975) * np.sqrt(
                (squares - total * mean).clip(0) / (people - 1) / people
            )
        keys = [(*group, *rest) for group, *rest in product(groups, window.measures, window.times_s)]
        figures = (
            *(own.round(4) + 0.0 for own in (mean, mean - half, mean + half)),
            people.astype(int),
            epochs.astype(int),
        )
        table = pd.DataFrame(keys, columns=[*self.by, *MEAN_COLUMNS[:2]])
        return table.assign(**dict(zip(MEAN_COLUMNS[2:], figures, strict=True)))

    def _zeros(self, count: int) -> Callable[[], FloatArray]:
        return lambda: np.zeros((count, *self._shape))

    def _finish(self, groups: dict[Group, FloatArray]) -> None:
        self.participants += any(count.any() for count, _ in groups.values())
        for group, (count, total) in groups.items():
            mean = total / np.maximum(count, 1)
            self._totals[group] += count > 0, mean, mean**2, count
