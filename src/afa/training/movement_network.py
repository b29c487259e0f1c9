"""Training the networks that grade movement, with PyTorch."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from afa.arrays import FloatArray
from afa.training.augmentation import augmented
from afa.training.fitting import half_faces
from afa.training.rendering import Movements
from afa.units.movement import IS_APPEARANCE
from afa.units.movement_model import REGIONS, Network
from afa.units.scale import MAXIMUM, TRACE, column

STEPS, BATCH, WIDTH = 6000, 256, 64
COPIES = 4  # of each frame, each augmented in its own way
MOST_GAIN = 1.5  # more would raise false alarms on real faces
FAINT = dict.fromkeys(
    (4, 7, 14, 23, 24), 1.4
)  # a further gain: the phantom draws these plainer than faces do
_RATE, _DECAY, _NOISE = 0.006, 0.4, 0.07


def train_movement(examples: Movements, steps: int = STEPS) -> dict[str, Network]:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng, grades = np.random.default_rng(0), examples.grades.copy()
    smile, dimple = grades[..., column(12)], grades[..., column(14)]
    dimple[smile > dimple] = 0  # real smiles tuck their corners in
    features = np.vstack([augmented(examples.features, rng) for _ in range(COPIES)])
    networks = {}
    for name, region in REGIONS.items():
        inputs, targets = half_faces(region, features, np.tile(grades, (COPIES, 1, 1)))
        floor = np.where(IS_APPEARANCE[region.inputs], 0.05, 0.3)
        spread: FloatArray = (np.sqrt((inputs * inputs).mean(axis=0)) + floor).astype(np.float32)
        hidden, hidden_bias, output, direct, bias = _fit(inputs / spread, targets, steps)
        hidden, direct = (weights / spread[:, None] for weights in (hidden, direct))
        network = Network(region.units, hidden, hidden_bias, output, direct, bias)
        found = np.nan_to_num(network.sides(region, examples.features))
        # The jaw and the lids are decided between rivals, and postprocessing knows their scale.
        gains = np.array(
            [
                1 if u in (26, 27, 43) else _gain(found[..., column(u)], grades[..., column(u)])
                for u in region.units
            ],
            np.float32,
        ) * np.array([FAINT.get(unit, 1) for unit in region.units], np.float32)
        networks[name] = network._replace(output=gains * output, direct=gains * direct, bias=gains * bias)
    return networks


def _fit(inputs: FloatArray, targets: FloatArray, steps: int) -> list[FloatArray]:
    """The weights, in the order of `Network`. Targets are never negative, and NaN if unknown."""
    known, wanted, seen = map(torch.from_numpy, (~np.isnan(targets), np.nan_to_num(targets), inputs))
    count, units = inputs.shape[1], targets.shape[1]
    hidden, output, direct = (
        nn.Linear(count, WIDTH),
        nn.Linear(WIDTH, units, bias=False),
        nn.Linear(count, units),
    )
    weights = [hidden.weight, hidden.bias, output.weight, direct.weight, direct.bias]
    optimiser = torch.optim.AdamW(weights, _RATE, weight_decay=_DECAY, fused=True)
    for step in range(steps):
        batch = torch.randint(len(inputs), (BATCH,))
        noisy = seen[batch] + _NOISE * torch.randn(BATCH, count)
        found = output(hidden(noisy).relu()) + direct(noisy)
        # Grades are cut off at 0, so an absent unit may lie as far below as it likes.
        found = torch.where(wanted[batch] > 0, found, found.relu())
        optimiser.zero_grad()
        (known[batch] * functional.huber_loss(found, wanted[batch], "none", delta=1.5)).sum().backward()
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 30, 1 - step / steps)
        optimiser.step()
    return [layer.detach().numpy().T for layer in weights]


def _gain(found: FloatArray, true: FloatArray) -> float:
    """A unit that is hard to see is graded too low, and its traces would all be missed.

    This lies between the gain that makes faint actions right on average, and the one that finds the unit
    as often as it occurs.
    """
    faint = (true >= TRACE) & (true < MAXIMUM / 2)
    unbiased = float(true[faint].sum()) / max(float(found[faint].sum()), 1e-6)
    as_often = TRACE / max(float(np.quantile(found, np.mean(true < TRACE))), 1e-6)
    return min(float(np.sqrt(unbiased * as_often)), MOST_GAIN)
