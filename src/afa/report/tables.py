"""The study's tables, as rows that a CSV file and the page both take."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from afa.facs.classes import NO_ACTION
from afa.study.results import Document, Results

Rows = list[Document]
TABLE_NUMBERS = {"brow": 1, "eye": 2, "smile": 3, "mouth": 4}  # in paper A
SETS = ("train", "test", "by_subject", "test_on")
EXCLUSION_COLUMNS = ("corpus", "sequence", "subject", "facs", "region", "method", "cause")


def faces_of(results: Results, part: str) -> str:
    return results.metrics["test_on" if part == "test_on" else "corpus"]["faces"]


def confusion_rows(results: Results, result: Document) -> Iterator[Document]:
    """As in the papers: for each coded class, the proportion given to each class. Then the same as counts."""
    for part in (part for part in SETS if part in result):
        score, row = result[part], {"faces": faces_of(results, part), "set": part}
        if not score["n"]:
            yield row | {"unavailable": score["unavailable"]}
            continue
        for name, counts in zip(score["classes"], score["confusion"], strict=True):
            given = dict(zip(score["classes"], counts, strict=True))
            shares = {
                f"AU {other}": round(n / sum(counts), 4) if any(counts) else None
                for other, n in given.items()
            }
            yield (
                row
                | {"coded": f"AU {name}", "n": sum(counts)}
                | shares
                | {f"n AU {o}": n for o, n in given.items()}
            )


def agreement_rows(results: Results) -> Iterator[Document]:
    for method, region, result in results_by_method(results):
        variants = {method: result} | {
            f"{method} ({kind})": result[kind] for kind in ("linear", "quadratic") if kind in result
        }
        for name, scores in variants.items():
            for part in (part for part in SETS if part in scores):
                score = scores[part]
                row = {
                    "faces": faces_of(results, part),
                    "method": name,
                    "region": region,
                    "set": part,
                    "n": score["n"],
                }
                for figure in ("accuracy", "kappa"):
                    low, high = score.get(f"{figure}_interval") or (None, None)
                    row |= {figure: score[figure], f"{figure}_low": low, f"{figure}_high": high}
                yield row | {"unavailable": score.get("unavailable") or score.get("kappa_unavailable")}


def results_by_method(results: Results) -> Iterator[tuple[str, str, Document]]:
    for method, regions in results.metrics["methods"].items():
        for region, result in regions.items():
            yield method, region, result


def class_rows(results: Results) -> Iterator[Document]:
    published = results.audit["published"]["paper_a"]["results"]
    for region, result in next(iter(results.metrics["methods"].values())).items():
        printed = {
            part: {
                row["label"]: row["n"] for row in (published[region][part]["table"] or {"rows": []})["rows"]
            }
            for part in ("train", "test")
        }
        for name, count in result["class_counts"].items():
            row = {
                "region": region,
                "class": f"AU {name}",
                "n": count,
                "analysed": name in result["classes"] and "unavailable" not in result,
            }
            for part in ("train", "test"):
                row |= {
                    part: result[part].get("by_class", {}).get(name, {}).get("n"),
                    f"published_{part}": printed[part].get(name),
                }
            yield row


def group_rows(results: Results) -> Iterator[Document]:
    for method, region, result in results_by_method(results):
        for trait, found in result.get("by_group", {}).items():
            row = {"method": method, "region": region, "trait": trait}
            if "unavailable" in found:
                yield row | found
            for group, one in found.get("groups", {}).items():
                low, high = one["accuracy_interval"] or (None, None)
                counts = {key: one[key] for key in ("people", "n", "accuracy")}
                yield (
                    row
                    | {"group": group}
                    | counts
                    | {"accuracy_low": low, "accuracy_high": high, "p": found["p"]}
                )


def spread_rows(results: Results) -> Iterator[Document]:
    for method, region, result in results_by_method(results):
        for name, one in result.get("random_splits", {}).items():
            if name != "unavailable":
                spread = {key: one[key] for key in ("splits", "mean", "sd")} | dict(
                    zip(("low", "high"), one["range_95"], strict=True)
                )
                yield {"method": method, "region": region, "figure": name} | spread


def method_rows(results: Results) -> Iterator[Document]:
    for method, region, result in results_by_method(results):
        paired = result.get("paired", {})
        low, high = paired.get("kappa_difference_interval") or (None, None)
        row = {"method": method, "region": region} | {
            key: result["by_subject"][key] for key in ("n", "accuracy", "kappa")
        }
        yield row | {
            "against": paired.get("against"),
            "difference": paired.get("kappa_difference"),
            "low": low,
            "high": high,
        }


def unit_rows(results: Results) -> Iterator[Document]:
    for part in (*SETS, "shipped"):
        for unit, row in results.metrics.get("units", {}).get(part, {}).get("by_unit", {}).items():
            own = [
                timing for timing in results.timings if (timing["set"], timing["unit"]) == (part, int(unit))
            ]
            row = {"faces": faces_of(results, part), "set": part, "unit": f"AU {unit}"} | row
            for name in ("onset_s", "apex_s", "speed_per_s"):
                values = [timing[name] for timing in own if timing.get(name) is not None]
                row[f"median_{name}"] = median(values) if values else None
            yield row


def commonest_causes(results: Results) -> Iterator[Document]:
    """Why sequences were left out of single regions, the commonest cause first."""
    methods: dict[tuple[str, str, str], Counter[str]] = {}
    for row in results.exclusions:
        if row["region"] != "all" and row["cause"] != NO_ACTION:
            cause = "a point is lost" if " is lost at " in row["cause"] else row["cause"]
            methods.setdefault((row["corpus"], row["region"], cause), Counter())[row["method"]] += 1
    for (corpus, region, cause), counts in sorted(
        methods.items(), key=lambda item: (item[0][0], -max(item[1].values()))
    ):
        yield {"corpus": corpus, "region": region, "cause": cause, "n": max(counts.values())}


def all_tables(results: Results) -> dict[str, Rows]:
    """By file name. Each row of our own results says what kind of faces it comes from."""
    as_printed = results.metrics["methods"].get("points_dfa", {})
    tables = {
        f"table{TABLE_NUMBERS[region]}_{region}": confusion_rows(results, result)
        for region, result in as_printed.items()
    }
    tables |= {
        f"paper_b_table{number}_{region}": confusion_rows(results, result)
        for number, region in enumerate(("brow", "eye", "mouth"), 1)
        if (result := results.metrics["methods"].get("points_hmm", {}).get(region))
    }
    tables |= {
        "methods": method_rows(results),
        "units": unit_rows(results),
        "timing": ({"faces": faces_of(results, row["set"])} | row for row in results.timings),
        "agreement": agreement_rows(results),
        "kappa": (
            {"analysis": f"{row['region']} {row['method']}", "kappa": row["kappa"]}
            for row in method_rows(results)
            if row["kappa"] is not None
        ),
        "classes": class_rows(results),
        "groups": group_rows(results),
        "random_splits": spread_rows(results),
        "predictions": ({"faces": faces_of(results, row["set"])} | row for row in results.predictions),
        "coders": (
            {"unit": f"AU {unit}"} | row for unit, row in results.metrics["coders"].get("by_unit", {}).items()
        ),
    }
    faces = {"faces": results.metrics["corpus"]["faces"]}
    ours = {name: [faces | row for row in rows] for name, rows in tables.items()}
    return {name: rows for name, rows in ours.items() if rows} | {
        "published_recomputed": results.audit["tables"]
    }
