"""Charts of paper A's method: canonical plots, confusion maps, and the spread over random splits."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from afa.report.canvas import COLOURS, panels, png
from afa.report.modules import eigenflows_figure
from afa.study.results import Document, Results


def charts(results: Results) -> Iterator[tuple[str, bytes]]:
    regions = results.metrics["methods"].get("points_dfa", {})
    scores = {
        region: found["canonical"] for region, found in results.for_figures.items() if "canonical" in found
    }
    tested = {region: result["by_subject"] for region, result in regions.items() if result["by_subject"]["n"]}
    repeated = {region: r for region, r in regions.items() if "test_kappa" in r.get("random_splits", {})}
    faces = results.metrics["corpus"]["faces"]
    if scores:
        yield "canonical.png", png(_canonical(scores, regions), faces)
    if tested:
        yield "confusion.png", png(_confusion(tested), faces)
    components = {
        region: np.array(found["eigenflows"]["components"])
        for region, found in results.for_figures.items()
        if "eigenflows" in found and region != "smile"
    }
    if components:
        yield "eigenflows.png", png(eigenflows_figure(components), faces)
    if repeated:
        yield (
            "random_splits.png",
            png(_spread(repeated, results.audit["published"]["paper_a"]["results"]), faces),
        )


def _grid(count: int, size: tuple[float, float]) -> tuple[Figure, list[Any]]:
    figure, axes = panels(-(-count // 2), min(count, 2), size)
    for spare in axes[count:]:
        spare.axis("off")
    return figure, axes[:count]


def _canonical(scores: Document, regions: Document) -> Figure:
    figure, axes = _grid(len(scores), (4.8, 3.5))
    for panel, (region, parts) in zip(axes, scores.items(), strict=True):
        classes = regions[region]["classes"]
        # A slip of the tracker scores far out, and would shrink the classes to a dot.
        low, high = np.percentile(parts["train"]["scores"], [1, 99], axis=0)
        edges = low - 0.3 * (high - low), high + 0.3 * (high - low)
        for part, found in parts.items():
            labels, values = np.array(found["labels"]), np.clip(found["scores"], *edges)
            for at, name in enumerate(classes):
                own, colour = values[labels == name], COLOURS[at % len(COLOURS)]
                # Two classes have one function, so each gets a band of its own.
                y = own[:, 1] if own.shape[1] > 1 else at + np.linspace(-0.25, 0.25, len(own))
                trains = part == "train"
                style = {"facecolors": colour if trains else "none", "label": name if trains else None}
                panel.scatter(own[:, 0], y, s=14, edgecolors=colour, linewidths=0.8, **style)
        panel.set(title=region.capitalize(), xlabel="Function 1")
        if len(low) > 1:
            panel.set_ylabel("Function 2")
        else:
            panel.set_yticks([])
        panel.legend(title="AU", loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0, borderaxespad=0)
    return figure


def _confusion(tested: Document) -> Figure:
    figure, axes = _grid(len(tested), (4.8, 4.0))
    for panel, (region, score) in zip(axes, tested.items(), strict=True):
        counts = np.array(score["confusion"])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            panel.text(column, row, counts[row, column], ha="center", va="center", color=colour)
        places, slanted = range(len(counts)), {"rotation": 45, "ha": "right"} if len(counts) > 4 else {}
        panel.set_xticks(places, score["classes"], **slanted)
        panel.set_yticks(places, score["classes"])
        panel.set(title=region.capitalize(), xlabel="Automatic", ylabel="Coded")
    return figure


def _spread(regions: Document, published: Document) -> Figure:
    figure, (panel,) = panels(1, 1, (8, 0.9 + 0.5 * len(regions)))
    rows = np.arange(len(regions))
    low, high = np.transpose(
        [result["random_splits"]["test_kappa"]["range_95"] for result in regions.values()]
    )
    panel.hlines(rows, low, high, color=COLOURS[5], linewidth=7, label="95% of random splits")
    ours = np.array([result["test"]["kappa"] for result in regions.values()], float)
    panel.scatter(ours, rows, color=COLOURS[0], zorder=3, label="The split in the tables")
    printed = [published[region]["test"]["kappa"] for region in regions]
    panel.scatter(
        printed, rows, marker="x", color=COLOURS[3], zorder=3, label="Published, on the paper's sample"
    )
    panel.set_yticks(rows, [region.capitalize() for region in regions])
    panel.set(xlabel="Kappa in the cross-validation set", ylim=(len(regions) - 0.5, -0.5))
    panel.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
