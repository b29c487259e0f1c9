"""Paper A's pictures, from the study's corpus. Where a face may not be shown, the points stand alone."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from afa.arrays import FloatArray, Image
from afa.face.alignment import CANVAS_ORIGIN, CANVAS_SIZE, affine_to_standard, aligned_picture
from afa.face.points import ANCHORS, NAMES, indices
from afa.face.standard import STANDARD_ANCHORS, STANDARD_FACE
from afa.media.frames import Frame
from afa.report.canvas import COLOURS, panels, png
from afa.study.measured import Arrays
from afa.tracking.track import Track


def _line(*names: str) -> list[int]:
    return [NAMES.index(name) for name in names]


def _across(*names: str) -> list[int]:
    """From the subject's right, through the named points, to their mirror images."""
    right, left = indices(*names).reshape(-1, 2).T
    return [*right, *left[::-1]]


_EYE = ("upper_lid_outer", "upper_lid_inner", "canthus", "lower_lid_inner", "lower_lid_outer")
_OUTLINES = [
    *(_line(f"{side}_brow_inner", f"{side}_brow_middle", f"{side}_brow_outer") for side in ("right", "left")),
    *(_line(*(f"{side}_{name}" for name in _EYE)) for side in ("right", "left")),
    _line("nose_root", "nose_bridge", "nose_tip"),
    _across("nose_side_upper", "nose_side_lower", "nostril_wing", "nostril_base", "nostril_inner"),
    _across("mouth_corner", "upper_lip_side", "upper_lip_peak"),
    _across("mouth_corner", "lower_lip_side", "lower_lip_middle"),
]
# Left, right, bottom and top on the standard face.
FACE_VIEW = (-135, 135, 225, -115)
_VIEWS = {"brow": (-120, 120, 45, -95), "eye": (-120, 120, 70, -70), "mouth": (-120, 120, 205, 25)}
_ON_PICTURE, _ON_WHITE = "#ffe14d", COLOURS[3]


class Example(NamedTuple):
    subject: str
    facs: str | None
    labels: dict[str, str | None]  # by region
    track: Arrays
    our_track: Callable[[], Track | None]
    frames: Callable[[], Iterator[Frame]] | None  # None unless the face may be shown

    @property
    def movement(self) -> FloatArray:
        return self.track["aligned"][-1] - self.track["aligned"][0]

    def pictures(self, *chosen: int) -> list[Image | None]:
        if self.frames is None:
            return [None for _ in chosen]
        kept = {at: frame.rgb() for at, frame in enumerate(self.frames()) if at in chosen}
        return [kept[at] for at in chosen]


def paper_figures(
    examples: list[Example], classes: dict[str, list[str]], faces: str
) -> Iterator[tuple[str, bytes]]:
    whole = [example for example in examples if np.isfinite(example.movement).all()]
    if not whole:
        return
    if figure := _classes(whole, classes):
        yield "classes.png", png(figure, faces)
    yield "alignment.png", png(_alignment(whole), faces)
    yield "trajectories.png", png(_trajectories(whole), faces)


def showable(examples: list[Example]) -> list[Example]:
    return [example for example in examples if example.frames] or examples


def _clearest(examples: list[Example], typical: FloatArray) -> Example:
    """A strong display of the typical movement, rather than a slip of the tracker."""
    return min(showable(examples), key=lambda example: np.abs(example.movement - 1.3 * typical).sum())


def draw_face(
    axes: Any, points: FloatArray, picture: Image | None, view: Any, *, on_canvas: bool = False
) -> str:
    """A picture, or else the outline of its points; returns a colour that shows on it."""
    if picture is None:
        for outline in _OUTLINES:
            axes.plot(*points[outline].T, color="#999999", linewidth=1.2)
    else:
        corner = -CANVAS_ORIGIN - 0.5
        extent = (corner[0], corner[0] + CANVAS_SIZE[0], corner[1] + CANVAS_SIZE[1], corner[1])
        axes.imshow(picture, extent=extent if on_canvas else None, cmap="gray")
    axes.set(xlim=view[:2], ylim=view[2:], aspect="equal")
    axes.axis("off")
    return _ON_WHITE if picture is None else _ON_PICTURE


