"""The one way that an argument's text is prepared, whether live, annotated or mined."""

import re
import unicodedata

_STRAIGHT = str.maketrans("“”„‟«»‘’‚‛ʼ", '""""""\'\'\'\'\'')

CITATION = (
    r"\[(?:\d{1,3}(?:\s?[,;–-]\s?\d{1,3}){0,20}|\^\w{1,20}|(?:note|nb)\s\d{1,3}|citation\sneeded"
    r"|(?i:laughs|laughter|applause|inaudible|crosstalk|pause|sighs|sic))\]"
)
_INVISIBLE = re.compile(r"[\u00ad\u200b\u2060\ufeff\ud800-\udfff]|(?<=[\r\n]) {0,3}(?:> ?)+")
# A footnote's number straight after a full stop, as in "failed.12".
NOTE_NUMBER = r"(?:(?<=[a-z]{3}\.)\d{1,3}(?:[,–-]\d{1,3}){0,9}|[⁰¹²³⁴-⁹]{1,3})"
_FINAL_NOTE = re.compile(rf"(?<=[.\"]){NOTE_NUMBER}$")
_CITATION = re.compile(rf" ?{CITATION}")
_LINK = re.compile(r"!?\[([^\[\]]{0,300})\]\([^()\s]{1,500}\)")
_EMPHASIS = re.compile(r"(?<!\w)(\*{1,3}|_{1,3}|`)(?=\S)([^*_`]{1,300})(?<=\S)\1(?!\w)")
_FINISHED = re.compile(r"[.!?…][\"')\]]*$")


def straighten(text: str) -> str:
    """Replace curly quotes with straight ones. Offsets do not move."""
    return text if text.isascii() else text.translate(_STRAIGHT)


def clean(text: str) -> str:
    """One line without citation marks or Markdown, ending as a sentence does."""
    text = " ".join(unicodedata.normalize("NFC", straighten(_INVISIBLE.sub("", text))).split())
    if "[" in text:
        text = _CITATION.sub("", _LINK.sub(r"\1", text)).strip()
    text = _FINAL_NOTE.sub("", _EMPHASIS.sub(r"\2", text))
    if text and not _FINISHED.search(text[-8:]):
        text = text.rstrip(",;: ") + "."
    return text
