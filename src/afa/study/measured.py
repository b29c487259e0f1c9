"""What a measuring job reads and what it stores: one sequence's measurements, or why there are none."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from afa.arrays import FloatArray
from afa.errors import InputError
from afa.formats import stored
from afa.formats.marks import check_source, read_marks
from afa.media.frames import Frame, read_frames
from afa.study.jobs import Job, Study

VERSION = 1
Arrays = dict[str, NDArray[Any]]
Corrections = dict[int, FloatArray]


def _files(job: Job, study: Study) -> list[Path]:
    return [study.folder / name for name in job.places["files"]]


def frames_of(job: Job, study: Study) -> Iterator[Frame]:
    if not job.places["files"]:
        raise InputError("the sequence has no frames")
    return map(_whole, read_frames(_files(job, study), job.spec["first_frame"], job.spec["last_frame"]))


def _whole(frame: Frame) -> Frame:
    if frame.damaged:  # the papers' methods need every frame from rest to the peak
        raise InputError(f"frame {frame.number} is damaged")
    return frame


def open_sequence(job: Job, study: Study) -> tuple[Iterator[Frame], list[FloatArray | None], Corrections]:
    """The frames, each marker's points on the first of them (None if automatic), and later corrections."""
    marks = [read_marks(study.folder / name) if name else None for name in job.places["marks"]]
    for name, found in zip(job.places["marks"], marks, strict=True):
        if found:
            check_source(Path(Path(name).name), found, _files(job, study))
    corrections = marks[0].corrections if marks[0] else {}
    return frames_of(job, study), [found.points if found else None for found in marks], corrections


def measure_into(job: Job, study: Study, measure: Callable[[], Arrays]) -> None:
    """Store the papers' arrays that `measure` gives, or the cause if the sequence cannot be measured."""
    try:
        arrays, cause = measure(), None
    except InputError as error:
        arrays, cause = {}, cause_of(error, job, study)
    stored.save(study.folder / job.output, "sequence", VERSION, arrays, excluded=cause)


def cause_of(error: InputError, job: Job, study: Study) -> str:
    """Results are shared, and do not depend on where the corpus lay."""
    cause = str(error)
    for source in _files(job, study):
        cause = cause.replace(str(source), source.name)
    return cause


def load_measured(path: Path) -> Arrays | str:
    """A sequence's arrays, or the cause for which it was left out."""
    arrays, meta = stored.load(path, "sequence", VERSION)
    return meta["excluded"] or arrays
