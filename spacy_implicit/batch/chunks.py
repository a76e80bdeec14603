"""Cuts the input into chunks of work. The cuts depend on the input alone, so a run can resume."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from ..grouping import groups
from .documents import Columns, Document
from .sources import STDIN, Source, read_documents

CHUNK_CHARS = 40_000
CHUNK_DOCUMENTS = 250
WORD_TEMPLATE_BYTES = 35_000


@dataclass(frozen=True)
class Item:
    """The `index`th document of a source. Without `document`, the worker reads it for itself."""

    source: Source
    index: int
    doc_id: str
    size: int
    document: Document | None = None


class _Sized(Protocol):
    @property
    def size(self) -> int: ...


T = TypeVar("T", bound=_Sized)


def grouped(items: Iterable[T]) -> Iterator[list[T]]:
    return groups(items, lambda item: item.size, CHUNK_CHARS, CHUNK_DOCUMENTS)


def list_items(sources: Sequence[Source], columns: Columns) -> Iterator[Item]:
    """Tables are read, to find their rows. Other files are left for the workers."""
    for source in sources:
        if source.is_table or not source.path.is_file() or source.path == STDIN:
            for index, document in enumerate(read_documents(source, columns)):
                yield Item(source, index, document.doc_id, document.size, document)
        else:
            size = source.path.stat().st_size
            # Up to about WORD_TEMPLATE_BYTES of a Word file are its template, not text.
            if source.format == "docx":
                size = max(size - WORD_TEMPLATE_BYTES, size // 8)
            yield Item(source, 0, source.name, size)


def without_text(item: Item) -> Item:
    """For a worker on another machine, which reads its own part of the file."""
    if not item.source.path.is_file():
        return item
    return replace(
        item, source=replace(item.source, path=item.source.path.absolute()), document=None
    )


class Cursor:
    """Reads items' documents. Chunks mostly come in order, so it keeps its place in a table."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self._source: Source | None = None
        self._next = 0
        self._documents: Iterator[Document] = iter(())

    def read(self, item: Item) -> Document:
        if item.document is not None:
            return item.document
        if item.source != self._source or item.index < self._next:
            self._source, self._next = item.source, 0
            self._documents = read_documents(item.source, self.columns)
        for document in self._documents:
            self._next += 1
            if self._next > item.index:
                return document
        return Document(
            item.doc_id, str(item.source.path), problem="the file changed while it was being read."
        )
