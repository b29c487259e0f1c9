"""A recording's table as the page's layers, one for each face."""

import numpy as np

from afa.coding.coder import Coder
from afa.coding.curves import Gatherer
from afa.face.points import NAMES
from afa.formats.frame_table import PLACES, columns_from
from afa.review.tracked import Layer, Tracked

_SHOWN = np.r_[columns_from("face_id"), columns_from("confidence"), PLACES]


def as_coded(coder: Coder, first: int = 1) -> Tracked:
    """What `afa code` would write. `first` is the number to show for the first frame."""
    gatherer, measurements = Gatherer(), coder.measurements
    table = np.concatenate(
        [block[:, _SHOWN].astype(np.float32) for block in gatherer.passing(coder.blocks())]
    )
    course, layers = gatherer.course(), []
    for face, curves in course.faces.items():
        rows, rest = table[table[:, 0] == face], curves.neutral_frame
        points = rows[:, 2:].reshape(-1, len(NAMES), 2)
        layers.append(
            Layer(
                f"Face {face}",
                curves.places + first,
                points,
                rows[:, 1],
                None,
                rest and rest + first - 1,
                curves,
                face,
            )
        )
    told = [
        note.removeprefix(f"{measurements.source}: ") for note in (measurements.fault, *coder.notes) if note
    ]
    return Tracked(first, course.times_s[:-1], layers, coder.provenance.trained_on, tuple(told))
