"""Scores with intervals, from confusion matrices resampled by document."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Metric = Callable[[Array], Array]  # from (..., gold, predicted) counts
RESAMPLES = 1000
THRESHOLDS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(top / np.maximum(bottom, 1e-12))


def _right(counts: Array) -> Array:
    return np.einsum("...ii->...i", counts)  # type: ignore[no-any-return]


def accuracy(counts: Array) -> Array:
    return _ratio(_right(counts).sum(-1), counts.sum((-1, -2)))


def precision(counts: Array) -> Array:
    return _ratio(_right(counts), counts.sum(-2))


def recall(counts: Array) -> Array:
    return _ratio(_right(counts), counts.sum(-1))


def f1(counts: Array) -> Array:
    return _ratio(2 * _right(counts), counts.sum(-1) + counts.sum(-2))


def macro_f1(counts: Array) -> Array:
    """Over the classes that occur in the gold labels."""
    present = counts.sum(-1) > 0
    return _ratio((f1(counts) * present).sum(-1), present.sum(-1))


def always_yes_f1(counts: Array) -> Array:
    """Each class's F1 if every pair were given that class."""
    support = counts.sum(-1)
    return _ratio(2 * support, support + support.sum(-1, keepdims=True))


OF_EACH_CLASS = {"precision": precision, "recall": recall, "f1": f1, "always_yes_f1": always_yes_f1}


@dataclass(frozen=True)
class Confusion:
    """Counts of gold by predicted label, in the data and in each resample of its documents."""

    labels: list[str]
    counts: Array
    resampled: Array

    @classmethod
    def of(
        cls, gold: Sequence[Sequence[str]], predicted: Sequence[str], documents: Sequence[str]
    ) -> "Confusion":
        """Any gold label is right, and is credited as predicted; an error is charged to the first.

        The same documents give the same resamples, so two systems' are paired.
        """
        truth = [
            guess if guess in labels else labels[0]
            for labels, guess in zip(gold, predicted, strict=True)
        ]
        labels, codes = np.unique([truth, predicted], return_inverse=True)
        names, owners = np.unique(documents, return_inverse=True)
        by_document = np.zeros((len(names), len(labels), len(labels)))
        np.add.at(by_document, (owners, *codes.reshape(2, -1)), 1)
        draws = np.random.default_rng(0).multinomial(
            len(names), np.full(len(names), 1 / len(names)), RESAMPLES
        )
        return cls(labels.tolist(), by_document.sum(0), np.tensordot(draws, by_document, 1))

    def estimate(self, metric: Metric, label: str | None = None) -> "Estimate":
        """A metric in percent; for a metric of each class, that of `label`."""
        value, resampled = 100 * metric(self.counts), 100 * metric(self.resampled)
        if label is None:
            return Estimate(float(value), resampled)
        i = self.labels.index(label)
        return Estimate(float(value[i]), resampled[:, i])


@dataclass(frozen=True)
class Estimate:
    value: float
    resampled: Array

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.resampled - other.resampled)

    @classmethod
    def mean(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        return cls(
            float(np.mean([e.value for e in estimates])),
            np.mean([e.resampled for e in estimates], 0),
        )

    def to_dict(self) -> dict[str, float]:
        """The value and its 95% percentile interval."""
        low, high = np.percentile(self.resampled, [2.5, 97.5])
        return {"value": round(self.value, 2), "low": round(low, 2), "high": round(high, 2)}


def calibration(
    confidence: Sequence[float], right: Sequence[bool], bins: int = 10
) -> dict[str, Any]:
    """How well the scores of the chosen labels foretell whether they are right.

    `error` is the expected calibration error over bins of equal width.
    """
    scores, hits = np.array(confidence), np.array(right, float)
    places = np.minimum((scores * bins).astype(int), bins - 1)
    table = [
        {"pairs": int(inside.sum()), "score": scores[inside].mean(), "right": hits[inside].mean()}
        for inside in (places == place for place in np.unique(places))
    ]
    surest = np.argsort(-scores, kind="stable")[: max(len(scores) // 4, 1)]
    return {
        "error": sum(row["pairs"] * abs(row["score"] - row["right"]) for row in table)
        / len(scores),
        "surest_quarter": 100 * hits[surest].mean(),
        "bins": table,
        "thresholds": [
            {
                "threshold": t,
                "coverage": 100 * (scores >= t).mean(),
                "precision": 100 * hits[scores >= t].mean(),
            }
            for t in THRESHOLDS
            if (scores >= t).any()
        ],
    }
