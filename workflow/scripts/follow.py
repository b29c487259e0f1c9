"""Follow one sequence with our own tracker."""

from afa.pipeline.following import measure_from_rest
from afa.study.jobs import Job, Study
from afa.study.measured import Arrays, measure_into, open_sequence


def run(job: Job, study: Study) -> None:
    def measure() -> Arrays:
        frames, (marks,), corrections = open_sequence(job, study)
        return measure_from_rest(frames, marks, corrections)

    measure_into(job, study, measure)
