"""A table's row, and how its columns are found by name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..errors import InputError


@dataclass(frozen=True)
class Row:
    where: str  # "line 7" or "row 7"
    values: dict[str, Any]
    problem: str | None = None  # why it could not be read
    absent: tuple[str, ...] = ()  # columns that the row stops short of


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
