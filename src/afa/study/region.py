"""Every analysis of one region."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from afa.errors import InputError, UnavailableError
from afa.recognition.discriminant import GaussianDiscriminant
from afa.statistics.canonical import BoxM, Test, box_m
from afa.statistics.splits import person_folds
from afa.study.evaluation import Evaluation, Samples
from afa.study.measured import Arrays
from afa.study.methods import METHODS, Method
from afa.study.protocol import MethodName, Protocol, RegionName
from afa.study.scores import ALWAYS_ASKED, NO_SCORE, Result, accuracy_by_group, attempt, group_of

Case = dict[str, Any]  # sequence, subject, label, traits, and `measured`: the output of each measuring rule
Loader = Callable[[str], Arrays | str]  # an output's arrays, or why the sequence was left out


@dataclass
class RegionAnalysis:
    region: RegionName
    classes: list[str]
    protocol: Protocol
    corpus: list[Case]
    test_on: list[Case] | None
    load: Loader
    excluded: list[Result] = field(default_factory=list)
    predictions: list[Result] = field(default_factory=list)
    canonical_scores: dict[str, Result] = field(default_factory=dict)

    def run(self, methods: list[MethodName]) -> Result:
        samples = {name: self._samples(name, "corpus", self.corpus) for name in methods}
        folds = cache(partial(self._folds, list(samples.values())))
        return {
            "methods": {name: self._method(name, samples[name], folds) for name in methods},
            "excluded": self.excluded,
            "predictions": self.predictions,
            "canonical_scores": self.canonical_scores,
        }

    def _leave_out(self, method: str, role: str, sequence: str, subject: str, cause: str) -> None:
        self.excluded.append(
            {"corpus": role, "sequence": sequence, "subject": subject, "method": method, "cause": cause}
        )

    def _samples(self, name: MethodName, role: str, cases: list[Case]) -> Samples:
        method, kept, features = METHODS[name], [], []
        for case in cases:
            arrays = self.load(case["measured"][method.measured_by])
            try:
                if isinstance(arrays, str):
                    raise InputError(arrays)
                features.append(method.features(arrays, self.region))
                kept.append(case)
            except InputError as error:
                self._leave_out(name, role, case["sequence"], case["subject"], str(error))
        names, people, labels = (
            np.array([c[key] for c in kept], str) for key in ("sequence", "subject", "label")
        )
        return Samples(names, people, labels, np.array(features))

    def _of_classes(self, name: str, role: str, samples: Samples, classes: list[str]) -> Samples:
        kept = np.isin(samples.labels, classes)
        rare = samples[~kept]
        for sequence, subject, label in zip(
            rare.names.tolist(), rare.people.tolist(), rare.labels, strict=True
        ):
            cause = f"AU {label} has under {self.protocol.min_occurrences} samples to train on"
            self._leave_out(name, role, sequence, subject, cause)
        return samples[kept]

    def _common(self, samples: Samples) -> list[str]:
        counts = Counter(samples.labels.tolist())
        return [name for name in self.classes if counts[name] >= self.protocol.min_occurrences]

    def _folds(self, by_method: list[Samples]) -> dict[str, int]:
        """One partition of the people for all methods, so that their results are paired."""
        used = {name for s in by_method for name in s.names[np.isin(s.labels, self._common(s))].tolist()}
        people, labels = np.array(
            [(c["subject"], c["label"]) for c in self.corpus if c["sequence"] in used]
        ).T
        fold = person_folds(labels, people, folds=self.protocol.folds, seed=self.protocol.seed)
        return dict(zip(people.tolist(), fold.tolist(), strict=True))

    def _method(self, name: MethodName, samples: Samples, folds: Callable[[], dict[str, int]]) -> Result:
        method, classes = METHODS[name], self._common(samples)
        counts = {label: int((samples.labels == label).sum()) for label in self.classes}
        result: Result = {"classes": classes, "class_counts": counts}
        samples = self._of_classes(name, "corpus", samples, classes)
        if len(classes) < 2:
            reason = f"fewer than two classes occur {self.protocol.min_occurrences} times"
            sets = ["train", "test", "by_subject", *(["test_on"] if self.test_on is not None else [])]
            result |= {part: NO_SCORE | {"unavailable": reason} for part in sets}
            return result | {"wilks_lambda": None, "canonical_correlations": None, "unavailable": reason}

        def evaluate(protocol: Protocol) -> Evaluation:
            return Evaluation(samples, classes, partial(_fit, method, protocol), folds, protocol)

        evaluation = evaluate(self.protocol)
        scores, model = evaluation.scores()
        result |= scores
        if self.test_on is not None:
            tested = self._of_classes(name, "test_on", self._samples(name, "test_on", self.test_on), classes)
            result["test_on"] = attempt(lambda: evaluation.on_unseen("test_on", tested), NO_SCORE)
        result["by_group"] = self._by_group(evaluation)
        if name.endswith("_dfa"):
            result |= self._canonical(name, model, evaluation)
            result["random_splits"] = attempt(lambda: evaluation.over_random_splits(_canonical_figures))
            for kind, covariance in (("linear", "pooled"), ("quadratic", "full")):
                result[kind] = evaluate(self.protocol.model_copy(update={"covariance": covariance})).scores()[
                    0
                ]
        self.predictions += [{"method": name} | row for row in evaluation.predictions]
        return result

    def _by_group(self, evaluation: Evaluation) -> Result:
        """Accuracy by person, against each column that describes the subjects."""
        rows = [row for row in evaluation.predictions if row["set"] == "by_subject"]
        correct = np.array([row["manual"] == row["automatic"] for row in rows])
        people = np.array([row["subject"] for row in rows])
        subjects, traits = np.array([c["subject"] for c in self.corpus]), [c["traits"] for c in self.corpus]

        def compare(trait: str) -> Result:
            groups = group_of(subjects, traits, trait)
            if not rows:
                raise UnavailableError("there is no cross-validation by person")
            return accuracy_by_group(correct, people, groups, evaluation.scoring)

        stated = sorted({trait for of_case in traits for trait in of_case})
        return {trait: attempt(partial(compare, trait)) for trait in dict.fromkeys([*ALWAYS_ASKED, *stated])}

    def _canonical(self, name: str, model: GaussianDiscriminant | None, evaluation: Evaluation) -> Result:
        """The statistics of the discriminant functions, on the training set as in the paper."""
        train, test = evaluation.split()
        absent: Result = {"wilks_lambda": None, "canonical_correlations": None}
        if model is None:
            return absent | {"wilks_unavailable": "the training set could not be fitted"}
        fitted = model.canonical_
        self.canonical_scores[name] = {
            part: {
                "labels": samples.labels.tolist(),
                "scores": fitted.scores(samples.features)[:, :2].round(4).tolist(),
            }
            for part, samples in (("train", train), ("test", test))
            if len(samples)
        }
        if len(train) - fitted.classes < train.features.shape[1]:
            reason = f"{len(train)} training samples are too few for {train.features.shape[1]} variables"
            return absent | {"wilks_unavailable": reason}
        tests = zip(fitted.wilks_lambdas.tolist(), fitted.bartlett_tests(), strict=True)
        return {
            "variables": fitted.variables,
            "wilks_lambda": float(fitted.wilks_lambdas[0]),
            "canonical_correlations": fitted.correlations.tolist(),
            "eigenvalues": fitted.eigenvalues.tolist(),
            "tests_assuming_independence": {
                "rao_f": _test(fitted.rao_test()),
                "bartlett": [{"wilks_lambda": wilks} | _test(bartlett) for wilks, bartlett in tests],
                "box_m": attempt(lambda: _box(box_m(train.features, train.labels))),
                "box_m_of_canonical_scores": attempt(
                    lambda: _box(box_m(fitted.scores(train.features), train.labels))
                ),
            },
        }


def _fit(method: Method, protocol: Protocol, samples: Samples) -> Any:
    return method.classifier(protocol).fit(samples.features, samples.labels)


def _canonical_figures(model: GaussianDiscriminant) -> dict[str, float]:
    fitted = model.canonical_
    if fitted.samples - fitted.classes < len(fitted.centre):
        return {}
    correlations = {f"canonical_correlation_{at}": r for at, r in enumerate(fitted.correlations.tolist(), 1)}
    return {"wilks_lambda": float(fitted.wilks_lambdas[0])} | correlations


def _test(test: Test) -> Result:
    return {
        "statistic": test.statistic if np.isfinite(test.statistic) else None,
        "df": list(test.df),
        "p": test.p,
    }


def _box(box: BoxM) -> Result:
    return {"m": box.m, "chi_square": _test(box.chi_square), "f": _test(box.f)}
