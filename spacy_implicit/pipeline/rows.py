"""Lays named features and the encoder's vector out as one row: the vector first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..linguistics.features import ENCODER, Features

Floats = NDArray[np.float64]
MIN_FEATURE_COUNT = 3
# The mean length of the encoder's part of a row. Named features run from 0 to 1.
VECTOR_LENGTH = 16.0


@dataclass(frozen=True)
class RowSpace:
    names: list[str]
    groups: list[str]  # of each name
    # A count is divided by its cap and clipped to 1, so no huge sentence outweighs the rest.
    caps: Floats
    vector_mean: Floats
    vector_scale: Floats

    @classmethod
    def for_vectors(cls, vectors: NDArray[np.float32], standardise: bool) -> "RowSpace":
        """A space with no named features yet.

        Unless `standardise`, dimensions keep their weight.
        """
        variances = vectors.var(0, dtype=float) + 1e-8
        scale = (
            variances * len(variances) if standardise else variances.sum() + 0 * variances
        ) ** -0.5
        return cls([], [], np.zeros(0), vectors.mean(0, dtype=float), VECTOR_LENGTH * scale)

    def extended(self, rows: Sequence[dict[str, Features]]) -> "RowSpace":
        """This space, with the common features of `rows` that it lacks added at the end."""
        counts = Counter((group, name) for row in rows for group in row for name in row[group])
        new = sorted(
            key
            for key, n in counts.items()
            if n >= MIN_FEATURE_COUNT and key[1] not in self.columns
        )
        values: dict[str, list[float]] = {name: [1] for _, name in new}
        for row in rows:
            for name, value in (item for features in row.values() for item in features.items()):
                if value > 1 and name in values:
                    values[name].append(value)
        return replace(
            self,
            names=self.names + list(values),
            groups=self.groups + [group for group, _ in new],
            caps=np.append(self.caps, [np.quantile(found, 0.95) for found in values.values()]),
        )

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names, len(self.vector_mean))}

    @property
    def column_groups(self) -> list[str]:
        return [ENCODER] * len(self.vector_mean) + self.groups

    def dense(self, vectors: NDArray[np.float32]) -> Floats:
        return (vectors - self.vector_mean) * self.vector_scale

    def sparse(
        self, rows: Sequence[dict[str, Features]]
    ) -> tuple[Floats, NDArray[np.intp], NDArray[np.intp]]:
        """The named features' values, their columns, and the row of each."""
        known = self.columns
        found = [
            (value, known[name], i)
            for i, row in enumerate(rows)
            for features in row.values()
            for name, value in features.items()
            if name in known
        ]
        values, columns, owners = np.array(found, float).reshape(-1, 3).T
        indices = columns.astype(np.intp)
        return (
            np.minimum(values / self.caps[indices - len(self.vector_mean)], 1),
            indices,
            owners.astype(np.intp),
        )
