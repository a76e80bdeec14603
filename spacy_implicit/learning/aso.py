"""Alternating Structure Optimization (Ando and Zhang 2005), as Lan, Xu and Niu (2013) use it.

Task l scores a row x as w_l·x + v_l·Θx + b_l, where Θ is shared and ΘΘᵀ = I. Training minimises

    Σ_l  mean loss of task l  +  λ‖w_l‖²

Write u_l = w_l + Θᵀv_l. The best v_l is Θu_l, which turns the penalty into λ(‖u_l‖² - ‖Θu_l‖²).
So two steps alternate, and neither can raise the objective: fit the u_l with Θ fixed, then make
Θ the leading singular vectors of the u_l.

In the code λ is `alpha`, Θ is `theta_`, the main tasks' u, w and v are `coef_`, `own_coef_` and
`shared_coef_`, and `sharing` multiplies ‖Θu_l‖².
"""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg, sparse
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .solver import Array, Loss, ModifiedHuber, Problem, Softmax

_LOSSES: dict[str, Loss] = {"modified_huber": ModifiedHuber(), "log_loss": Softmax()}
_ROWS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}
# Past this many stored values, predictors are fitted in single precision.
_LARGE = 1_000_000


class ASOClassifier(ClassifierMixin, BaseEstimator):
    """A linear classifier that learns from auxiliary problems which directions matter.

    Parameters
    ----------
    n_components : rows of Θ for each feature group. There can be no more than there are tasks,
        or features in the group.
    alpha : the penalty on each task's own weights.
    sharing : how much of that penalty is waived inside the shared subspace. 1 is the paper's
        objective; 0 fits each task alone; between, the shared weights are penalised less.
    loss : "modified_huber" makes one binary task of each class, as in the paper. "log_loss" is a
        softmax over each problem's classes.
    feature_groups : each column's group, for one SVD in each group. None is one group.
    auxiliary_weight : the weight of an auxiliary task's term, against 1 for a main task.
    max_iter, tol : alternate until a round gains less than `tol` of the first round's objective.

    Attributes
    ----------
    theta_ : (components, features), with orthonormal rows, group after group.
    coef_, intercept_ : (tasks, features) and (tasks,). Two classes are one task.
    own_coef_, shared_coef_ : the parts of `coef_ = own_coef_ + shared_coef_ @ theta_`.
    objective_ : the joint objective after each round.
    """

    _RANGES: ClassVar = {
        "n_components": (Integral, 1, np.inf),
        "max_iter": (Integral, 1, np.inf),
        "alpha": (Real, 1e-12, np.inf),
        "sharing": (Real, 0, 1),
        "auxiliary_weight": (Real, 0, np.inf),
        "tol": (Real, 0, np.inf),
    }

    def __init__(
        self,
        n_components: int = 50,
        *,
        alpha: float = 1e-4,
        sharing: float = 1.0,
        loss: str = "modified_huber",
        feature_groups: Sequence[Any] | None = None,
        auxiliary_weight: float = 1.0,
        max_iter: int = 100,
        tol: float = 2e-3,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.sharing = sharing
        self.loss = loss
        self.feature_groups = feature_groups
        self.auxiliary_weight = auxiliary_weight
        self.max_iter = max_iter
        self.tol = tol

    def fit(
        self,
        X: Any,
        y: Any,
        auxiliary: Sequence[tuple[Any, Any]] | None = None,
        theta: Array | None = None,
        prior: Array | None = None,
    ) -> Self:
        """Fit to `(X, y)` jointly with each auxiliary `(X, y)`, whose labels may be any others.

        `theta`, a structure learned before, is kept fixed if given. `prior`, classes by features,
        gives weights for the main problem to start from: then only the change is penalised.
        """
        X, y = validate_data(self, X, y, **_ROWS)
        self._check_parameters(theta)
        self.classes_, targets = self._targets(y, "y")
        problems, used = self._problems(X, targets, auxiliary or [], theta)
        start = self._start(prior, targets.shape[1])
        problems[0].scores += X @ start.T
        weights = [1.0] + [self.auxiliary_weight] * (len(problems) - 1)
        groups = (
            np.zeros(X.shape[1]) if self.feature_groups is None else np.asarray(self.feature_groups)
        )
        structure = np.zeros((0, len(used))) if theta is None else np.asarray(theta, float)[:, used]
        alternating = theta is None and self.sharing > 0
        history: list[float] = []
        while len(history) < self.max_iter:
            for problem in problems:
                steps = 1000 if not alternating else 8 if history else 30
                problem.descend(
                    structure, self.sharing, steps, self.tol * (1e-2 if alternating else 1e-3)
                )
            if theta is None:
                predictors = np.hstack(
                    [w**0.5 * p.weights[:-1] for w, p in zip(weights, problems, strict=True)]
                )
                structure = self._leading_directions(predictors.astype(float), groups[used])
            terms = [problem.objective(structure, self.sharing) for problem in problems]
            history.append(float(np.dot(weights, terms)))
            if not alternating or (
                len(history) > 1 and history[-2] - history[-1] <= self.tol * history[0]
            ):
                break
        else:
            message = f"ASO had not converged after max_iter={self.max_iter} rounds."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)

        self.objective_, self.n_iter_ = np.array(history), len(history)
        self.theta_ = np.zeros((len(structure), X.shape[1]))
        self.theta_[:, used] = structure
        self.coef_ = start
        self.coef_[:, used] += problems[0].weights[:-1].T
        self.intercept_ = problems[0].intercepts.astype(float)
        if targets.shape[1] == 2:
            self.coef_, self.intercept_ = np.diff(self.coef_, axis=0), np.diff(self.intercept_)
        self.shared_coef_ = self.sharing * self.coef_ @ self.theta_.T
        self.own_coef_ = self.coef_ - self.shared_coef_ @ self.theta_
        return self

    def decision_function(self, X: Any) -> Array:
        check_is_fitted(self)
        scores = validate_data(self, X, reset=False, **_ROWS) @ self.coef_.T + self.intercept_
        return np.asarray(scores[:, 0] if len(self.classes_) == 2 else scores)

    def predict(self, X: Any) -> Array:
        best = self.class_scores(X).argmax(1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> Array:
        """For modified Huber, a smooth form of its estimate (1 + score) / 2. Not calibrated."""
        scores = self.class_scores(X)
        if self.loss == "modified_huber":
            scores = log_expit(2 * scores)
        elif len(self.classes_) == 2:
            scores = scores / 2
        return np.asarray(softmax(scores, axis=1))

    def class_scores(self, X: Any) -> Array:
        """`decision_function` with a column for each class, even if there are just two."""
        scores = self.decision_function(X)
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores

    def _check_parameters(self, theta: Array | None) -> None:
        for name, (kind, low, high) in self._RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, kind) or not low <= value <= high:  # type: ignore[operator]
                raise ValueError(
                    f"{name}={value!r}: give "
                    f"a{'n integer' if kind is Integral else ' number'} from {low} to {high}."
                )
        if self.loss not in _LOSSES:
            raise ValueError(f"loss={self.loss!r}: use one of {', '.join(_LOSSES)}.")
        n = self.n_features_in_
        if self.feature_groups is not None and np.shape(self.feature_groups) != (n,):
            raise ValueError(f"feature_groups must name the group of each of the {n} columns.")
        if theta is not None and (
            np.shape(theta)[1:] != (n,)
            or not np.allclose(theta @ theta.T, np.eye(len(theta)), atol=1e-3)
        ):
            raise ValueError(f"theta must have orthonormal rows of {n} features.")

    def _start(self, prior: Array | None, n_tasks: int) -> Array:
        shape = (len(self.classes_), self.n_features_in_)
        if prior is not None and np.shape(prior) != shape:
            raise ValueError(
                f"prior has shape {np.shape(prior)}, but classes by features is {shape}."
            )
        return (np.zeros(shape) if prior is None else np.array(prior, float))[-n_tasks:]

    def _targets(self, y: Array, name: str) -> tuple[Array, Array]:
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"{name} has one class only. Every problem needs two or more.")
        targets = codes[:, None] == np.arange(len(classes))
        binary = len(classes) == 2 and self.loss == "modified_huber"
        return classes, targets[:, 1:] if binary else targets

    def _problems(
        self, X: Any, targets: Array, auxiliary: Sequence[tuple[Any, Any]], theta: Array | None
    ) -> tuple[list[Problem], Array]:
        """The main problem, then the auxiliary ones, over just the columns that are ever used."""
        merged: dict[int, tuple[Any, list[Array]]] = {-1: (X, [targets])}
        for i, (given, labels) in enumerate(auxiliary):
            rows, labels = check_X_y(given, labels, **_ROWS)
            if rows.shape[1] != X.shape[1]:
                raise ValueError(
                    f"auxiliary[{i}] has {rows.shape[1]} features, but X has {X.shape[1]}."
                )
            # Binary tasks on the same rows are fitted side by side.
            key = (
                id(given)
                if self.loss == "modified_huber" and isinstance(auxiliary, list | tuple)
                else i
            )
            merged.setdefault(key, (rows, []))[1].append(
                self._targets(labels, f"auxiliary[{i}]")[1]
            )
        matrices = [sparse.csr_array(rows) for rows, _ in merged.values()]
        seen = np.zeros(X.shape[1], bool) if theta is None else np.any(theta, axis=0)
        for matrix in matrices:
            seen[matrix.indices] = True
        used = np.flatnonzero(seen) if seen.any() else np.arange(X.shape[1])
        dtype = np.float32 if sum(matrix.nnz for matrix in matrices) > _LARGE else np.float64
        problems = [
            Problem(matrix[:, used], np.hstack(columns), _LOSSES[self.loss], self.alpha, dtype)
            for matrix, (_, columns) in zip(matrices, merged.values(), strict=True)
        ]
        return problems, used

    def _leading_directions(self, predictors: Array, groups: Array) -> Array:
        blocks = []
        for group in np.unique(groups):
            columns = groups == group
            vectors, values, _ = linalg.svd(predictors[columns], full_matrices=False)
            # A direction that no predictor uses would be an arbitrary one to leave unpenalised.
            rank = max(int((values > 1e-5 * values[0]).sum()), 1)
            blocks.append(np.zeros((min(self.n_components, rank), len(groups))))
            blocks[-1][:, columns] = vectors[:, : len(blocks[-1])].T
        return np.vstack(blocks)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
