"""Training one view's network with PyTorch."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy.spatial.transform import Rotation
from torch import nn
from torch.nn import functional

from afa.arrays import FloatArray, IntArray
from afa.atomic import replacing
from afa.tracking.topology import MEAN_NODES, MIRROR_NODE, nodes_at
from afa.training.distortion import distorted
from afa.training.portraits import Still
from afa.units.scale import COVERABLE, TRACE, UNITS
from afa.units.views import FEATURES, SCALE, VIEWS, View

_MODES = 16  # of the mesh's shape
_OUTPUTS = {"presence": len(UNITS), "grade": len(UNITS), "hidden": len(COVERABLE), "iris": 2, "shape": _MODES}
_MEAN_GRADE = 2.5
MEMBERS = 2  # of each view's committee
_DOUBT = 0.3  # the weight of a doubtful unit


class Schedule(NamedTuple):
    steps: int = 5500  # the labels are known by heart by then, and more steps gain nothing
    batch: int = 48
    rendered: int = 10  # of each batch, which come last
    rate: float = 0.004
    decay: float = 0.1


def _layer(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Stage(nn.Module):
    """Halves the picture, and then adds a correction."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.down, self.correction = _layer(inputs, outputs, 2), _layer(outputs, outputs)
        nn.init.constant_(self.correction[1].weight, 0.3)

    def forward(self, maps: Any) -> Any:
        maps = self.down(maps).relu_()
        return (maps + self.correction(maps)).relu_()


def _member(view: View) -> nn.Sequential:
    cells, features = view.height * view.half_width // 16**2, FEATURES // MEMBERS
    return nn.Sequential(
        *(_layer(1, 16, 2), nn.ReLU(inplace=True), _Stage(16, 32), _Stage(32, 64), _Stage(64, 80)),
        *(_layer(80, 48, size=1), nn.ReLU(inplace=True), nn.Flatten(), nn.Dropout(0.15)),
        *(nn.Linear(48 * cells, features, bias=False), nn.BatchNorm1d(features), nn.ReLU()),
    )


class _Committee(nn.ModuleList):
    """Networks that differ only by chance. Each learns the few labels by heart in its own way."""

    def forward(self, halves: Any) -> Any:
        return torch.cat([member(halves) for member in self], dim=1)


def _shapes(view: View, nodes: FloatArray) -> FloatArray:
    """The main modes (faces, right and left, `_MODES`) of the mesh within a view, facing the camera.

    Predicting them teaches a network where lids, brows and lips lie, which the few labels would not.
    """
    mean = MEAN_NODES - MEAN_NODES.mean(axis=0)
    centred = nodes - nodes.mean(axis=1, keepdims=True)
    frontal = np.array([Rotation.align_vectors(mean, own)[0].apply(own)[:, :2] for own in centred])
    depth = MEAN_NODES[:, 1] - view.top
    within = (MEAN_NODES[:, 0] < 0.01) & (depth > 0) & (depth < view.height / SCALE)
    halves = np.stack([frontal, frontal[:, MIRROR_NODE] * (-1, 1)], axis=1)[:, :, within]
    halves = (halves - halves.mean(axis=0)).reshape(len(nodes), 2, -1)
    axes = np.linalg.eigh(np.einsum("fsi,fsj->ij", halves, halves))[1][:, -_MODES:]
    modes = halves @ axes
    modes /= modes.std(axis=(0, 1)) ** 0.7
    return modes / modes.std()


def _irises(faces: Still) -> FloatArray:
    """From the middle of each eye, towards the nose and down, in tenths of its width."""
    outer, inner = np.moveaxis(faces.nodes[:, nodes_at(33, 133), :2], 2, 0)
    offsets = (faces.irises - (outer + inner) / 2) / np.linalg.norm(outer - inner, axis=2, keepdims=True)
    return 10 * offsets * [(1, 1), (-1, 1)]


def _draws(faces: Still, units: list[int], parts: list[int], count: int, rng: Generator) -> IntArray:
    """Faces with rare units or hidden parts are drawn more often."""
    present = np.nan_to_num(np.hstack([faces.presence[..., units].max(axis=1), faces.hidden[:, parts]])) > 0.9
    weights = (present * np.sqrt(0.15 / (present.mean(axis=0) + 1e-9))).max(axis=1).clip(1, 5)
    return rng.choice(len(present), count, p=weights / weights.sum())