def _draw_trails(axes: Any, trails: FloatArray, colour: str) -> None:
    axes.plot(trails[..., 0], trails[..., 1], color=colour, linewidth=1)
    axes.scatter(*trails[-1].T, s=7, color=colour, zorder=3, linewidths=0)


def _classes(examples: list[Example], classes: dict[str, list[str]]) -> Figure | None:
    found = [
        (region, name, members)
        for region in _VIEWS
        for name in classes.get(region, [])
        if (members := [example for example in examples if example.labels[region] == name])
    ]
    if not found:
        return None
    figure, axes = panels(-(-len(found) // 3), 3, (3.0, 2.1))
    for panel in axes:
        panel.axis("off")
    for panel, (region, name, members) in zip(axes, found, strict=False):
        typical = np.median([member.movement for member in members], axis=0)
        example = _clearest(members, typical)
        (picture,) = example.pictures(len(example.track["aligned"]) - 1)
        if picture is None:
            trails, title = (
                np.array([STANDARD_FACE, STANDARD_FACE + typical]),
                f"AU {name} (median of {len(members)})",
            )
        else:
            picture = aligned_picture(picture, affine_to_standard(example.track["image_points"][-1]))
            trails, title = example.track["aligned"][[0, -1]], f"AU {name}"
        _draw_trails(panel, trails, draw_face(panel, trails[-1], picture, _VIEWS[region], on_canvas=True))
        panel.set_title(title)
    return figure


def view_around(points: FloatArray) -> tuple[float, ...]:
    low, high = np.nanmin(points.reshape(-1, 2), axis=0), np.nanmax(points.reshape(-1, 2), axis=0)
    (x, y), reach = (low + high) / 2, 0.75 * (high - low).max()
    return x - reach, x + reach, y + 1.15 * reach, y - 1.15 * reach


def _alignment(examples: list[Example]) -> Figure:
    def tilt(example: Example) -> float:
        across = np.diff(example.track["marks"][indices("lower_lid_outer")], axis=0)[0]
        return abs(float(np.arctan2(across[1], across[0])))

    example = max(showable(examples), key=tilt)
    marks, (picture,) = example.track["marks"], example.pictures(0)
    aligned = None if picture is None else aligned_picture(picture, affine_to_standard(marks))
    figure, (before, standard, after) = panels(1, 3, (3.0, 3.6))
    for panel, title, points, shown, view in (
        (before, "First frame", marks, picture, view_around(marks)),
        (standard, "Standard face", STANDARD_FACE, None, FACE_VIEW),
        (after, "After the affine map", example.track["aligned"][0], aligned, FACE_VIEW),
    ):
        colour = draw_face(panel, points, shown, view, on_canvas=panel is after)
        anchors = marks[ANCHORS] if panel is before else STANDARD_ANCHORS
        panel.plot(*anchors[[0, 1, 2, 0]].T, "o-", color=colour, markersize=4, linewidth=1)
        panel.set_title(title)
    return figure


def surprise(examples: list[Example]) -> Example:
    """The papers show raised brows with a dropped jaw; so do we, if the corpus has them."""
    examples = showable(examples)
    alike = [
        e for e in examples if e.labels.get("brow") == "1+2" and e.labels.get("mouth") in ("26", "27")
    ] or examples
    return _clearest(alike, np.median([example.movement for example in alike], axis=0))


def _trajectories(examples: list[Example]) -> Figure:
    example = surprise(examples)
    points = example.track["image_points"]
    chosen = sorted({0, len(points) // 2, len(points) - 1})
    figure, axes = panels(1, len(chosen), (3.0, 3.6))
    for panel, at, picture in zip(axes, chosen, example.pictures(*chosen), strict=True):
        _draw_trails(panel, points[: at + 1], draw_face(panel, points[at], picture, view_around(points)))
        panel.set_title(
            f"Frame {at + 1}" + (f": AU {example.facs}" if at == chosen[-1] and example.facs else "")
        )
    return figure
