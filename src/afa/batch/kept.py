"""What a folder of outputs keeps of the files that its settings name, so that it needs none of them again."""

from contextlib import suppress
from pathlib import Path

from afa.atomic import replacing
from afa.coding.neutral import measure_neutral, resting_picture
from afa.coding.resting import Neutral
from afa.errors import InputError
from afa.fingerprint import digest, sha256_of
from afa.formats.record import RECORDS, TRACKS
from afa.formats.settings import Given
from afa.formats.tracks import Measurements, load_measurements, save_measurements
from afa.media.frames import Footage

FILES, NEUTRALS = f"{RECORDS}/files", f"{TRACKS}/neutral"


def kept(out: Path, given: Given) -> Path:
    """A model or a file of marks; or its copy in the folder, if it has changed or gone since."""
    path = Path(given.given)
    copy = out / FILES / f"{given.sha256[:16]}{path.suffix}"
    with suppress(OSError):
        if sha256_of(path) == given.sha256:
            if not copy.exists():
                with replacing(copy) as partial:
                    path.copy(partial)
            return path
    if not copy.exists():
        raise InputError(f"{path} was chosen before, and is gone; name it again, or use --reset")
    return copy


def kept_neutral(
    out: Path,
    recording_sha256: str,
    files: Footage | None,
    measurements: Measurements,
    given: Given,
    face: int | None,
) -> Neutral:
    """A neutral file as it was measured against the recording. No picture is kept, only the measurements."""
    path, stored = Path(given.given), out / NEUTRALS / f"{digest([recording_sha256, given.sha256, face])}.npz"
    if files and path.is_file():
        neutral = measure_neutral(resting_picture(path), measurements, files, face)
        save_measurements(stored, Measurements(path.name, {}, [neutral.row]))
        return neutral
    if stored.exists():
        return Neutral(path, next(load_measurements(stored).rows()))
    if not path.is_file():
        raise InputError(f"{path} was chosen as the neutral face, and is gone; name another, or use --reset")
    if face is None and len(measurements.references) > 1:
        raise InputError(
            f"without the recording, {path} cannot be compared with its faces; name the face's id"
        )
    return resting_picture(path).taken_for(face or 0)
