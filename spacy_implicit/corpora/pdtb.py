"""PDTB 2 as pipe files or CSV, and PDTB 3 (or TED-MDB) as pipe files with raw text."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import CorpusError
from ..files import read_lines, read_stand_off
from ..records import Pair
from ..tables import find_column, read_rows
from .rows import (
    Dropped,
    files_in,
    join_ranges,
    parse_kind,
    parse_ranges,
    section_of,
    usable_senses,
)

# The CSV's names for the fields that are used, and their places in a pipe row.
_PDTB2_FIELDS = {
    "Relation": 0,
    "Section": 1,
    "FileNumber": 2,
    "Connective_SpanList": 3,
    "Connective_RawText": 5,
    "ConnHead": 8,
    "Conn1": 9,
    "ConnHeadSemClass1": 11,
    "ConnHeadSemClass2": 12,
    "Conn2SemClass1": 13,
    "Conn2SemClass2": 14,
    "Arg1_SpanList": 22,
    "Arg1_RawText": 24,
    "Arg2_SpanList": 32,
    "Arg2_RawText": 34,
}


def _pipe_rows(path: Path, widths: Sequence[int], format: str) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            where, row = f"{path}, line {number}", line.rstrip("\r\n").split("|")
            if len(row) not in widths:
                raise CorpusError(
                    f"{where}: {len(row)} fields, but {format} has {widths[0]}. Check --format."
                )
            yield where, row


def read_pdtb2(root: Path, dropped: Dropped) -> Iterator[Pair]:
    for path in files_in(root, "*.pipe"):
        for where, row in _pipe_rows(path, [48], "PDTB 2"):
            yield from _pdtb2_pair(
                {name: row[i] for name, i in _PDTB2_FIELDS.items()}, where, dropped
            )


def read_pdtb2_csv(root: Path, dropped: Dropped) -> Iterator[Pair]:
    for path in files_in(root, "*.csv"):
        columns: dict[str, str] = {}
        for row in read_rows(path, "csv", _PDTB2_FIELDS):
            where = f"{path}, {row.where}"
            columns = columns or {
                name: find_column(row.values, [name]) or "" for name in _PDTB2_FIELDS
            }
            if missing := [name for name, column in columns.items() if not column]:
                raise CorpusError(
                    f"{path} has no column {missing[0]}. Give PDTB 2's CSV, or check --format."
                )
            if row.problem or row.values[columns["Arg2_RawText"]] is None:
                raise CorpusError(
                    f"{where}: {row.problem or 'the row stops before Arg2. Export the file again.'}"
                )
            yield from _pdtb2_pair(
                {name: row.values[c] or "" for name, c in columns.items()}, where, dropped
            )


def _pdtb2_pair(row: dict[str, str], where: str, dropped: Dropped) -> Iterator[Pair]:
    row = {name: value.strip() for name, value in row.items()}
    kind = parse_kind(row["Relation"], where)
    if not (row["Section"].isdigit() and row["FileNumber"].isdigit()):
        raise CorpusError(
            f"{where}: the section and file number should be numbers. Check --format."
        )
    senses = usable_senses(
        kind, [value for name, value in row.items() if "SemClass" in name], dropped
    )
    if senses is not None and not (row["Arg1_RawText"] and row["Arg2_RawText"]):
        dropped["an argument is empty"] += 1
    elif senses is not None:
        written = row["ConnHead"] or row["Connective_RawText"]
        yield Pair(
            doc_id=f"wsj_{int(row['Section']):02}{int(row['FileNumber']):02}",
            arg1=row["Arg1_RawText"],
            arg2=row["Arg2_RawText"],
            kind=kind,
            senses=senses,
            connective=(row["Conn1"] if kind == "Implicit" else written) or None,
            arg1_ranges=parse_ranges(row["Arg1_SpanList"], where),
            arg2_ranges=parse_ranges(row["Arg2_SpanList"], where),
            connective_ranges=parse_ranges(row["Connective_SpanList"], where),
            section=int(row["Section"]),
            corpus="pdtb2",
        )


def read_pdtb3(root: Path, dropped: Dropped, raw: Path | None = None) -> Iterator[Pair]:
    """`root` is the annotation, or a folder that has it in `gold` or `ann` beside `raw`."""
    root = next((root / name for name in ("gold", "ann") if (root / name).is_dir()), root)
    raw = raw or next(
        (up / "raw" for up in root.resolve().parents[:3] if (up / "raw").is_dir()), None
    )
    if raw is None:
        raise CorpusError(f"{root} has offsets into raw text. Give that text's folder with --raw.")
    texts = {path.name.removesuffix(".txt"): path for path in files_in(raw)}
    seen: set[tuple[object, ...]] = set()
    for path in files_in(root):
        name = path.name.removesuffix(".txt").removesuffix(".pipe")
        # TED-MDB annotates one talk in files that end in _inter and _intra.
        name = name if name in texts else re.sub("_(?:inter|intra)", "", name)
        if name not in texts and not raw.is_file():
            raise CorpusError(f"{path} has no raw text called {name} under {raw}. Check --raw.")
        text = read_stand_off(texts.get(name, raw))
        for where, row in _pipe_rows(path, range(34, 42), "PDTB 3"):
            if pair := _pdtb3_pair(row, name, text, where, dropped):
                key = (
                    name,
                    pair.kind,
                    pair.senses,
                    pair.arg1_ranges,
                    pair.arg2_ranges,
                    pair.connective_ranges,
                )
                if key in seen:
                    dropped["repeats another row"] += 1
                else:
                    seen.add(key)
                    yield pair


def _pdtb3_pair(row: list[str], name: str, text: str, where: str, dropped: Dropped) -> Pair | None:
    if row[27].strip().lower() == "rejected":
        dropped["rejected in adjudication"] += 1
        return None
    kind = (
        "Hypophora" if row[8].strip() in ("Hypophora", "Q/A", "Q\\A") else parse_kind(row[0], where)
    )
    marker, one, two = (parse_ranges(row[i], where) for i in (1, 14, 20))
    if any(not start <= end <= len(text) for start, end in marker + one + two):
        raise CorpusError(
            f"{where}: a span runs past the raw text's {len(text):,} characters. Check --raw."
        )
    arg1, arg2 = join_ranges(text, one), join_ranges(text, two)
    if not (arg1.strip("_ \n") and arg2.strip("_ \n")):
        dropped["masked text" if "_" in arg1 + arg2 else "an argument is empty"] += 1
        return None
    senses = usable_senses(kind, [row[i] for i in (8, 9, 11, 12)], dropped)
    if senses is None:
        return None
    return Pair(
        doc_id=name,
        arg1=arg1,
        arg2=arg2,
        kind=kind,
        senses=senses,
        connective=row[7].strip("_ ") or join_ranges(text, marker) or None,
        arg1_ranges=one,
        arg2_ranges=two,
        connective_ranges=marker,
        section=section_of(name),
        corpus="pdtb3",
    )
