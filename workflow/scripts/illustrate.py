"""Draw the papers' pictures from this corpus."""

import zipfile
from functools import partial

from afa.atomic import replacing
from afa.report.faces import Example, paper_figures
from afa.study.jobs import Job, Study
from afa.study.measured import frames_of, load_measured


def run(job: Job, study: Study) -> None:
    tracking = {needed.output: needed for needed in job.needs}
    examples = []
    for row in job.spec["sequences"]:
        output = row["measured"]["track"]
        if not isinstance(track := load_measured(study.folder / output), str):
            # A figure is handed the frames only of a face that may be shown.
            frames = partial(frames_of, tracking[output], study) if row["shown"] else None
            examples.append(Example(row["subject"], row["facs"], row["labels"], track, frames))
    with replacing(study.folder / job.output) as path, zipfile.ZipFile(path, "w") as archive:
        for name, picture in paper_figures(examples, job.spec["classes"], job.spec["faces"]):
            archive.writestr(zipfile.ZipInfo(name), picture)
