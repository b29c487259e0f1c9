"""Paper A's classifier: a Gaussian for each class, and the class of highest posterior probability."""

from typing import Any, Literal, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from afa.arrays import FloatArray, IntArray, Labels
from afa.errors import UnavailableError
from afa.statistics.canonical import canonical, rank

Covariance = Literal["canonical", "pooled", "full"]
Priors = Literal["equal", "observed"]


def log_priors(counts: IntArray, priors: Priors) -> FloatArray:
    return np.log(counts if priors == "observed" else np.ones(len(counts)))


class PosteriorClassifier(ClassifierMixin, BaseEstimator):
    """Chooses the class to which its `predict_proba` gives the most."""

    def predict(self, samples: Any) -> Labels:
        return self.classes_[self.predict_proba(samples).argmax(axis=1)]


class GaussianDiscriminant(PosteriorClassifier):
    """The linear or quadratic discriminant, with unbiased covariances as in SPSS and SAS.

    `covariance` is one of
    - "pooled": one for all classes, which gives the linear discriminant;
    - "full": one for each class, the quadratic discriminant as printed. Every class then needs more samples
      than there are variables, which the paper's own mouth classes did not have;
    - "canonical": one for each class, of the canonical scores. A class with too few samples even for that
      takes the pooled one.

    `ridge` steadies the canonical functions of variables that are nearly collinear; see `canonical`.
    """

    def __init__(
        self, covariance: Covariance = "canonical", priors: Priors = "equal", ridge: float = 0
    ) -> None:
        self.covariance = covariance
        self.priors = priors
        self.ridge = ridge

    def fit(self, values: FloatArray, labels: Labels) -> Self:
        """`values` has shape (samples, variables)."""
        self.classes_, counts = np.unique(labels, return_counts=True)
        self.canonical_ = canonical(values, labels, ridge=self.ridge)
        groups = [self._project(values[labels == name]) for name in self.classes_]
        self.means_ = np.array([group.mean(axis=0) for group in groups])
        covariances = [
            self._covariance(name, group) for name, group in zip(self.classes_, groups, strict=True)
        ]
        self.whiteners_ = np.linalg.inv(np.linalg.cholesky(np.array(covariances)))
        self.log_priors_ = log_priors(counts, self.priors)
        return self

    def _project(self, values: FloatArray) -> FloatArray:
        return values if self.covariance == "full" else self.canonical_.scores(values)

    def _covariance(self, name: str, group: FloatArray) -> FloatArray:
        samples, variables = group.shape
        deviations = group - group.mean(axis=0)
        if self.covariance != "pooled" and samples > variables and rank(deviations) == variables:
            return deviations.T @ deviations / (samples - 1)
        if self.covariance == "full":
            raise UnavailableError(
                f"the covariance of class {name} is singular: {samples} samples, {variables} variables"
            )
        return np.eye(variables)

    def predict_proba(self, values: FloatArray) -> FloatArray:
        """Posterior probabilities, shape (samples, classes)."""
        whitened = (self._project(values) - self.means_[:, None]) @ self.whiteners_.mT
        log_scales = np.log(np.diagonal(self.whiteners_, axis1=1, axis2=2)).sum(axis=1)
        return softmax(self.log_priors_ + log_scales - (whitened**2).sum(axis=2).T / 2, axis=1)
