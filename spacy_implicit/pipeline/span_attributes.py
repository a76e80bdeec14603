"""Polarity, modality and verb classes of any Span or Doc, each word read in its context."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

from spacy.tokens import Doc, Span

from ..linguistics import attributes
from ..linguistics.lexicons import BUNDLED_NAME, PolarityLexicon, bundled_polarity
from ..linguistics.words import Words, span_words
from .annotations import POLARITY, clear, token_key

T = TypeVar("T")


def _in_context(span: Span | Doc, rule: Callable[[Words], dict[int, T]]) -> Iterator[tuple[int, T]]:
    """Apply `rule` to each sentence around the span, and yield what it finds on the span's
    tokens.
    """
    span = span[:]
    doc, reach = span.doc, attributes.NEGATION_REACH + 2
    first, last = max(span.start - reach, 0), min(span.end + reach, len(doc))
    starts = [first, *(i for i in range(first + 1, last) if doc[i].is_sent_start), last]
    for start, end in pairwise(starts):
        words = span_words(doc[start:end])
        for position, value in rule(words).items():
            if span.start <= words.indices[position] < span.end:
                yield words.indices[position], value


def polar_tokens(span: Span | Doc) -> dict[int, str]:
    """Token index to polarity: as stored if a user's lexicon was used, else by the bundled one."""
    stored = span.doc.user_data
    if token_key(POLARITY, 0) in stored:
        return {t.i: found for t in span if (found := stored.get(token_key(POLARITY, t.idx)))}
    return dict(
        _in_context(span, lambda words: attributes.word_polarities(words, bundled_polarity()))
    )


def modal_tokens(span: Span | Doc) -> dict[int, str]:
    return dict(_in_context(span, attributes.modals))


def polarity_counts(span: Span | Doc) -> dict[str, int]:
    found = list(polar_tokens(span).values())
    return {polarity: found.count(polarity) for polarity in attributes.POLARITIES}


def modality(span: Span | Doc) -> list[str]:
    return sorted(set(modal_tokens(span).values()))


def verb_classes(span: Span | Doc) -> dict[str, list[str]]:
    return {
        lemma: list(found) for _, (lemma, found) in _in_context(span, attributes.classes_of_verbs)
    }


def store_polarity(doc: Doc, lexicon: PolarityLexicon) -> None:
    """Getters are global and know only the bundled lexicon, so another's verdicts go on the Doc."""
    clear(doc, POLARITY)
    if lexicon.name != BUNDLED_NAME and len(doc):
        found = _in_context(doc, lambda words: attributes.word_polarities(words, lexicon))
        doc.user_data[token_key(POLARITY, 0)] = None
        doc.user_data.update({token_key(POLARITY, doc[i].idx): polarity for i, polarity in found})
