"""Builds the bundled sentence splitter and tagger around `spacy train`, and scores them."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import spacy
from spacy.lookups import Lookups
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..corpora.conllu import Document
from ..corpora.gum import read_documents
from ..linguistics.cleaning import straighten
from ..linguistics.lexicons import bundled_polarity
from ..pipeline.reading import read_docs
from .wordlists import verb_lemmas

SENTENCES_PER_DOC = 6
COMMON_COUNT = 30


def write_treebank(gum: Path, nltk_data: Path, folder: Path) -> None:
    """Write GUM's train and dev splits as `train.spacy` and `dev.spacy`."""
    vocab = spacy.blank("en").vocab
    splits: dict[str, list[Doc]] = {"train": [], "dev": []}
    for _, split, document in read_documents(gum):
        if split in splits:
            splits[split] += _passages(document, vocab)
    splits["train"] += list(_with_unseen_words(splits["train"], nltk_data))
    folder.mkdir(parents=True, exist_ok=True)
    for split, docs in splits.items():
        DocBin(["ORTH", "SPACY", "TAG", "SENT_START"], docs=docs).to_disk(folder / f"{split}.spacy")


def _with_unseen_words(docs: list[Doc], nltk_data: Path) -> Iterator[Doc]:
    """Copies of the passages with words that GUM lacks. It is small, so users' texts have many.

    A misspelt word teaches the tagger to go by endings and context. Verbs come from WordNet,
    since no ending shows that "slid" is one.
    """
    seen, chooser = Counter(token.lower_ for doc in docs for token in doc), random.Random(0)
    lemmas = verb_lemmas(nltk_data)
    bases = sorted(set(lemmas.values()))
    pasts = [
        f for f in lemmas if not seen[f] and f.isalpha() and not f.endswith(("s", "ed", "ing"))
    ]
    familiar = [base for base in bases if seen[base]] or bases

    def varied(word: str, tag: str) -> str:
        if seen[word.lower()] > COMMON_COUNT or not word.isalpha() or chooser.random() < 0.5:
            return word
        if tag in ("VBD", "VBN") and word.islower() and pasts and chooser.random() < 0.5:
            return chooser.choice(pasts)
        if tag == "VB" and word.islower():
            return chooser.choice(chooser.choice([bases, familiar]))
        return (
            word[0] + chooser.choice("aeioulnrst") + word[1:]
            if len(word) > 3 and not word.isupper()
            else word
        )

    for doc in docs:
        yield Doc(
            doc.vocab,
            words=[varied(token.text, token.tag_) for token in doc],
            spaces=[bool(token.whitespace_) for token in doc],
            tags=[token.tag_ for token in doc],
            sent_starts=[token.is_sent_start for token in doc],
        )


def _passages(document: Document, vocab: Vocab) -> Iterator[Doc]:
    """Short runs of sentences within a paragraph: layout rules find the other boundaries."""
    text = straighten(document.text)
    tokens = [token for token in document.tokens if token.end_char > token.start_char]
    for _, group in groupby(
        tokens,
        lambda t: (document.sentences[t.sentence].paragraph, t.sentence // SENTENCES_PER_DOC),
    ):
        run = list(group)
        yield Doc(
            vocab,
            words=[text[t.start_char : t.end_char] for t in run],
            spaces=[text[t.end_char : t.end_char + 1] == " " for t in run],
            tags=[t.tag for t in run],
            sent_starts=[i == 0 or run[i - 1].sentence != t.sentence for i, t in enumerate(run)],
        )


def finish_pipeline(trained: Path, nltk_data: Path, folder: Path) -> None:
    """Save the trained pipeline with a table of verb lemmas, and without what only training
    needs.
    """
    source, nlp = spacy.load(trained), spacy.blank("en")
    for name in source.pipe_names:
        nlp.add_pipe(name, source=source)
    lookups = Lookups()
    lookups.add_table("lemma_lookup", verb_lemmas(nltk_data))
    nlp.add_pipe("lemmatizer", config={"mode": "lookup"}).initialize(lookups=lookups)  # type: ignore[attr-defined]
    nlp.meta.update(
        name="implicit_syntax",
        description="Sentence boundaries, Penn tags and verb lemmas, from GUM.",
    )
    nlp.meta["spacy_version"] = ">=3.8.0,<3.9.0"
    # The vocabulary is just GUM's words, which nothing needs.
    nlp.to_disk(folder, exclude=["vocab"])


def score_pipelines(gum: Path, peer: str | None) -> str:
    """Tags, verb lemmas and sentences on GUM's dev documents, from their natural text.

    A gold token counts only if the tokenizer cut it the same way. The peer gets each paragraph
    alone.
    """
    documents = [document for _, split, document in read_documents(gum) if split == "dev"]
    blank = spacy.blank("en")

    def ours(text: str) -> Doc:
        doc = blank(text)
        read_docs([doc], [text], bundled_polarity())[0].supply_annotation()
        return doc

    lines = [_score("bundled", documents, [ours(document.text) for document in documents])]
    if peer:
        nlp = spacy.load(peer, exclude=["ner"])
        docs = [
            Doc.from_docs(
                list(nlp.pipe(re.split(r"(?<=\n\n)", d.text))),
                False,
                attrs=["TAG", "LEMMA", "SENT_START"],
            )
            for d in documents
        ]
        lines.append(_score(nlp.meta["name"], documents, docs))
    return "\n".join(lines)


def _score(name: str, documents: list[Document], docs: list[Doc]) -> str:
    counts: Counter[str] = Counter()
    for document, doc in zip(documents, docs, strict=True):
        tokens = {(token.idx, token.idx + len(token)): token for token in doc}
        for gold in document.tokens:
            if (token := tokens.get((gold.start_char, gold.end_char))) is not None:
                verb = gold.tag.startswith("VB")
                counts.update(
                    tokens=1,
                    tags=token.tag_ == gold.tag,
                    verbs=verb,
                    lemmas=verb and token.lemma_.lower() == gold.lemma.lower(),
                )
        found = {
            (sentence.start_char, sentence.start_char + len(sentence.text.rstrip()))
            for sentence in doc.sents
        }
        wanted = {(sentence.start_char, sentence.end_char) for sentence in document.sentences}
        counts.update(found=len(found), wanted=len(wanted), right=len(found & wanted))
    return (
        f"{name}: tags {counts['tags'] / counts['tokens']:.1%} of {counts['tokens']:,}, "
        f"verb lemmas {counts['lemmas'] / counts['verbs']:.1%} of {counts['verbs']:,}, "
        f"sentence F1 {2 * counts['right'] / (counts['found'] + counts['wanted']):.1%} of "
        f"{counts['wanted']:,}"
    )
