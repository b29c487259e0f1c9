"""Agreement as metrics.json states it. A figure that the data cannot give is None, beside the reason."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from statsmodels.stats.inter_rater import cohens_kappa

from afa.arrays import BoolArray, FloatArray, IntArray, Labels
from afa.errors import UnavailableError
from afa.statistics.agreement import accuracy, against_rest, confusion_by_person, kappa
from afa.statistics.resampling import group_difference_p, interval, resampled_totals
from afa.study.protocol import Protocol

Result = dict[str, Any]
NO_SCORE: Result = {"n": 0, "accuracy": None, "kappa": None}
ALWAYS_ASKED = ("gender", "ethnicity")  # paper A tests these two
MAX_GROUPS = 12  # a column with more values is an id or a measure, not a group


class Scoring(NamedTuple):
    seed: int
    resamples: int
    min_cases_for_kappa: int

    @classmethod
    def of(cls, protocol: Protocol) -> Scoring:
        return cls(protocol.seed, protocol.resamples, protocol.min_cases_for_kappa)

    def resampled(self, by_person: Any) -> Any:
        return resampled_totals(by_person, resamples=self.resamples, seed=self.seed)

    def gives_kappa(self, table: IntArray) -> bool:
        """Of two classes, each must have enough cases; of more, twice that, half outside the commonest."""
        cases = table.sum(axis=1)
        return bool(min(cases.sum() / 2, cases.sum() - cases.max()) >= self.min_cases_for_kappa)

    @property
    def too_few(self) -> str:
        least = self.min_cases_for_kappa
        return f"a kappa needs {2 * least} cases, with {least} cases outside the commonest class"


def attempt(compute: Callable[[], Result], otherwise: Result | None = None) -> Result:
    try:
        return compute()
    except UnavailableError as error:
        return (otherwise or {}) | {"unavailable": str(error)}


def score(
    manual: Labels, automatic: Labels, people: Labels, classes: Sequence[str], scoring: Scoring
) -> Result:
    """The confusion table, with accuracy and kappa and their 95% intervals over people."""
    if not len(manual):
        raise UnavailableError("there is no sample to score")
    by_person = confusion_by_person(manual, automatic, classes, people)
    table, resampled = by_person.sum(axis=0), scoring.resampled(by_person)

    def spread(figures: FloatArray) -> list[float] | None:
        return interval(figures) if len(by_person) > 1 else None

    result: Result = {
        "n": len(manual),
        "people": len(by_person),
        "accuracy": float(accuracy(table)),
        "kappa": None,
    }
    result["accuracy_interval"] = spread(accuracy(resampled))
    if scoring.gives_kappa(table):
        result |= {"kappa": float(kappa(table)), "kappa_interval": spread(kappa(resampled))}
        with np.errstate(invalid="ignore", divide="ignore"):
            errors = cohens_kappa(table)
        result["kappa_se_if_independent"] = float(np.nan_to_num(errors.std_kappa))
        result["kappa_null_se_if_independent"] = float(np.nan_to_num(errors.std_kappa0))
    else:
        result["kappa_unavailable"] = scoring.too_few
    by_class: Result = {}
    for at, name in enumerate(classes):
        cases, alone = int(table[at].sum()), against_rest(table, at)
        by_class[name] = {"n": cases, "correct": int(table[at, at])}
        by_class[name]["kappa"] = float(kappa(alone)) if scoring.gives_kappa(alone) else None
    return result | {"classes": list(classes), "confusion": table.tolist(), "by_class": by_class}


def kappa_difference(
    predictions: list[Result], method: str, against: str, classes: Sequence[str], scoring: Scoring
) -> Result:
    """One method's kappa by person less another's, on the sequences that both scored."""
    ours, theirs = (
        {row["sequence"]: row for row in predictions if (row["method"], row["set"]) == (name, "by_subject")}
        for name in (method, against)
    )
    both = [name for name in ours if name in theirs]
    manual, people = (np.array([ours[name][key] for name in both]) for key in ("manual", "subject"))
    automatic = [np.array([rows[name]["automatic"] for name in both]) for rows in (ours, theirs)]
    by_person = np.stack([confusion_by_person(manual, found, classes, people) for found in automatic], axis=1)
    if not scoring.gives_kappa(by_person[:, 0].sum(axis=0)):
        raise UnavailableError(scoring.too_few)
    sign = np.array([1, -1])
    return {
        "n": len(both),
        "kappa_difference": float(kappa(by_person.sum(axis=0)) @ sign),
        "kappa_difference_interval": interval(kappa(scoring.resampled(by_person)) @ sign),
    }


def group_of(people: Labels, traits: Sequence[dict[str, str]], trait: str) -> dict[str, str]:
    """Each person's value of a trait, which may stand on only one of their rows."""
    groups: dict[str, str] = {}
    for person, stated in zip(people.tolist(), traits, strict=True):
        if trait in stated and groups.setdefault(person, stated[trait]) != stated[trait]:
            raise UnavailableError(f"subject {person} has more than one {trait}")
    if not groups:
        raise UnavailableError(f"the corpus does not give {trait}")
    if (count := len(set(groups.values()))) > MAX_GROUPS:
        raise UnavailableError(f"{trait} has {count} different values, too many to be groups")
    return groups


def accuracy_by_group(correct: BoolArray, people: Labels, groups: dict[str, str], scoring: Scoring) -> Result:
    """Accuracy in each group of people, and whether they differ by more than chance."""
    ids = [person for person in np.unique(people).tolist() if person in groups]
    counts = np.array([(correct[people == person].sum(), (people == person).sum()) for person in ids])
    membership = np.array([groups[person] for person in ids])
    if len(set(membership)) < 2:
        raise UnavailableError("everyone is in one group")
    by_group = {}
    for name in np.unique(membership).tolist():
        own = counts[membership == name]
        (right, cases), resampled = own.sum(axis=0), scoring.resampled(own)
        by_group[name] = {
            "people": len(own),
            "n": int(cases),
            "accuracy": float(right / cases),
            "accuracy_interval": interval(resampled[:, 0] / resampled[:, 1]) if len(own) > 1 else None,
        }
    p = group_difference_p(
        counts[:, 0], counts[:, 1], membership, resamples=scoring.resamples, seed=scoring.seed
    )
    return {"groups": by_group, "p": p}
