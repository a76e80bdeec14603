"""The CoNLL-2015 and 2016 shared tasks' `relations.json`, in and out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import CorpusError
from ..records import Pair
from ..senses import is_under, to_pdtb3
from ..tables import read_rows
from .rows import Dropped, files_in, parse_kind, section_of, split_named_in, usable_senses
from .splits import section_splits

# The scorer's English senses, and the PDTB 3 senses that fall under each besides itself.
_VALID = {
    "Temporal.Asynchronous.Precedence": [],
    "Temporal.Asynchronous.Succession": [],
    "Temporal.Synchrony": ["Temporal.Synchronous"],
    "Contingency.Cause.Reason": [
        "Contingency.Cause+Belief.Reason+Belief",
        "Contingency.Pragmatic cause",
    ],
    "Contingency.Cause.Result": ["Contingency.Cause+Belief.Result+Belief", "Contingency.Purpose"],
    "Contingency.Condition": ["Contingency.Negative-condition"],
    "Comparison.Contrast": [],
    "Comparison.Concession": [],
    "Expansion.Conjunction": ["Comparison.Similarity"],
    "Expansion.Instantiation": [],
    "Expansion.Restatement": [
        "Expansion.Level-of-detail",
        "Expansion.Equivalence",
        "Expansion.Manner",
    ],
    "Expansion.Alternative": ["Expansion.Disjunction"],
    "Expansion.Alternative.Chosen alternative": ["Expansion.Substitution"],
    "Expansion.Exception": [],
}


def read_relations(path: Path) -> Iterator[tuple[Pair, list[str]]]:
    """Each relation without senses, beside its senses as written."""
    for row in read_rows(path, "jsonl", ()):
        where, values = f"{path}, {row.where}", row.values
        if row.problem:
            raise CorpusError(f"{where}: {row.problem}")
        try:
            parts = {name: values[name] for name in ("Arg1", "Arg2", "Connective")}
            one, two, marker = (
                tuple((int(a), int(b)) for a, b in p.get("CharacterSpanList", ()))
                for p in parts.values()
            )
            tokens = {
                name: [token[2] for token in part.get("TokenList", ())]
                for name, part in parts.items()
            }
            section = section_of(values["DocID"])
            pair = Pair(
                doc_id=values["DocID"],
                arg1=parts["Arg1"]["RawText"].strip(),
                arg2=parts["Arg2"]["RawText"].strip(),
                # The supplementary task hides the type; a connective in the text shows it.
                kind=parse_kind(
                    values["Type"] or ("Explicit" if tokens["Connective"] else "Implicit"), where
                ),
                connective=parts["Connective"].get("RawText") or None,
                arg1_ranges=one,
                arg2_ranges=two,
                connective_ranges=marker,
                split=split_named_in(path.resolve().parent.name)
                if section is None
                else section_splits("lin").get(section),
                section=section,
                corpus="conll16",
                source={"ID": values["ID"], "TokenList": tokens},
            )
            yield pair, [sense.strip() for sense in values["Sense"]]
        except CorpusError:
            raise
        except (
            KeyError,
            TypeError,
            ValueError,
            IndexError,
            AttributeError,
            OverflowError,
        ) as error:
            raise CorpusError(
                f"{where}: not a CoNLL-2016 relation ({type(error).__name__}: {error}). Check "
                "--format."
            ) from error


def read_conll16(root: Path, dropped: Dropped) -> Iterator[Pair]:
    old = root.is_dir() and not any(root.rglob("relations.json"))
    for path in files_in(root, "pdtb-data.json" if old else "relations.json"):
        for pair, names in read_relations(path):
            if not (pair.arg1 and pair.arg2):
                dropped["an argument is empty"] += 1
            elif (senses := usable_senses(pair.kind, names, dropped)) is not None:
                yield replace(pair, senses=senses)


def system_output(pair: Pair, kind: str, leaf_scores: Mapping[str, float]) -> dict[str, Any]:
    """A relation as the scorer wants it: plain token indices, and one of its 15 senses."""
    totals = dict.fromkeys(_VALID, 0.0)
    for sense, score in leaf_scores.items():
        names = (sense, to_pdtb3(sense))
        fits = [
            v
            for v, others in _VALID.items()
            if any(is_under(n, o) for n in names for o in (v, *others))
        ]
        # A class coarser than the scorer's goes to the first of the senses under it.
        fits = sorted(fits, key=lambda v: (not is_under(sense, v), -len(v))) or [
            v for v in _VALID if is_under(v, sense)
        ]
        if fits:
            totals[fits[0]] += score
    if not any(totals.values()):
        raise CorpusError(
            "This model's labels are not PDTB senses, so the CoNLL scorer cannot read them."
        )
    kind = kind if kind in ("Explicit", "EntRel") else "Implicit"
    return {
        "DocID": pair.doc_id,
        "ID": pair.source["ID"],
        "Type": kind,
        "Sense": ["EntRel" if kind == "EntRel" else max(totals, key=totals.__getitem__)],
        **{name: {"TokenList": tokens} for name, tokens in pair.source["TokenList"].items()},
    }
