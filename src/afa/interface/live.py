"""`afa.Live`."""

import math
import os
from pathlib import Path

from afa.arrays import Image
from afa.coding.live import LiveCoder
from afa.formats.frame_table import COLUMNS
from afa.interface.data_frames import PathLike, as_written


class Live:
    """Codes frames as they come: the person whom it sees first, and nobody else.

    Parameters
    ----------
    resting : path or array, optional
        The person at rest. Of several people, the one whom it resembles is coded, or else the largest.
        Without it, rest is learned from the frames so far.
    model : path, optional
        The folder of a model of your own.

    Examples
    --------
    >>> live = afa.Live()
    >>> for time_s, picture in camera:
    ...     print(live.code(picture, time_s)["AU12_r"])
    """

    def __init__(self, resting: Image | PathLike | None = None, *, model: PathLike | None = None) -> None:
        picture = Path(resting) if isinstance(resting, str | os.PathLike) else resting
        self._coder = LiveCoder(picture, model=Path(model) if model else None)

    def code(self, picture: Image, time_s: float = math.nan) -> dict[str, float]:
        """Code the next frame.

        Parameters
        ----------
        picture : array
            uint8 and upright: height × width if grey, or × 3 if RGB.
        time_s : float, optional
            Its time in seconds. Without times, every closure of the eyes is 43.

        Returns
        -------
        dict
            A row with the columns of `Coding.frames`, and NaN for what was not measured.
        """
        return dict(zip(COLUMNS, as_written(self._coder.code(picture, time_s).copy()).tolist(), strict=True))
