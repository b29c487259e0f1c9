"""Small corpora and studies, for the tests that run the workflow."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from filelock import FileLock

from afa.corpora.phantom.plan import PhantomSettings, plan
from afa.corpora.phantom.render import write_sequence

ROOT = Path(__file__).parents[1]
PAPER_A = {"methods": ["points_dfa"], "unit_model": None}
SMALL = {"min_occurrences": 3, "min_cases_for_kappa": 2, "folds": 3, "random_splits": 3, "resamples": 50}


def render_corpus(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "small-corpus"
    manifest = folder / "sequences.csv"
    with FileLock(f"{folder}.lock"):
        if not manifest.exists():
            rows = []
            for script in plan(PhantomSettings(seed=5, people=12, sequences=36, frames=8)):
                name, subject = (script[key].replace("P", "S") for key in ("sequence", "subject"))
                write_sequence(script, folder / f"videos/{name}.mp4", folder / f"truth/{name}.npz")
                row = {"sequence": name, "subject": subject, "source": f"videos/{name}.mp4"}
                rows.append(
                    row | {"facs": script["facs"], "gender": ("female", "male")[int(subject[1:]) % 2]}
                )
            write_rows(manifest, rows)
    return manifest


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows(rows)


def run(*command, cwd=None, check=True):
    """Run a program of this environment; in a copy of the project, on that copy's code."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment |= {"DVC_NO_ANALYTICS": "1", "COLUMNS": "200"}
    if cwd and (cwd / "src").is_dir():
        environment["PYTHONPATH"] = str(cwd / "src")
    done = subprocess.run([*map(str, command)], cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def afa_study(corpus, out, *options, check=True, **changes):
    config = out.parent / "changes.yaml"
    config.write_text(yaml.safe_dump({"analysis": SMALL} | changes))
    # One core, since the tests themselves run side by side.
    return run("afa", "study", corpus, "--out", out, "--config", config, "--cores", 1, *options, check=check)


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text(encoding="utf-8"))


def published_files(folder):
    names = json.loads((folder / "work/published.json").read_text())
    return {name: (folder / name).read_bytes() for name in names}


def copy_project(folder, corpus, **changes):
    """The checkout's code and workflow, with a study named `small` of a copy of `corpus`."""
    folder.mkdir()
    for name in ("src", "workflow", "profiles", "config", "envs"):
        shutil.copytree(ROOT / name, folder / name)
    for name in (
        "Snakefile",
        "dvc.yaml",
        "data/.gitignore",
        ".dvcignore",
        ".gitignore",
        ".dvc/config",
        ".dvc/.gitignore",
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    shutil.copytree(corpus.parent, folder / "data/small")
    study = {"corpus": "data/small/sequences.csv", "analysis": SMALL} | changes
    (folder / "config/studies/small.yaml").write_text(yaml.safe_dump(study))
    edit(folder / "config/config.yaml", "study: phantom", "study: small")
    return folder


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def job_counts(output):
    """How many jobs of each rule Snakemake says that it runs."""
    table = output.partition("Job stats:")[2].partition("total")[0]
    return {rule: int(n) for rule, n in re.findall(r"^(\w+) +(\d+)$", table, re.MULTILINE) if rule != "all"}
