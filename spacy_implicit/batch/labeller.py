"""Runs documents through `nlp.pipe` with the real component."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..components import ImplicitRelation
from ..errors import ImplicitError, ModelError, NotEnglishWarning
from ..linguistics.language import why_not_english
from ..linguistics.syntax import bounded_vocabulary
from ..pipeline.annotations import get_counts, get_relations
from ..records import pair_record
from .documents import MAX_CHARS, Document

FACTORY = "implicit_relation"
# A host's parser needs about 1 GB for each 100,000 characters, so it gets long texts in pieces.
HOST_CHARS = 30_000
_WORD = re.compile(r"[^\W_]\S*")
_CUTS = [
    re.compile(p) for p in (r"\n\s*\n\s*", r"[a-z]{3}[.!?][\"”’]?\s+(?=[A-Z\"“])", r"\n\s*", r"\s+")
]


@dataclass(frozen=True)
class PipelineOptions:
    pipeline: str | None = None
    model: str | None = None
    within_paragraphs: bool = False
    threads: int | None = None


@dataclass
class Labelled:
    document: Document
    records: list[dict[str, Any]] = field(default_factory=list)  # flat, with `kind_scores` too
    counts: dict[str, Any] = field(default_factory=dict)  # words, sentences and what was skipped
    doc: Doc | None = None
    problem: str | None = None


def build_pipeline(options: PipelineOptions) -> tuple[Language, ImplicitRelation]:
    """The host with our component last.

    A host that has one keeps its model, unless another is named.
    """
    try:
        nlp = spacy.load(options.pipeline) if options.pipeline else spacy.blank("en")
    except OSError as error:
        raise ModelError(
            f"spaCy cannot load the pipeline {options.pipeline!r}. Install it, or leave out "
            "--pipeline."
        ) from error
    name = next((n for n in nlp.pipe_names if nlp.get_pipe_meta(n).factory == FACTORY), None)
    if name and options.model:
        nlp.remove_pipe(name)
    if options.model or not name:
        name = nlp.add_pipe(FACTORY, config={"model": options.model or "fast"}).name  # type: ignore[attr-defined]
    component = nlp.get_pipe(str(name))
    assert isinstance(component, ImplicitRelation)
    component.within_paragraphs |= options.within_paragraphs
    component.threads = options.threads
    nlp.max_length = MAX_CHARS
    return nlp, component


class Labeller:
    def __init__(self, options: PipelineOptions) -> None:
        self.nlp, self.component = build_pipeline(options)
        self.model = self.component.relation_model
        _ = self.model.encoder  # so that a missing extra is reported before any work
        self._hosts = [name for name in self.nlp.pipe_names if name != self.component.name]

    def forgetting(self) -> Any:
        """A block after which the Docs made in it must not be used."""
        return bounded_vocabulary(self.nlp)

    def label(self, documents: Sequence[Document]) -> list[Labelled]:
        """One result for each document. A document that fails costs only itself."""
        good = [document for document in documents if not document.problem]
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", NotEnglishWarning)
                done = iter(
                    self._pairs(good) if good and good[0].arg2 is not None else self._texts(good)
                )
        except (MemoryError, RuntimeError) as error:  # the machine's failure, not the document's
            raise ImplicitError(
                f"Labelling stopped ({error!r}). Free some memory and run it again."
            ) from error
        except ImplicitError:
            raise
        except Exception as error:
            if len(documents) > 1:
                return [result for document in documents for result in self.label([document])]
            return [Labelled(documents[0], problem=f"{type(error).__name__}: {error}")]
        return [Labelled(d, problem=d.problem) if d.problem else next(done) for d in documents]

    def _texts(self, documents: Sequence[Document]) -> list[Labelled]:
        """Short texts go through the whole pipeline; the others come to our component ready
        made.
        """
        results: dict[int, Labelled] = {}
        plain = {
            i: d
            for i, d in enumerate(documents)
            if not d.annotated and (len(d.text) <= HOST_CHARS or not self._hosts)
        }
        ready = {i: d for i, d in enumerate(documents) if i not in plain}
        streams = (
            (plain, self.nlp.pipe(d.text for d in plain.values())),
            (ready, self.nlp.pipe(map(self._hosted, ready.values()), disable=self._hosts)),
        )
        for own, docs in streams:
            for (i, document), doc in zip(own.items(), docs, strict=True):
                extension = self.component.extension
                records = [
                    {**r, "kind_scores": r.kind_scores}
                    for r in get_relations(doc, extension, document.text)
                ]
                counts = {
                    "sentences": 0,
                    **get_counts(doc, extension),
                    "words": len(_WORD.findall(document.text)),
                }
                results[i] = Labelled(document, records, counts, doc)
        return [results[i] for i in range(len(documents))]

    def _hosted(self, document: Document) -> Doc:
        ours = [self.component.name]
        if document.annotated:
            doc = Doc(self.nlp.vocab).from_bytes(document.annotated)
            return doc if doc.has_annotation("SENT_START") else self.nlp(doc, disable=ours)
        pieces = self.nlp.pipe(_pieces(document.text), disable=ours, batch_size=1)
        small = [
            Doc(self.nlp.vocab).from_bytes(piece.to_bytes(exclude=["tensor"])) for piece in pieces
        ]
        return Doc.from_docs(small, ensure_whitespace=False)

    def _pairs(self, documents: Sequence[Document]) -> list[Labelled]:
        texts = [(document.text, document.arg2 or "") for document in documents]
        results = []
        for document, pair, prediction in zip(
            documents, texts, self.model.predict_texts(texts), strict=True
        ):
            counts = {"words": len(_WORD.findall(" ".join(pair))), "sentences": 2, "skipped": {}}
            record = pair_record(pair, prediction)
            results.append(
                Labelled(document, [{**record, "kind_scores": prediction.kind_scores}], counts)
            )
            if why_not_english(" ".join(pair)):
                results[-1] = Labelled(document, [], {**counts, "skipped": {"not English": 1}})
        return results


def _pieces(text: str) -> Iterator[str]:
    """Cut at the last paragraph break that fits, else at a sentence's end, else at any space."""
    start = 0
    while len(text) - start > HOST_CHARS:
        end = start + HOST_CHARS
        ends = (
            [m.end() for m in cut.finditer(text, start + HOST_CHARS // 4, end)] for cut in _CUTS
        )
        end = next((found[-1] for found in ends if found), end)
        yield text[start:end]
        start = end
    yield text[start:]
