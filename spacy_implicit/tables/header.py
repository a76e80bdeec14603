"""Tells a table's header from the titles above it, and names the cells below."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from ..errors import InputError
from .columns import Row, column_key, is_blank

# How many rows are looked at to find the separator and the header.
HEAD_ROWS = 30
_PROSE = re.compile(r" \S+[.!][\"”]?\s*$|[a-z]{2}[.!?] [A-Z]")


@dataclass(frozen=True)
class Cells:
    number: int
    cells: Sequence[Any]
    problem: str | None = None

    @property
    def filled(self) -> int:
        return sum(not is_blank(cell) for cell in self.cells)

    @property
    def has_prose(self) -> bool:
        return any(isinstance(cell, str) and _PROSE.search(cell[-300:]) for cell in self.cells)

    def matches(self, keys: set[str]) -> int:
        return sum(column_key(cell) in keys for cell in self.cells if not is_blank(cell))


def find_header(head: Sequence[Cells], keys: set[str]) -> Cells:
    """The row above the data with most expected names; else the first about as wide as the data."""
    width = Counter(row.filled for row in reversed(head)).most_common(1)[0][0]
    # In a table of one column, the first sentence may be a title.
    data = [i for i, row in enumerate(head) if row.has_prose and row.filled >= width]
    end = next(iter(data[1:] if width == 1 else data), HEAD_ROWS)
    named = max(
        head[: min(end, 10) + 1], key=lambda row: (row.matches(keys), not row.has_prose, row.filled)
    )
    if named.matches(keys) and (not named.has_prose or named is head[0]):
        return named
    return next(row for row in head if row.filled >= max(width - 1, min(width, 2)))


def under_header(rows: Iterator[Cells], keys: set[str], unit: str, path: Path) -> Iterator[Row]:
    """`unit` is "line" for separated text, where a row can have too many or too few cells."""
    rows = (row for row in rows if row.filled)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        return
    header = find_header(head, keys)
    names = _names(header, keys, path)
    for row in chain(head[head.index(header) + 1 :], rows):
        problem, absent = row.problem, names[len(row.cells) :] if unit == "line" else []
        if unit == "line" and not problem and not all(map(is_blank, row.cells[len(names) :])):
            problem = (
                f"{len(row.cells)} cells under {len(names)} column names. Put quotes around text "
                "that has the separator in it."
            )
        values = {name: cell for name, cell in zip_longest(names, row.cells) if name}
        yield Row(f"{unit} {row.number}", values, problem, tuple(absent))


def _names(header: Cells, keys: set[str], path: Path) -> list[str]:
    if header.has_prose and not header.matches(keys):
        raise InputError(f"{path} seems to have no header. The first row must name the columns.")
    names, seen = [], Counter[str]()
    for name in ("" if is_blank(cell) else str(cell).strip() for cell in header.cells):
        seen[name] += 1
        if seen[name] > 1 and column_key(name) in keys:
            raise InputError(f"{path} has two columns called {name!r}. Rename one.")
        names.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
    while not names[-1]:
        names.pop()
    return names
