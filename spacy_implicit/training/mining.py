"""Synthetic implicit relations: pairs whose connective has been taken out.

Both of the paper's sources are here: annotated explicit relations (`exp`) and raw text (`raw`).
Either way a pair's label is its connective's commonest sense in annotated data.
"""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..linguistics import syntax
from ..linguistics.arguments import Argument, adjacent_pairs, find_arguments
from ..linguistics.cleaning import clean
from ..linguistics.connective_list import SUBORDINATORS
from ..linguistics.connective_senses import SenseCounts, commonest
from ..linguistics.connectives import capitalised, find_connective, remove_connective
from ..linguistics.layout import find_layout
from ..records import Pair
from ..senses import level

MIN_WORDS = 3
MAX_CHARS = 600
# Taking out "nor" leaves inverted word order. Inside a sentence the others are often plain adverbs.
_NEVER = {"nor"}
_NOT_INSIDE = {"still", "as well", "later", "instead", "indeed", "ultimately", "eventually"}
_CLAUSE_LINK = re.compile(
    r"(?<!\beven)(?<!\bonly)(?<!\bjust)(?<!\bnot)(?<!\bas)(?<!\band)(?<!\bbut)"
    r"(?:(?<!ly),? (because|although|whereas|unless)|, (so|but|yet|though|while|since)|"
    r"(?<![a-z]s)(?<!ly)(?<!soon)(?<!long),? (after|before|until))"
    r" (?=(?:I|you|he|she|it|we|they|there|the|this|these|his|her|their|its|our|many|most|some) )"
)
_WORDS = re.compile(r"\w+(?=n't)|n't|'?\w+|[^\w\s]")
_FINITE = {"VBD", "VBP", "VBZ", "MD"}


def from_annotated(pairs: Iterable[Pair], counts: SenseCounts) -> Iterator[Pair]:
    """The paper's `exp` data. Give it training pairs only."""
    for pair in pairs:
        name = (pair.connective or "").lower()
        if pair.kind == "Explicit" and name in counts:
            # A corpus leaves the connective out of its arguments, but not the comma beside it.
            arg1, arg2 = (_as_sentence(arg) for arg in (pair.arg1, pair.arg2))
            opening = find_connective(arg2)
            if opening and opening.name == name:
                arg2 = remove_connective(arg2, opening.start, opening.end)
            if arg1 and arg2:
                yield _synthetic(pair.doc_id, arg1, arg2, name, counts, corpus="exp")


def from_text(
    doc_id: str,
    text: str,
    counts: SenseCounts,
    clauses: bool = True,
    unmarked: bool = False,
    avoid: Container[str] = (),
) -> Iterator[Pair]:
    """The paper's `raw` data, from one document, in order.

    `clauses` adds connectives that join two clauses of a sentence. `unmarked` adds the other
    adjacent pairs as they stand, without a sense, for distillation. No pair comes from a cleaned
    sentence in `avoid`.
    """
    arguments = find_arguments(text, find_layout(text))
    sentences = [clean(text[a.start_char : a.end_char]) for a in arguments]
    for i in adjacent_pairs(arguments):
        arg1, arg2 = sentences[i - 1], sentences[i]
        if arg1 in avoid or arg2 in avoid:
            continue
        same_paragraph = arguments[i - 1].paragraph == arguments[i].paragraph
        found = _between_sentences(arg1, arg2) if same_paragraph else None
        if found and found[0] in counts:
            pair = _synthetic(doc_id, arg1, found[1], found[0], counts, adjacent=True)
            yield _placed(pair, arguments[i])
        elif unmarked:
            yield Pair(doc_id, arg1, arg2, "Unlabelled", split="train", corpus="raw", adjacent=True)
    if clauses:
        for i, name, arg1, arg2 in _between_clauses(sentences):
            if name in counts and sentences[i] not in avoid:
                yield _placed(_synthetic(doc_id, arg1, arg2, name, counts), arguments[i])


