"""Draw the papers' pictures from this corpus."""

from functools import partial

from afa.formats.documents import write_bundle
from afa.report.faces import Example, paper_figures
from afa.report.modules import module_figures
from afa.study.jobs import Job, Study
from afa.study.loading import load_tracks
from afa.study.measured import frames_of, load_measured
from afa.tracking.track import Track


def run(job: Job, study: Study) -> None:
    tracking = {needed.output: needed for needed in job.needs}
    examples = []
    for row in job.spec["sequences"]:
        output = row["measured"]["track_points"]
        if not isinstance(track := load_measured(study.folder / output), str):
            # A figure is handed the frames only of a face that may be shown.
            frames = partial(frames_of, tracking[output], study) if row["shown"] else None
            ours = partial(_our_track, study, row["measured"].get("track_face"))
            examples.append(Example(row["subject"], row["facs"], row["labels"], track, ours, frames))
    faces = job.spec["faces"]
    figures = [*paper_figures(examples, job.spec["classes"], faces), *module_figures(examples, faces)]
    write_bundle(study.folder / job.output, dict(figures))


def _our_track(study: Study, output: str | None) -> Track | None:
    tracks = load_tracks(study.folder / output) if output else ""
    return None if isinstance(tracks, str) else tracks.whole.track
