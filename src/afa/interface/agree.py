"""`afa.agree`."""

from collections.abc import Collection, Mapping

import pandas as pd

from afa.agreement import comparison
from afa.agreement.comparison import Agreement
from afa.agreement.pairing import Codings, HeldCoding
from afa.interface.data_frames import PathLike, as_table
lazy from afa.interface.coding import Coding, sources


def agree(
    a: PathLike | Coding | pd.DataFrame,
    b: PathLike | Coding | pd.DataFrame,
    *,
    tiers: Mapping[str, str | int] | None = None,
    offset_s: float = 0,
    tolerance_s: float = 0,
    fps: float | None = None,
    span: str | None = None,
    units: Collection[int] | None = None,
    face_a: int | None = None,
    face_b: int | None = None,
) -> Agreement:
    """Measure how well two codings of the same recordings agree, as `afa agree` does.

    Parameters
    ----------
    a, b : path, Coding or DataFrame
        A file or folder of our CSV, OpenFace's, ELAN, DISFA's labels or tables of intervals; a `Coding`; or
        a data frame of frames, or of `start`, `end` and `label`.
    tiers : dict, optional
        What a tier or label means, as in ``{"smile": 12}``.
    offset_s : float
        Seconds to add to B's times.
    tolerance_s : float
        Seconds by which the two may miss.
    fps : float, optional
        The frame rate, where the codings give none.
    span : str, optional
        The part that was coded: "all", "annotated", or as in "10-1:30".
    units : list of int, optional
        Those that the coders looked for.
    face_a, face_b : int, optional
        Which face, where there are several.

    Returns
    -------
    Agreement
        Its data frame `units` has a row for each unit and side, with `frames`, `prevalence_a`, `kappa`, `f1`,
        `icc`, `event_f1`, `onset_error_s`, and 95% limits such as `kappa_low`. `recordings` has the same for
        each recording. `differences` has the `start`, `end` and `duration` of each stretch with a unit that
        is `only_in` A or B. A pair that fails is listed in `faults`; if all do, InputError is raised.

    Examples
    --------
    >>> found = afa.agree(afa.code("interview.mp4"), "interview.eaf", span="all")
    >>> found.units[["unit", "kappa"]]
    """
    return comparison.agree(
        _codings(a, "A"),
        _codings(b, "B"),
        tiers=tiers,
        offset_s=offset_s,
        tolerance_s=tolerance_s,
        fps=fps,
        span=span,
        units=units,
        face_a=face_a,
        face_b=face_b,
    )


def _codings(given: PathLike | Coding | pd.DataFrame, name: str) -> Codings:
    if isinstance(given, pd.DataFrame):
        return HeldCoding(name, given) if "frame" in given else as_table(given, name)
    if hasattr(given, "frames") and isinstance(
        given, Coding
    ):  # files are compared without the tracker's imports
        faces = {own.name: own.faces for own in sources(given)}
        return HeldCoding(
            name if "recording" in given.frames else next(iter(faces), name), given.frames, faces
        )
    return as_table(given, name)
