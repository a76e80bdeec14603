"""Fits linear predictors for a fixed shared structure, by preconditioned conjugate gradients.

Scores are linear in the weights, so a line search costs no pass over the data, and the tasks of
one problem advance side by side in two matrix products for each step.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import logsumexp, softmax

Array = NDArray[Any]


class Loss(Protocol):
    """Scores and 0/1 targets are rows by tasks.

    Sums are over rows, or over all if tasks interact.
    """

    axis: int | None
    max_curvature: float

    def value(self, scores: Array, targets: Array) -> Array: ...
    def gradient(self, scores: Array, targets: Array) -> Array: ...
    def curvature(self, scores: Array, targets: Array, direction: Array) -> Array: ...


class ModifiedHuber:
    """Of the margin m: max(0, 1 - m)² above -1, and -4m below."""

    axis: int | None = 0
    max_curvature = 2.0

    def value(self, scores: Array, targets: Array) -> Array:
        shortfall = 1 - (2 * targets - 1) * scores
        clipped = shortfall.clip(0, 2)
        return np.asarray((clipped * (2 * shortfall - clipped)).sum(0, dtype=float))

    def gradient(self, scores: Array, targets: Array) -> Array:
        signs = 2 * targets - 1
        return np.asarray(-2 * signs * (1 - signs * scores).clip(0, 2))

    def curvature(self, scores: Array, targets: Array, direction: Array) -> Array:
        return np.asarray(2 * (direction**2 * (np.abs(scores) <= 1)).sum(0, dtype=float))


class Softmax:
    axis: int | None = None
    max_curvature = 0.25

    def value(self, scores: Array, targets: Array) -> Array:
        return np.asarray((logsumexp(scores, axis=1) - (scores * targets).sum(1)).sum(dtype=float))

    def gradient(self, scores: Array, targets: Array) -> Array:
        return np.asarray(softmax(scores, axis=1) - targets)

    def curvature(self, scores: Array, targets: Array, direction: Array) -> Array:
        weighted = softmax(scores, axis=1) * direction
        return np.asarray((weighted * direction).sum(dtype=float) - (weighted.sum(1) ** 2).sum())


class Problem:
    """Tasks that share their rows. `weights` is features by tasks, with the intercepts last."""

    def __init__(self, rows: Any, targets: Array, loss: Loss, alpha: float, dtype: Any) -> None:
        self.n_rows, self.loss, self.alpha = rows.shape[0], loss, alpha
        rows = sparse.csr_array(rows, dtype=dtype)
        # Full columns, such as an encoder's, go through BLAS. They are centred, which changes only
        # the intercepts and makes the problem far better conditioned.
        full = np.bincount(rows.indices, minlength=rows.shape[1]) > 0.3 * self.n_rows
        self.full = np.flatnonzero(full)
        self.dense = rows[:, self.full].toarray()
        self.means = self.dense.mean(0)
        self.dense -= self.means
        self.sparse = rows.copy()
        self.sparse.data[full[rows.indices]] = 0
        self.sparse.eliminate_zeros()
        squares = np.append(self.sparse.power(2).sum(0) / self.n_rows, 1)
        squares[self.full] = (self.dense**2).mean(0)
        # Few rows are near the margin, so the usual curvature is well under the greatest.
        diagonal = 0.2 * loss.max_curvature * squares + 2 * alpha
        self.preconditioner = (1 / diagonal).astype(dtype)[:, None]
        self.targets = targets.astype(dtype)
        self.weights = np.zeros((rows.shape[1] + 1, targets.shape[1]), dtype)
        self.scores = np.zeros_like(self.targets)

    @property
    def intercepts(self) -> Array:
        return np.asarray(self.weights[-1] - self.means @ self.weights[self.full])

    def _forward(self, weights: Array) -> Array:
        return np.asarray(
            self.sparse @ weights[:-1] + self.dense @ weights[self.full] + weights[-1]
        )

    def _backward(self, errors: Array) -> Array:
        gradient = np.vstack([self.sparse.T @ errors, errors.sum(0)])
        gradient[self.full] = self.dense.T @ errors
        return gradient

    def _penalty_gradient(self, weights: Array, theta: Array, sharing: float) -> Array:
        gradient = weights.copy()
        gradient[-1] = 0
        if sharing and len(theta):
            gradient[:-1] -= theta.T @ (sharing * (theta @ weights[:-1]))
        gradient *= 2 * self.alpha
        return gradient

    def _dot(self, a: Array, b: Array) -> Array:
        products = np.einsum("ij,ij->j", a, b).astype(float)
        return np.asarray(products if self.loss.axis == 0 else products.sum())

    def objective(self, theta: Array, sharing: float) -> float:
        weights = self.weights[:-1].astype(float)
        penalty = (weights**2).sum() - sharing * ((theta @ weights) ** 2).sum()
        loss = self.loss.value(self.scores, self.targets).sum() / self.n_rows
        return float(loss + self.alpha * max(penalty, 0))

    def descend(self, theta: Array, sharing: float, steps: int, tolerance: float) -> None:
        """Lower the objective from the present weights, until a step gains under `tolerance` of
        it.
        """
        loss, n, dtype = self.loss, self.n_rows, self.weights.dtype
        theta = theta.astype(dtype)
        pull = self._penalty_gradient(self.weights, theta, sharing)
        value = loss.value(self.scores, self.targets) / n
        direction, last_scaled = np.zeros((2, *self.weights.shape), dtype)
        last_size = np.full(np.shape(value), np.inf)
        for _ in range(steps):
            gradient = self._backward(loss.gradient(self.scores, self.targets) / n) + pull
            scaled = gradient * self.preconditioner
            size = self._dot(gradient, scaled)
            # Polak-Ribière, restarted where its direction would not descend.
            memory = np.maximum(size - self._dot(gradient, last_scaled), 0) / (last_size + 1e-30)
            memory = np.where(memory * self._dot(gradient, direction) < 0.9 * size, memory, 0)
            direction = memory.astype(dtype) * direction - scaled
            last_scaled, last_size = scaled, size

            moved, bent = (
                self._forward(direction),
                self._penalty_gradient(direction, theta, sharing),
            )
            slope, bend = self._dot(pull, direction), np.maximum(self._dot(bent, direction), 0)
            least = 1e-3 * loss.max_curvature * self._dot(moved, moved)
            curvature = np.maximum(loss.curvature(self.scores, self.targets, moved), least) / n
            step = -self._dot(gradient, direction) / (curvature + bend + 1e-30)
            for attempt in range(21):
                scores = self.scores + step.astype(dtype) * moved
                reached = loss.value(scores, self.targets) / n
                gain = value - reached - step * slope - step**2 * bend / 2
                worse = gain < 0
                if not worse.any():
                    break
                step = np.where(worse, step / 3 if attempt < 8 else 0, step)
            self.weights += step.astype(dtype) * direction
            pull += step.astype(dtype) * bent
            self.scores, value = scores, reached
            if gain.sum() <= tolerance * (value + self._dot(pull, self.weights) / 2).sum():
                break
