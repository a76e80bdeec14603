"""What every reader shares: counting dropped rows, and parsing senses and ranges."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from .. import senses
from ..errors import CorpusError
from ..records import Ranges

# Rows that a reader left out, by reason.
Dropped = Counter[str]

_KINDS = {kind.lower(): kind for kind in senses.CORPUS_KINDS}


def files_in(path: Path, pattern: str = "*") -> list[Path]:
    """The file itself, or the files that match anywhere under a folder, hidden ones aside."""
    if path.is_file():
        return [path]
    found = sorted(p for p in path.rglob(pattern) if p.is_file() and not p.name.startswith("."))
    if not found:
        problem = f"holds no file like {pattern}" if path.exists() else "does not exist"
        raise CorpusError(f"{path} {problem}. Check the path and --format.")
    return found


def parse_kind(name: str, where: str) -> str:
    kind = _KINDS.get(name.strip().lower())
    if kind is None:
        known = ", ".join(_KINDS.values())
        raise CorpusError(f"{where}: unknown relation type {name!r}. Change it to one of: {known}.")
    return kind


def has_sense(kind: str) -> bool:
    return senses.CORPUS_KINDS[kind] in senses.KINDS_WITH_SENSE


def usable_senses(kind: str, names: Iterable[str], dropped: Dropped) -> tuple[str, ...] | None:
    """A row's PDTB senses, in order.

    None, and a count in `dropped`, if it needs one but has none.
    """
    if not has_sense(kind):
        return ()
    given = [name.strip() for name in names if name.strip()]
    found = tuple(dict.fromkeys(filter(None, map(senses.canonical, given))))
    if not found:
        dropped[f"sense {given[0]!r} is not a PDTB sense" if given else "no sense"] += 1
    return found or None


def parse_ranges(text: str, where: str) -> Ranges:
    """`3..8;12..20` as pairs of integers."""
    if not re.fullmatch(r"(\d+\.\.\d+;?)*", text.strip()):
        raise CorpusError(f"{where}: {text!r} is not a span list such as 3..8;12..20.")
    return tuple((int(a), int(b)) for a, b in re.findall(r"(\d+)\.\.(\d+)", text))


def parse_token_ranges(text: str, where: str) -> Ranges:
    """`5-15,18` (from 1, inclusive) as slices (from 0, end exclusive). `_` is none."""
    if not re.fullmatch(r"_|(\d+(-\d+)?,?)+", text.strip()):
        raise CorpusError(f"{where}: {text!r} is not a token range such as 5-15,18.")
    return tuple((int(a) - 1, int(b or a)) for a, b in re.findall(r"(\d+)(?:-(\d+))?", text))


def join_ranges(text: str, ranges: Ranges) -> str:
    """The pieces of a discontinuous argument, joined by a space."""
    return " ".join(text[start:end] for start, end in ranges)


def section_of(doc_id: str) -> int | None:
    match = re.fullmatch(r"wsj_(\d\d)\d\d", doc_id)
    return int(match[1]) if match else None


def split_named_in(name: str) -> str | None:
    match = re.search(r"(?:^|[._-])(train|dev|test)(?:[._-]|$)", name)
    return match[1] if match else None


def is_masked(text: str) -> bool:
    """Licensed text is published with an underscore for each character."""
    return "_" in text and not text.strip("_ \n")
