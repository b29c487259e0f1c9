"""Train and test every method in one region."""

from afa.formats.documents import write_json
from afa.study.jobs import Job, Study
from afa.study.measured import Arrays, load_measured
from afa.study.protocol import Protocol
from afa.study.region import RegionAnalysis


def run(job: Job, study: Study) -> None:
    spec = job.spec

    def load(output: str) -> Arrays | str:
        return load_measured(study.folder / output)

    protocol = Protocol(**spec["analysis"])
    analysis = RegionAnalysis(
        spec["region"], spec["classes"], protocol, spec["corpus"], spec.get("test_on"), load
    )
    write_json(study.folder / job.output, analysis.run(spec["methods"]))
