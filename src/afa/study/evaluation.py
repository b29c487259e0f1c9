"""Testing one method in one region: on the paper's split, by person, and on a second corpus."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from afa.arrays import BoolArray, Labels
from afa.errors import UnavailableError
from afa.statistics.agreement import accuracy, confusion, kappa
from afa.statistics.splits import SPLITS
from afa.study.protocol import Protocol
from afa.study.scores import NO_SCORE, Result, Scoring, attempt, score


@dataclass(frozen=True)
class Samples:
    """Labelled sequences and their features, one object each: its frames, or its modules' vectors."""

    names: Labels
    people: Labels
    labels: Labels
    features: NDArray[Any]

    @classmethod
    def of(cls, rows: list[tuple[str, str, str, Any]]) -> Samples:
        names, people, labels = np.array([row[:3] for row in rows], str).reshape(-1, 3).T
        return cls(names, people, labels, np.fromiter((row[3] for row in rows), object))

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, chosen: BoolArray) -> Samples:
        return Samples(self.names[chosen], self.people[chosen], self.labels[chosen], self.features[chosen])


@dataclass
class Evaluation:
    """Every model is made by `fit`, which sees nothing but the samples that train it."""

    samples: Samples
    classes: list[str]
    fit: Callable[[Samples], Any]
    folds: Callable[[], dict[str, int]]  # each person's fold; the same for every method
    protocol: Protocol
    predictions: list[Result] = field(default_factory=list)
    _without_fold: dict[int | None, Any] = field(default_factory=dict)

    @property
    def scoring(self) -> Scoring:
        return Scoring.of(self.protocol)

    def split(self, repeat: int = 0) -> tuple[Samples, Samples]:
        """The training and the test samples."""
        rng = np.random.default_rng([self.protocol.seed, repeat])
        trains = SPLITS[self.protocol.split](
            self.samples.labels, self.samples.people, train_share=self.protocol.train_share, rng=rng
        )
        return self.samples[trains], self.samples[~trains]

    def scores(self) -> tuple[Result, Any]:
        """`train`, `test` and `by_subject`, and the model of the paper's split if one could be fitted."""
        train, test = self.split()
        result, model = {}, None
        try:
            model = self.fit(train)
            for name, part in (("train", train), ("test", test)):
                if not len(part):
                    raise UnavailableError(
                        "everyone repeats each class, so the paper's split leaves none to test"
                    )
                result[name] = self._score(name, part, [(np.ones(len(part), bool), model)])
        except UnavailableError as error:
            result |= {
                name: NO_SCORE | {"unavailable": str(error)}
                for name in ("train", "test")
                if name not in result
            }
        return result | {
            "by_subject": attempt(lambda: self.on_unseen("by_subject", self.samples), NO_SCORE)
        }, model

    def on_unseen(self, name: str, tested: Samples) -> Result:
        """Score samples by models that never saw their person: of the other folds, or of the whole corpus."""
        if not len(tested):
            raise UnavailableError("no usable sequence has a class of this region")
        trained = {person.casefold(): person for person in self.samples.people.tolist()}
        known = [trained.get(person.casefold()) for person in tested.people.tolist()]
        fold = [None if person is None else self.folds()[person] for person in known]
        models = [
            (np.array([own == at for own in fold]), self._model_without(at)) for at in dict.fromkeys(fold)
        ]
        return self._score(name, tested, models)

    def _model_without(self, fold: int | None) -> Any:
        if fold not in self._without_fold:
            trains = [fold is None or self.folds()[person] != fold for person in self.samples.people.tolist()]
            self._without_fold[fold] = self.fit(self.samples[np.array(trains)])
        return self._without_fold[fold]

    def _score(self, name: str, tested: Samples, models: list[tuple[BoolArray, Any]]) -> Result:
        automatic, posterior = np.empty(len(tested), object), np.empty(len(tested))
        for chosen, model in models:
            posteriors = model.predict_proba(tested.features[chosen])
            automatic[chosen], posterior[chosen] = (
                model.classes_[posteriors.argmax(axis=1)],
                posteriors.max(axis=1),
            )
        columns = (tested.names, tested.people, tested.labels, automatic, posterior.round(4))
        names = ("sequence", "subject", "manual", "automatic", "posterior")
        self.predictions += [
            {"set": name} | dict(zip(names, row, strict=True))
            for row in zip(*(column.tolist() for column in columns), strict=True)
        ]
        result = score(tested.labels, automatic, tested.people, self.classes, self.scoring)
        # Equal to the accuracy if the posteriors are calibrated.
        return result | {"mean_posterior": float(posterior.mean())}

    def over_random_splits(self, of_model: Callable[[Any], dict[str, float]]) -> Result:
        """The mean and spread of each figure when the split is drawn again and again."""
        figures: dict[str, list[float]] = {}
        for repeat in range(self.protocol.random_splits):
            train, test = self.split(repeat)
            try:
                model = self.fit(train)
            except UnavailableError:
                continue
            found = of_model(model)
            for name, part in (("train", train), ("test", test)):
                if len(part):
                    table = confusion(part.labels, model.predict(part.features), self.classes)
                    found[f"{name}_accuracy"] = float(accuracy(table))
                    if self.scoring.gives_kappa(table):
                        found[f"{name}_kappa"] = float(kappa(table))
            for name, value in found.items():
                figures.setdefault(name, []).append(value)
        if not figures:
            raise UnavailableError("no split could be fitted")
        return {
            name: {
                "splits": len(values),
                "mean": float(np.mean(values)),
                "sd": float(np.std(values, ddof=1)) if len(values) > 1 else None,
                "range_95": np.percentile(values, [2.5, 97.5]).tolist(),
            }
            for name, values in figures.items()
        }
