"""Logits of classes that fall under parents, as senses do under their level-1 class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def kinship(parents: list[str]) -> Array:
    """Which classes have the same parent, as a square of zeros and ones."""
    return np.equal.outer(parents, parents).astype(float)


def nested(logits: Array, kin: Array, power: float) -> Array:
    """Raise each parent's probability to `power`, and keep its children's shares of it."""
    return np.asarray(logits + (power - 1) * parent_logits(logits, kin))


def parent_logits(logits: Array, kin: Array) -> Array:
    """For each class, the log of the sum of exponentials over it and its kin."""
    top = logits.max(-1, keepdims=True)
    totals = np.einsum("...i,ij->...j", np.exp(logits - top), kin)
    return np.asarray(np.log(np.maximum(totals, 1e-300)) + top)
