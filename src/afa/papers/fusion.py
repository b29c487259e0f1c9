"""The step that both papers leave to the future: one classifier over all the modules."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from afa.arrays import FloatArray, IntArray, Labels
from afa.errors import UnavailableError
from afa.papers.discriminant import PosteriorClassifier, Priors, log_priors
from afa.statistics.splits import person_folds

Modules = Sequence[FloatArray]  # one sequence's vector from each module

_RIDGES = (0.03, 0.1, 0.3, 1.0)  # shares of the mean variance
_INNER_FOLDS = 4


class FusedClassifier(PosteriorClassifier):
    """A regularised linear discriminant over the modules' vectors, with calibrated posteriors.

    Each module weighs the same. A sample is then divided by the root of its own size: how an action
    moves the face tells the classes apart, more than how far. The ridge and the temperature are those that
    best predict held-out people of the training set.
    """

    def __init__(self, priors: Priors = "equal", seed: int = 0) -> None:
        self.priors = priors
        self.seed = seed

    def fit(self, samples: Sequence[Modules], labels: Labels, people: Labels) -> Self:
        self.classes_, member, counts = np.unique(labels, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            raise UnavailableError("a classifier needs two classes to train on")
        self.log_priors_ = log_priors(counts, self.priors)
        length = np.mean([len(module) for module in samples[0]])
        self.scales_ = [
            np.sqrt(np.square(module).sum(axis=1).mean() / length) + 1e-9
            for module in zip(*samples, strict=True)
        ]
        values = self._fuse(samples)

        fold = person_folds(labels, people, folds=min(_INNER_FOLDS, len(set(people))), seed=self.seed)
        held_out = np.empty((len(_RIDGES), len(values), len(counts)))
        for at in np.unique(fold):
            weights, offsets = _discriminants(values[fold != at], member[fold != at], len(counts))
            held_out[:, fold == at] = values[fold == at] @ weights + offsets
        tried = [_calibrate(scores, member, self.log_priors_) for scores in held_out]
        best = int(np.argmin([loss for loss, _ in tried]))
        self.ridge_, self.temperature_ = _RIDGES[best], tried[best][1]
        self.weights_, self.offsets_ = (each[best] for each in _discriminants(values, member, len(counts)))
        return self

    def _fuse(self, samples: Sequence[Modules]) -> FloatArray:
        modules = zip(zip(*samples, strict=True), self.scales_, strict=True)
        values = np.hstack([np.array(module) / scale for module, scale in modules])
        size = np.sqrt(np.mean(values**2, axis=1, keepdims=True) + 0.01)
        return np.hstack([values / np.sqrt(size), np.log(size)])

    def predict_proba(self, samples: Sequence[Modules]) -> FloatArray:
        scores = self._fuse(samples) @ self.weights_ + self.offsets_
        return softmax(scores / self.temperature_ + self.log_priors_, axis=1)


def _discriminants(values: FloatArray, member: IntArray, classes: int) -> tuple[FloatArray, FloatArray]:
    """For each ridge, weights (variables, classes) and offsets (1, classes); one decomposition serves all."""
    of_class = np.eye(classes)[member]
    means = of_class.T @ values / np.maximum(of_class.sum(axis=0), 1)[:, None]
    deviations = values - means[member]
    variances, axes = np.linalg.eigh(deviations.T @ deviations / len(values))
    steadied = variances + np.array(_RIDGES)[:, None] * (variances.mean() + 1e-9)
    weights = axes @ (axes.T @ means.T / steadied[..., None])
    return weights, -(means.T * weights).sum(axis=1, keepdims=True) / 2


def _calibrate(scores: FloatArray, member: IntArray, priors: FloatArray) -> tuple[float, float]:
    """The least cross-entropy of held-out scores, and the temperature that gives it."""
    classes = scores.shape[1]
    # Platt's targets: a set without a single error is still no proof of certainty.
    doubt = 1 / (len(member) + 2)
    targets = np.eye(classes)[member] * (1 - doubt) + doubt / classes

    def loss(log_temperature: float) -> float:
        posteriors = log_softmax(scores / np.exp(log_temperature) + priors, axis=1)
        return -float((targets * posteriors).sum(axis=1).mean())

    best = minimize_scalar(loss, bounds=(-2, 10), method="bounded", options={"xatol": 0.02})
    return float(best.fun), float(np.exp(best.x))
