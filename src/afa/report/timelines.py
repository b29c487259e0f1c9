"""A figure of the units of one face over time."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from afa.errors import InputError
from afa.units.scale import MAXIMUM, NAMES, SIDED, TRACE

_PRESENT, _UNMEASURED = "#0b5d94", "#dcdfe3"
_SIDES = {"right": "#0b5d94", "left": "#d55e00"}


def plot_units(frames: pd.DataFrame, face: int, units: Sequence[int], title: str, axes: Any = None) -> Figure:
    """`frames` is one recording's per-frame table. `axes` is one for each unit, or one for all."""
    times_s = frames.groupby("frame")["timestamp"].first()
    own = frames[frames["face_id"] == face].set_index("frame").reindex(times_s.index)
    timed = times_s.notna().all()
    x = (times_s if timed else times_s.index).to_numpy(float)
    if is_ours := axes is None:
        _, axes = plt.subplots(
            len(units), sharex=True, figsize=(9, 0.9 + 0.55 * len(units)), layout="constrained"
        )
    lanes = list(np.ravel(axes))
    figure = lanes[0].get_figure(root=True)
    lanes[-1].set_xlabel("Time, s" if timed else "Frame")
    if len(lanes) == 1 < len(units):
        for unit in units:
            lanes[0].plot(
                x, own[f"AU{unit:02}_r"].to_numpy(float), linewidth=1, label=f"{unit} {NAMES[unit]}"
            )
        lanes[0].set(ylim=(0, 1.04 * MAXIMUM), ylabel="Intensity")
        lanes[0].legend()
        return figure
    if len(lanes) != len(units):
        raise InputError(f"give one axes, or one for each of the {len(units)} units")
    for unit, lane in zip(units, lanes, strict=True):
        curve = own[f"AU{unit:02}_r"].to_numpy(float)
        lane.fill_between(x, MAXIMUM, where=np.isnan(curve), color=_UNMEASURED, linewidth=0)
        lane.fill_between(x, curve, where=curve >= TRACE, color=_PRESENT, alpha=0.2, linewidth=0)
        if unit in SIDED:
            for side, colour in _SIDES.items():
                lane.plot(x, own[f"{side}_AU{unit:02}_r"].to_numpy(float), colour, linewidth=1, label=side)
        else:
            lane.plot(x, curve, "0.2", linewidth=1, marker="." if len(x) == 1 else "")
        lane.set(ylim=(0, 1.04 * MAXIMUM), yticks=[TRACE, MAXIMUM], yticklabels=["A", "E"])
        lane.set_ylabel(f"{unit} {NAMES[unit]}", rotation=0, ha="right", va="center")
        lane.spines[["top", "right"]].set_visible(False)
        lane.margins(x=0)
    if sided := [lane for unit, lane in zip(units, lanes, strict=True) if unit in SIDED]:
        (figure if is_ours else sided[0]).legend(
            *sided[0].get_legend_handles_labels(), loc="upper right", ncols=2, frameon=False
        )
    if is_ours:
        figure.suptitle(title, parse_math=False)
    return figure
