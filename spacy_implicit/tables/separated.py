"""CSV and TSV, with whichever separator fits."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from ..files import MAX_LINE_BYTES, read_lines
from .header import HEAD_ROWS, Cells, find_header


def separated_cells(path: Path, format: str, keys: set[str]) -> Iterator[Cells]:
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = read_lines(path)
    head = list(islice(lines, 20 * HEAD_ROWS))

    def fit(separator: str) -> tuple[int, bool, int]:
        rows = list(islice((row for row in _records(head, separator) if row.filled), HEAD_ROWS))
        header = find_header(rows, keys) if rows else Cells(0, [])
        even = sum(len(row.cells) == len(header.cells) for row in rows)
        return header.matches(keys), not header.has_prose, even * (header.filled > 1)

    separator = max("\t,;|" if format == "tsv" else ",;\t|", key=fit)
    return _records(chain(head, lines), separator)


def _records(lines: Iterable[str], separator: str) -> Iterator[Cells]:
    """A record with a broken quote costs only its first line: the rest are read again."""
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(source, None)) is not None:
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, strict=True):
                # Two stray quotes in unquoted text can look like one cell of several whole rows.
                tabs = {line.count("\t") for line in taken} if len(taken) > 1 else None
                if separator == "\t" and len(cells) > 1 and tabs == {len(cells) - 1}:
                    raise csv.Error
                yield Cells(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # Much tab-separated text has no quoting at all, and its quotes are just text.
            problem = (
                None
                if separator == "\t"
                else "a quote is not closed, or not doubled. Save the file as CSV again."
            )
            yield Cells(number, taken[0].rstrip("\r\n").split(separator), problem)
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()
