"""The marks that `afa review` saved take the place of a corpus's own."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from afa.corpora.corpus import Corpus, Faults, Sequence
from afa.errors import InputError
from afa.formats.marks import check_source, current_marks, read_marks


def with_saved_marks(corpus: Corpus, folders: list[Path]) -> Corpus:
    """The corpus with the marks saved in `folders`, which are a study's and its manifest's."""
    faults, sequences = Faults(), []
    for sequence in corpus.sequences:
        with faults.at(sequence.name):
            sequences.append(_with_saved(sequence, folders))
    faults.raise_any(Path(corpus.name))
    return replace(corpus, sequences=sequences)


def _with_saved(sequence: Sequence, folders: list[Path]) -> Sequence:
    def saved(second: bool) -> Path | None:
        path = current_marks([folder.resolve() for folder in folders], sequence.name, second=second)
        # A manifest may keep its own files in a folder of the same name, for either column.
        return None if path and path.resolve() == (sequence.marks if second else sequence.marks_2) else path

    def frame_of(path: Path | None) -> int:
        if path is None:
            return sequence.first_frame
        marks = read_marks(path)
        if sequence.files and sequence.files[0].is_absolute():  # the phantom's are checked once rendered
            check_source(path, marks, sequence.files)
        return marks.frame

    first, second = saved(False), saved(True)
    start, second_frame = frame_of(first), frame_of(second)
    if sequence.last_frame and start >= sequence.last_frame:
        raise InputError(f"{first} marks frame {start}, but the sequence ends at frame {sequence.last_frame}")
    marks_2 = second or sequence.marks_2
    marking: Any = "paired" if second else ""
    if isinstance(marks_2, Path) and second_frame != start:
        marking = "apart"
    elif second and not (first or sequence.marks):
        marking = "alone"
    return replace(
        sequence,
        marks=first or sequence.marks,
        first_frame=start,
        marks_2=None if marking in ("apart", "alone") else marks_2,
        second_marking=marking,
        unreviewed=(sequence.first_frame, sequence.marks),
    )
