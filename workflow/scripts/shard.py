"""Run many short jobs as one, for a cluster. Those that an interrupted shard finished are kept."""

from afa.atomic import write_text
from afa.study.jobs import Job, Study
from scripts import running


def run(job: Job, study: Study) -> None:
    for rule, name in job.spec["members"]:
        if not study.is_done(member := study.job(rule, name)):
            running.run(study, member)
    write_text(study.folder / job.output, "")
