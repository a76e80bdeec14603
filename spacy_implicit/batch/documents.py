"""What a labelling job reads: documents or ready pairs, and the rows of a table as those."""

import datetime
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from ..errors import InputError
from ..tables import Row, find_column, is_blank

logger = logging.getLogger(__name__)

# About three million words. A longer document would not fit in memory on a laptop.
MAX_CHARS = 20_000_000
TEXT_NAMES = (
    "text", "full_text", "body", "content", "essay", "article", "transcript", "message", "comment",
    "review", "response", "post", "tweet", "abstract",
)  # fmt: skip
ID_NAMES = ("id", "doc_id", "document_id", "text_id", "essay_id", "article_id")
# spaCy's tokenizer takes quadratic time over a run of punctuation.
MAX_SYMBOLS = 1000
_SYMBOLS = re.compile(rf"(?<![^\w\s])(?<!_)(?:[^\w\s]|_){{{MAX_SYMBOLS + 1}}}")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Columns:
    """Which of a table's columns to read."""

    text: str | None = None
    id: str | None = None
    keep: tuple[str, ...] = ()
    pairs: bool = False

    @property
    def expected(self) -> list[str]:
        texts = ["arg1", "arg2"] if self.pairs else [self.text] if self.text else TEXT_NAMES
        return [*texts, *([self.id] if self.id else ID_NAMES), *self.keep]


@dataclass(frozen=True)
class Document:
    doc_id: str
    where: str  # the file and line, for messages
    text: str = ""  # or Arg1 of a ready pair
    arg2: str | None = None
    kept: dict[str, Any] = field(default_factory=dict)
    annotated: bytes | None = None  # a Doc that came with its own annotation
    problem: str | None = None  # why it cannot be labelled

    @property
    def size(self) -> int:
        return len(self.text) + len(self.arg2 or "")

    def located(self, problem: str) -> str:
        return f"{self.where}: {problem}" if self.where else problem


def past_limit(text: str) -> str | None:
    if len(text) > MAX_CHARS:
        return f"the text is too long: the limit is {MAX_CHARS:,} characters. Split it."
    if run := _SYMBOLS.search(text):
        return (
            f"at character {run.start():,} there are over {MAX_SYMBOLS:,} symbols in a row. "
            "Remove them."
        )
    return None


def from_rows(
    rows: Iterable[Row], columns: Columns, source: str, id_prefix: str = ""
) -> Iterator[Document]:
    """A row with no id of its own takes `id_prefix` and its number, from 1."""
    rows = iter(rows)
    head = list(islice(rows, 50))
    sample = [row.values for row in head if row.values]
    if head and not sample:
        raise InputError(
            f"{source}, {head[0].where}: {head[0].problem or 'the row has no columns.'}"
        )
    if not head:
        return
    texts, id_column, kept = _choose(sample, columns, source)
    for number, row in enumerate(chain(head, rows), 1):
        given = _cell(row.values, id_column) if id_column else None
        doc_id = f"{id_prefix}{number}" if is_blank(given) else _as_text(given)
        cells = [... if name in row.absent else _cell(row.values, name, ...) for name in texts]
        problem = row.problem or _problem(cells, texts, columns.pairs)
        args = [
            "" if problem or (is_blank(cell) and not isinstance(cell, str)) else _as_text(cell)
            for cell in cells
        ]
        yield Document(
            doc_id,
            f"{source}, {row.where}",
            args[0],
            args[1] if columns.pairs else None,
            {name: _plain(_cell(row.values, column)) for name, column in kept.items()},
            problem=problem or past_limit(" ".join(args)),
        )


def _cell(values: Mapping[str, Any], column: str, missing: Any = None) -> Any:
    return (
        values[column]
        if column in values
        else values.get(find_column(values, [column]) or "", missing)
    )


def _choose(
    sample: list[dict[str, Any]], columns: Columns, source: str
) -> tuple[list[str], str | None, dict[str, str]]:
    names = list(dict.fromkeys(str(name) for values in sample for name in values))
    listed = ", ".join(repr(name[:30]) for name in names[:40])

    def named(name: str, fix: str) -> str:
        column = find_column(sample[0], [name]) or find_column(names, [name])
        if column is None:
            raise InputError(f"{source} has no column {name!r}. Its columns are {listed}. {fix}")
        return column

    if columns.pairs:
        texts = [
            named(arg, "With --pairs, name two of them arg1 and arg2.") for arg in ("arg1", "arg2")
        ]
    elif (
        column := named(columns.text, "Check --text-col.")
        if columns.text
        else _obvious_text(sample, names)
    ):
        texts = [column]
        if not columns.text and column.lower() != "text":
            logger.info("Reading the text from the column %r.", column)
    else:
        raise InputError(
            f"{source}: cannot tell which column has the text. Its columns are {listed}. "
            "Name one with --text-col, or use --pairs. The first row must name the columns."
        )
    id_column = (
        named(columns.id, "Check --id-col.")
        if columns.id
        else find_column(sample[0], ID_NAMES) or find_column(names, ID_NAMES)
    )
    return texts, id_column, {name: named(name, "Check --keep.") for name in columns.keep}


def _obvious_text(sample: list[dict[str, Any]], names: list[str]) -> str | None:
    """The column called text; or the only one with a name like that; or the only one with prose."""
    if column := find_column(sample[0], TEXT_NAMES[:1]):
        return column
    prose = [
        name
        for name in names
        if sum(v.count(" ", 0, 200) for row in sample if isinstance(v := row.get(name), str))
        >= 5 * len(sample)
    ]
    usual = [column for name in TEXT_NAMES if (column := find_column(names, [name]))]
    found = list(dict.fromkeys(usual + prose))
    longest = max(
        found, key=lambda n: sum(len(str(row.get(n) or "")) for row in sample), default=None
    )
    # Beside a title, a body that is longer is still obvious.
    return (
        longest
        if len(found) == 1 or (usual == [longest] and set(found) - {longest} <= _titles(found))
        else None
    )


def _titles(names: list[str]) -> set[str]:
    return {name for name in names if name.lower() in ("title", "headline", "subject", "prompt")}


def _problem(cells: list[Any], names: list[str], pairs: bool) -> str | None:
    for cell, name in zip(cells, names, strict=True):
        if cell is ...:
            return f"the row has no {name!r}."
        if isinstance(cell, list | dict | bytes):
            return f"{name!r} is a {type(cell).__name__}, not text."
        if pairs and is_blank(cell):
            return f"{name!r} is empty."
    return None


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, dict):
        return {_as_text(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.datetime) and value == value and value.time() == datetime.time():
        return value.date().isoformat()
    if value is None or (isinstance(value, float) and value - value != 0):
        return None
    fits = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63)
    return value if fits else _as_text(value)


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # Half an emoji, left by a program that cut the text. The replacement keeps the offsets.
    return _SURROGATE.sub("\ufffd", str(value))
