"""Recompute the published tables from their counts."""

from afa.formats.documents import write_json
from afa.study.audit import audit
from afa.study.jobs import Job, Study


def run(job: Job, study: Study) -> None:
    write_json(study.folder / job.output, {"published": job.spec["published"]} | audit(job.spec["published"]))
