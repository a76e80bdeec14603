"""Tables for reports, which read as well in a terminal as when rendered."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..terminal import printable


def cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{value['value']:.1f} ({value['low']:.1f} to {value['high']:.1f})"
    if isinstance(value, float):
        return f"{value:.1f}"
    text = f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)
    # Labels and genres come from users' files, and stay text.
    return printable(text).replace("|", "\\|").replace("<", "&lt;").replace("](", "]\\(")


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [[cell(value) for value in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def document(parts: Iterable[str]) -> str:
    return "\n\n".join(parts) + "\n"
