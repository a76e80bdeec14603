"""A trained model: features and gap vectors in, calibrated relations out.

It is four linear heads over one row. `explicit` says whether a connective that was found links
the sentences; `kind` tells the other kinds apart; `sense` and `connective` name an implicit
relation. An explicit relation's sense is its connective's counted senses, tilted by `sense`.
A model with other labels than its base's keeps the base's senses too, as `finer`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..learning.encoder import Encoder, load_encoder
from ..learning.nesting import kinship, nested
from ..linguistics.connectives import PRIORS, Candidate
from ..linguistics.features import Features, SentencePair, analyse_pairs, pair_features
from ..linguistics.lexicons import PolarityLexicon
from ..records import Prediction
from ..senses import KINDS, KINDS_WITH_SENSE, is_under, level, with_ancestors
from .rows import Floats, RowSpace

# Probabilities are whole millionths, so that they add up exactly and print briefly.
PRECISION = 1_000_000
PAIRS_AT_ONCE = 256
# What a sense that a connective was never seen with counts for.
UNSEEN_COUNT = 0.01


@dataclass(frozen=True)
class Head:
    labels: list[str]
    weights: Floats  # columns of the row by labels
    bias: Floats


@dataclass(frozen=True)
class Decoding:
    """What turns the heads' scores into a relation."""

    senses: list[str]  # the full ones, implicit and explicit
    connective_counts: dict[str, dict[str, float]]
    suggestions: dict[str, list[str]]  # sense to the connectives that express it
    # The scales of the context's and the counts' say in an explicit relation's sense.
    explicit_scales: tuple[float, float]
    certain_rate: float  # how often a connective that looks certain is one
    label_weights: dict[str, float]  # favour rare classes in choosing a label, not in its score
    # How much a label is also favoured for the probability of its best level-2 sense.
    sense_weight: float = 0.0
    # Calibrates an implicit relation's level-1 probabilities, which are raised to it.
    label_power: float = 1.0


