"""GUM's CoNLL-U files: natural text with the offsets of its tokens and sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import CorpusError


@dataclass(frozen=True)
class Token:
    start_char: int
    end_char: int
    tag: str
    lemma: str
    sentence: int


@dataclass
class Sentence:
    start_char: int
    end_char: int
    paragraph: int


@dataclass
class Document:
    """Paragraphs are joined by a blank line, and sentences within one by a space."""

    text: str = ""
    tokens: list[Token] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)


def read_conllu(path: Path) -> Document:
    document = Document()
    text, paragraph, gap = "", 0, ""
    starts_sentence = True
    rows = _rows(path)
    for row in rows:
        if row[0].startswith("# newpar") and text and gap != "\n\n":
            paragraph, gap = paragraph + 1, "\n\n"
        starts_sentence = starts_sentence or not row[0]
        if len(row) == 1:
            continue
        if starts_sentence:
            gap = gap or (" " if text else "")
            document.sentences.append(Sentence(len(text + gap), 0, paragraph))
            starts_sentence = False
        first, _, last = row[0].partition("-")
        parts = [next(rows) for _ in range(int(last) - int(first) + 1)] if last else [row]
        start = len(text) + len(gap)
        text += gap + row[1]
        for part in parts:
            end = len(text) if part is parts[-1] else min(start + len(part[1]), len(text))
            document.tokens.append(Token(start, end, part[4], part[2], len(document.sentences) - 1))
            start = end
        document.sentences[-1].end_char = len(text)
        gap = "" if "SpaceAfter=No" in row[9] + parts[-1][9] else " "
    document.text = text
    return document


def _rows(path: Path) -> Iterator[list[str]]:
    """Token lines as ten fields, comments and blank lines as one. Empty nodes are left out."""
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            yield [line.strip()]
        elif len(row := line.split("\t")) != 10:
            raise CorpusError(f"{path}, line {number}: {len(row)} fields, but CoNLL-U has 10.")
        elif "." not in row[0]:
            yield row
