"""The table in an Excel workbook."""

import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import opened
from .header import HEAD_ROWS, Cells, find_header

logger = logging.getLogger(__name__)


def sheet_cells(path: Path, keys: set[str]) -> Iterator[Cells]:
    import openpyxl

    with opened(path) as file:
        try:
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                for sheet in _chosen(book, keys, path):
                    yield from _rows(sheet)
        except InputError:
            raise
        except (KeyError, ValueError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"Cannot read {path} as an Excel workbook ({error}). Save it as .xlsx."
            ) from error


def _chosen(book: Any, keys: set[str], path: Path) -> list[Any]:
    """The one visible sheet that has anything on it, or that has expected columns; or none."""
    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    heads = {sheet: head for sheet in visible if (head := list(islice(_rows(sheet), HEAD_ROWS)))}
    sheets = [sheet for sheet, head in heads.items() if find_header(head, keys).matches(keys)]
    if len(sheets or heads) > 1:
        names = ", ".join(repr(sheet.title) for sheet in sheets or heads)
        raise InputError(
            f"{path} has tables on several sheets ({names}). Save each as its own file."
        )
    if len(heads) > 1:
        logger.warning("%s: only the sheet %r is read.", path, sheets[0].title)
    return sheets or list(heads)


def _rows(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # some writers state them wrongly, which would hide rows
    found = (Cells(n, [_shown(cell) for cell in row]) for n, row in enumerate(sheet.iter_rows(), 1))
    return (row for row in found if row.filled)


def _shown(cell: Any) -> Any:
    """A whole number with the format 000 is an id such as 007."""
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    # Excel writes a carriage return in a cell as this escape.
    return cell.value.replace("_x000D_", "\r") if isinstance(cell.value, str) else cell.value
