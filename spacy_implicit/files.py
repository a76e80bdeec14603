"""Reading and writing files: decoding, JSON Lines, and writes that are all or nothing."""

import codecs
import gzip
import hashlib
import io
import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from .errors import InputError

DATA = Path(__file__).parent / "data"
HEAD_BYTES = 4096
MAX_LINE_BYTES = 100_000_000


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    """A file's bytes, unzipped if its name ends in `.gz`. The path `-` is standard input."""
    try:
        if str(path) == "-":
            yield cast(io.BufferedReader, sys.stdin.buffer)
            return
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield cast(io.BufferedReader, file)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}. Check the path and the file.") from error


def read_lines(path: Path) -> Iterator[str]:
    """Stream a text file's lines with their ends, from UTF-8, marked UTF-16 or Windows-1252."""
    from bs4.dammit import EncodingDetector

    with opened(path) as file:
        head = file.peek(HEAD_BYTES)[:HEAD_BYTES]
        rest, encoding = EncodingDetector.strip_byte_order_mark(head)
        if not encoding and b"\0" in head:
            raise InputError(
                f"{path} is a binary file, or UTF-16 with no byte order mark. Save it as UTF-8."
            )
        file.read(len(head) - len(rest))
        # Latin-1 keeps every byte, so that lines can be cut before they are decoded.
        stream = io.TextIOWrapper(file, encoding or "latin-1", "replace", newline="")
        while line := stream.readline(MAX_LINE_BYTES):
            if len(line) == MAX_LINE_BYTES:
                raise InputError(f"{path} has a line of over {MAX_LINE_BYTES:,} bytes. Split it.")
            yield line if encoding or line.isascii() else _decode(line.encode("latin-1"))


def _decode(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, ["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""


def read_text(path: Path) -> str:
    return "".join(read_lines(path))


def read_stand_off(path: Path) -> str:
    """Text as annotation tools count it: a byte order mark is one character, and so is CRLF."""
    with opened(path) as file:
        data = file.read()
    mark = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
    return mark + (_decode(data) if data else "").replace("\r\n", "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_new(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write over an input, or over anything else unasked."""
    if any(path.resolve() == other.resolve() for other in inputs):
        raise InputError(f"{path} is also an input. Choose another name for the output.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or add --overwrite.")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8", "replace", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def write_jsonl(path: Path, rows: Iterable[dict[str, Any]]) -> int:
    """Write the rows as they come, and return how many there were."""
    count = 0
    with replacing(path) as scratch, scratch.open("w", -1, "utf-8", "replace", "\n") as file:
        for row in rows:
            count += 1
            file.write(json.dumps(row, ensure_ascii=False) + "\n")
    return count


def fingerprint(*parts: Path | str | bytes) -> str:
    """A short digest of files' contents and of strings."""
    digest = hashlib.sha256()
    for part in parts:
        data = part.read_bytes() if isinstance(part, Path) else part
        digest.update(hashlib.sha256(data.encode() if isinstance(data, str) else data).digest())
    return digest.hexdigest()[:16]
