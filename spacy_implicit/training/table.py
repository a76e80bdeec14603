"""Pairs as the rows of a matrix, built by the same code that reads live text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..learning.encoder import Encoder
from ..linguistics.connectives import Candidate
from ..linguistics.features import Features, analyse_pairs, pair_features
from ..linguistics.lexicons import PolarityLexicon
from ..pipeline.rows import RowSpace
from ..records import Pair


@dataclass
class Table:
    pairs: list[Pair]
    features: list[dict[str, Features]]
    vectors: NDArray[np.float32]
    connectives: list[Candidate | None]

    @classmethod
    def read(
        cls,
        pairs: Sequence[Pair],
        groups: Collection[str],
        lexicon: PolarityLexicon,
        encoder: Encoder | None,
    ) -> "Table":
        analysed = analyse_pairs([pair.texts for pair in pairs], lexicon)
        texts = [(one.text, two.text) for one, two in analysed]
        return cls(
            list(pairs),
            [pair_features(one, two, groups) for one, two in analysed],
            encoder(texts) if encoder else np.zeros((len(pairs), 0), np.float32),
            [two.connective for _, two in analysed],
        )

    def matrix(self, space: RowSpace, groups: Collection[str] | None = None) -> sparse.csr_array:
        """The rows, with only the named features of `groups` if given."""
        rows = [{g: row[g] for g in row if groups is None or g in groups} for row in self.features]
        values, columns, owners = space.sparse(rows)
        width = len(space.vector_mean)
        named = sparse.csr_array((values, (owners, columns - width)), (len(rows), len(space.names)))
        dense = sparse.csr_array(space.dense(self.vectors[:, :width]))
        return sparse.hstack([dense, named], format="csr", dtype=np.float32)
