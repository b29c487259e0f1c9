"""Run many short jobs as one, for a cluster. Those that an interrupted shard finished are kept."""

from afa.atomic import write_text
from afa.study.jobs import Job, Study
from scripts import running


def run(job: Job, study: Study) -> None:
    for member in map(study.job, job.spec["members"]):
        if not study.is_done(member):
            running.run(study, member, f"{member.rule}.py")
    write_text(study.folder / job.output, "")
