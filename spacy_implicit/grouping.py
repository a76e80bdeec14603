"""Cuts a stream into lists that are small enough to work on at once."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def groups(
    items: Iterable[T], size: Callable[[T], int], enough: int, most: int
) -> Iterator[list[T]]:
    """A list ends when its items' sizes add up to `enough`, or it has `most` items."""
    group, total = [], 0
    for item in items:
        group.append(item)
        total += size(item)
        if total >= enough or len(group) >= most:
            yield group
            group, total = [], 0
    if group:
        yield group
