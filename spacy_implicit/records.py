"""The records that pass between corpora, models and pipelines."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Ranges = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Pair:
    """One annotated or mined relation. Ranges count characters of the document's text."""

    doc_id: str
    arg1: str
    arg2: str
    kind: str
    senses: tuple[str, ...] = ()
    # In the text for Explicit and AltLex; inserted by the annotator for Implicit; for a mined
    # pair, the one that was removed.
    connective: str | None = None
    arg1_ranges: Ranges = ()
    arg2_ranges: Ranges = ()
    connective_ranges: Ranges = ()
    split: str | None = None
    section: int | None = None
    corpus: str | None = None
    genre: str | None = None
    # Whether Arg1 ends in the sentence before the one that Arg2 starts in. None: not known.
    adjacent: bool | None = None
    # Those two sentences, whole, where the corpus marks sentences; and where the second starts.
    sentences: tuple[str, str] | None = None
    sentence_start: int | None = None
    same_paragraph: bool | None = None
    # What the corpus's official scorer needs to recognise the relation.
    source: dict[str, Any] = field(default_factory=dict)

    @property
    def texts(self) -> tuple[str, str]:
        """What the model reads: whole sentences where known, as in running text."""
        return self.sentences or (self.arg1, self.arg2)


@dataclass(frozen=True)
class Prediction:
    """What a model says of one pair. Every value is plain, so it can be stored on a Doc."""

    kind: str
    label: str | None
    sense: str | None
    connective: str | None
    score: float
    sense_score: float
    scores: dict[str, float]
    kind_scores: dict[str, float]


OFFSET_FIELDS = ("arg1_start", "arg1_end", "arg2_start", "arg2_end")
PREDICTED_FIELDS = tuple(Prediction.__annotations__)
FLAT_FIELDS = (
    *("doc_id", "pair", *OFFSET_FIELDS, "arg1", "arg2"),
    *("kind", "label", "sense", "connective", "score", "sense_score", "same_paragraph", "scores"),
)


def flat_record(values: Mapping[str, Any]) -> dict[str, Any]:
    """The flat record's fields in their order. Offsets are there only if `values` has them."""
    return {
        name: values.get(name)
        for name in FLAT_FIELDS
        if name in values or name not in OFFSET_FIELDS
    }


def pair_record(pair: tuple[str, str], prediction: Prediction, number: int = 0) -> dict[str, Any]:
    """The flat record of a ready-cut pair, which has no offsets."""
    return flat_record({"pair": number, "arg1": pair[0], "arg2": pair[1], **vars(prediction)})
