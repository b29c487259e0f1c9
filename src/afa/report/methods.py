"""methods.md: a paragraph for a paper, on how a folder's outputs were made."""

from collections import Counter
from collections.abc import Iterable, Sequence

from afa.formats.design import PARTICIPANT
from afa.formats.record import Record
lazy from afa.analysis.epochs import Window

_FAIRFACE = (
    "Kärkkäinen, K., & Joo, J. (2021). FairFace: Face attribute dataset for balanced race, gender, and age "
    "for bias measurement and mitigation. *WACV*."
)
_REFERENCES = (
    "Cohn, J. F., Zlochower, A. J., Lien, J., & Kanade, T. (1999). Automated face analysis by feature point "
    "tracking has high concurrent validity with manual FACS coding. *Psychophysiology*.",
    "Ekman, P., & Friesen, W. V. (1978). *Facial Action Coding System*. Consulting Psychologists Press.",
)


def methods(records: Sequence[Record], *more: str) -> str:
    """Of finished recordings. `more` are further paragraphs."""
    models = {(own.made_from.get("model", "")[:12], own.trained_on, own.unvalidated) for own in records}
    sentences = [
        "Facial action units (FACS; Ekman & Friesen, 1978) were coded automatically in "
        f"{_counted(len(records), 'recording')} with {' and '.join(sorted({own.made_by for own in records}))}"
        " (Automated Face Analysis, after Cohn et al., 1999).",
        "Faces were found with MediaPipe's detector and mesh, and each was tracked with its own template.",
        *(_model(*model) for model in sorted(models)),
        "Each unit was graded from 0 to 5 on each frame, and counted as present from 1 (A, a trace).",
        *_settings(records),
        *_measured(records),
    ]
    cited = [*_REFERENCES, *[_FAIRFACE] * any("FairFace" in trained_on for _, trained_on, _ in models)]
    paragraphs = ["# Methods", " ".join(sentences), *more, "## References", *cited]
    return "\n\n".join(paragraphs) + "\n"


def of_epochs(window: Window, epochs: int, participants: int, measured: float, by: Sequence[str]) -> str:
    sentences = [
        f"{_counted(epochs, 'epoch')} ran from {window.span[0]:g} to {window.span[1]:g} s around the onsets.",
        f"Each was sampled every {window.step_s:g} s by linear interpolation between frames.",
        f"Of these samples {measured:.1%} were measured, and the rest were left missing.",
    ]
    if window.baseline:
        sentences.append(
            f"Each epoch's own mean from {window.baseline[0]:g} to {window.baseline[1]:g} s was subtracted."
        )
    sentences.append(
        f"Epochs were averaged within each of {_counted(participants, 'participant')}"
        + f" by {' and '.join(map(_as_code, by))}" * bool(by)
        + ", and then over participants, with 95% intervals from Student's *t*."
    )
    return " ".join(sentences)


def _as_code(text: str) -> str:
    """A user's text, which no viewer of Markdown takes for markup."""
    return f"`{' '.join(text.replace('`', ' ').split())}`"


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _model(sha256: str, trained_on: str, unvalidated: bool) -> str:
    origin = trained_on.replace("<", "&lt;").replace("[", r"\[")
    origin = origin.replace("FairFace's portraits", "FairFace's portraits (Kärkkäinen & Joo, 2021)")
    sentence = (
        f"The unit model (SHA-256 {sha256}) was trained on {origin or 'data that its record does not name'}."
    )
    return sentence + " It has not been validated against certified FACS coders." * unvalidated


def _settings(records: Sequence[Record]) -> Iterable[str]:
    ways = Counter(map(_rest, records))
    told = (way + f" ({_counted(count, 'recording')})" * (len(ways) > 1) for way, count in ways.most_common())
    yield f"The resting face was {', or '.join(told)}."
    if marked := sum(bool(own.made_from.get("marks")) for own in records):
        yield f"A person placed or corrected the tracked points in {_counted(marked, 'recording')}."
    if edited := sum(bool(own.made_from.get("edits")) for own in records):
        yield f"A person checked events or faces in {_counted(edited, 'recording')}; the tables say which."
    if rates := sorted({own.settings.fps for own in records if own.settings.fps}):
        yield f"Series of pictures were timed at {' or '.join(f'{fps:g}' for fps in rates)} frames a second."
    if chosen := sum(bool(own.settings.faces) for own in records):
        yield f"Only chosen faces were reported in {_counted(chosen, 'recording')}."
    if people := {face.columns.get(PARTICIPANT) for own in records for face in own.faces.values()} - {
        None,
        "",
    }:
        yield f"The design named {_counted(len(people), 'participant')}."


def _rest(record: Record) -> str:
    named = [
        given
        for given in (record.settings.neutral, *(row.neutral for row in record.settings.design))
        if given
    ]
    if any(given.sha256 for given in named):
        return "taken from a separate picture or clip of the person"
    if named:
        return "taken from frames that the researcher named"
    if record.made_from.get("baseline"):
        return "shared by all recordings of a participant"
    return (
        "found automatically in each recording"
        if not record.doubt or record.doubt.frames > 1
        else "not known for single pictures"
    )


def _measured(records: Sequence[Record]) -> Iterable[str]:
    if not (doubts := [own.doubt for own in records if own.doubt]):
        return
    frames, shares = sum(own.frames for own in doubts), [1 - own.unmeasured for own in doubts]
    share = sum(own.frames * (1 - own.unmeasured) for own in doubts) / frames
    spread = f" (from {min(shares):.1%} to {max(shares):.1%} by recording)" * (min(shares) < max(shares))
    yield f"A face was measured on {share:.1%} of {_counted(frames, 'frame')}{spread}."
    yield "The other frames, and parts of a face that were hidden, were treated as missing."
    if broken := sum(bool(own.fault) for own in records):
        yield f"In {_counted(broken, 'recording')} the video broke off, and was coded up to the break."
