"""Train and test the unit model."""

from pathlib import Path
from tempfile import TemporaryDirectory

from afa.errors import UnavailableError
from afa.formats.documents import json_text, write_bundle
from afa.formats.unit_model import Provenance, save_model
from afa.study.intensity import Display, display_of, study_units
from afa.study.jobs import Job, Study
from afa.study.loading import load_tracks
from afa.study.scores import Scoring


def run(job: Job, study: Study) -> None:
    spec, excluded, files = job.spec, [], {}

    def displays(role: str) -> list[Display]:
        kept = []
        for row in spec[role]:
            if isinstance(tracks := load_tracks(study.folder / row["measured"]), str):
                where = {"corpus": role, "region": "units", "method": "unit model", "cause": tracks}
                excluded.append(where | {key: row[key] for key in ("sequence", "subject", "facs")})
            else:
                truth = job.places.get(f"{role} {row['sequence']}")
                kept.append(display_of(row, tracks, truth and study.folder / truth))
        return kept

    corpus, test_on = displays("corpus"), displays("test_on") if "test_on" in spec else None
    scoring = Scoring(spec["seed"], spec["resamples"], spec["min_cases_for_kappa"])
    try:
        units, timings, model = study_units(corpus, test_on, folds=spec["folds"], scoring=scoring)
    except UnavailableError as error:
        units, timings = {"unavailable": str(error)}, []
    else:
        people = len({display.subject for display in corpus})
        sample = f"{units['trained_on']} of {len(corpus)} sequences of {people} people in {spec['name']}"
        with TemporaryDirectory() as scratch:
            save_model(Path(scratch), model, Provenance(sample, spec["faces"] == "rendered"))
            files = {f"model/{path.name}": path.read_bytes() for path in Path(scratch).iterdir()}
    files["graded.json"] = json_text({"units": units, "timings": timings, "excluded": excluded}).encode()
    write_bundle(study.folder / job.output, files)