def _synthetic(
    doc_id: str,
    arg1: str,
    arg2: str,
    name: str,
    counts: SenseCounts,
    corpus: str = "raw",
    adjacent: bool = False,
) -> Pair:
    senses = (commonest(counts[name]),)
    return Pair(
        doc_id,
        arg1,
        arg2,
        "Synthetic",
        senses,
        name,
        split="train",
        corpus=corpus,
        adjacent=adjacent,
    )


def _placed(pair: Pair, argument: Argument) -> Pair:
    return replace(pair, arg2_ranges=((argument.start_char, argument.end_char),))


def _as_sentence(clause: str) -> str:
    return capitalised(clean(re.sub(r"\s*,(\s*,)+", ",", clause).strip(",;:—– ")))


def _usable(*texts: str) -> bool:
    return all(text.count(" ") + 1 >= MIN_WORDS and len(text) <= MAX_CHARS for text in texts)


def _between_sentences(arg1: str, arg2: str) -> tuple[str, str] | None:
    """The connective that links `arg2` to `arg1`, and `arg2` without it."""
    found = find_connective(arg2)
    if found is None or found.name in _NEVER or found.place in ("filler", "late"):
        return None
    if found.place == "medial" and found.name in _NOT_INSIDE:
        return None
    rest = remove_connective(arg2, found.start, found.end)
    # A second connective, as in "But she also left", would give the relation away.
    other = find_connective(rest)
    if not _usable(arg1, rest) or (other and other.place != "late"):
        return None
    return found.name, rest


def _between_clauses(sentences: Sequence[str]) -> Iterator[tuple[int, str, str, str]]:
    found = []
    for i, sentence in enumerate(sentences):
        match = _CLAUSE_LINK.search(sentence)
        if match and '"' not in sentence and sentence.count("(", 0, match.start()) == 0:
            arg1, arg2 = (
                _as_sentence(sentence[: match.start()]),
                _as_sentence(sentence[match.end() :]),
            )
            led = arg1.partition(" ")[0].lower() in SUBORDINATORS and "," not in arg1
            if _usable(arg1, arg2) and not led and not find_connective(arg2):
                found.append((i, match[match.lastindex or 0], arg1, arg2))
    # "after the war" is no clause: each side needs a finite verb, the second near its start.
    tags = syntax.tag([_WORDS.findall(arg) for item in found for arg in item[2:]])
    for item, first, second in zip(found, tags[::2], tags[1::2], strict=True):
        opening = second[: second.index(",")] if "," in second else second
        if _FINITE.intersection(first) and _FINITE.intersection(opening[:8]):
            yield item


@dataclass
class Precision:
    """Of the pairs mined from annotated documents, how many the annotators confirm."""

    mined: int = 0
    discourse_use: int = 0  # that connective marks an explicit relation in that sentence
    same_label: int = 0  # and its level-1 sense is the mined one

    def __str__(self) -> str:
        return (
            f"of {self.mined:,} pairs mined, {self.discourse_use:,} are annotated explicit "
            "relations "
            f"and {self.same_label:,} have the annotated level-1 label."
        )


def measure_precision(mined: Iterable[Pair], gold: Sequence[Pair]) -> Precision:
    explicit: dict[str, list[Pair]] = {}
    for pair in gold:
        if pair.kind == "Explicit" and pair.connective_ranges:
            explicit.setdefault(pair.doc_id, []).append(pair)
    result = Precision()
    for pair in mined:
        start, end = pair.arg2_ranges[0]
        labels = {
            level(sense, 1)
            for other in explicit.get(pair.doc_id, ())
            if start <= other.connective_ranges[0][0] < end
            and (other.connective or "").lower() == pair.connective
            for sense in other.senses
        }
        result.mined += 1
        result.discourse_use += bool(labels)
        result.same_label += level(pair.senses[0], 1) in labels
    return result
