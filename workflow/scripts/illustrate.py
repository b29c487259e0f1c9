"""Draw the papers' pictures from this corpus."""

from functools import partial

from afa.formats.documents import write_bundle
from afa.report.faces import Example, paper_figures
from afa.report.modules import module_figures
from afa.study.jobs import Job, Study
from afa.study.measured import Arrays, frames_of, load_measured


def run(job: Job, study: Study) -> None:
    tracking = {needed.output: needed for needed in job.needs}
    examples = []
    for row in job.spec["sequences"]:
        output = row["measured"]["track_points"]
        if not isinstance(track := load_measured(study.folder / output), str):
            # A figure is handed the frames only of a face that may be shown.
            frames = partial(frames_of, tracking[output], study) if row["shown"] else None
            followed = partial(_followed, study, row["measured"].get("track_face"))
            examples.append(Example(row["subject"], row["facs"], row["labels"], track, followed, frames))
    faces = job.spec["faces"]
    figures = [*paper_figures(examples, job.spec["classes"], faces), *module_figures(examples, faces)]
    write_bundle(study.folder / job.output, dict(figures))


def _followed(study: Study, output: str | None) -> Arrays | None:
    arrays = output and load_measured(study.folder / output)
    return arrays if isinstance(arrays, dict) else None
