"""The two pipeline components."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example

from .errors import InputError, ModelError, NotEnglishWarning
from .extensions import register_extensions
from .grouping import groups
from .linguistics.arguments import adjacent_pairs
from .linguistics.language import why_not_english
from .linguistics.lexicons import PolarityLexicon, read_polarity
from .pipeline import storage
from .pipeline.annotations import POLARITY, set_counts, set_relations, token_key
from .pipeline.model import Model
from .pipeline.reading import Reading, read_docs
from .pipeline.span_attributes import store_polarity
from .records import OFFSET_FIELDS, pair_record

BATCH_TOKENS = 5000


class _Component(Pipe):
    """Batching and saving, for a component that can annotate Docs and write itself as files."""

    def __init__(self, nlp: Language, name: str) -> None:
        if nlp.lang != "en":
            raise ModelError(
                f"'{name}' is for English, but this pipeline's language is {nlp.lang!r}. "
                "Add it to an English one, such as spacy.blank('en')."
            )
        self.name = name

    def annotate(self, docs: Sequence[Doc]) -> None:
        raise NotImplementedError

    def _to_files(self) -> dict[str, bytes]:
        raise NotImplementedError

    def _from_files(self, files: dict[str, bytes], source: str) -> None:
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        self.annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in groups(stream, len, BATCH_TOKENS, batch_size):
            try:
                self.annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return bytes(srsly.msgpack_dumps(self._to_files()))

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._from_files(srsly.msgpack_loads(data), "given as bytes")
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        storage.write_files(Path(path), self._to_files())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._from_files(storage.read_files(Path(path)), str(path))
        return self


class DiscourseAttributes(_Component):
    """Gives any Span, and the Doc, `polarity_counts`, `modality` and `verb_classes`."""

    def __init__(self, nlp: Language, name: str, polarity_lexicon: str | None) -> None:
        super().__init__(nlp, name)
        register_extensions()
        self.lexicon_path = polarity_lexicon

    @cached_property
    def lexicon(self) -> PolarityLexicon:
        """Read on first use, since a saved pipeline brings its own copy."""
        return read_polarity(self.lexicon_path)

    def annotate(self, docs: Sequence[Doc]) -> None:
        lacking = [
            d for d in docs if not (d.has_annotation("TAG") and d.has_annotation("SENT_START"))
        ]
        for reading in read_docs(lacking, [doc.text for doc in lacking], self.lexicon):
            reading.supply_annotation()
        for doc in docs:
            store_polarity(doc, self.lexicon)

    def _to_files(self) -> dict[str, bytes]:
        return {"polarity.tsv": self.lexicon.to_text().encode()}

    def _from_files(self, files: dict[str, bytes], source: str) -> None:
        if "polarity.tsv" not in files:
            raise ModelError(
                f"The component {source} has no polarity.tsv. Save the pipeline again."
            )
        name = self.lexicon.name if self.lexicon_path is None else Path(self.lexicon_path).name
        self.lexicon = PolarityLexicon.from_text(files["polarity.tsv"].decode(), name)


class ImplicitRelation(_Component):
    """Labels each pair of adjacent sentences."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str,
        within_paragraphs: bool,
        threads: int | None,
        extension: str,
        scorer: Callable[..., dict[str, Any]] | None,
    ) -> None:
        super().__init__(nlp, name)
        if threads is not None and threads < 1:
            raise InputError(f"threads={threads} cannot be used. Give 1 or more.")
        register_extensions(extension)
        self.model_name, self.within_paragraphs, self.threads = model, within_paragraphs, threads
        self.extension, self.scorer = extension, scorer
        self._model: Model | None = None

    # Not `model`, which spaCy expects to be a Thinc model.
    @property
    def relation_model(self) -> Model:
        """Loaded on first use, since a saved pipeline brings its own copy."""
        if self._model is None:
            self._model = storage.load_model(self.model_name)
        self._model.threads = self.threads
        return self._model

    @property
    def labels(self) -> tuple[str, ...]:
        # spacy.load asks before it reads the saved copy, when the configured folder may be gone.
        with suppress(ModelError):
            return tuple(self.relation_model.decoding.senses)
        return ()

    def annotate(self, docs: Sequence[Doc]) -> None:
        texts = [doc.text for doc in docs]
        reasons = [why_not_english(text) for text in texts]
        for doc, text, reason in zip(docs, texts, reasons, strict=True):
            if reason:
                message = f"No relations for {text[:30]!r}: it is not English ({reason})."
                warnings.warn(message, NotEnglishWarning, stacklevel=3)
                set_relations(doc, [], self.extension)
                set_counts(doc, {"sentences": 0, "skipped": {"not English": 1}}, self.extension)
        english = [i for i, reason in enumerate(reasons) if not reason]
        model = self.relation_model
        readings = read_docs(
            [docs[i] for i in english], [texts[i] for i in english], model.polarity
        )
        gaps = [adjacent_pairs(reading.arguments, self.within_paragraphs) for reading in readings]
        pairs = [
            (r.sentences[i - 1], r.sentences[i])
            for r, own in zip(readings, gaps, strict=True)
            for i in own
        ]
        predictions = iter(model.predict(pairs))
        for reading, own in zip(readings, gaps, strict=True):
            self._write(reading, [{**vars(next(predictions)), **_place(reading, i)} for i in own])

    def _write(self, reading: Reading, records: list[dict[str, Any]]) -> None:
        doc = reading.tokens.doc
        reading.supply_annotation()
        set_relations(doc, records, self.extension)
        counts = {"sentences": len(reading.arguments), "skipped": dict(reading.layout.skipped)}
        set_counts(doc, counts, self.extension)
        # A lexicon given to `discourse_attributes` decides the attributes, wherever that stands.
        if token_key(POLARITY, 0) not in doc.user_data:
            store_polarity(doc, self.relation_model.polarity)

    def predict_pairs(
        self, pairs: Iterable[tuple[str, str]], kind: str | None = None
    ) -> list[dict[str, Any]]:
        """A flat record, without offsets, for each `(arg1, arg2)`. `kind` is taken as given."""
        texts = [_checked(number, pair) for number, pair in enumerate(pairs)]
        predictions = self.relation_model.predict_texts(texts, kind)
        return [pair_record(texts[i], prediction, i) for i, prediction in enumerate(predictions)]

    def explain(self, arg1: str, arg2: str, kind: str | None = None) -> Any:
        """An `Explanation` of one pair: its top senses, and what each part adds to the score."""
        from .reports.explanation import explain

        return explain(self.relation_model, *_checked(0, (arg1, arg2)), kind)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]] | None = None,
        *,
        nlp: Language | None = None,
        corpus: str | None = None,
        auxiliary: str | None = None,
        seed: int = 0,
    ) -> None:
        """Fit to a converted `corpus`, starting from the configured model. Without one, keep it."""
        if corpus is not None:
            from .corpora.jsonl import read_pairs
            from .training.fit import Settings, fit

            extra = read_pairs([Path(auxiliary)] if auxiliary else [])
            self._model = fit(
                read_pairs([Path(corpus)]), extra, Settings(base=self.model_name, seed=seed)
            )

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.scorer(examples, extension=self.extension) if self.scorer else {}

    def _to_files(self) -> dict[str, bytes]:
        return storage.to_files(self.relation_model)

    def _from_files(self, files: dict[str, bytes], source: str) -> None:
        self._model = storage.from_files(files, source)


def _place(reading: Reading, i: int) -> dict[str, Any]:
    offsets = zip(OFFSET_FIELDS, reading.char_range(i - 1) + reading.char_range(i), strict=True)
    return {
        **dict(offsets),
        "same_paragraph": reading.arguments[i - 1].paragraph == reading.arguments[i].paragraph,
    }


def _checked(number: int, pair: Any) -> tuple[str, str]:
    args = () if isinstance(pair, str | dict) or not isinstance(pair, Iterable) else tuple(pair)
    if len(args) != 2 or not all(isinstance(arg, str) and arg.strip() for arg in args):
        raise InputError(f"Pair {number} is {pair!r:.80}. Give two strings, neither of them empty.")
    return args[0], args[1]
