"""Streams the rows of CSV, TSV, Excel, JSON Lines and Parquet files, as people really save them."""

import csv
import json
import re
import zipfile
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .errors import InputError, require
from .files import MAX_LINE_BYTES, read_lines

TABLE_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
# How many rows are looked at to find the separator and the header.
HEAD_ROWS = 30


@dataclass(frozen=True)
class Row:
    where: str  # "line 7" or "row 7"
    values: dict[str, Any]
    problem: str | None = None  # why it could not be read


@dataclass(frozen=True)
class _Cells:
    number: int
    cells: Sequence[Any]
    problem: str | None = None

    @property
    def filled(self) -> int:
        return sum(not is_blank(cell) for cell in self.cells)


def suffix_of(path: Path) -> str:
    """In lower case, and looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_blank(value: Any) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def column_key(name: Any) -> str:
    """Column names match whatever their case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", str(name)).lower() or str(name)


def find_column(columns: Iterable[str], names: Iterable[str]) -> str | None:
    """The column that has the first of `names` that any has."""
    columns = list(columns)
    for name in names:
        found = (
            [name] if name in columns else [c for c in columns if column_key(c) == column_key(name)]
        )
        if len(found) > 1:
            raise InputError(
                f"The columns {found[0]!r} and {found[1]!r} could both be {name!r}. Rename one."
            )
        if found:
            return found[0]
    return None


def read_rows(path: Path, format: str, expected: Collection[str]) -> Iterator[Row]:
    """The rows that are not empty.

    `expected` column names tell the header from a title above it.
    """
    keys = {column_key(name) for name in expected}
    if format == "jsonl":
        return _json_rows(path)
    if format == "parquet":
        return _parquet_rows(path)
    if format == "xlsx":
        return _under_header(_sheet_cells(path, keys), keys, "row", path)
    return _under_header(_separated_cells(path, format, keys), keys, "line", path)


def _json_rows(path: Path) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path), 1):
        # Files joined with `cat` keep each one's byte order mark.
        if line := line.strip().lstrip("\ufeff"):
            try:
                value = json.loads(line, strict=False)
                problem = None if isinstance(value, dict) else "not a JSON object"
            except (ValueError, RecursionError) as error:
                problem = f"not valid JSON ({getattr(error, 'msg', error)})"
            yield Row(
                f"line {number}",
                {} if problem else value,
                problem and f"{problem}. Write one object to a line.",
            )


def _parquet_rows(path: Path) -> Iterator[Row]:
    parquet = require("pyarrow.parquet", "parquet", "Reading Parquet")
    try:
        with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            rows = chain.from_iterable(
                batch.to_pylist() for batch in file.iter_batches(256, use_threads=False)
            )
            for number, values in enumerate(rows, 1):
                if not all(map(is_blank, values.values())):
                    yield Row(f"row {number}", values)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error


def _sheet_cells(path: Path, keys: set[str]) -> Iterator[_Cells]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {path} as an Excel workbook ({error}). Save it as .xlsx."
        ) from error

    def rows(sheet: Any) -> Iterator[_Cells]:
        sheet.reset_dimensions()  # some writers state them wrongly, which would hide rows
        found = (
            _Cells(n, [_shown(cell) for cell in row]) for n, row in enumerate(sheet.iter_rows(), 1)
        )
        return (row for row in found if row.filled)

    try:
        heads = {
            s: head
            for s in book.worksheets
            if s.sheet_state == "visible" and (head := list(islice(rows(s), HEAD_ROWS)))
        }
        sheets = [s for s, head in heads.items() if _matches(_header(head, keys), keys)] or list(
            heads
        )
        if len(sheets) > 1:
            names = ", ".join(repr(sheet.title) for sheet in sheets)
            raise InputError(
                f"{path} has tables on several sheets ({names}). Save each as its own file."
            )
        for sheet in sheets:
            yield from rows(sheet)
    finally:
        book.close()


def _shown(cell: Any) -> Any:
    """A whole number with the format 000 is an id such as 007."""
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    # Excel writes a carriage return in a cell as this escape.
    return cell.value.replace("_x000D_", "\r") if isinstance(cell.value, str) else cell.value


def _separated_cells(path: Path, format: str, keys: set[str]) -> Iterator[_Cells]:
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = read_lines(path)
    head = list(islice(lines, 20 * HEAD_ROWS))

    def fit(separator: str) -> tuple[int, int]:
        rows = [row for row in islice(_records(head, separator), 4 * HEAD_ROWS) if row.filled][
            :HEAD_ROWS
        ]
        header = _header(rows, keys) if rows else _Cells(0, [])
        even = sum(len(row.cells) == len(header.cells) for row in rows)
        return _matches(header, keys), even * (header.filled > 1)

    separator = max("\t,;|" if format == "tsv" else ",;\t|", key=fit)
    return _records(chain(head, lines), separator)


def _records(lines: Iterable[str], separator: str) -> Iterator[_Cells]:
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
                yield _Cells(number, cells)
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
            yield _Cells(number, taken[0].rstrip("\r\n").split(separator), problem)
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _matches(row: _Cells, keys: set[str]) -> int:
    return sum(column_key(cell) in keys for cell in row.cells if not is_blank(cell))


def _header(head: Sequence[_Cells], keys: set[str]) -> _Cells:
    """The first row that is about as wide as the data, unless one above it has expected names."""
    width = Counter(row.filled for row in reversed(head)).most_common(1)[0][0]
    first_full = next(i for i, row in enumerate(head) if row.filled >= width)
    # A title is one cell, however long. Under it, a one-column header can only be known by name.
    named = max(
        head[: first_full + (4 if width == 1 else 1)],
        key=lambda row: (_matches(row, keys), row.filled),
    )
    if _matches(named, keys):
        return named
    return next(row for row in head if row.filled >= max(width - 1, min(width, 2)))


def _under_header(rows: Iterator[_Cells], keys: set[str], unit: str, path: Path) -> Iterator[Row]:
    rows = (row for row in rows if row.filled)
    head = list(islice(rows, HEAD_ROWS))
    if not head:
        return
    header = _header(head, keys)
    names = ["" if is_blank(cell) else str(cell).strip() for cell in header.cells]
    for name, count in Counter(names).items():
        if count > 1 and column_key(name) in keys:
            raise InputError(f"{path} has {count} columns called {name!r}. Rename all but one.")
    for row in chain(head[head.index(header) + 1 :], rows):
        problem = row.problem
        if unit == "line" and not all(map(is_blank, row.cells[len(names) :])):
            problem = (
                problem
                or f"{len(row.cells)} cells under {len(names)} column names. Put quotes "
                "around text that has the separator in it."
            )
        cells = chain(row.cells, [None] * len(names))
        yield Row(
            f"{unit} {row.number}",
            {name: cell for name, cell in zip(names, cells, strict=False) if name},
            problem,
        )
