"""Annotated pairs as Docs, for `spacy evaluate` and `spacy train` to score against."""

from collections.abc import Iterable
from pathlib import Path

import spacy
from spacy.tokens import DocBin

from ..files import replacing
from ..linguistics.cleaning import clean
from ..linguistics.connectives import capitalised
from ..records import OFFSET_FIELDS, Pair
from ..senses import CORPUS_KINDS, level, with_ancestors
from .annotations import set_relations


def write_gold_docs(path: Path, pairs: Iterable[Pair]) -> int:
    """A Doc of two sentences for each pair. Each gold sense has a score of 1."""
    nlp, docs = spacy.blank("en"), DocBin(["ORTH", "SPACY"], store_user_data=True)
    for pair in pairs:
        one, two = (capitalised(clean(text)) for text in pair.texts)
        # A blank line, so that no splitter can miss the gap.
        doc = nlp.make_doc(f"{one}\n\n{two}")
        offsets = (0, len(one), len(one) + 2, len(one) + 2 + len(two))
        sense = next(iter(pair.senses), None)
        leaves = dict.fromkeys(with_ancestors(pair.senses), 1.0)
        gold = {
            "kind": CORPUS_KINDS[pair.kind],
            "sense": sense,
            "label": sense and level(sense, 1),
            "scores": leaves,
        }
        set_relations(doc, [{**dict(zip(OFFSET_FIELDS, offsets, strict=True)), **gold}])
        docs.add(doc)
    with replacing(path) as scratch:
        docs.to_disk(scratch)
    return len(docs)
