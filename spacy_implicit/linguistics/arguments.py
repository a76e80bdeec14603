"""Picks a text's arguments and pairs them. Mining and the component both go through here."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from .cleaning import CITATION, straighten
from .layout import Layout, Paragraph
from .sentences import cited_sentence_starts, sentence_starts

_CITATIONS = re.compile(CITATION)
_WORD = re.compile(r"[^\W_]")
_WRAPPED_MID_SENTENCE = re.compile(r"[\w,][ \t]*[\r\n]")


@dataclass(frozen=True)
class Argument:
    """A sentence, trimmed. `lead_char` is earlier than `start_char` if a marker leads up to it."""

    lead_char: int
    start_char: int
    end_char: int
    paragraph: int
    section: int


def find_arguments(
    text: str, layout: Layout, host_starts: Sequence[int] | None = None
) -> list[Argument]:
    """The sentences of each paragraph: cut at `host_starts` (sorted) if given, else by our
    rules.
    """
    text = straighten(text)
    arguments: list[Argument] = []
    for number, paragraph in enumerate(layout.paragraphs):
        start, end = paragraph.start_char, paragraph.end_char
        if host_starts is None:
            cuts = list(sentence_starts(text, start, end))
        else:
            cuts = _host_cuts(text, paragraph, host_starts)
        for first, last in _worded(text, [start, *cuts, end]):
            lead = paragraph.lead_char if first == start else first
            arguments.append(Argument(lead, first, last, number, paragraph.section))
    return arguments


def adjacent_pairs(arguments: Sequence[Argument], within_paragraphs: bool = False) -> list[int]:
    """Each `i` for which `arguments[i - 1]` and `arguments[i]` are a pair."""
    return [
        i
        for i, (one, two) in enumerate(pairwise(arguments), 1)
        if one.section == two.section and (one.paragraph == two.paragraph or not within_paragraphs)
    ]


def _host_cuts(text: str, paragraph: Paragraph, starts: Sequence[int]) -> list[int]:
    start, end = paragraph.start_char, paragraph.end_char
    cuts = set(cited_sentence_starts(text, start, end))
    for cut in starts[bisect_right(starts, start) : bisect_left(starts, end)]:
        last = start + _trimmed_length(text, start, cut)
        # Parsers often take a wrapped line's end for a sentence's, and cut inside "fell.[1]".
        inside_citation = any(
            m.start() < cut < m.end() for m in _CITATIONS.finditer(text, max(cut - 20, 0), cut + 20)
        )
        if not (inside_citation or _WRAPPED_MID_SENTENCE.match(text, last - 1)):
            cuts.add(cut)
    return sorted(cuts)


def _trimmed_length(text: str, start: int, end: int) -> int:
    while end > start and text[end - 1].isspace():
        end -= 1
    return end - start


def _worded(text: str, cuts: list[int]) -> Iterator[tuple[int, int]]:
    """The pieces between cuts, trimmed.

    A piece with no word, such as "[1]", joins its neighbour.
    """
    start, held = cuts[0], False
    for cut, end in pairwise(cuts):
        piece = text[cut:end]
        if _WORD.search(_CITATIONS.sub("", piece)):
            if held:
                yield start, start + _trimmed_length(text, start, cut)
                start = end - len(piece.lstrip())
            held = True
    if held:
        yield start, cuts[-1]
