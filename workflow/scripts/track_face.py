"""Track one sequence with our own tracker."""

from afa.coding.measuring import measure_person
from afa.errors import InputError
from afa.formats.tracks import Measurements, save_measurements
from afa.study.jobs import Job, Study
from afa.study.measured import cause_of, open_sequence


def run(job: Job, study: Study) -> None:
    try:
        frames, (marks,), corrections = open_sequence(job, study)
        measurements = measure_person(frames, marks, corrections)
        if len(measurements.whole.track.frames) < 2:
            raise InputError("there is one frame only, and movement needs two")
    except InputError as error:
        measurements = Measurements("the sequence", {}, [], cause_of(error, job, study))
    save_measurements(study.folder / job.output, measurements)
