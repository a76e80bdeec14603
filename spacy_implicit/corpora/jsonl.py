"""Our own corpus format: one `Pair` to a line of JSON."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..errors import CorpusError
from ..files import write_jsonl
from ..records import Pair

FORMAT_VERSION = 1
_FIELDS = [field.name for field in fields(Pair)]
_RANGES = [name for name in _FIELDS if name.endswith("_ranges")]


def write_pairs(path: Path, pairs: Iterable[Pair]) -> int:
    return write_jsonl(path, map(_to_row, pairs))


def _to_row(pair: Pair) -> dict[str, Any]:
    row = {"format_version": FORMAT_VERSION, **vars(pair)}
    for arg, ranges in (("arg1", pair.arg1_ranges), ("arg2", pair.arg2_ranges)):
        row[f"{arg}_start"], row[f"{arg}_end"] = (
            (ranges[0][0], ranges[-1][1]) if ranges else (None, None)
        )
    return row


def read_pairs(paths: Iterable[Path]) -> Iterator[Pair]:
    for path in paths:
        if not path.is_file():
            raise CorpusError(f"{path} is not a file. Make it with 'spacy-implicit convert'.")
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield _from_line(line, f"{path}, line {number}")


def _from_line(line: bytes, where: str) -> Pair:
    try:
        row = json.loads(line)
        version = int(row.get("format_version", FORMAT_VERSION))
        if version <= FORMAT_VERSION:
            return _to_pair(row)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise CorpusError(
            f"{where} is not a converted relation ({type(error).__name__}: {error}). "
            "Make the file with 'spacy-implicit convert'."
        ) from error
    raise CorpusError(
        f"{where} has format version {version}, but this release reads up to "
        f"{FORMAT_VERSION}. Upgrade spacy-implicit."
    )


def _to_pair(row: dict[str, Any]) -> Pair:
    values = {name: row[name] for name in _FIELDS if row.get(name) is not None}
    values["doc_id"] = str(values["doc_id"])
    if isinstance(values.get("senses"), str) or not all(
        isinstance(row[arg], str) for arg in ("arg1", "arg2")
    ):
        raise TypeError("arg1 and arg2 must be strings, and senses a list")
    for name in ("senses", "sentences", *_RANGES):
        if name in values:
            values[name] = tuple(
                tuple(item) if name in _RANGES else str(item) for item in values[name]
            )
    return Pair(**values)
