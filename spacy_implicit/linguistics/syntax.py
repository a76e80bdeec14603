"""The bundled spaCy pipeline, which supplies what the host pipeline has not set."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import spacy
from spacy.attrs import IS_SPACE, LOWER, NORM, PREFIX, SHAPE, SUFFIX
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import use_ops
from threadpoolctl import ThreadpoolController

from ..files import DATA

FOLDER = DATA / "syntax"
MAX_REMEMBERED_STRINGS = 60_000
MAX_WORDS = 200
# Few enough for the layers to stay in the CPU's cache.
TAGGED_AT_ONCE = 32
_lock = threading.Lock()
# A child that was forked while another thread held the lock would wait for it for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@cache
def pipeline() -> Language:
    # It is too small to gain from a GPU, and must not change with spacy.prefer_gpu().
    # NumPy's matrix product is about three times as fast as Thinc's own.
    with use_ops("numpy", use_blis=False):
        nlp = spacy.load(FOLDER)
    # Working out each new word's other attributes costs as much as tagging it.
    getters = nlp.vocab.lex_attr_getters  # type: ignore[attr-defined]
    for attribute in set(getters) - {LOWER, NORM, PREFIX, SUFFIX, SHAPE, IS_SPACE}:
        del getters[attribute]
    return nlp


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def bounded_vocabulary(nlp: Language) -> AbstractContextManager[object]:
    """Forget the new words met in the block, once the commonest ones have been learned.

    A memory zone from the start would leave the tokenizer's cache empty, and it slow.
    """
    return nlp.memory_zone() if len(nlp.vocab.strings) > MAX_REMEMBERED_STRINGS else nullcontext()


@contextmanager
def _borrowed() -> Iterator[Language]:
    """The pipeline, for one thread at a time."""
    nlp = pipeline()
    with _lock, bounded_vocabulary(nlp):
        yield nlp


def starts_sentence(before: str, after: str) -> bool:
    with _borrowed() as nlp:
        doc = nlp.get_pipe("senter")(nlp.make_doc(f"{before} {after}"))
        return any(token.is_sent_start for token in doc if token.idx == len(before) + 1)


def tokenize(text: str) -> list[str]:
    with _borrowed() as nlp:
        return [token.text for token in nlp.tokenizer(text) if not token.is_space]


def tag(sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """Penn tags for each sentence's words. A sentence's tags depend on it alone."""
    # In pieces, so that one endless sentence does not take all the memory.
    pieces = [
        (n, list(words[i : i + MAX_WORDS]))
        for n, words in enumerate(sentences)
        for i in range(0, len(words), MAX_WORDS)
    ]
    tags: list[list[str]] = [[] for _ in sentences]
    for start in range(0, len(pieces), TAGGED_AT_ONCE):
        batch = pieces[start : start + TAGGED_AT_ONCE]
        # More threads would only spin, on cores that other processes need.
        with _borrowed() as nlp, _blas().limit(limits=1):
            tagger: Any = nlp.get_pipe("tagger")
            labels = tagger.labels
            guesses = tagger.predict([Doc(nlp.vocab, words=words) for _, words in batch])
        for (n, _), ids in zip(batch, guesses, strict=True):
            tags[n] += [labels[i] for i in ids.tolist()]
    return tags


def verb_lemma(word: str, tag: str) -> str:
    """The base form of a lower-case verb."""
    # "found" and "saw" are base forms of other verbs, but "am" and "'ve" are not.
    if tag in ("VB", "VBP") and word in ("found", "saw", "fell", "lay", "wound", "bore", "ground"):
        return word
    return str(pipeline().get_pipe("lemmatizer").lookups.get_table("lemma_lookup").get(word, word))  # type: ignore[attr-defined]
