"""Fits one head: picks its penalty and calibrates it on pairs that nothing was fitted to."""

import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from ..corpora.splits import FOLDS, fold_of
from ..learning.aso import ASOClassifier
from ..learning.calibration import Calibration, calibrate
from ..learning.nesting import kinship
from ..learning.solver import Array
from ..pipeline.model import Head
from ..records import Pair
from ..senses import level

ALPHAS = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003)
ENOUGH_HELD_OUT = 1500
# The score of a class that a fold's training pairs lacked.
_ABSENT = -10.0

Auxiliary = Callable[[Array], list[tuple[Any, Any]]]


@dataclass
class Task:
    rows: Any
    labels: Sequence[Sequence[str]]  # each row's right answers
    folds: list[Array]  # masks of the rows to hold out in turn
    # The auxiliary problems, given a mask of the rows that may be used.
    auxiliary: Auxiliary | None = None
    theta: Array | None = None
    prior: Callable[[str], Array] | None = None  # a class's weights to start from

    def __post_init__(self) -> None:
        self.classes = sorted({label for labels in self.labels for label in labels})
        self.targets = np.array([[c in labels for c in self.classes] for labels in self.labels])


@dataclass
class Fitted:
    head: Head
    theta: Array
    alpha: float
    label_power: float
    held_out: int


def held_out_folds(pairs: Sequence[Pair], tuned_on: Collection[str]) -> list[Array]:
    """Folds of whole documents that the encoder was not tuned on, until there are enough pairs."""
    names = [pair.doc_id for pair in pairs]
    unseen = np.array([name not in tuned_on for name in names])
    if len(set(names)) < 2 * FOLDS and unseen.all():
        names = [str(i) for i in range(len(pairs))]
    folds = np.array([fold_of(name) for name in names])
    masks: list[Array] = []
    for fold in range(FOLDS):
        mask = (folds == fold) & (unseen if unseen.any() else True)
        if 0 < mask.sum() < len(pairs) and np.sum(masks) < ENOUGH_HELD_OUT:
            masks.append(mask)
    return masks


def fit_head(task: Task, estimator: ASOClassifier, alphas: Sequence[float] = ALPHAS) -> Fitted:
    """The shipped weights use every row. Their calibration is that of fits with a fold left out."""
    alpha, found = alphas[len(alphas) // 2], Calibration(np.ones(1), np.zeros(1), 1.0, 0.0)
    if task.folds:
        alpha, found = _choose(task, estimator, alphas)
    weights, bias, theta = _fit(
        task, clone(estimator).set_params(alpha=alpha), np.ones(len(task.targets), bool)
    )
    head = Head(task.classes, found.scales * weights, found.scales * bias + found.bias)
    return Fitted(head, theta, alpha, found.power, int(np.sum(task.folds)))


def _choose(
    task: Task, estimator: ASOClassifier, alphas: Sequence[float]
) -> tuple[float, Calibration]:
    """Walk downhill in held-out loss from the middle of `alphas`."""
    targets = np.vstack([task.targets[fold] for fold in task.folds])
    kin = kinship([level(label, 1) for label in task.classes])

    @cache
    def trial(i: int) -> Calibration:
        candidate = clone(estimator).set_params(alpha=alphas[i])
        fits = [(task.rows[fold], *_fit(task, candidate, ~fold)[:2]) for fold in task.folds]
        scores = np.vstack([rows @ weights + bias for rows, weights, bias in fits])
        return calibrate([scores], targets, kin=kin)

    best = len(alphas) // 2
    for step in (-1, 1):
        while 0 <= best + step < len(alphas) and trial(best + step).loss < trial(best).loss:
            best += step
    return alphas[best], trial(best)


def _fit(task: Task, estimator: ASOClassifier, mask: Array) -> tuple[Array, Array, Array]:
    """Weights (features by classes), biases and Θ. A pair with two senses is two rows."""
    rows, codes = np.nonzero(task.targets & mask[:, None])
    present = np.unique(codes)
    weights, bias = (
        np.zeros((task.rows.shape[1], len(task.classes))),
        np.full(len(task.classes), _ABSENT),
    )
    if len(present) < 2:
        bias[present] = 0
        return weights, bias, np.zeros((0, len(weights)))
    prior = np.array([task.prior(task.classes[i]) for i in present]) if task.prior else None
    auxiliary = task.auxiliary(mask) if task.auxiliary and estimator.sharing else []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        # Θ comes from the auxiliary problems alone. The main one's own noise would lead it, and
        # then be penalised less.
        theta = (
            clone(estimator).fit(*auxiliary[0], auxiliary[1:]).theta_ if auxiliary else task.theta
        )
        if theta is None:
            estimator.set_params(sharing=0)
        estimator.fit(task.rows[rows], codes, None, theta, prior)
    # Two classes are one task, whose score is the second's lead over the first.
    signs = np.array([-0.5, 0.5]) if len(present) == 2 else 1
    weights[:, present], bias[present] = estimator.coef_.T * signs, estimator.intercept_ * signs
    return weights, bias, np.zeros((0, len(weights))) if theta is None else theta
