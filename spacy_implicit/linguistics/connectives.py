"""Finds the connective that may link a sentence to the one before, and takes it out."""

import re
from dataclasses import dataclass

from .. import senses
from .connective_list import (
    AMBIGUOUS,
    FALSE_BEFORE,
    MEDIAL,
    NEED_COMMA,
    PRIOR_SENSES,
    SUBORDINATORS,
)

PRIORS = {
    connective: sense
    for name, listed in PRIOR_SENSES.items()
    if (sense := senses.from_last_part(name))
    for connective in listed.split("|")
}
# Further into a sentence than this, a connective links its clauses.
MAX_MEDIAL_CHARS = 300


def _any_of(connectives: frozenset[str] | dict[str, str]) -> str:
    return "|".join(sorted(connectives, key=lambda c: (-len(c), c)))


_FILLER = r"(?:well|oh|um|uh|yeah|yes|no|okay|ok|now|alright|i mean|you know|like)\b[,\s]+"
_INITIAL = re.compile(rf"[\W_]{{0,6}}((?:{_FILLER}){{0,4}})({_any_of(PRIORS)})(?![\w'-])", re.I)
_AFTER_AND = re.compile(rf",? ({_any_of(PRIORS)})(?![\w'-])")
_CERTAIN_INSIDE = ("however", "for example", "for instance", "therefore")
_MEDIAL = re.compile(rf" ({_any_of(MEDIAL)})(?![\w'-])")
_FALSE = {
    connective: re.compile(rf" (?:{after})", re.I) for connective, after in FALSE_BEFORE.items()
}
_SUBJECT = re.compile(
    r" (?:i|you|he|she|it|we|they|there|that|this|the|an?|my|our|his|her|their|no)\b", re.I
)
_DETERMINER = re.compile(r"(?:\b(?:the|an?|his|her|their|its|by|since|until)|'s)$", re.I)
# Once a second clause has begun, a connective is more likely to link the two clauses.
_NEW_CLAUSE = re.compile(
    r"[;:]|\b(?:and|but|or|if|when|because|while|although|which|who|that|not only)\b", re.I
)


@dataclass(frozen=True)
class Candidate:
    """A possible connective in a cleaned sentence."""

    name: str  # in lower case
    start: int
    end: int
    # "initial", "filler" (after "well," and the like), "medial" (in the first clause) or "late".
    place: str
    comma: bool

    @property
    def certain(self) -> bool:
        """Whether it links to the sentence before whatever the context."""
        if self.place == "medial":
            return self.comma and self.name in _CERTAIN_INSIDE
        return self.place == "initial" and self.name not in AMBIGUOUS

    @property
    def meaning(self) -> str:
        """The connective whose senses it has. The adverb "though" points the other way."""
        adverb = self.name == "though" and (self.comma or self.place in ("medial", "late"))
        return "nevertheless" if adverb else self.name


def find_connective(sentence: str) -> Candidate | None:
    """The likeliest link to the sentence before: an opening connective, else the first inside."""
    if (match := _INITIAL.match(sentence)) and _opens(sentence, match[2].lower(), match.end()):
        place = "filler" if match[1] else "initial"
        start = match.start(2)
        # In "And so" or "And yet", the second word has the meaning.
        second = _AFTER_AND.match(sentence, match.end()) if match[2].lower() == "and" else None
        name, end = match[2].lower(), match.end()
        if second and second[1] not in SUBORDINATORS and _opens(sentence, second[1], second.end()):
            name, end = second[1], second.end()
        return Candidate(name, start, end, place, sentence[end] == ",")
    for match in _MEDIAL.finditer(sentence, 0, MAX_MEDIAL_CHARS):
        name, after = match[1], sentence[match.end() : match.end() + 1]
        if _is_false(sentence, name, match.end()) or (name == "though" and after == " "):
            continue
        if name in ("then", "later") and _DETERMINER.search(sentence, 0, match.start()):
            continue
        place = "late" if _NEW_CLAUSE.search(sentence, 0, match.start()) else "medial"
        return Candidate(name, *match.span(1), place, after == ",")
    return None


def _is_false(sentence: str, name: str, end: int) -> bool:
    return name in _FALSE and _FALSE[name].match(sentence, end) is not None


def _opens(sentence: str, name: str, end: int) -> bool:
    rest = sentence[end:]
    if not any(map(str.isalnum, rest)) or _is_false(sentence, name, end):
        return False
    if name == "for" and rest[0] != " ":
        return False
    if name in NEED_COMMA:
        return rest[0] == ","
    if name in SUBORDINATORS and name != "cause" and rest[0] != ",":
        clause = name in ("because", "although", "whereas", "unless") or _SUBJECT.match(rest)
        return bool(clause) and "," not in rest and not rest.endswith("?")
    return True


def remove_connective(sentence: str, start: int, end: int) -> str:
    """The sentence as if written without `sentence[start:end]`: no stray comma or lower case."""
    before, after = sentence[:start], sentence[end:]
    if any(map(str.isalnum, before)):
        if after[:1] in ",.;!?":
            before, after = before.rstrip(", "), after.removeprefix(",")
        return before.rstrip() + after
    return before + capitalised(after.lstrip(",;:—–-. "))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