def _batches(view: View, real: Still, rendered: Still, schedule: Schedule) -> Iterator[dict[str, Any]]:
    """The halves, and each output's target with shape (faces, right and left, size)."""
    rng, units = np.random.default_rng(0), [UNITS.index(unit) for unit in view.units]
    parts = [list(COVERABLE).index(part) for part in view.parts]
    hides = np.array([[unit in COVERABLE[part] for unit in UNITS] for part in COVERABLE])
    sets = []
    for faces, count in ((real, schedule.batch - schedule.rendered), (rendered, schedule.rendered)):
        shape = (
            _shapes(view, faces.nodes) if faces is real else np.full((len(faces.nodes), 2, _MODES), np.nan)
        )
        targets = {
            "presence": np.where(np.isin(UNITS, view.units), faces.presence, np.nan),
            # A doubtful unit has no grade.
            "grade": np.where(
                np.isin(UNITS, view.units) & (faces.grades >= TRACE), faces.grades - _MEAN_GRADE, np.nan
            ),
            "hidden": np.stack([faces.hidden] * 2, axis=1),
            "iris": _irises(faces) * (1 if "eye" in view.parts else np.nan),
            "shape": shape,
        }
        sets.append(
            (
                faces,
                targets,
                _draws(faces, units, parts, schedule.steps * count, rng).reshape(schedule.steps, -1),
            )
        )
    for step in range(schedule.steps):
        seen = [
            distorted(view, faces.crop[at], faces.nodes[at], real.crop[rng.integers(len(real.crop))], rng)
            for faces, _, draws in sets
            for at in draws[step]
        ]
        batch = {
            name: np.concatenate([own[name][draws[step]] for _, own, draws in sets]) for name in _OUTPUTS
        }
        covered = np.array([share for _, share in seen]) * np.isin(range(len(COVERABLE)), parts)
        batch["hidden"][covered > 0.1] = np.nan
        batch["hidden"][covered > 0.7] = 1
        batch["hidden"][..., ~np.isin(range(len(COVERABLE)), parts)] = np.nan
        for name in ("presence", "grade"):
            batch[name][(covered > 0.1) @ hides] = np.nan
        for name in ("iris", "shape"):
            batch[name][(covered > 0.1).any(axis=2)] = np.nan
        batch["halves"] = np.concatenate([view.halves(picture) for picture, _ in seen])
        yield {name: torch.from_numpy(values.astype(np.float32)) for name, values in batch.items()}


def _loss(found: dict[str, Any], wanted: dict[str, Any], schedule: Schedule) -> Any:
    """A real label does not name its side, so it is mostly the mean of the two halves that must match it."""
    is_real = torch.arange(schedule.batch) < schedule.batch - schedule.rendered
    total = 0
    for name, loss, weight in (
        ("presence", functional.binary_cross_entropy_with_logits, 1),
        ("grade", functional.smooth_l1_loss, 1),
        ("hidden", functional.binary_cross_entropy_with_logits, 1),
        ("iris", functional.smooth_l1_loss, 1),
        ("shape", functional.smooth_l1_loss, 0.2),
    ):
        target = wanted[name]
        weights = weight * target.isfinite()
        if name == "presence":
            weights = weights * torch.where((target - 0.5).abs() < 0.3, _DOUBT, 1)
        each = loss(found[name], target.nan_to_num(), reduction="none")
        if name in ("presence", "grade"):
            mean = found[name].mean(dim=1, keepdim=True).expand(-1, 2, -1)
            together = loss(mean, target.nan_to_num(), reduction="none")
            each = torch.where(is_real[:, None, None], 0.25 * each + 0.75 * together, 0.5 * each)
        total += (weights * each).sum()
    return total / (2 * schedule.batch)


def train_view(
    name: str, real: Still, rendered: Still, schedule: Schedule, onnx: Path
) -> dict[str, FloatArray]:
    """Write the network that gives a half's features, and return the heads that read them.

    Each head has shape (`FEATURES` + 1, outputs), with its bias in the last row.
    """
    torch.manual_seed(0)
    torch.set_num_threads(1)
    view = VIEWS[name]
    trunk = _Committee(_member(view) for _ in range(MEMBERS)).to(memory_format=torch.channels_last)
    head = nn.ModuleList(nn.Linear(FEATURES // MEMBERS, sum(_OUTPUTS.values())) for _ in trunk)
    for own in head:
        nn.init.constant_(own.bias[: len(UNITS)], -2)
    # Muon learns in fewer steps than Adam, but takes only matrices, so it is given the kernels as such.
    kernels = [weights for weights in trunk.parameters() if weights.ndim > 1 and weights.shape[1] > 1]
    matrices = [_as_matrix(weights.detach()) for weights in kernels]
    others = [
        weights
        for weights in (*trunk.parameters(), *head.parameters())
        if all(weights is not own for own in kernels)
    ]
    optimisers = (
        torch.optim.Muon(matrices, schedule.rate, schedule.decay, 0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, schedule.rate, weight_decay=0, fused=True),
    )
    for step, batch in enumerate(_batches(view, real, rendered, schedule)):
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            features = trunk(batch["halves"].to(memory_format=torch.channels_last))
        trunk.zero_grad()
        head.zero_grad()
        outputs = (
            own(seen).view(schedule.batch, 2, -1).split(list(_OUTPUTS.values()), dim=2)
            for own, seen in zip(head, features.float().chunk(len(head), dim=1), strict=True)
        )
        torch.stack(
            [_loss(dict(zip(_OUTPUTS, own, strict=True)), batch, schedule) for own in outputs]
        ).sum().backward()
        for matrix, weights in zip(matrices, kernels, strict=True):
            matrix.grad = _as_matrix(weights.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate * min(
                (step + 1) / 100, 1, (1 - step / schedule.steps) / 0.8
            )
            optimiser.step()

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns of operators that we do not use
    with replacing(onnx) as partial:
        example = torch.zeros(2, 1, view.height, view.half_width)
        program = torch.onnx.export(
            trunk.to(memory_format=torch.contiguous_format).eval(), (example,), verbose=False
        )
        for node in program.model.graph:
            node.metadata_props.clear()  # they name files of this machine
        program.save(partial)
    weights = torch.vstack(
        [*(own.weight.T for own in head), sum(own.bias for own in head)]
    ).detach().numpy() / len(head)
    heads = dict(zip(_OUTPUTS, np.hsplit(weights, np.cumsum(list(_OUTPUTS.values()))[:-1]), strict=True))
    heads["grade"][-1] += _MEAN_GRADE
    return heads


def _as_matrix(weights: Any) -> Any:
    return weights.movedim(1, -1).view(len(weights), -1)
