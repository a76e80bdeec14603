"""Turns a classifier's scores into probabilities that mean what they say."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from .solver import Array

# The standard deviations of the priors, which keep a small sample from moving anything far.
_BIAS_PRIOR = 0.2
_LOG_SCALE_PRIOR = 0.7


def calibrate(terms: list[Array], targets: Array, biases: bool = True) -> tuple[Array, Array]:
    """A positive scale for each term and a bias for each class, by penalised likelihood.

    The probabilities are softmax(Σ scale * term + bias). `targets` marks each row's right classes.
    """
    stacked, n = np.stack(terms), len(terms)
    shares = targets / targets.sum(1, keepdims=True)

    def objective(values: Array) -> tuple[float, Array]:
        scales, bias = np.exp(values[:n]), values[n:]
        logs = log_softmax(np.tensordot(scales, stacked, 1) + bias, axis=1)
        errors = np.exp(logs) - shares
        pull = np.concatenate([values[:n] / _LOG_SCALE_PRIOR**2, bias / _BIAS_PRIOR**2])
        gradient = np.concatenate([scales * (stacked * errors).sum((1, 2)), errors.sum(0) * biases])
        return float(values @ pull / 2 - (shares * logs).sum()), gradient + pull

    values = minimize(objective, np.zeros(n + targets.shape[1]), jac=True, method="L-BFGS-B").x
    return np.exp(values[:n]), values[n:]
