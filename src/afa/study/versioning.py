"""What keeps versioned results true: DVC must see every input, and the reference must match a fresh run."""

import csv
import io
import json
import platform
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from llvmlite.binding import get_host_cpu_name

from afa.atomic import write_text
from afa.errors import InputError
from afa.formats.documents import json_text, read_json
from afa.formats.tables import table_text
from afa.study.jobs import Study
from afa.study.settings import PHANTOM, Settings


class Tolerance(NamedTuple):
    share: float  # of an accuracy, a kappa or a correlation
    cases: int  # of a count
    by_person: float  # of a share that is cross-validated, and so steadier than one split's


# Processors differ in the last bit. A point that is about to slip turns that into a lost sequence, and so
# into another split.
SAME_PLATFORM, OTHER_PLATFORM = Tolerance(0.002, 0, 0.002), Tolerance(0.2, 10, 0.05)
_PLATFORM = "platform.txt"
_FIGURES = ("n", "accuracy", "kappa", "wilks_lambda", "canonical_correlations")
_SETS = ("train", "test", "by_subject")


def check_watched(settings: Settings, study: Study, watched: Path) -> None:
    """Refuse inputs outside the folder that dvc.yaml depends on: DVC would miss a change to them."""
    corpora = [corpus for corpus in (settings.corpus, settings.test_on) if corpus and corpus.path != PHANTOM]
    named = [settings.phantom.portraits, *(name for c in corpora for name in (c.path, c.side_table))]
    for job in study.jobs.values():
        if job.rule == "track_points" and not job.needs:
            named += [*job.places["files"], *job.places["marks"]]
    for path in (Path(name) for name in named if name):
        folder = path if path.is_dir() else path.parent
        # Marks saved in the study's folder change the stage's output, which DVC sees too.
        if not any(folder.resolve().is_relative_to(seen.resolve()) for seen in (watched, study.folder)):
            raise InputError(f"{path} is outside {watched}/, so DVC would not see it change; move it there")


def reference_files(folder: Path) -> dict[str, str]:
    """A study's main figures, rounded, and its cross-validated confusion tables."""
    metrics = read_json(folder / "metrics.json")

    def short(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: short(value[key]) for key in (*_FIGURES, *_SETS) if key in value}
        return [short(one) for one in value] if isinstance(value, list) else value and round(value, 3)

    faces = metrics["corpus"]["faces"]
    methods = {
        m: {r: short(found) for r, found in regions.items()} for m, regions in metrics["methods"].items()
    }
    files = {"metrics.json": json_text({"faces": faces, "methods": methods})}
    for region, found in metrics["methods"]["points_dfa"].items():
        rows = [
            {"faces": faces, "set": part, "coded": f"AU {name}"}
            | {f"AU {given}": n for given, n in zip(found["classes"], counts, strict=True)}
            for part in _SETS
            for name, counts in zip(found["classes"], found[part]["confusion"], strict=True)
        ]
        files[f"tables/{region}.csv"] = table_text(rows[0], rows)
    return files


def differences(reference: Any, fresh: Any, tolerance: Tolerance, where: str = "") -> Iterator[str]:
    """Where two documents differ by more than the tolerances."""
    if isinstance(reference, list) and isinstance(fresh, list):
        reference, fresh = dict(enumerate(reference, 1)), dict(enumerate(fresh, 1))
    if isinstance(reference, dict) and isinstance(fresh, dict):
        if where.endswith("by_subject"):  # in a small region, a few cases are more than that share
            cases = tolerance.cases / reference["n"] if reference.get("n") else 0
            tolerance = tolerance._replace(share=max(tolerance.by_person, cases))
        for key in reference | fresh:
            yield from differences(reference.get(key), fresh.get(key), tolerance, f"{where} {key}".strip())
    elif isinstance(reference, int | float) and isinstance(fresh, int | float):
        if abs(reference - fresh) > (tolerance.cases if isinstance(reference, int) else tolerance.share):
            yield f"{where}: {reference} in the reference, {fresh} now"
    elif reference != fresh:
        yield f"{where}: {reference} in the reference, {fresh} now"


def _parsed(name: str, text: str) -> Any:
    if name.endswith(".json"):
        return json.loads(text)
    rows = csv.DictReader(io.StringIO(text))
    return [{column: int(cell) if cell.isdigit() else cell for column, cell in row.items()} for row in rows]


def _platform() -> str:
    """What decides the last bit, beside the pinned libraries."""
    system = " ".join([platform.system(), *platform.libc_ver()])
    return f"{get_host_cpu_name()}, {system}, Python {'.'.join(platform.python_version_tuple()[:2])}\n"


def update_reference(folder: Path, reference: Path) -> None:
    for name, text in (reference_files(folder) | {_PLATFORM: _platform()}).items():
        write_text(reference / name, text)


def check_reference(folder: Path, reference: Path) -> None:
    same = (reference / _PLATFORM).read_text("utf-8") == _platform()
    found = [
        difference
        for name, text in reference_files(folder).items()
        for difference in differences(
            _parsed(name, (reference / name).read_text("utf-8")),
            _parsed(name, text),
            SAME_PLATFORM if same else OTHER_PLATFORM,
            name,
        )
    ]
    if found:
        raise InputError(
            "\n  ".join(["The results have moved. If that is meant, run `make reference`.", *found])
        )
