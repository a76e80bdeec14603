"""Finds the prose in a text: its paragraphs, less headings, code, tables and line markers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from .cleaning import CITATION, NOTE_NUMBER, straighten
from .sentences import CLOSERS, EMOJI, ends_in_title

MAX_HEADING_WORDS = 12
# Lines this long that fill their block's width were wrapped; shorter ones may match by chance.
MIN_WRAP_WIDTH = 40
MAX_WRAP_WIDTH = 200

_LINE = re.compile(r"([^\r\n\v\f\x85\u2028\u2029]*)(?:\r\r?\n|[\r\n\v\f\x85\u2028\u2029]|\Z)")
_INDENT = re.compile(r"[\s\ufeff\u200b\u200e]*(?:>+(?:\s+|$))*")
_LIST_MARKER = re.compile(
    r"(?:[-*+•◦▪‣●○■·–—]|\d{1,3}(?:\.\d{1,2})*[.)]|\((?:\d{1,3}|[a-z]|[ivx]{2,4})\)"
    r"|(?:§\s?\d{1,4}|\d{1,2}(?=\.\d))(?:\.\d{1,2})*\.?(?=\s+[A-Z][a-z ])"
    r"|(?:[a-z]|[ivx]{2,4})[.)]|[A-Z]\))\s+(?:\[[ xX]\]\s+)?"
)
_CLOCK = r"[\[(]?(?:[\d/.-]{6,10},?\s)?\d{1,2}:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?[\])]?"
_SPEAKER = re.compile(
    rf"(?:{_CLOCK}\s(?:-\s)?)?(?:<[\w.-]{{1,30}}>|(?:\*\*)?@?[^\W\d][\w.'-]{{0,30}}"
    rf"(?:\s[A-Z\d][\w.'-]{{0,30}}){{0,2}}(?:\s{_CLOCK})?(?:\*\*)?:(?:\*\*)?)\s+"
    rf"|{_CLOCK}\s[^:]{{1,40}}:\s+"  # after a time, a chat export may have any name
)
# Lines that stand among prose without being any: pictures, link targets, footnotes, hashtags.
_ASIDE = re.compile(
    r"(?:!\[[^\]]*\]\([^)]*\)|\[[A-Z][^\]]*\]|(?:#\w+\s*)+|https?://\S+)$|\[[^\]]{1,40}\]:\s"
)
_MAIL_HEADER = re.compile(r"(?:From|To|Cc|Bcc|Subject|Date|Sent|Reply-To):\s")
_SIGN_OFF = re.compile(
    r"(?:(?:best|kind|warm|many)\s)?(?:regards|wishes|thanks|best|cheers|sincerely|"
    r"yours(?:\s\w+)?),$",
    re.IGNORECASE,
)
# A text's first line is a title despite its question mark, or its stop, if it is cased as one.
_TITLE = re.compile(r"(?:[A-Z][\w'-]*:?\s(?:[a-z]{1,3}\s){0,2}){2,}[A-Z][\w'-]*\?$|CHAPTER\s\w+\.$")
_FENCE = re.compile(r"(`{3,}|~{3,})[^`]*$")
_RULE = re.compile(r"(?:[-*_=~#•]\s*){3,}$")
_UNDERLINE = re.compile(r"(?:={2,}|-{3,})$")
_HEADING = re.compile(r"#{1,6}\s|={2,6}[^=].*==$|<h[1-6]\b")
_TABLE_RULE = re.compile(r"(?=.*--)(?=.*[|+])[-|+:=\s]+$")
_CELLS = re.compile(r"\S {0,9}\t|[^\s.!?] {3,}\S|\s\|\s")
_CODE = re.compile(r"[{};]$|\w\(|\s[-+*/!=]?=\s|^(?:import|def|class|return|pip|\$|#include)\s")
_TERMINAL = re.compile(
    rf"[.!?…]{CLOSERS}*{NOTE_NUMBER}?(?:\s?(?:{CITATION}|{EMOJI}|[:;]-?[()DP]|[\u200b\u200e]))*$"
)
_INNER_STOP = re.compile(rf"[.!?]{CLOSERS}*\s")
_SENTENCE_BEFORE_LAST = re.compile(r" [a-z]{3,}[.!?] [A-Z]")
_DANGLING = re.compile(r"(?:,|\b(?:an?|the|of|and|or|than|whose|its|their))$")


@dataclass(frozen=True)
class Paragraph:
    """Prose from `start_char` to `end_char`. A list marker or speaker label may lead up to it."""

    lead_char: int
    start_char: int
    end_char: int
    # Goes up at each heading, code block, table or rule. No pair spans two sections.
    section: int


@dataclass
class Layout:
    paragraphs: list[Paragraph] = field(default_factory=list)
    # What is not prose, by kind; and where each such part starts.
    skipped: Counter[str] = field(default_factory=Counter)
    skipped_chars: list[int] = field(default_factory=list)


@dataclass(slots=True)
class _Line:
    start: int
    text: str
    indent: int
    role: str = "prose"
    marker: int = 0
    opens_block: bool = False
    wrapped: bool = False  # whether it carries on the line above
    finished: bool = field(init=False)  # whether it ends as a sentence does

    def __post_init__(self) -> None:
        self.finished = bool(_TERMINAL.search(self.text[-60:])) and not ends_in_title(self.text)


def find_layout(text: str) -> Layout:
    lines = list(_lines(straighten(text)))
    _mark_fences(lines)
    for block in _runs(lines):
        block[0].opens_block = True
        _mark_markup(block)
        _mark_asides(block)
    blocks = _runs(lines)
    _mark_wrapping(blocks)
    _mark_markers(blocks)
    units: list[list[_Line]] = []
    for above, line in pairwise([_Line(0, "", 0, "blank"), *lines]):
        if line.wrapped or line.role == above.role in ("code", "table", "aside"):
            units[-1].append(line)
        elif line.role != "blank":
            units.append([line])
    _mark_plain_headings(units)
    layout = Layout()
    for unit in units:
        first, last = unit[0], unit[-1]
        if first.role == "prose":
            end, section = last.start + len(last.text), len(layout.skipped_chars)
            layout.paragraphs.append(
                Paragraph(first.start, first.start + first.marker, end, section)
            )
        else:
            layout.skipped_chars.append(first.start)
            if first.role != "rule":
                layout.skipped[first.role] += 1
    return layout


def without_markers(arg1: str, arg2: str) -> tuple[str, str]:
    """A ready-cut pair, less the list markers or speaker labels that it starts with."""
    lines = [_Line(0, straighten(arg.strip()), 0) for arg in (arg1, arg2)]
    _mark_markers([[line] for line in lines])
    return arg1.strip()[lines[0].marker :], arg2.strip()[lines[1].marker :]


def is_marker(text: str) -> bool:
    """Whether the text has no word, or is just a list marker or speaker label."""
    text = straighten(text).lstrip("> \t\r\n")
    return not any(map(str.isalnum, text)) or any(
        p.fullmatch(text) for p in (_LIST_MARKER, _SPEAKER)
    )


def _lines(text: str) -> Iterator[_Line]:
    for match in _LINE.finditer(text):
        indent = _INDENT.match(match[1])
        assert indent is not None
        content = match[1][indent.end() :].rstrip()
        width = len(indent[0].expandtabs(4))
        yield _Line(match.start() + indent.end(), content, width, "prose" if content else "blank")


def _runs(lines: list[_Line]) -> list[list[_Line]]:
    return [list(run) for role, run in groupby(lines, lambda line: line.role) if role == "prose"]


def _mark_fences(lines: list[_Line]) -> None:
    """Fenced code and front matter. A fence that is never closed hides only its own line."""
    opened, fence = 0, ""
    if len(lines) > 2 and lines[0].text == "---" and re.match(r"[a-z_]+:", lines[1].text):
        fence = "---"
    for i, line in enumerate(lines):
        if fence and i > opened and line.text.startswith(fence) and not line.text.strip(fence):
            for inside in lines[opened : i + 1]:
                inside.role = "code"
            fence = ""
        elif not fence and (match := _FENCE.match(line.text)):
            opened, fence, line.role = i, match[1], "rule"


def _mark_markup(block: list[_Line]) -> None:
    code_like = sum(bool(_CODE.search(line.text)) and not line.finished for line in block)
    if all(line.indent >= 4 for line in block) and 2 * code_like >= len(block):
        for line in block:
            line.role = "code"
        return
    celled = [not line.finished and _has_cells(line.text) for line in block]
    for i, line in enumerate(block):
        above = block[i - 1] if i else None
        if _TABLE_RULE.match(line.text):
            line.role = "table"
            if above and "|" in above.text:
                above.role = "table"
        elif _UNDERLINE.match(line.text) and above and above.role == "prose" and not above.finished:
            above.role, line.role = "heading", "rule"
        elif _RULE.match(line.text):
            line.role = "rule"
        elif _HEADING.match(line.text):
            line.role = "heading"
        elif (
            line.text[0] == line.text[-1] == "|"
            or (above and above.role == "table" and ("|" in line.text or _has_cells(line.text)))
            or (celled[i] and any(celled[i + 1 : i + 2]))
        ):
            line.role = "table"


def _mark_asides(block: list[_Line]) -> None:
    """Also a letter's headers, and its sign-off with the name below."""
    headers = len(block) > 1 and all(_MAIL_HEADER.match(line.text) for line in block[:2])
    signed = False
    for i, line in enumerate(block):
        # In wrapped prose, a line that is all link or brackets is part of a sentence.
        apart = i == 0 or block[i - 1].finished or block[i - 1].role != "prose"
        signed = (signed and not line.finished) or (apart and bool(_SIGN_OFF.match(line.text)))
        headers = headers and bool(_MAIL_HEADER.match(line.text))
        if line.role == "prose" and (signed or headers or (apart and _ASIDE.match(line.text))):
            line.role = "aside"


