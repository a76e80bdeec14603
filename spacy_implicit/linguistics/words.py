"""A Doc's words as plain lists, which are far quicker to walk than Tokens."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from spacy.attrs import IDX, LEMMA, LENGTH, TAG
from spacy.tokens import Doc, Span

from . import syntax
from .cleaning import straighten

# What is left of "fell.[1]" or "**bold**" once spaCy has cut it up.
_DEBRIS = re.compile(r"(?<=\w)[.,;:!?\"')]*\[[\^\d].*$|[\u00ad\u200b\u2060\ufeff]")


@dataclass(slots=True)
class Words:
    """One sentence, less its whitespace tokens. `lemmas` is empty except at verbs."""

    indices: list[int]  # of the tokens in the Doc
    forms: list[str]
    lower: list[str]
    tags: list[str]
    lemmas: list[str]


def _form(text: str) -> str:
    return text if text.isalpha() else _DEBRIS.sub("", straighten(text)) or text


_verb_lemma = lru_cache(maxsize=20_000)(syntax.verb_lemma)


def _untagged(indices: list[int], texts: Iterable[str]) -> Words:
    forms = [_form(text) for text in texts]
    return Words(indices, forms, [f.lower() for f in forms], [""] * len(forms), [""] * len(forms))


class DocWords:
    """Reads runs of a Doc's tokens, without their tags.

    The relation model always gets the tags that it was trained with, so a pair's label does not
    depend on the host.
    """

    def __init__(self, doc: Doc, text: str) -> None:
        self.doc, self.text = doc, text
        starts, lengths = doc.to_array([IDX, LENGTH]).reshape(-1, 2).T
        self.starts: list[int] = starts.tolist()
        self.ends: list[int] = (starts + lengths).tolist()

    def token_at(self, char: int) -> int:
        return bisect_right(self.starts, char) - 1

    def between(self, start_char: int, end_char: int) -> Words:
        text, starts, ends = self.text, self.starts, self.ends
        indices = range(self.token_at(start_char), bisect_left(starts, end_char))
        tokens = {i: token for i in indices if not (token := text[starts[i] : ends[i]]).isspace()}
        return _untagged(list(tokens), tokens.values())


def span_words(span: Span) -> Words:
    """A span's words, with the host's tags and lemmas where it set them."""
    tokens = [token for token in span if not token.is_space]
    words = _untagged([token.i for token in tokens], (token.text for token in tokens))
    words.tags = [token.tag_ for token in tokens]
    words.lemmas = [token.lemma_.lower() if token.tag_[:2] == "VB" else "" for token in tokens]
    complete([words])
    return words


def text_words(text: str) -> Words:
    """The words of a sentence that is in no Doc, without tags."""
    return _untagged([], syntax.tokenize(text))


def complete(sentences: Sequence[Words]) -> None:
    """Fill in the tags and verb lemmas that are missing."""
    untagged = [words for words in sentences if not all(words.tags)]
    for words, tags in zip(untagged, syntax.tag([w.forms for w in untagged]), strict=True):
        words.tags = [own or ours for own, ours in zip(words.tags, tags, strict=True)]
    for words in sentences:
        for i, tag in enumerate(words.tags):
            if tag[:2] == "VB" and not words.lemmas[i]:
                words.lemmas[i] = _verb_lemma(words.lower[i], tag)


def supply(doc: Doc, sentences: Sequence[Words]) -> None:
    """Write the sentences' tags and verb lemmas on the tokens that have no tag."""
    indices = [i for words in sentences for i in words.indices]
    before = doc.to_array([TAG, LEMMA]).reshape(-1, 2)
    after = before.copy()
    tags, lemmas = (
        [v for words in sentences for v in getattr(words, name)] for name in ("tags", "lemmas")
    )
    ids = {value: doc.vocab.strings.add(value) for value in {*tags, *lemmas}}
    after[indices] = np.array([[ids[v] for v in tags], [ids[v] for v in lemmas]], np.uint64).T
    wanted = (before == 0) & (before[:, :1] == 0)
    if after[wanted].any():
        doc.from_array([TAG, LEMMA], np.where(wanted, after, before))  # type: ignore[arg-type]
