"""What `afa.code` and `afa.load` return."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike as OsPath
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from afa.analysis.epochs import STEP_S, Cutter, Source, Window
from afa.analysis.matching import listed
from afa.errors import InputError
from afa.formats.onsets import read_onsets
from afa.formats.text import cell_text
from afa.interface.data_frames import PathLike, as_table
from afa.units.scale import UNITS
lazy from afa.analysis.means import Means
lazy from afa.interface.epochs import Epochs
lazy from afa.report.timelines import plot_units


@dataclass(frozen=True, repr=False)
class Coding:
    """The tables of some recordings. What was not measured is missing.

    Attributes
    ----------
    frames : DataFrame
        STEM.csv, a row for each frame and face: `frame`, `face_id`, `timestamp`, `confidence`, `success`,
        `AU12_r` (0 to 5), `AU12_c` (0 or 1), `left_AU12_r`, `pose_Rx`, `pose_Tx`, `gaze_angle_x`, the points
        as `x_nose_tip` and their movement as `dx_nose_tip`, `neutral_frame`, and for pictures `file`.
    events : DataFrame
        STEM.events.csv, with a row for each event: `face_id`, `unit`, `side`, `onset`, `apex`, `offset`,
        `duration`, `peak`, `speed`, and the columns of the design and the intervals.
    summary : DataFrame
        summary.csv, with a row for each recording, face and interval: `measured_s`, `AU12_per_min`,
        `AU12_mean`, `blinks_per_min`, `expressivity`, `nods` and the like, and those carried columns.
    notes : list of str
        Such as why units are empty.
    faults : list of str
        Why a recording is missing or breaks off.

    For a folder or a list of videos, each table starts with the column `recording`.

    Examples
    --------
    >>> coding = afa.code("interview.mp4")
    >>> coding.events.query("unit == 12").duration.sum()
    """

    frames: pd.DataFrame
    events: pd.DataFrame
    summary: pd.DataFrame
    notes: list[str]
    faults: list[str]
    _sources: Sequence[Source] = field(default=(), compare=False)  # each is given its table by `sources`

    @property
    def complete(self) -> bool:
        """Whether there are no faults."""
        return not self.faults

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(value)}" for name, value in vars(self).items() if name[0] != "_")
        return f"<Coding with {sizes}>"

    def plot(
        self,
        units: Sequence[int] | None = None,
        *,
        face: int | None = None,
        recording: str | None = None,
        ax: Any = None,
    ) -> Figure:
        """Draw one face's intensities over time.

        Parameters
        ----------
        units : list of int, optional
            By default, those that occur.
        face : int, optional
            By default, the one that is seen longest.
        recording : str, optional
            Needed if there are several.
        ax : Axes or list of Axes, optional
            One for all units, or one for each. By default, a new figure with a lane for each.

        Examples
        --------
        >>> figure, ax = plt.subplots()
        >>> coding.plot([6, 12], ax=ax)
        """
        names = list(self.summary["recording"].unique())
        if recording not in names and (recording is not None or len(names) > 1):
            raise InputError(f"name one recording of {listed(names)}")
        name, frames = recording or names[0], self.frames
        frames = frames[frames["recording"] == name] if "recording" in frames else frames
        seen = frames["face_id"].value_counts().index.tolist()
        if not seen or face not in (None, *seen):
            raise InputError(f"the faces of {name} are: {', '.join(map(str, sorted(seen))) or 'none'}")
        if unknown := [unit for unit in units or () if unit not in UNITS]:
            raise InputError(f"{unknown[0]!r} is not among the units {', '.join(map(str, UNITS))}")
        face = seen[0] if face is None else face
        own = frames[frames["face_id"] == face]
        occurring = [unit for unit in UNITS if own[f"AU{unit:02}_c"].any()]
        return plot_units(frames, face, units or occurring or UNITS, f"{name}, face {face}", ax)

    def epochs(
        self,
        onsets: PathLike | pd.DataFrame | Iterable[float],
        window: tuple[float, float],
        *,
        baseline: tuple[float, float] | None = None,
        by: str | Sequence[str] = (),
        where: Mapping[str, Any] = frozendict(),
        measures: str | int | Sequence[str | int] = (),
        step: float = STEP_S,
    ) -> Epochs:
        """Cut time courses around onsets, and average them over participants, as `afa epochs` does.

        Parameters
        ----------
        onsets : path, DataFrame or list of float
            A table with `onset` in seconds, and perhaps `recording`, `face_id` and columns of your own; a
            BIDS events.tsv; or some of `events`, each of which is then an onset for the other faces.
        window : (float, float)
            Seconds from the onset, with both ends.
        baseline : (float, float), optional
            Each epoch's mean over this span is subtracted.
        by : str or list of str, optional
            The means are taken for each value of these columns.
        where : dict, optional
            Only the onsets with these values are taken, as in ``{"unit": 12}``.
        measures : list of int or str, optional
            Units, or columns of `frames`. By default, every unit's intensity.
        step : float
            Seconds between the times of an epoch.

        Examples
        --------
        >>> epochs = coding.epochs(coding.events.query("unit == 12"), (-1, 4), measures=[12])
        >>> epochs.plot()
        """
        if not isinstance(onsets, str | OsPath | pd.DataFrame):
            onsets = pd.DataFrame({"onset": list(onsets)})
        found = read_onsets(
            as_table(onsets, "the onsets"), {name: cell_text(own) for name, own in where.items()}
        )
        grid = Window(
            window, baseline, step, [measures] if isinstance(measures, str | int) else list(measures)
        )
        epochs = Epochs.of(Means(Cutter(sources(self), found, grid), [by] if isinstance(by, str) else by))
        warn(epochs.notes)
        return epochs


def sources(coding: Coding) -> list[Source]:
    """Its recordings, with their tables as they are now."""
    frames = coding.frames
    rows = frames.groupby("recording").indices if "recording" in frames else {}

    def read(name: str, columns: list[str]) -> pd.DataFrame:
        return frames.iloc[rows.get(name, slice(None))].reindex(columns=columns).astype(np.float64)

    return [
        own._replace(read=partial(read, own.name)) for own in coding._sources if own.name in rows or not rows
    ]


def warn(messages: Sequence[str]) -> None:
    if messages:
        more = [f"and {len(messages) - 5} more, which the result lists"] * (len(messages) > 5)
        warnings.warn("\n".join([*messages[:5], *more]), stacklevel=3)
