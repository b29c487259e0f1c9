"""Mark, align and track one sequence, and find its furrows."""

from afa.face.alignment import AlignmentSettings
from afa.papers.measuring import measure_sequence
from afa.papers.points import TrackerSettings
from afa.study.jobs import Job, Study
from afa.study.measured import Arrays, measure_into, open_sequence


def run(job: Job, study: Study) -> None:
    def measure() -> Arrays:
        frames, marks, corrections = open_sequence(job, study)
        alignment, tracker = (
            AlignmentSettings(**job.spec["alignment"]),
            TrackerSettings(**job.spec["tracker"]),
        )
        return measure_sequence(
            frames, marks, alignment, tracker, job.spec["furrows"]["threshold"], corrections
        )

    measure_into(job, study, measure)
