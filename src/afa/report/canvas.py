"""What all figures share. They are drawn without pyplot, which threads cannot share."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart, and a grey.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#b8a900", "#888888")

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "text.parse_math": False,  # a $ in a user's name stays text
    }
)


def panels(rows: int, columns: int, size: tuple[float, float], **options: Any) -> tuple[Figure, list[Any]]:
    """A figure and its axes, row by row. `size` is one panel's, in inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows + 0.25), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def png(figure: Figure, faces: str) -> bytes:
    """The figure, saying what kind of faces it comes from: a file travels without its report."""
    figure.supxlabel(f"From {faces} faces", x=0.995, ha="right", fontsize=8, color="#555555")
    content = io.BytesIO()
    figure.savefig(
        content, format="png", dpi=110, metadata={"Software": None}, pil_kwargs={"compress_level": 3}
    )
    return content.getvalue()
