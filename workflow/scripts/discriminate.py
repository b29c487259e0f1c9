"""Train and test every method in one region."""

from functools import partial

from afa.formats.documents import write_json
from afa.study.jobs import Job, Study
from afa.study.loading import load_output
from afa.study.protocol import Protocol
from afa.study.region import RegionAnalysis


def run(job: Job, study: Study) -> None:
    spec, load = job.spec, partial(load_output, study.folder)
    protocol = Protocol(**spec["analysis"])
    analysis = RegionAnalysis(
        spec["region"], spec["classes"], protocol, spec["corpus"], spec.get("test_on"), load
    )
    write_json(study.folder / job.output, analysis.run(spec["methods"]))
