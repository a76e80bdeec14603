"""Turns a classifier's scores into probabilities that mean what they say."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from .nesting import nested, parent_logits
from .solver import Array

# The standard deviations of the priors, which keep a small sample from moving anything far.
_BIAS_PRIOR = 0.2
_LOG_SCALE_PRIOR = 0.7
_LOG_POWER_PRIOR = 0.3


@dataclass(frozen=True)
class Calibration:
    """The probabilities are softmax(nested(Σ scale * term + bias, kin, power))."""

    scales: Array
    bias: Array
    power: float
    loss: float  # the mean cross-entropy that these give


def calibrate(
    terms: list[Array], targets: Array, biases: bool = True, kin: Array | None = None
) -> Calibration:
    """A positive scale for each term and a bias for each class, by penalised likelihood.

    `targets` marks each row's right classes. Where some classes are `kin`, the parents get a
    power too: a scale that suits the fine senses leaves level 1 too sure.
    """
    stacked, n, classes = np.stack(terms), len(terms), targets.shape[1]
    shares = targets / targets.sum(1, keepdims=True)
    related = np.eye(classes) if kin is None else kin
    has_levels = related.sum() > classes
    spreads = np.array([_LOG_SCALE_PRIOR] * n + [_LOG_POWER_PRIOR] + [_BIAS_PRIOR] * classes)

    def objective(values: Array) -> tuple[float, Array]:
        scales, power = np.exp(values[:n]), np.exp(values[n])
        logits = np.tensordot(scales, stacked, 1) + values[n + 1 :]
        logs, parents = (
            log_softmax(nested(logits, related, power), axis=1),
            parent_logits(logits, related),
        )
        errors = np.exp(logs) - shares
        by_power = power * (errors * parents).sum() * has_levels
        errors += (power - 1) * (errors @ related) * np.exp(logits - parents)
        by_scale, pull = scales * (stacked * errors).sum((1, 2)), values / spreads**2
        gradient = np.concatenate([by_scale, [by_power], errors.sum(0) * biases])
        return float(values @ pull / 2 - (shares * logs).sum()), gradient + pull

    found = minimize(objective, np.zeros(len(spreads)), jac=True, method="L-BFGS-B")
    loss = (found.fun - ((found.x / spreads) ** 2).sum() / 2) / len(targets)
    return Calibration(np.exp(found.x[:n]), found.x[n + 1 :], float(np.exp(found.x[n])), loss)
