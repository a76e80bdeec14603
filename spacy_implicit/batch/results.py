"""Labelled documents as the rows of the output table and of the summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..pipeline.annotations import cause_and_effect
from ..records import FLAT_FIELDS, OFFSET_FIELDS
from ..senses import KINDS, KINDS_WITH_SENSE, lineage, with_ancestors
from .documents import Columns
from .labeller import Labelled

_COUNTS = ("words", "sentences", "pairs", "skipped")
_MEASURES = ("count", "rate", "expected")


@dataclass(frozen=True)
class Selection:
    """Which relations to write, and which of their fields."""

    kinds: tuple[str, ...] = ()
    senses: tuple[str, ...] = ()
    min_score: float = 0.0
    fields: tuple[str, ...] = ()


class Results:
    """Checks a selection against a model's senses, and applies it."""

    def __init__(self, selection: Selection, columns: Columns, senses: Sequence[str]) -> None:
        self.nodes = with_ancestors(senses)
        self.kinds = {_one_of(kind, KINDS, "--kind") for kind in selection.kinds}
        self.senses = {s for prefix in selection.senses for s in _starting_with(prefix, senses)}
        if not 0 <= selection.min_score <= 1:
            raise InputError(
                f"--min-score is {selection.min_score}. Give a probability, from 0 to 1."
            )
        self.min_score = selection.min_score
        flat = [name for name in FLAT_FIELDS if not (columns.pairs and name in OFFSET_FIELDS)]
        extras = ["cause", "effect", *(f"scores.{node}" for node in self.nodes)]
        self.summary_fields = [
            f"{name}_{measure}" for name in (*KINDS, *self.nodes) for measure in _MEASURES
        ]
        # A kept column with one of our names, such as a gold `label`, goes under another.
        taken = {*FLAT_FIELDS, *extras, *_COUNTS, *self.summary_fields, "kind_scores"}
        self.kept = {name: f"kept_{name}" if name in taken else name for name in columns.keep}
        known = [*flat, *self.kept.values(), *extras]
        chosen = [_one_of(name, known, "--fields") for name in selection.fields] or flat
        at = chosen.index("doc_id") + 1 if "doc_id" in chosen else 0
        self.fields = list(
            dict.fromkeys(
                [*chosen[:at], *(k for k in self.kept.values() if k not in chosen), *chosen[at:]]
            )
        )
        self.summary_fields[:0] = ["doc_id", *self.kept.values(), *_COUNTS]

    def _identity(self, result: Labelled) -> dict[str, Any]:
        kept = result.document.kept
        return {
            "doc_id": result.document.doc_id,
            **{new: kept.get(old) for old, new in self.kept.items()},
        }

    def rows(self, result: Labelled) -> Iterator[dict[str, Any]]:
        identity = self._identity(result)
        for record in result.records:
            if (
                (not self.kinds or record["kind"] in self.kinds)
                and (not self.senses or record["sense"] in self.senses)
                and record["sense_score"] >= self.min_score
            ):
                full = {**record, **identity, **cause_and_effect(record)}
                yield {
                    name: full[name] if name in full else record["scores"][name[7:]]
                    for name in self.fields
                }

    def summary(self, result: Labelled) -> dict[str, Any]:
        """Over all the document's pairs, whatever the selection."""
        records, counts = result.records, result.counts
        skipped = [f"{reason}: {n}" for reason, n in sorted(counts.get("skipped", {}).items())]
        row = self._identity(result) | {
            "words": counts.get("words"),
            "sentences": counts.get("sentences"),
            "pairs": len(records),
            "skipped": f"error: {result.problem}" if result.problem else "; ".join(skipped),
        }
        found = Counter(name for r in records for name in (r["kind"], *lineage(r["sense"] or "")))
        kinds = np.array([[r["kind_scores"][kind] for kind in KINDS] for r in records]).reshape(
            -1, len(KINDS)
        )
        scores = np.array([[r["scores"][node] for node in self.nodes] for r in records]).reshape(
            -1, len(self.nodes)
        )
        has_sense = kinds[:, [KINDS.index(kind) for kind in KINDS_WITH_SENSE]].sum(1, keepdims=True)
        expected = np.concatenate([kinds.sum(0), (has_sense * scores).sum(0)]).round(4).tolist()
        for name, total in zip((*KINDS, *self.nodes), expected, strict=True):
            rate = round(found[name] / len(records), 4) if records else None
            row |= {f"{name}_count": found[name], f"{name}_rate": rate, f"{name}_expected": total}
        return row


def _one_of(name: str, known: Sequence[str], option: str) -> str:
    found = [k for k in known if k == name.strip()] or [
        k for k in known if k.lower() == name.strip().lower()
    ]
    if not found:
        listed = ", ".join(k for k in known if not k.startswith("scores."))
        raise InputError(f"{option} has no {name!r}. Use one of: {listed}.")
    return found[0]


def _starting_with(prefix: str, senses: Sequence[str]) -> list[str]:
    """A prefix may start at any level: Cause is Contingency.Cause."""
    found = [sense for sense in senses if f".{prefix.strip().lower()}" in f".{sense.lower()}"]
    if not found:
        raise InputError(
            f"No sense starts with {prefix!r}. The model's senses are: {', '.join(senses)}."
        )
    return found
