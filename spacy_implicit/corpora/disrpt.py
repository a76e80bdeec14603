"""DISRPT `.rels` files of PDTB-style corpora. Units stay in text order, whatever `dir` says."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import CorpusError
from ..files import read_lines
from ..records import Pair
from .rows import (
    Dropped,
    files_in,
    is_masked,
    parse_kind,
    parse_token_ranges,
    section_of,
    split_named_in,
    usable_senses,
)

# Each layout's width, to the column of `s1_toks`. One file can mix layouts.
_SENTENCE_COLUMN = {12: 5, 13: 5, 15: 7}


def read_table(path: Path) -> Iterator[tuple[list[str], Pair | None]]:
    """Each line's cells, and its pair without senses: None for the header and for masked text."""
    for number, line in enumerate(read_lines(path), 1):
        where, row = f"{path}, line {number}", line.rstrip("\r\n").split("\t")
        if not line.strip():
            continue
        if len(row) not in _SENTENCE_COLUMN:
            raise CorpusError(
                f"{where}: {len(row)} columns, but DISRPT has 12, 13 or 15. Check --format."
            )
        yield (
            row,
            None
            if is_header(row) or is_masked(row[3].replace("<*>", ""))
            else _pair(row, path, where),
        )


def is_header(row: list[str]) -> bool:
    return row[1].strip().lower() == "unit1_toks"


def _pair(row: list[str], path: Path, where: str) -> Pair:
    at = _SENTENCE_COLUMN[len(row)]
    # The widest layout has each unit's natural text too.
    arg1, arg2 = (" ".join(text.replace("<*>", " ").split()) for text in row[at - 2 : at])
    first, second = (parse_token_ranges(cell, where) for cell in row[at : at + 2])
    adjacent = bool(first and second) and first[-1][1] == second[0][0]
    single = len(first) == len(second) == 1
    return Pair(
        doc_id=row[0],
        arg1=arg1,
        arg2=arg2,
        # The narrowest layout does not say, and its rows are all taken as implicit.
        kind=parse_kind(row[-3], where) if len(row) > 12 else "Implicit",
        split=split_named_in(path.stem),
        section=section_of(row[0]),
        corpus="disrpt",
        genre=row[0].split("_")[1] if row[0].startswith(("GUM_", "GENTLE_")) else None,
        adjacent=adjacent,
        sentences=(row[at + 2], row[at + 3]) if adjacent and single else None,
        source={"unit1_toks": row[1], "unit2_toks": row[2], "dir": row[at + 4]},
    )


def read_disrpt(root: Path, dropped: Dropped) -> Iterator[Pair]:
    for path in files_in(root, "*.rels"):
        for row, pair in read_table(path):
            if pair is None:
                dropped.update([] if is_header(row) else ["masked text"])
            elif not (pair.arg1 and pair.arg2):
                dropped["an argument is empty"] += 1
            elif (senses := usable_senses(pair.kind, row[-2].split(";"), dropped)) is not None:
                yield replace(pair, senses=senses)
