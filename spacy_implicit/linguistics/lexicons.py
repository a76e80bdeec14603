"""The polarity and verb-class tables: the bundled ones, or a user's own polarity file."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..files import DATA, read_text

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
_ENTRY = re.compile(
    r"""["']?(?P<word>[^\t,;"]+?)["']?(?:\s*[\t,;]\s*|\s+)"?"""
    r"(?P<value>(?:positive|pos|negative|neg|neutral|neu|both)\b|[+-]?\d*[.,]?\d+|[+-])"
    r'"?(?:\t(?P<part>JJ|NN|VB|RB)$|\s*$|\s*[\t,;])',
    re.IGNORECASE,
)


@dataclass(frozen=True)
class PolarityLexicon:
    name: str
    # Word to part of speech (or ANY) to polarity.
    entries: dict[str, dict[str, str]]

    def polarity(self, word: str, tag: str, lemma: str) -> str | None:
        """Of a lower-case word. A verb also matches by its lemma, and a plural by its singular."""
        entry = self.entries.get(word) or self.entries.get(word[:-1] if tag == "NNS" else lemma)
        return entry.get(tag[:2]) or entry.get(ANY) if entry else None

    def to_text(self) -> str:
        return "".join(
            f"{word}\t{polarity}\n" if part == ANY else f"{word}\t{polarity}\t{part}\n"
            for word, entry in sorted(self.entries.items())
            for part, polarity in sorted(entry.items())
        )


@cache
def bundled_polarity() -> PolarityLexicon:
    return parse_polarity(POLARITY_FILE.read_text("utf-8"), BUNDLED_NAME)


def read_polarity(path: str | Path | None) -> PolarityLexicon:
    """A user's MPQA file or word list, or the bundled table for None."""
    if path is None:
        return bundled_polarity()
    return parse_polarity(read_text(Path(path).expanduser()), Path(path).name)


def parse_polarity(text: str, name: str) -> PolarityLexicon:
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
            entries.setdefault(found[0].lower().replace("’", "'"), {})[found[1]] = found[2]
        elif entries or unread >= 5:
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
    match = _ENTRY.match(line)
    if match is None:
        return None
    value = match["value"].lower()
    if value not in _POLARITIES:
        number = float(value.replace(",", "."))
        value = "+" if number > 0 else "-" if number < 0 else "neutral"
    return match["word"].strip(), match["part"] or ANY, _POLARITIES[value]


@cache
def verb_classes() -> dict[str, list[str]]:
    """Each verb lemma's Levin classes, as VerbNet numbers them."""
    lines = VERB_CLASS_FILE.read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {verb: classes.split() for verb, classes in rows}
