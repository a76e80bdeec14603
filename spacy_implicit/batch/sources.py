"""Finds the files to label, and streams each one's documents."""

import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import ImplicitError, InputError
from ..files import opened, read_lines
from ..tables import TABLE_FORMATS, Row, read_rows, suffix_of
from .documents import MAX_CHARS, Columns, Document, from_rows, past_limit
from .word_files import read_docx

logger = logging.getLogger(__name__)

FORMATS = {
    **dict.fromkeys([".txt", ".text", ".md", ".markdown"], "text"),
    ".docx": "docx",
    ".spacy": "spacy",
    **TABLE_FORMATS,
}
_SAVE_AS = {
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages"], ".docx"),
    **dict.fromkeys([".xls", ".ods"], ".xlsx"),
    **dict.fromkeys([".pdf", ".html", ".htm", ".xml", ".epub"], "plain text"),
}
_OUR_COLUMNS = frozenset(["arg2_start", "sense_score", "scores", "cause", "NoRel_count", "reason"])
STDIN = Path("-")


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # its path under its input folder
    format: str
    in_folder: bool = False
    alone: bool = False

    @property
    def is_table(self) -> bool:
        """Whether it holds many documents. Other files are one each."""
        return self.format not in ("text", "docx")


def find_sources(
    inputs: Sequence[Path],
    columns: Columns,
    format: str | None = None,
    exclude: Collection[Path] = (),
) -> list[Source]:
    """The files named, and those of known formats under the folders named, in a fixed order."""
    sources: list[Source] = []
    for given in dict.fromkeys(inputs):
        if given.is_dir():
            sources += _in_folder(given, format, {path.resolve() for path in exclude})
        elif given == STDIN:
            sources.append(Source(given, "stdin", format or _stdin_format(columns)))
        elif not given.exists():
            raise InputError(f"{given} does not exist. Check the path.")
        elif format is None and (suffix := suffix_of(given)) in _SAVE_AS:
            raise InputError(
                f"{given}: {suffix} files cannot be read. Save it as {_SAVE_AS[suffix]}."
            )
        else:
            known = {**FORMATS, ".json": "jsonl"}.get(suffix_of(given), "text")
            sources.append(Source(given, _as_text(given.name), format or known))
    # Where short names would clash, the paths as given tell the files apart.
    clashes = Counter(source.name for source in sources)
    sources = [
        replace(s, name=_as_text(s.path.as_posix())) if clashes[s.name] > 1 else s for s in sources
    ]
    if columns != Columns() and not any(source.is_table for source in sources):
        raise InputError(
            "Columns were named, but no input is a table. Give CSV, Excel or JSON Lines, or use "
            "--input-format."
        )
    return [replace(sources[0], alone=True)] if len(sources) == 1 else sources


def _as_text(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _stdin_format(columns: Columns) -> str:
    with opened(STDIN) as file:
        if re.match(rb'[\xef\xbb\xbf\xff\xfe\s\[]*\{\s*"', file.peek(64)[:64].replace(b"\0", b"")):
            return "jsonl"
    return "csv" if columns != Columns() else "text"


def _in_folder(folder: Path, format: str | None, exclude: set[Path]) -> list[Source]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")

    found, passed_over = [], Counter[str]()
    names = {path.name for path in exclude}
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX")) and not name.endswith(".partial")
        ]
        passed_over.update("linked folder" for name in folders if Path(parent, name).is_symlink())
        # Word's lock files start with ~$.
        for path in (Path(parent, name) for name in files if not name.startswith((".", "~$"))):
            if path.name in names and path.resolve() in exclude:
                _check_is_ours(path)
                continue
            if known := format or FORMATS.get(suffix_of(path)):
                name = _as_text(path.relative_to(folder).as_posix())
                found.append(Source(path, name, known, in_folder=True))
            else:
                passed_over[suffix_of(path) or "no extension"] += 1
    others = ", ".join(f"{n:,} {suffix}" for suffix, n in passed_over.most_common())
    if not found:
        raise InputError(
            f"{folder} has no file to label{others and f' (only {others})'}. "
            f"Give files ending in {' '.join(FORMATS)}, or use --input-format."
        )
    if others:
        logger.warning("Passed over files of other formats in %s: %s.", folder, others)
    return sorted(found, key=lambda source: source.name)


def _check_is_ours(path: Path) -> None:
    """An earlier run's output may be replaced where it lies among the input, but input may not."""
    format = FORMATS.get(suffix_of(path))
    if format in TABLE_FORMATS.values():
        first = next(read_rows(path, str(format), _OUR_COLUMNS), None)
        format = format if first and _OUR_COLUMNS.isdisjoint(first.values) else None
    if format not in (None, "spacy"):
        raise InputError(f"{path} is also an input. Choose another name for the output.")


def read_documents(source: Source, columns: Columns) -> Iterator[Document]:
    """A table that was named, and fails at once, raises.

    Other failures become documents' problems.
    """
    started = False
    try:
        for document in _read(source, columns):
            started = True
            yield document
    except ImplicitError as error:
        if source.is_table and not (started or source.in_folder):
            raise
        rest = " The rest of the file was not read." if started else ""
        yield Document(source.name, "", kept=dict.fromkeys(columns.keep), problem=f"{error}{rest}")


def _read(source: Source, columns: Columns) -> Iterator[Document]:
    prefix, where = (
        "" if source.alone else f"{source.name}:",
        "stdin" if source.path == STDIN else str(source.path),
    )
    if source.format == "spacy":
        yield from _annotated(source.path, columns, prefix)
    elif source.is_table:
        yield from from_rows(
            read_rows(source.path, source.format, columns.expected), columns, where, prefix
        )
    elif columns.pairs:
        raise InputError(f"{where} is not a table, so it has no pairs. Leave out --pairs.")
    else:
        text = read_docx(source.path) if source.format == "docx" else _text(source.path)
        if problem := past_limit(text):
            raise InputError(f"{where}: {problem}")
        yield Document(source.name, where, text, kept=dict.fromkeys(columns.keep))


def _text(path: Path) -> str:
    """The file's text, read no further than just past the limit."""
    lines, size = [], 0
    for line in read_lines(path):
        lines.append(line)
        size += len(line)
        if size > MAX_CHARS:
            break
    return "".join(lines)


def _annotated(path: Path, columns: Columns, prefix: str) -> Iterator[Document]:
    """Each Doc keeps its annotation. Its columns are the string keys of its `user_data`."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    with opened(path) as file:
        data = file.read()
    try:
        docs = DocBin().from_bytes(data)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a spaCy DocBin. Write it with DocBin.to_disk.") from error
    stored: dict[int, bytes] = {}

    def rows() -> Iterator[Row]:
        for number, doc in enumerate(docs.get_docs(Vocab())):
            stored[number] = doc.to_bytes()
            own = {key: value for key, value in doc.user_data.items() if isinstance(key, str)}
            yield Row(f"Doc {number + 1}", {**own, "text": doc.text})

    for number, document in enumerate(
        from_rows(rows(), replace(columns, text=None), str(path), prefix)
    ):
        yield replace(document, annotated=stored.pop(number))
