"""A user's own table of `arg1`, `arg2` and `sense`, with any labels."""

import re
from collections.abc import Iterator
from pathlib import Path

from .. import senses
from ..errors import CorpusError
from ..records import Pair
from ..tables import TABLE_FORMATS, find_column, is_blank, read_rows, suffix_of
from .rows import Dropped, has_sense, parse_kind

_COLUMNS = {
    "arg1": ["arg1"],
    "arg2": ["arg2"],
    "sense": ["sense", "senses", "label"],
    "doc_id": ["doc_id", "document", "doc"],
    "kind": ["kind"],
    "connective": ["connective"],
    "split": ["split"],
    "genre": ["genre"],
}
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}


def read_own_table(path: Path, dropped: Dropped) -> Iterator[Pair]:
    if suffix_of(path) not in TABLE_FORMATS:
        raise CorpusError(
            f"{path} is not a table. Give a file ending in {', '.join(TABLE_FORMATS)}."
        )
    spellings: dict[str, str] = {}
    expected = [name for names in _COLUMNS.values() for name in names]
    for number, row in enumerate(read_rows(path, TABLE_FORMATS[suffix_of(path)], expected), 1):
        where = f"{path}, {row.where}"
        if row.problem:
            raise CorpusError(f"{where}: {row.problem}")
        columns = {name: find_column(row.values, names) for name, names in _COLUMNS.items()}
        if missing := [name for name in ("arg1", "arg2", "sense") if not columns[name]]:
            raise CorpusError(
                f"{where} has no column {missing[0]!r}, only: {', '.join(row.values)}. Rename one."
            )
        cell = {name: _text(row.values.get(column or "")) for name, column in columns.items()}
        senseless = cell["sense"].lower() in ("entrel", "norel", "hypophora")
        kind = parse_kind(cell["kind"] or (cell["sense"] if senseless else "Implicit"), where)
        if cell["split"] and cell["split"].lower() not in _SPLITS:
            raise CorpusError(
                f"{where}: unknown split {cell['split']!r}. Change it to train, dev or test."
            )
        # "Cause" and "cause " are one label, spelled as the PDTB does or else as first met.
        names = [" ".join(name.split()) for name in re.split("[;|]", cell["sense"]) if name.strip()]
        labels = [
            senses.canonical(name) or spellings.setdefault(name.casefold(), name) for name in names
        ]
        if not (cell["arg1"] and cell["arg2"]):
            dropped["an argument is empty"] += 1
        elif has_sense(kind) and not labels:
            dropped["no sense"] += 1
        else:
            yield Pair(
                doc_id=cell["doc_id"] or f"{path.name.partition('.')[0]}:{number}",
                arg1=cell["arg1"],
                arg2=cell["arg2"],
                kind=kind,
                senses=tuple(dict.fromkeys(labels)) if has_sense(kind) else (),
                connective=cell["connective"] or None,
                split=_SPLITS.get(cell["split"].lower()),
                corpus="table",
                genre=cell["genre"] or None,
            )


def _text(value: object) -> str:
    if isinstance(value, list):
        return ";".join(map(str, value))
    return "" if is_blank(value) or value in ("NA", "#N/A") else str(value).strip()
