"""The bundled spaCy pipeline, which supplies what the host pipeline has not set."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import use_ops

from ..files import DATA

FOLDER = DATA / "syntax"
MAX_REMEMBERED_STRINGS = 60_000
_lock = threading.Lock()


@cache
def pipeline() -> Language:
    # It is too small to gain from a GPU, and must not change with spacy.prefer_gpu().
    with use_ops("numpy"):
        return spacy.load(FOLDER)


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
    with _borrowed() as nlp:
        tagger = nlp.get_pipe("tagger")
        labels = tagger.labels  # type: ignore[attr-defined]
        docs = [Doc(nlp.vocab, words=list(words)) for words in sentences]
        guesses = tagger.predict(docs)  # type: ignore[attr-defined]
        return [[labels[i] for i in ids.tolist()] for ids in guesses]


def verb_lemma(word: str, tag: str) -> str:
    """The base form of a lower-case verb."""
    # "found" and "saw" are base forms of other verbs, but "am" and "'ve" are not.
    if tag in ("VB", "VBP") and word in ("found", "saw", "fell", "lay", "wound", "bore", "ground"):
        return word
    return str(pipeline().get_pipe("lemmatizer").lookups.get_table("lemma_lookup").get(word, word))  # type: ignore[attr-defined]
