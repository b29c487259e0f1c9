"""Publish the results under their plain names."""

import json
from hashlib import sha256

from afa.atomic import replacing
from afa.errors import AfaError
from afa.formats.documents import json_text, read_bundle, read_json, write_json
from afa.report.study import exclusions_file, study_files
from afa.study import folder
from afa.study.index import write_index
from afa.study.jobs import Job, Study
from afa.study.results import gather


def run(job: Job, study: Study) -> None:
    spec = job.spec
    model = read_bundle(study.folder / spec["graded"]) if spec["graded"] else {}
    graded = json.loads(model.pop("graded.json", b"null"))
    results = gather(spec, lambda output: read_json(study.folder / output), graded)
    write_index(study)  # also when nothing was analysed, since marks may be the cause
    failure = results.why_nothing_was_analysed()
    if failure:
        files = exclusions_file(results)
    else:
        files = study_files(results, read_bundle(study.folder / spec["illustrated"])) | model
        for name in ("provenance", "summary", "metrics"):
            files[f"{name}.json"] = json_text(getattr(results, name)).encode()

    folder.withdraw(study.folder)
    folder.announce(study.folder, files)
    for name, content in files.items():
        with replacing(study.folder / name) as path:
            path.write_bytes(content)
    for name in ("marks", "model"):  # dvc.yaml names them, and DVC allows no output to be missing
        (study.folder / name).mkdir(exist_ok=True)
    if failure:
        raise AfaError(failure)
    folder.prune(study.folder, job.places["keep"])
    write_json(study.folder / job.output, {name: sha256(own).hexdigest() for name, own in files.items()})
