"""The figure of epochs' means: a panel for each measure, and a line with its interval for each group."""

import re
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from afa.errors import InputError
from afa.report.canvas import COLOURS
from afa.units.scale import NAMES

MOST_PANELS, MOST_LINES = 12, 2 * len(COLOURS)
_BY_DEFAULT = 6  # panels
_QUIET = 0.25  # a unit whose mean never gets so far from 0 is not drawn unless it is named
_SCALES = {  # by the pattern of a measure's name
    r".*_r": "Intensity",
    r".*_c": "Share present",
    r"pose_R.|gaze.*": "Radians",
    r"pose_T.": "mm",
    r"d[xy]_.*": "% of intercanthal distance",
    r"[xy]_.*": "Pixels",
    r".*": "Value",
}


def most_active(means: pd.DataFrame) -> list[str]:
    reach = means["mean"].abs().groupby(means["measure"], sort=False).max().fillna(0)
    chosen = reach[reach >= min(_QUIET, reach.max())].nlargest(_BY_DEFAULT).index
    return [measure for measure in reach.index if measure in chosen]


def plot_means(
    means: pd.DataFrame, by: Sequence[str], measures: Sequence[str], *, is_change: bool, axes: Any = None
) -> Figure:
    """`axes` is one for each measure. A change is from a baseline."""
    if axes is None:
        measures = measures[:MOST_PANELS]
        columns = 2 if len(measures) == 4 else min(len(measures), 3)
        rows = -(-len(measures) // columns)
        size = max(2.4 * columns, 3.5), 1.9 * rows + 0.7  # a journal's column, or its page
        _, grid = plt.subplots(rows, columns, squeeze=False, figsize=size, layout="constrained")
        for spare in grid.flat[len(measures) :]:
            spare.remove()
        panels = list(grid.flat[: len(measures)])
    elif len(panels := list(np.ravel(axes))) != len(measures):
        raise InputError(f"give one axes for each measure, of which there are {len(measures)}, or name fewer")
    for panel, measure in zip(panels, measures, strict=True):
        _draw(panel, means[means["measure"] == measure], by)
        scale = next(text for pattern, text in _SCALES.items() if re.fullmatch(pattern, measure))
        panel.set(
            title=_title(measure),
            xlabel="Time from onset, s",
            ylabel=f"{scale}, change" if is_change else scale,
        )
    figure = panels[0].get_figure(root=True)
    groups = len(means[list(by)].drop_duplicates()) if by else 1
    title = ", ".join(by) + f" (the first {MOST_LINES} of {groups})" * (groups > MOST_LINES)
    if axes is None:
        key = panels[0].get_legend_handles_labels()
        across = min(groups, 2 * columns - 1)
        figure.legend(
            *key, loc="outside lower center", ncols=across, title=title, fontsize=8, title_fontsize=8
        )
        for panel in panels[1:]:
            if panel.get_ylabel() == panels[0].get_ylabel() and "Intensity" in panel.get_ylabel():
                panel.sharey(panels[0])
        panels[0].autoscale(axis="y")
    elif by:
        panels[0].legend(title=title)
    return figure


def _draw(panel: Axes, means: pd.DataFrame, by: Sequence[str]) -> None:
    groups = (
        list(means.groupby(list(by), sort=False, dropna=False))
        if by
        else [(("Mean and 95% interval",), means)]
    )
    panel.axvline(0, color="0.75", linewidth=0.6)
    for at, (cells, own) in enumerate(groups[:MOST_LINES]):
        # Dashes keep the lines apart in grey.
        colour, dashes = COLOURS[at % len(COLOURS)], ("-", "--", "-.", ":")[at % 4]
        label = f"{', '.join(cell or 'none' for cell in cells)} (n = {own['participants'].max()})"
        panel.fill_between(own["time"], own["low"], own["high"], color=colour, alpha=0.18, linewidth=0)
        # A label that starts with _ would be left out of the legend.
        panel.plot(
            own["time"], own["mean"], dashes, color=colour, linewidth=1.3, label=re.sub("^_", " _", label)
        )
    panel.margins(x=0)


def _title(measure: str) -> str:
    unit = re.fullmatch(r"(?:(left|right)_)?AU(\d\d)_[rc]", measure)
    return f"AU {int(unit[2])} {NAMES[int(unit[2])]}" + f", {unit[1]}" * bool(unit[1]) if unit else measure