@dataclass(eq=False)
class Model:
    space: RowSpace
    heads: dict[str, Head]
    decoding: Decoding
    theta: Floats  # ASO's shared structure for the `sense` head
    polarity: PolarityLexicon
    encoder_files: dict[str, bytes]
    card: dict[str, Any] = field(default_factory=dict)
    digest: str = ""  # of the files that it was read from
    threads: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        """For `n_process` under spawn. A session cannot be pickled, and is opened again."""
        return {name: value for name, value in vars(self).items() if name != "encoder"}

    @cached_property
    def encoder(self) -> Encoder:
        if not self.encoder_files:
            return lambda pairs: np.zeros((len(pairs), 0), np.float32)
        return load_encoder(self.encoder_files, self.threads)

    @cached_property
    def _groups(self) -> list[str]:
        return sorted(set(self.space.groups))

    @cached_property
    def _weights(self) -> Floats:
        return np.hstack([head.weights for head in self.heads.values()])

    @cached_property
    def _tree(self) -> tuple[list[str], NDArray[np.int64]]:
        """Every sense at every level, and which full senses lie under each."""
        nodes = with_ancestors(self.decoding.senses)
        return nodes, np.array(
            [[is_under(s, node) for node in nodes] for s in self.decoding.senses], np.int64
        )

    @cached_property
    def _kin(self) -> Floats:
        return kinship([level(sense, 1) for sense in self.decoding.senses])

    @cached_property
    def _implicit(self) -> list[int]:
        return [self.decoding.senses.index(sense) for sense in self.heads["sense"].labels]

    def read(
        self, pairs: Sequence[SentencePair]
    ) -> tuple[list[dict[str, Features]], NDArray[np.float32]]:
        features = [pair_features(one, two, self._groups) for one, two in pairs]
        return features, self.encoder([(one.text, two.text) for one, two in pairs])

    def evidence(
        self, features: Sequence[dict[str, Features]], vectors: NDArray[np.float32]
    ) -> dict[str, Floats]:
        """Each head's scores, before its bias."""
        # Not BLAS, whose rounding varies with the batch and whose threads would spin.
        scores = np.einsum(
            "nd,dk->nk", self.space.dense(vectors), self._weights[: vectors.shape[1]]
        )
        values, columns, owners = self.space.sparse(features)
        rows, starts = np.unique(owners, return_index=True)
        scores[rows] += np.add.reduceat(values[:, None] * self._weights[columns], starts)
        ends = np.cumsum([len(head.labels) for head in self.heads.values()])
        return dict(zip(self.heads, np.split(scores, ends[:-1], axis=1), strict=True))

    def sense_terms(self, connective: str | None) -> tuple[float, Floats]:
        """A full sense's logit is `scale * evidence + offset`, given the explicit connective if
        any.
        """
        senses, counts = self.decoding.senses, self.decoding.connective_counts.get(connective or "")
        if counts:
            context, counted = self.decoding.explicit_scales
            return context, counted * np.log(
                [counts.get(sense, 0) + UNSEEN_COUNT for sense in senses]
            )
        offsets = np.full(len(senses), -np.inf)
        offsets[self._implicit] = self.heads["sense"].bias
        return 1.0, offsets

    def sense_logits(self, evidence: Floats, connective: str | None) -> Floats:
        scale, logits = self.sense_terms(connective)
        logits[self._implicit] += scale * evidence
        if connective in self.decoding.connective_counts:
            return logits
        return nested(logits, self._kin, self.decoding.label_power)

    def predict(self, pairs: Sequence[SentencePair], kind: str | None = None) -> list[Prediction]:
        """One prediction for each pair. `kind` is taken as given, if given."""
        if kind is not None and kind not in KINDS:
            raise InputError(f"Unknown kind {kind!r}. Use one of: {', '.join(KINDS)}.")
        predictions = []
        for start in range(0, len(pairs), PAIRS_AT_ONCE):
            batch = pairs[start : start + PAIRS_AT_ONCE]
            evidence = self.evidence(*self.read(batch))
            for i, (_, two) in enumerate(batch):
                own = {name: scores[i] for name, scores in evidence.items()}
                kinds = {kind: 1.0} if kind else self._kinds(own, two.connective)
                predictions.append(self._decode(own, kinds, two.connective, two.text))
        return predictions

    def predict_texts(
        self, pairs: Sequence[tuple[str, str]], kind: str | None = None
    ) -> list[Prediction]:
        batches = (pairs[i : i + PAIRS_AT_ONCE] for i in range(0, len(pairs), PAIRS_AT_ONCE))
        return [
            p for batch in batches for p in self.predict(analyse_pairs(batch, self.polarity), kind)
        ]

    def probabilities(self, name: str, evidence: dict[str, Floats]) -> dict[str, float]:
        """A head's labels and their probabilities for one pair. Empty if there is no such head."""
        head = self.heads.get(name)
        return (
            dict(zip(head.labels, _softmax(evidence[name] + head.bias).tolist(), strict=True))
            if head
            else {}
        )

    def connective_fits(self, evidence: dict[str, Floats]) -> dict[str, float]:
        """How well each connective suits the gap, for choosing among those of one sense."""
        fits, finer = (self.probabilities(name, evidence) for name in ("connective", "finer"))
        if not finer:
            return fits
        # A label such as "cause" leaves the direction open, and "because" would reverse a result.
        best = {PRIORS.get(name, ""): fits[name] for name in sorted(fits, key=fits.__getitem__)}
        shares = {sense: finer.get(sense, 0.0) / (top or 1) for sense, top in best.items()}
        return {name: fit * shares[PRIORS.get(name, "")] for name, fit in fits.items()}

    def _kinds(self, evidence: dict[str, Floats], found: Candidate | None) -> dict[str, float]:
        explicit = 0.0
        if found:
            explicit = self.probabilities("explicit", evidence).get("Explicit", 0.0)
            explicit = max(explicit, self.decoding.certain_rate * found.certain)
        others = self.probabilities("kind", evidence) or {"Implicit": 1.0}
        return {"Explicit": explicit, **{kind: (1 - explicit) * p for kind, p in others.items()}}

    def _decode(
        self,
        evidence: dict[str, Floats],
        kinds: dict[str, float],
        found: Candidate | None,
        arg2: str,
    ) -> Prediction:
        decoding, (nodes, under) = self.decoding, self._tree
        kind = max(kinds, key=kinds.__getitem__)
        found = found if kind == "Explicit" else None
        shares = _softmax(self.sense_logits(evidence["sense"], found.meaning if found else None))
        parts = (shares * PRECISION).round().astype(np.int64)
        parts[parts.argmax()] += PRECISION - parts.sum()
        scores = dict(zip(nodes, (parts @ under / PRECISION).tolist(), strict=True))
        kinds = {name: round(kinds.get(name, 0.0), 6) for name in KINDS}
        if kind not in KINDS_WITH_SENSE:
            return Prediction(kind, None, None, None, kinds[kind], kinds[kind], scores, kinds)
        label, sense = self._choose(scores, explicit=found is not None)
        connective = arg2[found.start : found.end] if found else None
        if kind == "Implicit":
            fit = self.connective_fits(evidence)
            connective = max(
                decoding.suggestions.get(sense, []), key=lambda c: fit.get(c, 0), default=None
            )
        score, sense_score = (round(kinds[kind] * scores[node], 6) for node in (label, sense))
        return Prediction(kind, label, sense, connective, score, sense_score, scores, kinds)

    def _choose(self, scores: dict[str, float], explicit: bool) -> tuple[str, str]:
        """A level-1 label, and the likeliest full sense under it."""
        best = {top: max(own, key=scores.__getitem__) for top, own in self._senses_under.items()}
        weights, sense_weight = self.decoding.label_weights, self.decoding.sense_weight

        def worth(top: str) -> float:
            return weights[top] * scores[top] + sense_weight * scores[level(best[top], 2)]

        label = max(best, key=scores.__getitem__ if explicit else worth)
        return label, best[label]

    @cached_property
    def _senses_under(self) -> dict[str, list[str]]:
        senses = self.decoding.senses
        return {
            top: [s for s in senses if level(s, 1) == top] for top in self.decoding.label_weights
        }


def _softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max())
    return np.asarray(powers / powers.sum())
