"""Each table format's rows."""

import json
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

from ..errors import InputError, require
from ..files import read_lines
from .columns import Row, column_key, is_blank
from .header import under_header
from .separated import separated_cells
from .sheets import sheet_cells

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


def suffix_of(path: Path) -> str:
    """In lower case, and looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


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
        return under_header(sheet_cells(path, keys), keys, "row", path)
    return under_header(separated_cells(path, format, keys), keys, "line", path)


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
