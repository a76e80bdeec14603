"""The polarity and verb-class tables: the bundled ones, or a user's own polarity file."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..files import DATA, read_text
from .cleaning import straighten

POLARITY_FILE = DATA / "lexicons" / "polarity.tsv"
VERB_CLASS_FILE = DATA / "lexicons" / "verb_classes.tsv"
ANY = "any"
BUNDLED_NAME = "bundled: Hu and Liu, VADER"

_POLARITIES = {
    **dict.fromkeys(["positive", "pos", "+"], "positive"),
    **dict.fromkeys(["negative", "neg", "weakneg", "-"], "negative"),
    **dict.fromkeys(["neutral", "neu", "both"], "neutral"),
}
# MPQA's parts of speech, by the first two letters of their Penn tags.
_PARTS = {"adj": "JJ", "noun": "NN", "verb": "VB", "adverb": "RB"}
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+")
MAX_TITLE_LINES = 3


@dataclass(frozen=True)
class PolarityLexicon:
    name: str
    # Word to part of speech (or ANY) to polarity.
    entries: dict[str, dict[str, str]]

    def polarity(self, word: str, tag: str, lemma: str) -> str | None:
        """Of a lower-case word. A verb also matches by its lemma, and a plural by its singular."""
        entry = self.entries.get(word) or self.entries.get(word[:-1] if tag == "NNS" else lemma)
        return entry.get(tag[:2]) or entry.get(ANY) if entry else None

    @classmethod
    def from_text(cls, text: str, name: str) -> "PolarityLexicon":
        entries: dict[str, dict[str, str]] = {}
        for word, polarity, *part in (
            line.split("\t") for line in text.splitlines() if "\t" in line
        ):
            entries.setdefault(word, {})[part[0] if part else ANY] = polarity
        return cls(name, entries)

    def to_text(self) -> str:
        """As it is stored: a word, its polarity and perhaps a part of speech, between tabs."""
        return "".join(
            f"{word}\t{polarity}\n" if part == ANY else f"{word}\t{polarity}\t{part}\n"
            for word, entry in sorted(self.entries.items())
            for part, polarity in sorted(entry.items())
        )


@cache
def bundled_polarity() -> PolarityLexicon:
    return PolarityLexicon.from_text(POLARITY_FILE.read_text("utf-8"), BUNDLED_NAME)


def read_polarity(path: str | Path | None) -> PolarityLexicon:
    """A user's MPQA file or word list, or the bundled table for None."""
    if path is None:
        return bundled_polarity()
    return _parse(read_text(Path(path).expanduser()), Path(path).name)


def _parse(text: str, name: str) -> PolarityLexicon:
    """MPQA lines, or a word with a polarity or a signed number.

    A title and header may come first.
    """
    entries: dict[str, dict[str, str]] = {}
    unread = 0
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip()
        if not line.strip(',;"\t ') or line[0] in "#;":
            continue
        if found := _entry(line):
            word, part, polarity = found
            if polarity:
                word = unicodedata.normalize("NFC", straighten(word.lower()))
                entries.setdefault(word, {})[part] = polarity
        elif entries or unread >= MAX_TITLE_LINES:
            raise InputError(
                f"{name}, line {number}: {line[:40]!r} has no polarity. Write a word, a tab or "
                "comma, and positive, negative, neutral or a signed number; or give an MPQA file."
            )
        else:
            unread += 1
    if not entries:
        raise InputError(f"{name} has no polarity entries. Write lines such as 'good,positive'.")
    return PolarityLexicon(name, entries)


def _entry(line: str) -> tuple[str, str, str] | None:
    if "word1=" in line.lower():
        fields = dict(re.findall(r"(\w+)=(\S+)", line.lower()))
        polarity = _POLARITIES.get(fields.get("priorpolarity", ""))
        return (
            polarity and (fields["word1"], _PARTS.get(fields.get("pos1", ""), ANY), polarity)
        ) or None
    separator = next((mark for mark in "\t;," if mark in line), None)
    word, *cells = (
        cell.strip(' "') for cell in (line.split(separator) if separator else line.rsplit(None, 1))
    )
    if named := [i for i, cell in enumerate(cells) if cell.lower() in _POLARITIES]:
        # Some lists have a line for every word and polarity, and a 0 where it does not hold.
        holds = cells[named[0] + 1 :] != ["0"]
        return word, ANY, _POLARITIES[cells[named[0]].lower()] if holds else ""
    if cells and _NUMBER.fullmatch(cells[0]):
        number = float(cells[0].replace(",", "."))
        return word, ANY, "positive" if number > 0 else "negative" if number < 0 else "neutral"
    return None


@cache
def verb_classes() -> dict[str, list[str]]:
    """Each verb lemma's Levin classes, as VerbNet numbers them."""
    lines = VERB_CLASS_FILE.read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {verb: classes.split() for verb, classes in rows}
