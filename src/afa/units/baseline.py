"""A person's face at rest, from which its actions are measured."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from afa.arrays import FloatArray
from afa.tracking.track import Rest


class RestingRegion(NamedTuple):
    """The median of the frames on which the upper or the lower face is most at rest."""

    description: FloatArray  # as the movement's network sees it
    picture: FloatArray  # the channel
    acting: tuple[int, ...]  # the units that even these frames plainly show
    is_borrowed: bool = False  # from another recording, and so from another light and another template


@dataclass(frozen=True)
class Baseline(Rest):
    """`frame` is the most restful one."""

    regions: dict[str, RestingRegion]  # one that was never seen is missing
    noise: FloatArray  # for each unit, the grade that movement typically gives while the face rests
    is_named: bool = False  # by a person, and not found
    source: Path | None = None  # the file that `frame` belongs to, if it is not the recording itself

    @property
    def acting(self) -> list[int]:
        return sorted({unit for region in self.regions.values() for unit in region.acting})
