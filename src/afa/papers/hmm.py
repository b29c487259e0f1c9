"""Paper B's classifier: a left-to-right hidden Markov model for each class, on sequences of any length."""

from collections.abc import Sequence
from typing import Self

import numba
import numpy as np
from scipy.special import softmax

from afa.arrays import FloatArray, IntArray, Labels
from afa.errors import UnavailableError
from afa.papers.discriminant import PosteriorClassifier, Priors, log_priors


@numba.njit(nogil=True, cache=True)
def forward_backward(
    log_densities: FloatArray, ends: IntArray, transitions: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For sequences laid end to end, each starting in the first state and ending in the last.

    Returns each sequence's log likelihood, each frame's posterior over states, and the expected count of
    each transition. It works in logarithms, since one frame of a slipped point would underflow.
    """
    states = len(transitions)
    log_steps = np.log(transitions + 1e-300)
    forward, backward = np.full(log_densities.shape, -np.inf), np.full(log_densities.shape, -np.inf)
    likelihoods, counts, start = np.empty(len(ends)), np.zeros((states, states)), 0
    for at, end in enumerate(ends):
        forward[start, 0], backward[end - 1, -1] = log_densities[start, 0], 0
        for t in range(start + 1, end):
            for i in range(states):
                for j in range(i, states):
                    forward[t, j] = np.logaddexp(
                        forward[t, j], forward[t - 1, i] + log_steps[i, j] + log_densities[t, j]
                    )
        likelihoods[at] = forward[end - 1, -1]
        for t in range(end - 2, start - 1, -1):
            for i in range(states):
                for j in range(i, states):
                    onward = log_steps[i, j] + log_densities[t + 1, j] + backward[t + 1, j]
                    backward[t, i] = np.logaddexp(backward[t, i], onward)
                    counts[i, j] += np.exp(forward[t, i] + onward - likelihoods[at])
        forward[start:end] -= likelihoods[at]
        start = end
    return likelihoods, np.exp(forward + backward), counts


class LeftToRightHmms(PosteriorClassifier):
    """Gaussian states, trained by Baum-Welch. A state may be skipped, so two frames are a sequence too.

    A class has too few people for covariances of its own: `own_share` of each is the class's, and the rest
    is pooled over the classes for that state, which hmmlearn cannot do. `ridge` adds that share of the mean
    variance to every variable.
    """

    def __init__(
        self,
        states: int = 3,
        iterations: int = 4,
        own_share: float = 0.2,
        ridge: float = 0.05,
        priors: Priors = "equal",
    ) -> None:
        self.states = states
        self.iterations = iterations
        self.own_share = own_share
        self.ridge = ridge
        self.priors = priors

    def fit(self, sequences: Sequence[FloatArray], labels: Labels) -> Self:
        """Each sequence has shape (frames, variables), with two frames or more."""
        self.classes_, counts = np.unique(labels, return_counts=True)
        if len(counts) < 2:
            raise UnavailableError("a classifier needs two classes to train on")
        self.log_priors_ = log_priors(counts, self.priors)
        groups = [[sequences[at] for at in np.flatnonzero(labels == name).tolist()] for name in self.classes_]
        joined = [_end_to_end(group) for group in groups]
        # At first the states share each sequence's time equally.
        evenly = [
            np.concatenate([np.linspace(0, self.states - 1e-9, len(s)) for s in group]) for group in groups
        ]
        occupancy = [np.eye(self.states)[state.astype(int)] for state in evenly]
        steps = np.tile(np.eye(self.states) * 4, (len(groups), 1, 1))
        for _ in range(self.iterations):
            self._estimate([frames for frames, _ in joined], occupancy, steps)
            for at, (frames, ends) in enumerate(joined):
                _, occupancy[at], steps[at] = forward_backward(
                    self._log_densities(at, frames), ends, self.transitions_[at]
                )
        self._estimate([frames for frames, _ in joined], occupancy, steps)
        return self

    def _estimate(self, frames: list[FloatArray], occupancy: list[FloatArray], steps: FloatArray) -> None:
        allowed = steps + np.triu(np.ones(steps.shape[1:]))  # once each, so that none is impossible
        self.transitions_ = allowed / allowed.sum(axis=2, keepdims=True)
        weights = np.array([own.sum(axis=0) for own in occupancy])[..., None] + 1e-9  # (classes, states, 1)
        self.means_ = (
            np.array([own.T @ values for own, values in zip(occupancy, frames, strict=True)]) / weights
        )
        scatter = np.array(
            [
                (own.T[..., None] * (values - means[:, None])).mT @ (values - means[:, None])
                for own, values, means in zip(occupancy, frames, self.means_, strict=True)
            ]
        )
        pooled = scatter.sum(axis=0) / weights.sum(axis=0)[..., None]
        variance = np.diagonal(pooled, axis1=1, axis2=2).mean()
        if variance == 0:
            raise UnavailableError("the samples of each class do not vary")
        covariances = self.own_share * scatter / weights[..., None] + (1 - self.own_share) * pooled
        covariances += self.ridge * variance * np.eye(pooled.shape[-1])
        self.whiteners_ = np.linalg.inv(np.linalg.cholesky(covariances))

    def _log_densities(self, of_class: int, frames: FloatArray) -> FloatArray:
        """Shape (frames, states)."""
        whiteners = self.whiteners_[of_class]
        whitened = (frames - self.means_[of_class, :, None]) @ whiteners.mT
        log_scales = np.log(np.diagonal(whiteners, axis1=1, axis2=2) / np.sqrt(2 * np.pi)).sum(axis=1)
        return np.ascontiguousarray(log_scales - np.einsum("sfv,sfv->fs", whitened, whitened) / 2)

    def log_likelihoods(self, sequences: Sequence[FloatArray]) -> FloatArray:
        """Shape (sequences, classes)."""
        frames, ends = _end_to_end(sequences)
        return np.column_stack(
            [
                forward_backward(self._log_densities(at, frames), ends, transitions)[0]
                for at, transitions in enumerate(self.transitions_)
            ]
        )

    def predict_proba(self, sequences: Sequence[FloatArray]) -> FloatArray:
        """Overconfident, as an HMM takes successive frames for independent evidence."""
        return softmax(self.log_likelihoods(sequences) + self.log_priors_, axis=1)


def _end_to_end(sequences: Sequence[FloatArray]) -> tuple[FloatArray, IntArray]:
    return np.concatenate(sequences, dtype=float), np.cumsum([len(sequence) for sequence in sequences])
