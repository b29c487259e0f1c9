"""Reading what the measuring jobs stored: a sequence's measurements, or why it was left out."""

from pathlib import Path

from afa.formats.tracks import Measurements, load_measurements
from afa.study.measured import Arrays, load_measured


def load_tracks(path: Path) -> Measurements | str:
    """Our tracker's, in the form in which `afa code` stores them."""
    measurements = load_measurements(path)
    return measurements.fault or measurements


def load_output(folder: Path, rule: str, output: str) -> Arrays | Measurements | str:
    return (load_tracks if rule == "track_face" else load_measured)(folder / output)
