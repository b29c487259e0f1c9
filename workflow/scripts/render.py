"""Render one person of the phantom."""

from afa.corpora.phantom.render import TRUTH_VERSION, write_sequence
from afa.formats import stored
from afa.formats.marks import Marks, write_marks
from afa.formats.tables import write_table
from afa.study.jobs import Job, Study


def run(job: Job, study: Study) -> None:
    manifest = study.folder / job.output
    rows = []
    for script in job.spec["scripts"]:
        name = script["sequence"]
        video, truth, marks = f"videos/{name}.mp4", f"truth/{name}.npz", f"truth/{name}.json"
        write_sequence(script, manifest.parent / video, manifest.parent / truth)
        true, _ = stored.load(manifest.parent / truth, "phantom-truth", TRUTH_VERSION)
        write_marks(manifest.parent / marks, Marks(true["points"][0].astype(float), marker="the renderer"))
        row = {"sequence": name, "subject": script["subject"], "source": video, "facs": script["facs"]}
        rows.append(row | {"marks_2": marks} | script["traits"])
    write_table(manifest, rows[0], rows)
