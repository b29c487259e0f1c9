"""The papers' results recomputed from their own tables, and where they disagree with themselves."""

from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from itertools import count, product
from typing import Any

import numpy as np

from afa.statistics.agreement import accuracy, kappa
from afa.statistics.canonical import Canonical

Published = dict[str, Any]


def rounded(value: float, places: int = 2) -> float:
    """Half up, as people round; Python rounds .625 to .62."""
    return float(Decimal(f"{value:.12f}").quantize(Decimal(10) ** -places, ROUND_HALF_UP))


def _fits(proportions: list[float], n: int) -> bool:
    """Whether any whole counts out of `n` round to these proportions."""
    options = [[k for k in range(n + 1) if rounded(k / n) == share] for share in proportions]
    return any(sum(counts) == n for counts in product(*options))


def _printed_tables(published: Published) -> Iterator[Published]:
    for paper in ("paper_a", "paper_b"):
        for region, parts in published[paper]["results"].items():
            for part in ("train", "test"):
                if parts.get(part, {}).get("table"):
                    yield parts[part] | {"paper": paper[-1].upper(), "region": region, "set": part}


def audit(published: Published) -> dict[str, Any]:
    tables = []
    slips: list[str] = []
    for printed in _printed_tables(published):
        counts = np.array([row["counts"] for row in printed["table"]["rows"]])
        ours = {
            "recomputed_accuracy_percent": 100 * float(accuracy(counts)),
            "recomputed_kappa": float(kappa(counts)),
        }
        tables.append(
            {key: printed[key] for key in ("paper", "region", "set", "accuracy_percent", "kappa")}
            | {"correct": int(np.trace(counts)), "n": int(counts.sum())}
            | ours
        )
        slips += _table_slips(printed, *ours.values())
    lambdas = [
        {
            "region": region,
            "wilks_lambda": parts["discriminant"]["wilks_lambda"],
            "from_correlations": float(
                np.prod(1 - np.square(parts["discriminant"]["canonical_correlations"]))
            ),
        }
        for region, parts in published["paper_a"]["results"].items()
    ]
    return {
        "tables": tables,
        "lambdas": lambdas,
        "slips": [*slips, *_text_slips(published["paper_a"], published["paper_b"])],
    }


def _table_slips(printed: Published, accuracy_percent: float, agreement: float) -> Iterator[str]:
    where = printed["table"]["source"]
    for name, stated, ours, places in (
        ("accuracy", printed["accuracy_percent"], accuracy_percent, 0),
        ("kappa", printed["kappa"], agreement, 2),
    ):
        if stated is not None and rounded(ours, places) != stated:
            twice = rounded(rounded(ours, places + 1), places) == stated
            slip = f"{where}: {name} is printed as {stated}, but the counts give {ours:.4g}"
            yield f"{slip}; it looks rounded twice." if twice else f"{slip}."
    for row in printed["table"]["rows"]:
        shares, n = row["proportions"], row["n"]
        if not _fits(shares, n):
            slip = f"{where}: no whole counts out of {n} give the row of AU {row['label']}"
            if [rounded(rounded(k / n, 3)) for k in row["counts"]] == shares:
                yield f"{slip}; it looks rounded twice."
            else:
                yield f"{slip}; they do out of {next(more for more in count(n) if _fits(shares, more))}."


def _size(result: Published) -> int:
    return sum(row["n"] for row in result["table"]["rows"])


def _text_slips(a: Published, b: Published) -> Iterator[str]:
    if misread := a["results"]["eye"]["test"]["table"]["rows"][0]["counts"][2]:
        yield f"A says that eye errors lay between AU 6 and 7, but Table 2 has {misread} of AU 5 taken for 7."
    smile, used = a["results"]["smile"], a["classifier"]
    eigenvalue = np.array([1 / smile["discriminant"]["wilks_lambda"] - 1])
    variables = used["smile_points"] * used["values_per_point"]
    p = Canonical(np.empty(0), np.empty(0), eigenvalue, _size(smile["train"]), 2, variables).rao_test().p
    bounds = "{wilks_p_below} and {canonical_p_below}".format(**smile["discriminant"])
    yield f"A gives the smile's one test two bounds, {bounds}; its lambda gives p = {p:.3f}."
    speeds = [a[section]["cpu_mhz"] for section in ("timing_method", "timing_discussion")]
    yield "A's processor runs at {} MHz, then at {}.".format(*speeds)
    yield "A dates Black and Yacoob both 1985 and 1995."
    yield "B's selection of units omits the eyes, though it has a table for them; no class of B has a ±."
    yield "B's citations for kappa (19) and for optical flow (11, 17) lead to unrelated works."
    one, other = a["sample"], b["sample"]
    yield (
        f"The same people are {one['female_percent']}% female in A and {other['male_percent']}% male in B; "
        f"the oldest is {one['age_years'][1]} in A and {other['age_years'][1]} in B; "
        f"{one['african_american_percent']}% are African-American in A, and that or Asian in B."
    )
    mouth = (used["mouth_points"] + used["nostril_points"]) * used["values_per_point"]
    yield f"The mouth has {mouth} variables in A and {b['points']['mouth_variables']} in B."
    sizes = ["/".join(str(_size(paper["results"][r]["test"])) for r in b["results"]) for paper in (a, b)]
    yield "From one corpus, brow, eye and mouth have {} test samples in A and {} in B.".format(*sizes)
