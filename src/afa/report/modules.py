"""Paper B's pictures: alignment, dense flow, eigenflows and furrows."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from afa.arrays import FloatArray, Image
from afa.face.geometry import transform
from afa.face.points import ANCHORS
from afa.face.standard import STANDARD_FACE
from afa.papers import furrows
from afa.papers.flow import flow_picture
from afa.report.canvas import panels, png
from afa.report.faces import Example, draw_face, showable, surprise, view_around
from afa.tracking.warp import DenseWarp

_LEFT, _TOP = -furrows.WINDOW_ORIGIN - 0.5
_WINDOW = (_LEFT, _LEFT + furrows.WINDOW_SIZE[0], _TOP + furrows.WINDOW_SIZE[1], _TOP)


def module_figures(examples: list[Example], faces: str) -> Iterator[tuple[str, bytes]]:
    whole = [example for example in examples if np.isfinite(example.movement).all()]
    if not whole:
        return
    yield "differences.png", png(_differences(whole), faces)
    example = surprise(whole)
    yield "furrows.png", png(_furrows(example), faces)
    if (track := example.our_track()) and np.isfinite(nodes := track.nodes[[0, -1]]).all():
        yield "flow.png", png(_flow(example, nodes, track.node_movement(track.rest_at(0))[-1]), faces)


def _in_window(rgb: Image, to_standard: FloatArray) -> Image:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    to_window = furrows.STANDARD_TO_WINDOW @ to_standard
    return cv2.warpPerspective(grey, to_window, furrows.WINDOW_SIZE, borderMode=cv2.BORDER_REPLICATE)


def _show(panel: Any, image: Image, brightest: float, title: str) -> None:
    panel.imshow(image, cmap="gray", vmin=0, vmax=brightest, extent=_WINDOW)
    panel.set_title(title)
    panel.axis("off")


def _differences(examples: list[Example]) -> Figure:
    """Of the sequence in which alignment takes most movement away."""

    def rigid_movement(example: Example) -> float:
        seen = transform(example.track["to_standard"][0], example.track["image_points"][-1])
        return float(np.abs(seen - example.track["aligned"][0]).mean() - 2 * np.abs(example.movement).mean())

    example = max(showable(examples), key=rigid_movement)
    maps, points = example.track["to_standard"], example.track["image_points"]
    first, last = example.pictures(0, len(maps) - 1)
    versions = {"as recorded": maps[0], "aligned": maps[-1]}
    if first is None or last is None:
        figure, axes = panels(1, 2, (3.0, 3.6))
        for panel, (name, to_standard) in zip(axes, versions.items(), strict=True):
            trails = np.array([example.track["aligned"][0], transform(to_standard, points[-1])])
            panel.plot(trails[..., 0], trails[..., 1], color=draw_face(panel, trails[0], None, _WINDOW))
            panel.set_title(f"Movement, {name}")
        return figure
    figure, axes = panels(1, 5, (1.9, 2.7))
    rest = _in_window(first, maps[0])
    _show(axes[0], rest, 255, "First frame")
    for at, (name, to_standard) in enumerate(versions.items()):
        face = _in_window(last, to_standard)
        _show(axes[1 + 2 * at], face, 255, f"Last, {name}")
        _show(axes[2 + 2 * at], cv2.absdiff(face, rest), 80, "Its difference")
    return figure


def _furrows(example: Example) -> Figure:
    maps = example.track["to_standard"]
    first, last = example.pictures(0, len(maps) - 1)
    figure, axes = panels(1, 1 if last is None else 3, (3.0 if last is not None else 4.0, 3.7))
    if first is not None and last is not None:  # the components trace the face, so they are withheld with it
        face = _in_window(last, maps[-1])
        detector = furrows.FurrowDetector(
            _in_window(first, maps[0]), float(example.track["furrow_threshold"])
        )
        _show(axes[0], face, 255, f"Last frame: AU {example.facs}")
        _show(axes[1], 1 - detector(face), 1, "Transient components")
    draw_face(axes[-1], STANDARD_FACE, None, _WINDOW)
    blocks = [block for zones in furrows.ZONES.values() for zone in zones for block in zone.blocks]
    for (left, top, right, bottom), share in zip(blocks, example.track["furrows"][-1].tolist(), strict=True):
        fill = (0, 0.45, 0.7, min(1.5 * share, 0.8))
        axes[-1].add_patch(
            Rectangle((left, top), right - left, bottom - top, facecolor=fill, edgecolor="#cccccc")
        )
        axes[-1].text(
            (left + right) / 2, (top + bottom) / 2, f"{100 * share:.0f}", ha="center", va="center", size=7
        )
    axes[-1].set_title("Percent of each block")
    return figure


def _flow(example: Example, nodes: FloatArray, movement: FloatArray) -> Figure:
    points, (picture,) = example.track["image_points"], example.pictures(0)
    corner, steps = nodes[0].min(axis=0), 28
    spacing = np.ptp(nodes[0], axis=0).max() / steps
    grid = DenseWarp((nodes[0] - corner) / spacing, (steps + 1, steps + 1))
    down, across = np.nonzero(grid.skin)
    starts = corner + spacing * np.column_stack([across, down])
    x, y = (points[0, ANCHORS[1]] - points[0, ANCHORS[0]]) / 100  # movement is in percent of this line
    versions = {"As recorded": nodes[1] - nodes[0], "Without head motion": movement @ [[x, y], [-y, x]]}
    figure, axes = panels(1, 2, (4.0, 4.6))
    for panel, (name, moved) in zip(axes, versions.items(), strict=True):
        colour = draw_face(panel, points[0], picture, view_around(points))
        flow = grid.field(moved)[grid.skin]
        panel.quiver(*starts.T, *flow.T, angles="xy", scale_units="xy", scale=1, width=0.003, color=colour)
        panel.set_title(f"{name}: AU {example.facs}")
    return figure


def eigenflows_figure(components: dict[str, FloatArray]) -> Figure:
    """`components` has each region's, shape (2, k, count). The regions do not overlap, so share a face."""
    count = min(found.shape[2] for found in components.values())
    figure, axes = panels(2, count, (9.6 / max(count, 5), 1.45))
    for at, panel in enumerate(axes):
        direction, number = divmod(at, count)
        for region, found in components.items():
            picture = flow_picture(found[direction, :, number], region)
            picture /= picture.flat[np.nanargmax(np.abs(picture))]  # a component's sign is arbitrary
            panel.imshow(picture, cmap="RdBu", vmin=-1, vmax=1)
        panel.set_title(f"{'Across' if direction == 0 else 'Down'} {number + 1}", size=8)
        panel.axis("off")
    return figure
