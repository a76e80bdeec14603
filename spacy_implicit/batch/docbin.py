"""Joins many small DocBins into one `.spacy` file without holding them in memory.

A DocBin is a compressed MessagePack map, whose values are lists, or arrays as bytes, with an
entry for each Doc or token. So each value of the whole is its parts' values, end to end.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import srsly
from spacy.tokens import Doc, DocBin

from ..errors import InputError

# MessagePack holds at most 4 GB in one value, and a token takes 104 bytes of one.
MAX_TOKENS = 40_000_000
TOO_LARGE = (
    f"A .spacy file holds at most {MAX_TOKENS:,} tokens. Label the input in parts, or write "
    "Parquet."
)
_SIZE = struct.Struct(">I")


def encode(docs: Iterable[Doc]) -> bytes:
    data = DocBin(store_user_data=True, docs=docs).to_bytes()
    return _SIZE.pack(len(data)) + data


def _parts(spool: Path) -> Iterator[dict[str, Any]]:
    with spool.open("rb") as file:
        while prefix := file.read(_SIZE.size):
            yield srsly.msgpack_loads(zlib.decompress(file.read(*_SIZE.unpack(prefix))))


def merge(spool: Path, path: Path) -> None:
    empty = srsly.msgpack_loads(zlib.decompress(DocBin(store_user_data=True).to_bytes()))
    sizes = {key: 0 for key in empty if key not in ("version", "attrs")}
    for part in _parts(spool):
        sizes = {key: size + len(part[key]) for key, size in sizes.items()}
    if sizes["spaces"] > MAX_TOKENS:
        raise InputError(TOO_LARGE)
    packer = zlib.compressobj(3)
    with path.open("wb") as file:

        def write(data: bytes) -> None:
            file.write(packer.compress(data))

        write(b"\xdf" + _SIZE.pack(len(empty)))  # a map
        for key, value in empty.items():
            write(srsly.msgpack_dumps(key))
            if key not in sizes:
                write(srsly.msgpack_dumps(value))
                continue
            write(
                (b"\xc6" if isinstance(value, bytes) else b"\xdd") + _SIZE.pack(sizes[key])
            )  # bytes, or a list
            for part in _parts(spool):
                write(
                    part[key]
                    if isinstance(value, bytes)
                    else b"".join(map(srsly.msgpack_dumps, part[key]))
                )
        file.write(packer.flush())
