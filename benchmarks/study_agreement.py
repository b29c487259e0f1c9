"""How well each of the study's methods agrees with the codes of the shared corpora, with automatic marks.

usage: study_agreement.py DATA SCRATCH [PARTITIONS]
DATA holds yardstick/ (rendered) and real.csv (real, model-labelled). SCRATCH keeps the studies between runs.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from common import publish
from sklearn.metrics import cohen_kappa_score

CHOSEN_ON = 36  # the yardstick's first people, on whom choices were made


def study(corpus: object, out: Path, start: Path | None = None, **changes: object) -> dict:
    """A study's metrics. Beginning with a copy of `start` saves measuring the same sequences again."""
    if start and not out.exists():
        shutil.copytree(start, out)
    (config := out.with_suffix(".yaml")).write_text(json.dumps(changes, default=str))
    command = [Path(sys.executable).with_name("afa"), "study", str(corpus), "--out", out, "--config", config]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return json.loads((out / "metrics.json").read_text(encoding="utf-8"))


def show(title: str, metrics: dict, part: str, name: str = "") -> None:
    def cell(score: dict) -> str:
        if score["kappa"] is not None:
            return f"{score['kappa']:.2f} ({score['accuracy']:.0%} of {score['n']})"
        return f"{round(score['accuracy'] * score['n'])} of {score['n']}" if score["n"] else "none"

    cells = {m: {r: cell(found[part]) for r, found in rs.items()} for m, rs in metrics["methods"].items()}
    print(f"\n{title}: kappa (accuracy)\n{pd.DataFrame(cells).T.to_string()}")
    if name:
        table = (
            pd.DataFrame(cells).T.replace(r" \(.*", "", regex=True).replace(r"^(-?)0\.", r"\1.", regex=True)
        )
        publish(name, table.loc[:, (table != "none").any()].rename("`{}`".format), title)
    if units := metrics.get("units", {}).get(part):
        print("Unit model:", {name: units.get(name) for name in ("f1", "intensity_r")})


def show_unseen(out: Path, part: str, people: list[str]) -> None:
    rows = pd.read_csv(out / "tables/predictions.csv", dtype=str)
    rows = rows[(rows["set"] == part) & rows.subject.isin(people)]
    kappas = rows.groupby(["method", "region"]).apply(
        lambda own: cohen_kappa_score(own.manual, own.automatic)
    )
    print(f"The {len(people)} people on whom no choice was made:\n{kappas.unstack().round(2).to_string()}")


def main(data: Path, scratch: Path, partitions: int) -> None:
    displays, turning = (data / "yardstick" / name / "sequences.csv" for name in ("displays", "turning"))
    unseen = sorted(set(pd.read_csv(displays).subject))[CHOSEN_ON:]
    scratch.mkdir(parents=True, exist_ok=True)

    found = study(displays, first := scratch / "real", test_on=data / "real.csv")
    print("{sequences_kept} of {sequences} displays kept".format(**found["corpus"]))
    show("Rendered displays, by person", found, "by_subject", "study-displays")
    show_unseen(first, "by_subject", unseen)
    show(
        "Trained on rendered displays, tested on real faces (model-labelled)", found, "test_on", "study-real"
    )
    show(
        "Tested on rendered turning heads",
        study(displays, scratch / "turning", first, test_on=turning),
        "test_on",
    )

    kappas, few = [], {"methods": ["points_dfa", "fused"], "unit_model": None}
    for seed in range(partitions):
        found = study(displays, scratch / "seeds", first, analysis={"seed": seed, "random_splits": 2}, **few)
        kappas += [
            {"method": method, "region": region, "kappa": result["by_subject"]["kappa"]}
            for method, regions in found["methods"].items()
            for region, result in regions.items()
        ]
    mean = pd.DataFrame(kappas).pivot_table("kappa", "method", "region")
    print(f"\nRendered displays, mean of {partitions} partitions:\n{mean.round(3).to_string()}")

    found = study("phantom", scratch / "phantom", test_on=displays)
    show("The phantom (rendered), by person", found, "by_subject", "study-phantom")
    show("Trained on the phantom, tested on rendered displays", found, "test_on")
    show_unseen(scratch / "phantom", "test_on", unseen)


if __name__ == "__main__":
    main(*(Path(name).absolute() for name in sys.argv[1:3]), int(sys.argv[3]) if sys.argv[3:] else 10)
