"""Every corpus format by name."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import CorpusError
from ..records import Pair
from .conll16 import read_conll16
from .discogem import read_discogem
from .disrpt import read_disrpt
from .gum import read_gum
from .jsonl import read_pairs
from .own_table import read_own_table
from .pdtb import read_pdtb2, read_pdtb2_csv, read_pdtb3
from .rows import Dropped

READERS: dict[str, Callable[[Path, Dropped], Iterator[Pair]]] = {
    "pdtb2": read_pdtb2,
    "pdtb2-csv": read_pdtb2_csv,
    "pdtb3": read_pdtb3,
    "conll16": read_conll16,
    "disrpt": read_disrpt,
    "gum": read_gum,
    "discogem": read_discogem,
    "table": read_own_table,
    "converted": lambda path, _: read_pairs([path]),
}


def read_corpus(path: Path, format: str, dropped: Dropped, raw: Path | None = None) -> list[Pair]:
    """The corpus's relations. Rows that are left out are counted in `dropped`, by reason."""
    if not path.exists():
        raise CorpusError(f"{path} does not exist. Check the path.")
    pairs = list(
        read_pdtb3(path, dropped, raw) if format == "pdtb3" else READERS[format](path, dropped)
    )
    if not pairs:
        reasons = "; ".join(f"{n:,} dropped: {reason}" for reason, n in dropped.items())
        raise CorpusError(
            f"{path} has no usable relation ({reasons or 'no rows'}). Check the path and --format."
        )
    return pairs
