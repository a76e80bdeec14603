"""How relations are stored on a Doc, and read back as `Relation`s.

Each is a dict of plain values, keyed on Arg2's first token, with offsets that count from that
token. So it survives every way spaCy saves, copies and joins Docs.

Every spaCy user imports this module, so it must stay light.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from spacy.tokens import Doc, Span

from ..errors import InputError
from ..records import OFFSET_FIELDS, PREDICTED_FIELDS, flat_record
from ..senses import cause_side

FORMAT_VERSION = 1
DEFAULT_EXTENSION = "discourse_relations"
POLARITY = "word_polarity"
_STORED = (*PREDICTED_FIELDS, "same_paragraph")


class Relation(dict[str, Any]):
    """How one sentence relates to the one before.

    As a dict it is the flat record, which is why `Doc.to_json` and pandas take it as it is.
    As attributes, `arg1`, `arg2`, `cause` and `effect` are Spans.
    """

    kind: str
    label: str | None
    sense: str | None
    connective: str | None
    score: float
    sense_score: float
    scores: dict[str, float]
    same_paragraph: bool

    def __init__(self, record: Mapping[str, Any], doc: Doc) -> None:
        super().__init__(flat_record(record))
        self.doc = doc
        # Each kind's probability. Not in the flat record, so None after a trip through JSON.
        self.kind_scores: dict[str, float] | None = record["kind_scores"]

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def _argument(self, number: int) -> Span:
        start, end = self[f"arg{number}_start"], self[f"arg{number}_end"]
        span = self.doc.char_span(start, end, alignment_mode="expand")
        assert span is not None
        return span

    @property
    def arg1(self) -> Span:
        return self._argument(1)

    @property
    def arg2(self) -> Span:
        return self._argument(2)

    @property
    def cause(self) -> Span | None:
        side = cause_side(self.sense)
        return self._argument(side) if side else None

    @property
    def effect(self) -> Span | None:
        side = cause_side(self.sense)
        return self._argument(3 - side) if side else None

    def to_dict(self, doc_id: str | None = None, cause_effect: bool = False) -> dict[str, Any]:
        record = {**self, "doc_id": doc_id, "scores": dict(self.scores)}
        return record | cause_and_effect(record) if cause_effect else record

    def __repr__(self) -> str:
        return f"Relation({self.kind}, {self.sense}, {self['arg1']!r}, {self['arg2']!r})"


def cause_and_effect(record: Mapping[str, Any]) -> dict[str, str | None]:
    side = cause_side(record["sense"])
    return {"cause": side and record[f"arg{side}"], "effect": side and record[f"arg{3 - side}"]}  # type: ignore[dict-item]


def token_key(name: str, char: int) -> Any:
    """The form of key that spaCy moves along with its token."""
    return ("._.", name, char, None)


def _stored(doc: Doc, name: str) -> list[tuple[int, Any]]:
    keys: list[Any] = [
        key for key in doc.user_data if isinstance(key, tuple) and key[:2] == ("._.", name)
    ]
    return [(key[2], doc.user_data[key]) for key in sorted(keys)]


def clear(doc: Doc, name: str) -> None:
    for char, _ in _stored(doc, name):
        del doc.user_data[token_key(name, char)]


def set_relations(
    doc: Doc, records: Iterable[Mapping[str, Any]], extension: str = DEFAULT_EXTENSION
) -> None:
    """Replace the Doc's relations with these flat records."""
    records = list(records)
    clear(doc, f"{extension}_data")
    for number, record in enumerate(records):
        origin = record["arg2_start"]
        doc.user_data[token_key(f"{extension}_data", origin)] = {
            "format_version": FORMAT_VERSION,
            "pair": number,
            **{name: record[name] - origin for name in OFFSET_FIELDS},
            **{name: record.get(name, getattr(record, name, None)) for name in _STORED},
        }


def _relation(
    doc: Doc, origin: int, value: Mapping[str, Any], text: str | None = None, **place: int
) -> Relation:
    if value["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"This Doc's relations have format version {value['format_version']}, but this "
            f"release reads up to {FORMAT_VERSION}. Upgrade spacy-implicit."
        )
    offsets = {name: value[name] + origin for name in OFFSET_FIELDS}
    relation = Relation({**value, **offsets, **place, "scores": dict(value["scores"] or {})}, doc)
    for number, arg in enumerate(("arg1", "arg2"), 1):
        start, end = offsets[f"{arg}_start"], offsets[f"{arg}_end"]
        relation[arg] = relation._argument(number).text if text is None else text[start:end]
    return relation


def get_relations(
    doc: Doc, extension: str = DEFAULT_EXTENSION, text: str | None = None
) -> list[Relation]:
    """The Doc's relations in order. `text` is the Doc's, if it is at hand."""
    stored = _stored(doc, f"{extension}_data")
    text = (doc.text if stored else "") if text is None else text
    # Span.as_doc copies relations whose arguments it left behind.
    stored = [
        (o, v) for o, v in stored if o + v["arg1_start"] >= 0 and o + v["arg2_end"] <= len(text)
    ]
    return [_relation(doc, origin, value, text, pair=i) for i, (origin, value) in enumerate(stored)]


def get_relation(span: Span, extension: str = DEFAULT_EXTENSION) -> Relation | None:
    """The relation whose Arg2 starts at the span's first word, whatever marks lead up to either."""
    from ..linguistics.layout import is_marker

    doc, start = span.doc, span.start
    while start > 0 and doc[start - 1].is_punct and not doc[start - 1].whitespace_:
        start -= 1
    for token in doc[start : min(span.end, span.start + 20)]:
        value = doc.user_data.get(token_key(f"{extension}_data", token.idx))
        if value is not None and token.idx + value["arg1_start"] >= 0:
            lead = doc[span.start : token.i].text_with_ws
            return _relation(doc, token.idx, value) if is_marker(lead) else None
    return None


def set_counts(doc: Doc, counts: dict[str, Any], extension: str) -> None:
    clear(doc, f"{extension}_counts")
    if len(doc):
        doc.user_data[token_key(f"{extension}_counts", 0)] = counts


def get_counts(doc: Doc, extension: str = DEFAULT_EXTENSION) -> dict[str, Any]:
    """How many sentences the Doc has, and what was skipped: a count for each reason.

    Empty if the component has not seen the Doc, or it has no tokens.
    """
    return dict(doc.user_data.get(token_key(f"{extension}_counts", 0), {}))
