"""Why a pair got its sense: what each part of the model adds to that sense's logit."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import InputError
from ..learning.nesting import kinship, parent_logits
from ..linguistics.features import ENCODER, SentencePair, analyse_pairs
from ..pipeline.model import Model
from ..pipeline.storage import load_model
from ..records import pair_record
from ..senses import level
from .markdown import document, table

# How many words nearest the gap, on each side, are left out in turn.
MAX_WORDS = 60


@dataclass(frozen=True)
class Part:
    name: str
    group: str
    score: float
    shared: float  # how much of `score` came through ASO's shared structure


@dataclass(frozen=True)
class WordEffect:
    arg: int
    position: int
    word: str
    effect: float  # how far the sense's probability falls without the word


@dataclass(frozen=True)
class Explanation:
    """`parts` sum to `score`, which is `logits[sense]`.

    The softmax of `logits` is the record's `scores`.
    """

    record: dict[str, Any]
    sense: str
    score: float
    logits: dict[str, float]
    senses: list[tuple[str, float]]
    connectives: list[tuple[str, float]]
    parts: list[Part]
    words: list[WordEffect]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        record = self.record
        mark = "[{}]" if record["kind"] == "Implicit" else '"{}"'
        said = f"{record['kind']} {record['sense'] or ''}".strip()
        said += f" {mark.format(record['connective'])}" if record["connective"] else ""
        parts = [(p.name, f"{p.score:+.3f}", f"{p.shared:+.3f}") for p in self.parts]
        parts.append(("Total", f"{self.score:+.3f}", f"{sum(p.shared for p in self.parts):+.3f}"))
        words = sorted(self.words, key=lambda word: -abs(word.effect))[:8]
        sections = [
            f"{said}: score {record['score']:.2f}, sense score {record['sense_score']:.2f}",
            table(
                ["Sense, given that one holds", "Probability"],
                [(s, f"{p:.3f}") for s, p in self.senses],
            ),
            self.connectives
            and table(
                ["Connective", "Probability"], [(c, f"{p:.3f}") for c, p in self.connectives]
            ),
            table([f"Part of the logit of {self.sense}", "Adds", "Through ASO"], parts),
            words
            and table(
                ["Word", "In", "Probability lost without it"],
                [(w.word, f"Arg{w.arg}", f"{w.effect:+.3f}") for w in words],
            ),
        ]
        return document(filter(None, sections))  # type: ignore[arg-type]


_cached_model = lru_cache(maxsize=1)(load_model)


def explain_pair(arg1: str, arg2: str, model: str = "fast", kind: str | None = None) -> Explanation:
    """Explain one pair, by a bundled model's name or a model folder."""
    return explain(
        (_cached_model if model in ("fast", "accurate") else load_model)(model), arg1, arg2, kind
    )


def explain(model: Model, arg1: str, arg2: str, kind: str | None = None) -> Explanation:
    if not arg1.strip() or not arg2.strip():
        raise InputError("An argument is empty. Give two sentences.")
    (pair,) = analyse_pairs([(arg1, arg2)], model.polarity)
    (prediction,) = model.predict([pair], kind)
    senses = sorted(model.decoding.senses, key=lambda sense: -prediction.scores[sense])
    sense, found = prediction.sense or senses[0], pair[1].connective
    connective = found.meaning if found and prediction.kind == "Explicit" else None
    features, vectors = model.read([pair])
    evidence = {name: scores[0] for name, scores in model.evidence(features, vectors).items()}
    all_logits = model.sense_logits(evidence["sense"], connective).tolist()
    logits = {
        s: logit
        for s, logit in zip(model.decoding.senses, all_logits, strict=True)
        if logit > -np.inf
    }
    row = np.zeros(len(model.space.column_groups))
    values, columns, _ = model.space.sparse(features)
    row[: vectors.shape[1]], row[columns] = model.space.dense(vectors)[0], values
    fits = _connectives(model, model.connective_fits(evidence), prediction.scores)
    return Explanation(
        record=pair_record((arg1, arg2), prediction),
        sense=sense,
        score=logits[sense],
        logits=logits,
        senses=[(s, prediction.scores[s]) for s in senses[:5]],
        connectives=[(name, float(p)) for name, p in fits.most_common(5)],
        parts=_parts(model, row, sense, connective),
        words=_word_effects(
            model, pair, sense, prediction.scores[sense], "Explicit" if connective else "Implicit"
        ),
    )


def _connectives(model: Model, fits: dict[str, float], scores: dict[str, float]) -> Counter[str]:
    """Each sense's probability, shared among its connectives by how well they fit the gap."""
    found: Counter[str] = Counter()
    for sense, names in model.decoding.suggestions.items():
        weights = {name: fits.get(name) or 1e-9 for name in names}
        found.update(
            {name: scores[sense] * w / sum(weights.values()) for name, w in weights.items()}
        )
    return found


def _parts(model: Model, row: np.ndarray, sense: str, connective: str | None) -> list[Part]:
    head, space = model.heads["sense"], model.space
    scale, offsets = model.sense_terms(connective)
    weights = scale * head.weights[:, head.labels.index(sense)] if sense in head.labels else 0 * row
    # ASO's weights are w + Θᵀv, where v is `sharing` times their projection on Θ.
    shared = model.card["settings"]["sharing"] * (model.theta @ weights) @ model.theta
    names, groups = [ENCODER] * len(space.vector_mean) + space.names, space.column_groups
    totals: defaultdict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(2))
    for i in np.flatnonzero(row * weights):
        totals[names[i], groups[i]] += row[i] * weights[i], row[i] * shared[i]
    parts = [Part(*key, *total.tolist()) for key, total in totals.items()]
    counted = connective in model.decoding.connective_counts
    name = f"counted senses of '{connective}'" if counted else "how common the sense is"
    parts.append(Part(name, "prior", float(offsets[model.decoding.senses.index(sense)]), 0.0))
    if not counted and (change := model.decoding.label_power - 1):
        kin = kinship([level(label, 1) for label in head.labels])
        own = parent_logits(row @ head.weights + head.bias, kin)[head.labels.index(sense)]
        parts.append(Part("calibration of its class", "prior", float(change * own), 0.0))
    return sorted(parts, key=lambda part: -abs(part.score))


def _word_effects(
    model: Model, pair: SentencePair, sense: str, whole: float, kind: str
) -> list[WordEffect]:
    texts = [sentence.text for sentence in pair]
    places, variants = [], []
    for side, text in enumerate(texts):
        words = text.split()
        nearest = range(len(words))[:MAX_WORDS] if side else range(len(words))[-MAX_WORDS:]
        for i in nearest if len(words) > 1 else ():
            shorter = " ".join(words[:i] + words[i + 1 :])
            variants.append((texts[0], shorter) if side else (shorter, texts[1]))
            places.append((side + 1, i, words[i]))
    predictions = model.predict_texts(variants, kind)
    return [
        WordEffect(*place, round(whole - p.scores[sense], 6))
        for place, p in zip(places, predictions, strict=True)
    ]
