"""Describe a corpus, and the reliability of its codes and marks."""

from afa.facs.classes import RegionClasses
from afa.formats.documents import write_json
from afa.study.jobs import Job, Study
from afa.study.measured import load_measured
from afa.study.sample import coder_agreement, describe_sample, marking_reliability
from afa.study.scores import Scoring, attempt


def run(job: Job, study: Study) -> None:
    spec, rows = job.spec, job.spec["sequences"]
    tracks = [load_measured(study.folder / row["measured"]["track_points"]) for row in rows]
    regions = {name: RegionClasses(**classes) for name, classes in spec["regions"].items()}
    scoring = Scoring(spec["seed"], spec["resamples"], spec["min_cases_for_kappa"])
    described = {
        "corpus": {key: spec[key] for key in ("name", "faces", "about")} | describe_sample(rows, tracks),
        "coders": attempt(lambda: coder_agreement(rows, regions, spec["label_rule"], scoring)),
        "marking": attempt(lambda: marking_reliability(tracks, [row["second_marking"] for row in rows])),
        "excluded": [
            {"sequence": row["sequence"], "subject": row["subject"], "cause": track}
            # Our own tracker does without the anchors.
            | {"method": "points, furrows" if track.startswith("the anchors") else "all"}
            for row, track in zip(rows, tracks, strict=True)
            if isinstance(track, str)
        ],
        "codes": {row["sequence"]: row["facs"] for row in rows},
    }
    write_json(study.folder / job.output, described)
