"""One setting of the study: a binary classifier for each sense, chosen on dev and scored on
test.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import precision_recall_curve

from ..corpora.selection import labels_at
from ..learning import metrics
from ..learning.aso import ASOClassifier
from ..learning.metrics import Confusion, Estimate
from ..records import Pair
from ..training.fit import MIN_CONNECTIVE_COUNT, labelled_rows


@dataclass(frozen=True)
class Part:
    """Some pairs and their rows."""

    pairs: Sequence[Pair]
    rows: Any

    def take(self, indices: Sequence[int]) -> "Part":
        return Part([self.pairs[i] for i in indices], self.rows[list(indices)])

    def problem(self, depth: int) -> tuple[Any, list[str]]:
        """One row for each sense of each pair."""
        found = [
            (i, label) for i, pair in enumerate(self.pairs) for label in labels_at(pair, depth)
        ]
        return self.rows[[i for i, _ in found]], [label for _, label in found]

    def has(self, label: str) -> list[bool]:
        return [label in labels_at(pair, label.count(".") + 1) for pair in self.pairs]


@dataclass(frozen=True)
class Outcome:
    """One sense's classifier: its settings, its F1 on dev, and its answers on test."""

    settings: dict[str, float]
    dev_f1: float
    test: Confusion

    @property
    def f1(self) -> Estimate:
        return self.test.estimate(metrics.f1, "True")

    def to_dict(self) -> dict[str, Any]:
        scores = {
            name: self.test.estimate(metric, "True").to_dict()
            for name, metric in metrics.OF_EACH_CLASS.items()
        }
        return {**scores, "dev_f1": round(self.dev_f1, 2), **self.settings}


Outcomes = dict[str, Outcome]


@dataclass(frozen=True)
class Bench:
    dev: Part
    test: Part
    labels: Sequence[str]
    groups: Sequence[str]

    def trial(
        self, train: Sequence[Part], auxiliary: Sequence[Part], alpha: float, h: int = 1
    ) -> Outcomes:
        """Pool `train`.

        Each `auxiliary` part gives a task for each of its senses and connectives.
        """
        depth = self.labels[0].count(".") + 1
        pooled = [part.problem(depth) for part in train]
        problems = [part.problem(depth) for part in auxiliary]
        problems += [
            labelled_rows(part.rows, [p.connective for p in part.pairs], MIN_CONNECTIVE_COUNT)
            for part in auxiliary
        ]
        estimator = ASOClassifier(
            h, alpha=alpha, sharing=float(bool(auxiliary)), feature_groups=self.groups, max_iter=10
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            estimator.fit(
                sparse.vstack([rows for rows, _ in pooled]),
                [label for _, labels in pooled for label in labels],
                [problem for problem in problems if len(set(problem[1])) > 1],
            )
        dev, test = (
            dict(zip(estimator.classes_, estimator.class_scores(part.rows).T, strict=True))
            for part in (self.dev, self.test)
        )
        settings = {"alpha": alpha, **({"h": h} if auxiliary else {})}
        return {
            label: self._outcome(label, dev.get(label), test.get(label), settings)
            for label in self.labels
        }

    def _outcome(self, label: str, dev: Any, test: Any, settings: dict[str, float]) -> Outcome:
        """The threshold is the one with the best F1 on dev.

        A sense never seen is never predicted.
        """
        dev_f1, answers = 0.0, np.zeros(len(self.test.pairs), bool)
        if dev is not None:
            precision, recall, thresholds = precision_recall_curve(self.dev.has(label), dev)
            f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-12))[:-1]
            # Halfway to the next score down, so that a pair just short of dev's lowest still
            # passes.
            threshold = thresholds[max(f1.argmax() - 1, 0) : f1.argmax() + 1].mean()
            dev_f1, answers = 100 * f1.max(), test >= threshold
        gold = [[str(has)] for has in self.test.has(label)]
        return Outcome(
            settings,
            dev_f1,
            Confusion.of(gold, list(map(str, answers)), [p.doc_id for p in self.test.pairs]),
        )


def best_on_dev(candidates: Sequence[Outcomes]) -> Outcomes:
    return {
        label: max((found[label] for found in candidates), key=lambda o: o.dev_f1)
        for label in candidates[0]
    }


def mean_dev(outcomes: Outcomes) -> float:
    return float(np.mean([outcome.dev_f1 for outcome in outcomes.values()]))


def mean_test(outcomes: Outcomes) -> Estimate:
    return Estimate.mean([outcome.f1 for outcome in outcomes.values()])