def _has_cells(text: str) -> bool:
    marker = _LIST_MARKER.match(text) or _SPEAKER.match(text)
    return bool(_CELLS.search(text, marker.end() if marker else 0))


def _fills(line: _Line, below: _Line, width: int) -> bool:
    """Whether the next word would (nearly) not have fitted on the line."""
    return len(line.text) + 1 + len(below.text.split(None, 1)[0]) >= 0.8 * width


def _mark_wrapping(blocks: list[list[_Line]]) -> None:
    """Decide for each line break inside a block whether it is mere wrapping."""
    widths = [max(len(line.text) for line in block) for block in blocks]
    for block, width in zip(blocks, widths, strict=True):
        _mark_broken_sentences(block, width)
    wrapped = [any(line.wrapped for line in block) for block in blocks]
    page = max((w for w, is_wrapped in zip(widths, wrapped, strict=True) if is_wrapped), default=0)
    # In wrapped text, a full line that happens to end a sentence does not end the paragraph.
    for block, width, is_wrapped in zip(blocks, widths, wrapped, strict=True):
        measure = width if is_wrapped else page
        if width <= measure + 5 and 0 < measure <= MAX_WRAP_WIDTH:
            for line, below in pairwise(block):
                if line.finished and _fills(line, below, measure):
                    below.wrapped = below.indent < line.indent + 2 or line is block[0]


