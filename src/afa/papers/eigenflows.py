"""Paper B's eigenflows: principal components of the horizontal flow and, apart, of the vertical."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from sklearn.base import BaseEstimator, TransformerMixin

from afa.arrays import FloatArray, Labels


class Eigenflows(TransformerMixin, BaseEstimator):
    """Turns each sequence's flow (frames, 2, k) into its weights (frames, 2 * count)."""

    def __init__(self, count: int = 10) -> None:
        self.count = count

    def fit(self, sequences: Sequence[FloatArray], labels: Labels | None = None) -> Self:
        flows = np.concatenate(sequences).swapaxes(0, 1)
        deviations = flows - flows.mean(axis=1, keepdims=True)
        variances, vectors = np.linalg.eigh(deviations.mT @ deviations)
        self.components_ = vectors[..., ::-1][..., : self.count]  # (2, k, count)
        self.explained_ = variances[:, ::-1][:, : self.count] / np.maximum(
            variances.sum(axis=1, keepdims=True), 1e-12
        )
        return self

    def transform(self, sequences: Sequence[FloatArray]) -> list[FloatArray]:
        """Inner products with the eigenflows, as in the paper; a face at rest so has weights of zero."""
        both = block_diag(*self.components_)
        return [flow.reshape(len(flow), -1) @ both for flow in sequences]
