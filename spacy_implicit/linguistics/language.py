"""Tells when a text is plainly not English. In doubt, it is English."""

import re
import runpy
from functools import cache
from pathlib import Path

import spacy
from spacy.lang.en.stop_words import STOP_WORDS

SAMPLE_CHARS = 1000
_WORD = re.compile(r"[^\W\d_]+")
_NOT_NAME = re.compile(r"(?:^|(?<=[.!?] )|\b(?=[^\WA-Z]))[^\W\d_]+", re.MULTILINE)
_LATIN = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff]")
_OTHERS = {
    "de": "German", "fr": "French", "es": "Spanish", "it": "Italian", "pt": "Portuguese",
    "nl": "Dutch", "sv": "Swedish", "da": "Danish", "pl": "Polish", "cs": "Czech",
    "ro": "Romanian", "fi": "Finnish", "hu": "Hungarian", "tr": "Turkish", "id": "Indonesian",
    "hr": "Croatian", "af": "Afrikaans", "tl": "Tagalog",
}  # fmt: skip
# English words that are not, or hardly, words of those languages.
_ENGLISH = frozenset(
    "the and that with this have has were are you they she his their what which would from it "
    "not there been our your of when how does".split()
)


@cache
def _stop_words() -> dict[str, frozenset[str]]:
    # Read as files: importing each language's package takes over a second.
    folder = Path(spacy.__file__).parent / "lang"
    lists = {
        name: runpy.run_path(str(folder / code / "stop_words.py")) for code, name in _OTHERS.items()
    }
    return {name: frozenset(found["STOP_WORDS"]) - STOP_WORDS for name, found in lists.items()}


def why_not_english(text: str) -> str | None:
    """The evidence, from samples spread through the text; None if it could be English."""
    step = max(len(text) // 4, SAMPLE_CHARS)
    sample = " ".join(text[i : i + SAMPLE_CHARS] for i in range(0, len(text), step))
    words = _WORD.findall(sample.lower())
    english = sum(word in _ENGLISH for word in words)
    if english >= 0.06 * len(words):
        return None
    letters = "".join(words)
    if len(letters) >= 8 and 2 * len(_LATIN.findall(letters)) < len(letters):
        return "most of its letters are not Latin"
    # Not the "Los" of Los Angeles.
    distinct = {word.lower() for word in _NOT_NAME.findall(sample) if len(word) > 1}
    name, stops = max(_stop_words().items(), key=lambda item: len(item[1] & distinct))
    hits = sum(word in stops for word in words)
    if (
        len(stops & distinct) >= 3
        and hits >= 0.2 * len(words)
        and hits > sum(w in STOP_WORDS for w in words)
    ):
        return f"its common words look like {name}"
    return None
