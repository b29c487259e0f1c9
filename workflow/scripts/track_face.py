"""Follow one sequence with our own tracker."""

from afa.study.jobs import Job, Study
from afa.study.measured import Arrays, measure_into, open_sequence
from afa.study.tracked import measure_from_rest


def run(job: Job, study: Study) -> None:
    def measure() -> Arrays:
        frames, (marks,), corrections = open_sequence(job, study)
        return measure_from_rest(frames, marks, corrections)

    measure_into(job, study, measure)
