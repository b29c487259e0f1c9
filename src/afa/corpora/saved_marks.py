"""The marks that `afa review` saved take the place of a corpus's own."""

from dataclasses import replace
from pathlib import Path

from afa.corpora.corpus import Corpus, Faults, Sequence
from afa.errors import InputError
from afa.formats.marks import check_source, read_marks, saved_marks


def with_saved_marks(corpus: Corpus, folders: list[Path]) -> Corpus:
    """The corpus with the marks saved in `folders`, of which the first that has a sequence's counts."""
    faults, sequences = Faults(), []
    for sequence in corpus.sequences:
        with faults.at(sequence.name):
            sequences.append(_with_saved(sequence, folders))
    faults.raise_any(Path(corpus.name))
    return replace(corpus, sequences=sequences)


def _with_saved(sequence: Sequence, folders: list[Path]) -> Sequence:
    def saved(second: bool) -> Path | None:
        paths = (saved_marks(folder.resolve(), sequence.name, second=second) for folder in folders)
        # A manifest may keep its own files in a folder of the same name, for either column.
        other = sequence.marks if second else sequence.marks_2
        return next((path for path in paths if path.exists() and path.resolve() != other), None)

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
    apart = isinstance(marks_2, Path) and second_frame != start
    return replace(
        sequence,
        marks=first or sequence.marks,
        first_frame=start,
        marks_2=None if apart else marks_2,
        marked_apart=apart,
    )
