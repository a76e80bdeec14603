"""The output formats. A worker encodes rows as bytes, which are appended to a spool file."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError, require
from ..records import OFFSET_FIELDS
from ..terminal import printable
from . import docbin

FORMATS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".spacy": "spacy",
}
ROW_GROUP = 10_000
# A spreadsheet would run a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠](?!\d+(?:[.,]\d+)?$)|\s*[=@]")
# Legal inside a JSON string, but many readers take them for line ends.
_BREAKS = re.compile("[\x85\u2028\u2029]")
_TYPES = {
    **dict.fromkeys(["pair", *OFFSET_FIELDS, "words", "sentences", "pairs"], int),
    **dict.fromkeys(["score", "sense_score"], float),
    "same_paragraph": bool,
}


def format_of(path: Path, option: str) -> str:
    format = FORMATS.get(path.suffix.lower())
    if format is None or (format == "spacy" and option != "--output"):
        known = [suffix for suffix in FORMATS if suffix != ".spacy" or option == "--output"]
        raise InputError(
            f"{option} {path}: cannot tell the format. End the name in {', '.join(known)}."
        )
    if format == "parquet":
        require("pyarrow", "parquet", "Writing Parquet")
    return format


def header(format: str, fields: Sequence[str]) -> bytes:
    """Excel takes a CSV file for UTF-8 only if it has a byte order mark."""
    return (
        "\ufeff".encode() + encode(format, [{name: name for name in fields}])
        if format in ("csv", "tsv")
        else b""
    )


def encode(format: str, rows: Iterable[Mapping[str, Any]]) -> bytes:
    if format in ("csv", "tsv"):
        buffer = io.StringIO()
        writer = csv.writer(
            buffer, "excel" if format == "csv" else "excel-tab", quoting=csv.QUOTE_NONNUMERIC
        )
        writer.writerows([_spreadsheet_cell(value) for value in row.values()] for row in rows)
        text = buffer.getvalue()
    elif format == "terminal":
        text = "".join(map(_for_terminal, rows))
    else:
        return b"".join(map(_json_line, rows))
    return text.encode("utf-8", "replace")


def _json_line(row: Mapping[str, Any]) -> bytes:
    text = json.dumps(row, ensure_ascii=False) + "\n"
    text = text if text.isascii() else _BREAKS.sub(lambda m: f"\\u{ord(m[0]):04x}", text)
    return text.encode("utf-8", "replace")


def _spreadsheet_cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


TERMINAL_FIELDS = ("doc_id", "pair", "kind", "sense", "connective", "sense_score", "arg1", "arg2")
_LONG = ("arg1", "arg2", "cause", "effect", "scores")
_WIDTHS = {
    "doc_id": 14,
    "pair": 4,
    "kind": 9,
    "label": 11,
    "sense": 42,
    "connective": 17,
    "sense_score": 11,
}


def terminal_header(fields: Sequence[str]) -> bytes:
    return encode("terminal", [{name: name for name in fields if name not in _LONG}])


def _for_terminal(row: Mapping[str, Any]) -> str:
    """Short fields in columns, and long ones wrapped beneath."""
    shown = {
        k: "-" if v is None else f"{v:.2f}" if isinstance(v, float) else printable(str(v))
        for k, v in row.items()
    }
    lines = [
        "  ".join(
            v.ljust(_WIDTHS.get(k, len(k))) for k, v in shown.items() if k not in _LONG
        ).rstrip()
    ]
    for name in (name for name in row if name in _LONG):
        lead = f"    {name}: "
        lines += textwrap.wrap(
            shown[name][:2000], 100, initial_indent=lead, subsequent_indent=" " * len(lead)
        )
    return "\n".join(lines) + "\n"


def convert(
    format: str, spool: Path, path: Path, fields: Sequence[str], senses: Sequence[str]
) -> None:
    """Write a finished spool in a format that cannot be appended to."""
    if format == "spacy":
        docbin.merge(spool, path)
        return
    import pyarrow as pa
    import pyarrow.parquet as pq

    def rows() -> Iterator[dict[str, Any]]:
        with spool.open("rb") as file:
            yield from map(json.loads, file)

    # Kept columns have whatever type their values turn out to share.
    found: dict[str, set[type]] = {
        name: {_TYPES[name]} if name in _TYPES else set() for name in fields
    }
    for row in rows():
        for name, value in row.items():
            found[name].add(str if isinstance(value, int) and abs(value) > 2**53 else type(value))
    known = {
        (int,): pa.int64(),
        (float,): pa.float64(),
        (float, int): pa.float64(),
        (bool,): pa.bool_(),
    }
    types = {
        name: known.get(tuple(sorted(own - {type(None)}, key=str)), pa.string())
        for name, own in found.items()
    }
    if "scores" in types:
        types["scores"] = pa.struct([(sense, pa.float64()) for sense in senses])
    texts = [name for name in fields if types[name] == pa.string()]
    source, schema = rows(), pa.schema(types)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(source, ROW_GROUP)):
            for row in group:
                row |= {
                    name: json.dumps(row[name])
                    for name in texts
                    if not isinstance(row[name], str | None)
                }
            writer.write_table(pa.Table.from_pylist(group, schema))
