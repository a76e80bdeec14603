"""Which annotated relations a model is trained and scored on, and under which labels."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ..errors import CorpusError
from ..records import Pair
from ..senses import CORPUS_KINDS, LEVEL_1, PDTB2, PDTB3, is_under, level, to_pdtb3


def _level_2(known: list[str], names: str) -> list[str]:
    return [s for s in known if s.count(".") == 1 and s.split(".")[1] in names.split("|")]


LABEL_SETS = {
    "4": list(LEVEL_1),
    "11": _level_2(
        PDTB2,
        "Synchrony|Asynchronous|Cause|Pragmatic cause|Contrast|Concession|Conjunction|"
        "Instantiation|Restatement|Alternative|List",
    ),
    "14": _level_2(
        PDTB3,
        "Synchronous|Asynchronous|Cause|Cause+Belief|Condition|Purpose|Contrast|Concession|"
        "Conjunction|Equivalence|Instantiation|Level-of-detail|Manner|Substitution",
    ),
}


def with_label_set(pairs: Iterable[Pair], name: str | None, dropped: Counter[str]) -> list[Pair]:
    """The pairs with their senses cut to a named set. One left with no sense is dropped."""
    if name is None:
        return list(pairs)
    if name not in LABEL_SETS:
        raise CorpusError(f"Unknown label set {name!r}. Use one of: {', '.join(LABEL_SETS)}.")
    kept = []
    for pair in pairs:
        senses = [to_pdtb3(sense) if name == "14" else sense for sense in pair.senses]
        labels = [label for sense in senses for label in LABEL_SETS[name] if is_under(sense, label)]
        if labels or not senses:
            kept.append(replace(pair, senses=tuple(dict.fromkeys(labels))))
        else:
            dropped[f"sense is outside the {name}-way set"] += 1
    return kept


def implicit_pairs(pairs: Iterable[Pair], altlex: bool = False) -> list[Pair]:
    """The implicit relations, less those known not to be between adjacent sentences."""
    return [
        pair
        for pair in pairs
        if (CORPUS_KINDS.get(pair.kind) if altlex else pair.kind) == "Implicit"
        and pair.senses
        and pair.adjacent is not False
    ]


def one_per_gap(pairs: Iterable[Pair]) -> list[Pair]:
    """One relation for each annotated gap between sentences, an explicit one if there are several.

    Corpora that have only implicit relations are left out: they say nothing about kinds. So are
    explicit relations without their sentences, since the arguments lack the connective.
    """
    pairs = [p for p in pairs if p.adjacent is not False and (p.kind != "Explicit" or p.sentences)]
    with_kinds = {
        pair.corpus for pair in pairs if CORPUS_KINDS.get(pair.kind, "Implicit") != "Implicit"
    }
    gaps: dict[tuple[str, int | None, tuple[str, str]], Pair] = {}
    for pair in sorted(pairs, key=lambda pair: pair.kind != "Explicit"):
        if pair.corpus in with_kinds and pair.kind in CORPUS_KINDS:
            key = (pair.doc_id, pair.sentence_start, pair.texts)
            first = gaps.setdefault(key, replace(pair, kind=CORPUS_KINDS[pair.kind]))
            if first.kind == pair.kind:
                gaps[key] = replace(first, senses=tuple(dict.fromkeys(first.senses + pair.senses)))
    return list(gaps.values())


def as_leaves(labelled: Iterable[tuple[str, ...]]) -> dict[str, str]:
    """Map senses onto classes of which none lies under another.

    Annotators may stop above the lowest level. Where they often did, the finer senses fold into
    that one. Where they seldom did, the vague sense is left out of the map.
    """
    counts = Counter(sense for senses in labelled for sense in senses)
    classes = {sense: sense for sense in counts}
    for sense in sorted(counts, key=lambda s: -s.count(".")):
        finer = [other for other in classes if other != sense and is_under(other, sense)]
        if finer and 3 * counts[sense] >= sum(counts[other] for other in finer):
            classes |= dict.fromkeys(finer, sense)
        elif finer:
            del classes[sense]
    return classes


def labels_at(pair: Pair, depth: int) -> list[str]:
    """The pair's gold senses cut to `depth` levels, without repeats."""
    return list(dict.fromkeys(level(sense, depth) for sense in pair.senses))