def _mark_broken_sentences(block: list[_Line], width: int) -> None:
    breaks = [(line, below) for line, below in pairwise(block) if not line.finished]
    if not breaks:
        return
    full = [width <= MAX_WRAP_WIDTH and _fills(line, below, width) for line, below in breaks]
    punctuated = any(line.finished or line.text.endswith(":") for line in block)
    flowing = any(_INNER_STOP.search(line.text) for line in block)
    cased = not block[0].text[0].islower()
    mostly_full = sum(full) >= 0.7 * len(full)
    prose = cased and punctuated and (flowing or mostly_full or len(block) == 2)
    runs_on = [prose and below.text[0].islower() for _, below in breaks]
    if punctuated or (cased and flowing):
        filled = any(runs_on) or (width >= MIN_WRAP_WIDTH and mostly_full)
    else:
        filled = width >= 1.5 * MIN_WRAP_WIDTH and all(full) and len(block) > 2
    for (line, below), is_full, run_on in zip(breaks, full, runs_on, strict=True):
        dangles = ends_in_title(line.text) or (
            punctuated and bool(_DANGLING.search(line.text[-8:]))
        )
        salutation = line is block[0] and line.text.endswith(",") and not (run_on or is_full)
        below.wrapped = run_on or (dangles and not salutation) or (is_full and filled)


def _mark_markers(blocks: list[list[_Line]]) -> None:
    """A marker starts a new line of thought, unless wrapping put a lookalike at the margin."""
    for pattern, least in ((_LIST_MARKER, 1), (_SPEAKER, 2)):
        found = []
        for block in blocks:
            matches = [pattern.match(line.text, line.marker) for line in block]
            many = 4 * sum(map(bool, matches)) >= max(len(block), 8)
            for i, (line, match) in enumerate(zip(block, matches, strict=True)):
                in_list = (many or matches[0]) and (
                    pattern is _LIST_MARKER or block[i - 1].finished
                )
                introduced = pattern is _LIST_MARKER and block[i - 1].text.endswith(":")
                if match and (not line.wrapped or in_list or introduced or all(matches)):
                    found.append((line, match.end()))
        for line, end in found if len(found) >= least else ():
            line.marker, line.wrapped = end, False


def _mark_plain_headings(units: list[list[_Line]]) -> None:
    """A short unpunctuated line above prose. Three or more in a row are chat, or verse."""
    run: list[list[_Line]] = []
    for i, unit in enumerate(units):
        first, last = unit[0], unit[-1]
        numbered = first.text[0].isdigit() and not any(
            other[0].marker for other in units[max(i - 1, 0) : i] + units[i + 1 : i + 2]
        )
        bare = first.role == "prose" and (numbered or not first.marker) and not last.finished
        bare = bare and not _SENTENCE_BEFORE_LAST.search(last.text[:200])
        if i == 0 and len(units) > 1 and first.role == "prose" and _TITLE.match(first.text):
            bare = not first.marker and units[1][0].opens_block
        words = sum(len(line.text.split(None, MAX_HEADING_WORDS)) for line in unit)
        if bare and words <= MAX_HEADING_WORDS and not last.text.endswith((":", ";")):
            run.append(unit)
            continue
        above_prose = (
            first.role != "prose" or first.marker or not bare or _INNER_STOP.search(first.text)
        )
        titles = [u[0].text[0].isupper() or u[0].text[0] in '*_0123456789"' for u in run]
        title_case = all(u[0].text.istitle() or u[0].text.isupper() for u in run[:-1])
        subtitled = len(run) == 2 and run[1][0].opens_block
        # Inside a block, a short line over another short one is verse.
        if run and not run[0][0].opens_block and not run[0][0].text.istitle():
            above_prose = above_prose and (
                len(first.text) > 2 * MIN_WRAP_WIDTH or _INNER_STOP.search(first.text)
            )
        if above_prose and all(titles) and (len(run) == 1 or title_case or subtitled):
            for heading in run:
                heading[0].role = "heading"
        run = []
