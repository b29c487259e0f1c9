"""What the first pass keeps of a face: its track, and a named channel for each other kind of evidence.

A new kind is a module with its size and its reader, and a line in `CHANNELS`. Tracks that were stored
without it, or with another version of it, open with NaN in its place.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

from afa.arrays import BoolArray, FloatArray, IntArray
from afa.tracking.face_tracker import Sighting
from afa.tracking.track import Track
from afa.units import appearance, picture

type Reader = Callable[[Sighting], FloatArray]


class Channel(NamedTuple):
    size: int
    reader: Callable[[], Reader]  # one for each face, given its frames in turn
    version: Callable[[], str]  # changes when its values mean something else


CHANNELS = {
    "appearance": Channel(appearance.SIZE, lambda: appearance.read, lambda: ""),
    "picture": Channel(picture.SIZE, picture.Reader, picture.version),
}


class Evidence(NamedTuple):
    """Of one face on some frames."""

    track: Track
    channels: Mapping[str, FloatArray]  # each has shape (frames, its size)

    def at(self, rows: IntArray | BoolArray | slice | list[int]) -> Self:
        track = self.track
        columns: tuple[Any, ...] = track.frames, track.fitted, track.part_confidence, track.sizes, track.bends
        chosen = Track(track.reference, *(None if values is None else values[rows] for values in columns))  # type: ignore[arg-type]
        return type(self)(chosen, {name: values[rows] for name, values in self.channels.items()})
