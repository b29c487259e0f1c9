"""A study's results, gathered from the outputs of its jobs."""

import platform
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from afa.facs.classes import NO_ACTION
from afa.fingerprint import LIBRARIES, library_version
from afa.formats.stored import header
from afa.study.jobs import Spec

VERSION = 1
Document = dict[str, Any]


@dataclass(frozen=True)
class Results:
    metrics: Document
    provenance: Document
    exclusions: list[Document]  # corpus, sequence, subject, facs, region, method, cause
    predictions: list[Document]
    timings: list[Document]  # of each coded unit, by the unit model
    for_figures: Document  # by region
    audit: Document

    @property
    def summary(self) -> Document:
        """Few enough numbers for a diff to be read: kappa by person, and on the second corpus."""
        summary: Document = {
            "faces": self.metrics["corpus"]["faces"],
            "sequences_kept": self.metrics["corpus"]["sequences_kept"],
        }
        for name, part in (("kappa", "by_subject"), ("kappa_test_on", "test_on")):
            for method, regions in self.metrics["methods"].items():
                for region, result in regions.items():
                    if (kappa := result.get(part, {}).get("kappa")) is not None:
                        summary.setdefault(name, {}).setdefault(method, {})[region] = round(kappa, 3)
        units = self.metrics.get("units", {}).get("by_subject", {})
        if figures := {
            name: round(units[name], 3) for name in ("f1", "intensity_r") if units.get(name) is not None
        }:
            summary["units"] = figures
        return summary

    @property
    def best_method(self) -> tuple[str, float, list[str]] | None:
        """Its name and mean kappa by person, and the regions. Those with the most regions compete."""
        kappas = self.summary.get("kappa", {})
        ranked = [(len(own), sum(own.values()) / len(own), method) for method, own in kappas.items()]
        if len(ranked) < 2:
            return None
        _, mean, method = max(ranked)
        return method, mean, list(kappas[method])

    def why_nothing_was_analysed(self) -> str | None:
        by_method = self.metrics["methods"]
        if any(
            r[part]["n"] for rs in by_method.values() for r in rs.values() for part in ("train", "by_subject")
        ):
            return None
        lines = ["No analysis could be made."]
        for region, result in next(iter(by_method.values())).items():
            counts = ", ".join(f"{n} of AU {name}" for name, n in result["class_counts"].items() if n)
            lines.append(f"{region}: {result['train']['unavailable']} (there are {counts or 'none'})")
        lost = Counter(row["cause"] for row in self.exclusions if row["region"] == "all")
        lines += [f"{n} left out: {cause}" for cause, n in lost.most_common(5)]
        lines.append(
            "tables/exclusions.csv lists every sequence. For a small corpus, lower analysis.min_occurrences."
        )
        return "\n  ".join(lines)


def gather(spec: Spec, read: Callable[[str], Document], graded: Document | None) -> Results:
    described = {role: read(output) for role, output in spec["described"].items()}
    analysed = {region: read(output) for region, output in spec["analysed"].items()}
    exclusions = _exclusions(described, analysed, spec["unclassed"])

    main = described["corpus"]
    metrics = header("metrics", VERSION) | {"corpus": main["corpus"]}
    if "test_on" in described:
        metrics["test_on"] = described["test_on"]["corpus"]
    metrics |= {"coders": main["coders"], "marking": main["marking"]}
    metrics["methods"] = {
        method: {
            region: found["methods"][method]
            for region, found in analysed.items()
            if method in found["methods"]
        }
        for method in spec["settings"]["methods"]
    }
    timings = graded["timings"] if graded else []
    if graded:
        metrics["units"] = graded["units"]
        exclusions += graded["excluded"]
    metrics["left_out"] = {
        role: dict(
            Counter(
                row["region"]
                for row in exclusions
                if row["corpus"] == role
                and row["cause"] != NO_ACTION
                and row["method"] in ("all", spec["settings"]["methods"][0])
            )
        )
        for role in described
    }
    predictions = [
        {
            "region": region,
            "facs": described["test_on" if row["set"] == "test_on" else "corpus"]["codes"][row["sequence"]],
        }
        | row
        | {"correct": row["manual"] == row["automatic"]}
        for region, found in analysed.items()
        for row in found["predictions"]
    ]
    for_figures = {region: found["for_figures"] for region, found in analysed.items()}
    return Results(
        metrics, _provenance(spec), exclusions, predictions, timings, for_figures, read(spec["audited"])
    )


def _exclusions(described: Document, analysed: Document, unclassed: list[Document]) -> list[Document]:
    """Sequences that could not be measured, then those that one region or one method could not use."""
    rows = [
        {"corpus": role, "region": "all"} | row
        for role, found in described.items()
        for row in found["excluded"]
    ]
    listed = {(row["corpus"], row["sequence"], row["cause"]) for row in rows}
    rows += [{"method": "all"} | row for row in unclassed]
    for region, found in analysed.items():
        rows += [
            {"region": region} | r
            for r in found["excluded"]
            if (r["corpus"], r["sequence"], r["cause"]) not in listed
        ]
    return [row | {"facs": described[row["corpus"]]["codes"][row["sequence"]]} for row in rows]


def _provenance(spec: Spec) -> Document:
    versions = {"python": platform.python_version()} | {
        LIBRARIES[name]: library_version(name) for name in LIBRARIES
    }
    return header("provenance", VERSION) | {
        "seed": spec["settings"]["analysis"]["seed"],
        "versions": versions,
        "sources_sha256": spec["sources"],
        "code_sha256": spec["code"],
        "settings": spec["settings"],
    }
