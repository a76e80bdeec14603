"""From Docs to analysed sentences, supplying the annotation that the host has not set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from spacy.attrs import SENT_START
from spacy.tokens import Doc

from ..linguistics.arguments import Argument, find_arguments
from ..linguistics.features import Sentence
from ..linguistics.layout import Layout, find_layout
from ..linguistics.lexicons import PolarityLexicon
from ..linguistics.words import DocWords, complete, supply


@dataclass
class Reading:
    """A Doc's arguments, and the analysis of each."""

    tokens: DocWords
    layout: Layout
    arguments: list[Argument]
    sentences: list[Sentence]

    def char_range(self, i: int) -> tuple[int, int]:
        """An argument's offsets, widened to whole tokens."""
        indices = self.sentences[i].words.indices
        return self.tokens.starts[indices[0]], self.tokens.ends[indices[-1]]

    def supply_annotation(self) -> None:
        """Set sentence starts if the Doc has none, and tags and verb lemmas where it lacks them."""
        doc = self.tokens.doc
        supply(doc, [sentence.words for sentence in self.sentences])
        if not doc.has_annotation("SENT_START"):
            chars = [0, *self.layout.skipped_chars, *(a.lead_char for a in self.arguments)]
            chars.sort()
            starts = np.full(len(doc), -1, np.int64)
            # Leading whitespace belongs to the first sentence.
            starts[[0, *(self.tokens.token_at(char) for char in chars[2:])]] = 1
            doc.from_array([SENT_START], starts.astype(np.uint64))  # type: ignore[arg-type]


def read_docs(docs: Sequence[Doc], texts: Sequence[str], lexicon: PolarityLexicon) -> list[Reading]:
    """Analyse the Docs, whose texts are given, without changing them."""
    readings, words = [], []
    for doc, text in zip(docs, texts, strict=True):
        tokens, layout = DocWords(doc, text), find_layout(text)
        host_starts = None
        if doc.has_annotation("SENT_START"):
            host_starts = [tokens.starts[i] for i in np.flatnonzero(doc.to_array(SENT_START) == 1)]
        arguments = find_arguments(text, layout, host_starts)
        readings.append(Reading(tokens, layout, arguments, []))
        words.append([tokens.between(a.start_char, a.end_char) for a in arguments])
    complete([sentence for document in words for sentence in document])
    for reading, text, document in zip(readings, texts, words, strict=True):
        reading.sentences = [
            Sentence.of(text[a.start_char : a.end_char], sentence, lexicon)
            for a, sentence in zip(reading.arguments, document, strict=True)
        ]
    return readings
