"""Cuts a paragraph into sentences. Rules settle most stops; the bundled senter gets the rest."""

import re
from collections.abc import Iterator

from spacy.lang.en.stop_words import STOP_WORDS

from . import syntax
from .cleaning import CITATION, NOTE_NUMBER

CLOSERS = r"[\"')\]*_]"
CONTEXT_CHARS = 240

EMOJI = r"[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f\u200d]"
_STOP = re.compile(
    rf"(?P<stop>[.!?…](?<![.!?…].)[.!?…]*(?:\s\.(?!\w)){{0,3}}|{EMOJI}(?<=[a-z] .)(?= [A-Z][a-z]))"
    rf"(?P<closer>{CLOSERS}{{0,6}})"
    rf"(?P<tail>{NOTE_NUMBER}?(?:\s{{0,2}}(?:{CITATION}|{EMOJI})){{0,30}})"
    rf"\s+(?:>\s+){{0,6}}(?=\S)"
)
_NEXT_WORD = re.compile(r"[\"'(\[*_`¿¡$£€#@§—–-]*(\w*)(\.?)")
_LAST_WORD = re.compile(r"[\w.]*$")
# These lead into a name or an example, so they never end a sentence.
_TITLES = frozenset(
    "Mr Mrs Ms Mx Dr Drs Prof Rev Fr Hon Gen Col Maj Capt Lt Sgt Cpl Adm Gov Sen Rep Pres Messrs "
    "Mme Mlle Mt e.g E.g i.e I.e cf Cf vs v viz".split()
)
# These lead into a number.
_LABELS = frozenset(
    (
        "cl no nos fig figs eq eqs tab vol vols p pp ch chap sec art op c ca approx ref refs para"
    ).split()
)
# These can also end a sentence.
_ABBREVIATIONS = frozenset(
    "etc al inc ltd co corp bros jr sr st ave blvd rd dept univ est ed eds esp ft lb lbs oz sq hr "
    "hrs min jan feb apr jun jul aug sep sept oct nov dec calif fla ph.d".split()
)
# After these, a single letter names a thing and is no initial.
_LETTERED = re.compile(
    r"(?i:vitamin|plan|type|group|hepatitis|appendix|figure|option|grade|war) .$"
)
# These carry on after a time of day.
_AFTER_TIME = re.compile(r"\w+day|[A-Z]{2,4}|Eastern|Central|Pacific|Mountain|London")
_DOTTED = re.compile(r"(?:[A-Za-z]\.)*[A-Za-z]")
_ATTRIBUTION = re.compile(
    r"(?:[A-Z][\w.]*\s+){1,3}(?:said|says|asked|asks|cried|replied|answered|shouted|exclaimed|"
    r"demanded|whispered|called|yelled|muttered|inquired|wondered|repeated|added|snapped)"
    r"(?:\s+\w+)?[.,;]"
)


def ends_in_title(text: str) -> bool:
    """Whether the text's last word is one like "Dr.", which more must follow."""
    return text.endswith(".") and _last_word(text, len(text) - 1) in _TITLES


def sentence_starts(text: str, start: int, end: int) -> Iterator[int]:
    """Where each later sentence starts in `text[start:end]`, whose quotes are straight."""
    for stop in _STOP.finditer(text, start, end):
        verdict = _by_rule(text, stop, start, end)
        if verdict is None:
            before = text[max(start, stop.end() - CONTEXT_CHARS) : stop.end()].split()[-6:]
            after = text[stop.end() : min(end, stop.end() + CONTEXT_CHARS)].split()[:6]
            verdict = syntax.starts_sentence(" ".join(before), " ".join(after))
        if verdict:
            yield stop.end()


def cited_sentence_starts(text: str, start: int, end: int) -> Iterator[int]:
    """The starts that follow "fell.[1]". spaCy makes one token of "fell.[1", so hosts miss them."""
    if text.find("[", start, end) >= 0:
        for stop in _STOP.finditer(text, start, end):
            if "[" in stop["tail"] and _by_rule(text, stop, start, end):
                yield stop.end()


def _last_word(text: str, end: int) -> str:
    piece = text[max(0, end - 12) : end].rpartition(" ")[2]
    match = _LAST_WORD.search(piece)
    # The "s" of "John's" is no initial.
    return "" if match is None or piece[-2:] in ("'s", "'t") else match[0]


def _by_rule(text: str, stop: re.Match[str], start: int, end: int) -> bool | None:
    """Whether a sentence starts after this stop, or None if the rules cannot say."""
    following = _NEXT_WORD.match(text, stop.end(), end)
    assert following is not None
    word, mark = following[1], stop["stop"]
    if not word:
        return text[stop.end()] not in ",;:)]§"
    lower = word.islower()
    last = _last_word(text, stop.start()) if mark == "." and not stop["closer"] else ""
    if last in _TITLES or (last.lower() in _LABELS and any(map(str.isdigit, word))):
        return False
    if last.lower() in _ABBREVIATIONS or _DOTTED.fullmatch(last):
        if (
            lower
            or word[0].isdigit()
            or text[stop.end()] == "("
            or (len(word) == 1 and following[2])
        ):
            return False
        if word.lower() in STOP_WORDS or word in _TITLES:
            return len(last) > 1 or word not in _TITLES
        if last.lower() in ("a.m", "p.m", "etc"):
            return not _AFTER_TIME.fullmatch(word)
        if _LETTERED.search(text, max(start, stop.start() - 12), stop.start()):
            return True
        return None if len(last) > 1 and last not in ("St", "U.S", "U.N", "U.K") else False
    if lower:
        if stop["closer"] or mark[0] == "…" or (len(mark) > 1 and mark[0] == "."):
            return False
        return True if text[start].islower() or (mark == "." and len(last) > 4) else None
    if stop["closer"] and mark[-1] in "?!":
        return text[stop.end()] != "(" and not _ATTRIBUTION.match(text, stop.end(), end)
    return True
