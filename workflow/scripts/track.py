"""Mark, align and track one sequence."""

from afa.motion.points import TrackerSettings
from afa.pipeline.sequence import measure_sequence
from afa.study.jobs import Job, Study
from afa.study.measured import Arrays, measure_into, open_sequence


def run(job: Job, study: Study) -> None:
    def measure() -> Arrays:
        frames, marks = open_sequence(job, study)
        tracker = TrackerSettings(**job.spec["tracker"])
        return measure_sequence(frames, marks, tracker, per_frame=job.spec["alignment"]["per_frame"])

    measure_into(job, study, measure)
