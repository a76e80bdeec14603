"""Predictions for the shared tasks' official scorers, which want a line for every gold line."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..corpora import conll16, disrpt
from ..files import replacing, write_jsonl
from ..linguistics.connectives import PRIORS, find_connective
from ..pipeline.model import Model
from ..records import Pair
from ..senses import canonical, level
from .evaluation import Record, predict


def _predict(model: Model, pairs: Sequence[Pair], others: str | None) -> list[Record]:
    """Explicit relations are given as such, with their connective put back.

    `others` is the rest's kind.
    """
    records: dict[int, Record] = {}
    for explicit in (True, False):
        own = {i: pair for i, pair in enumerate(pairs) if (pair.kind == "Explicit") == explicit}
        marked = [_with_connective(pair) if explicit else pair for pair in own.values()]
        records |= zip(own, predict(model, marked, "Explicit" if explicit else others), strict=True)
    return [records[i] for i in range(len(pairs))]


def _with_connective(pair: Pair) -> Pair:
    written = f" {(pair.connective or '').lower()} "
    # "shortly after" is known by its head.
    head = max((name for name in PRIORS if f" {name} " in written), key=len, default=None)
    if head is None and not find_connective(pair.texts[1]):
        first, _, rest = pair.arg2.partition(" ")
        head, pair = (first, replace(pair, arg2=rest)) if first.lower() in PRIORS else (None, pair)
    return replace(pair, arg2=f"{head}, {pair.arg2}", sentences=None) if head else pair


def export_conll16(model: Model, gold: Path, output: Path) -> int:
    pairs = [pair for pair, _ in conll16.read_relations(gold) if pair.kind != "NoRel"]
    rows = []
    for pair, record in zip(pairs, _predict(model, pairs, None), strict=True):
        kind = "Implicit" if record["kind"] == "Explicit" != pair.kind else record["kind"]
        rows.append(
            conll16.system_output(
                pair, kind, {s: record["scores"][s] for s in model.decoding.senses}
            )
        )
    return write_jsonl(output, rows)


def export_disrpt(model: Model, gold: Path, output: Path) -> int:
    """The gold file with our label in its last column, and `_` where the text is masked."""
    table = list(disrpt.read_table(gold))
    # Editions name their labels differently, so the file shows how it writes each sense.
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row, _ in table:
        if ";" not in row[-2]:
            spellings[level(canonical(row[-2]) or row[-2].title(), 2)][row[-1]] += 1
    records = iter(_predict(model, [pair for _, pair in table if pair], "Implicit"))
    with replacing(output) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        for row, pair in table:
            label = row[-1] if disrpt.is_header(row) else "_"
            if pair:
                sense = level(next(records)["sense"], 2)
                sense = pair.kind if pair.kind == "Hypophora" else sense
                label = spellings[sense].most_common(1)[0][0] if spellings[sense] else sense.lower()
            file.write("\t".join([*row[:-1], label]) + "\n")
    return sum(pair is not None for _, pair in table)


EXPORTERS = {"conll16": export_conll16, "disrpt": export_disrpt}
