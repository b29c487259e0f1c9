"""Every analysis of one region."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from afa.arrays import FloatArray
from afa.errors import InputError, UnavailableError
from afa.statistics.canonical import BoxM, Test, box_m, canonical
from afa.statistics.splits import person_folds
from afa.study.evaluation import Evaluation, Samples
from afa.study.methods import METHODS
from afa.study.protocol import MethodName, Protocol, RegionName, measured_by
from afa.study.scores import (
    ALWAYS_ASKED,
    NO_SCORE,
    Result,
    Scoring,
    accuracy_by_group,
    attempt,
    group_of,
    kappa_difference,
)

Case = dict[str, Any]  # sequence, subject, label, traits, and `measured`: the output of each measuring rule
Loader = Callable[[str, str], Any]  # by rule and output: measurements, or why the sequence was left out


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
    for_figures: Result = field(default_factory=dict)

    def run(self, methods: list[MethodName]) -> Result:
        samples = self._samples(methods, "corpus", self.corpus)
        tested = self._samples(methods, "test_on", self.test_on or [])
        folds = cache(partial(self._folds, list(samples.values())))
        results = {name: self._method(name, samples[name], tested[name], folds) for name in methods}
        scoring = Scoring.of(self.protocol)
        for name in methods[1:]:
            paired = partial(kappa_difference, self.predictions, name, methods[0], self.classes, scoring)
            results[name]["paired"] = {"against": methods[0]} | attempt(paired)
        return {
            "methods": results,
            "excluded": self.excluded,
            "predictions": self.predictions,
            "for_figures": self.for_figures,
        }

    def _leave_out(self, method: str, role: str, sequence: str, subject: str, cause: str) -> None:
        self.excluded.append(
            {"corpus": role, "sequence": sequence, "subject": subject, "method": method, "cause": cause}
        )

    def _samples(self, methods: list[MethodName], role: str, cases: list[Case]) -> dict[MethodName, Samples]:
        kept: dict[MethodName, list[Any]] = {name: [] for name in methods}
        for case in cases:
            outputs = {rule: self.load(rule, output) for rule, output in case["measured"].items()}
            for name in methods:
                try:
                    if isinstance(arrays := outputs[measured_by(name)], str):
                        raise InputError(arrays)
                    features = METHODS[name].features(arrays, self.region)
                    kept[name].append((case["sequence"], case["subject"], case["label"], features))
                except InputError as error:
                    self._leave_out(name, role, case["sequence"], case["subject"], str(error))
        return {name: Samples.of(rows) for name, rows in kept.items()}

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

    def _method(
        self, name: MethodName, samples: Samples, tested: Samples, folds: Callable[[], dict[str, int]]
    ) -> Result:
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
            return Evaluation(samples, classes, partial(method.fit, protocol), folds, protocol)

        evaluation = evaluate(self.protocol)
        scores, model = evaluation.scores()
        result |= scores
        if self.test_on is not None:
            tested = self._of_classes(name, "test_on", tested, classes)
            result["test_on"] = attempt(lambda: evaluation.on_unseen("test_on", tested), NO_SCORE)
        result["by_group"] = self._by_group(evaluation)
        if name.endswith("_dfa"):
            result |= self._canonical(name, model, evaluation)
            result["random_splits"] = attempt(lambda: evaluation.over_random_splits(_canonical_figures))
        if name == "points_dfa":
            for kind, covariance in (("linear", "pooled"), ("quadratic", "full")):
                variant = self.protocol.model_copy(update={"covariance": covariance})
                result[kind], _ = evaluate(variant).scores()
        if name.startswith("flow") and model is not None:
            pca = model[0]
            self.for_figures["eigenflows"] = {"components": pca.components_.round(5).tolist()}
            result["eigenflows"] = {
                "training_frames": sum(map(len, evaluation.split()[0].features)),
                "variance_explained": dict(
                    zip(("horizontal", "vertical"), pca.explained_.tolist(), strict=True)
                ),
            }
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

    def _canonical(self, name: str, model: Any, evaluation: Evaluation) -> Result:
        """The statistics of the discriminant functions, on the training set as in the paper."""
        train, test = evaluation.split()
        absent: Result = {"wilks_lambda": None, "canonical_correlations": None}
        if model is None:
            return absent | {"wilks_unavailable": "the training set could not be fitted"}
        values = _vectors(model, train)
        fitted = canonical(values, train.labels)  # without the ridge, which the tests do not allow for
        if name == "points_dfa":
            self.for_figures["canonical"] = {
                part: {
                    "labels": own.labels.tolist(),
                    "scores": fitted.scores(_vectors(model, own))[:, :2].round(4).tolist(),
                }
                for part, own in (("train", train), ("test", test))
                if len(own)
            }
        if len(train) - fitted.classes < values.shape[1]:
            reason = f"{len(train)} training samples are too few for {values.shape[1]} variables"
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
                "box_m": attempt(lambda: _box(box_m(values, train.labels))),
                "box_m_of_canonical_scores": attempt(
                    lambda: _box(box_m(fitted.scores(values), train.labels))
                ),
            },
        }


def _vectors(pipeline: Any, samples: Samples) -> FloatArray:
    """What a pipeline's discriminant is given."""
    return reduce(lambda values, step: step[1].transform(values), pipeline.steps[:-1], samples.features)


def _canonical_figures(pipeline: Any) -> dict[str, float]:
    fitted = pipeline[-1].canonical_
    if pipeline[-1].ridge or fitted.samples - fitted.classes < len(fitted.centre):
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
