"""Which documents are for training, choosing and reporting."""

import zlib
from collections.abc import Iterable
from dataclasses import replace

from ..errors import CorpusError
from ..records import Pair

# Training documents fall into folds by name. No encoder is tuned on fold 0, so that it is left
# for calibration.
FOLDS = 8

_SECTIONS = {
    "lan2013": (range(2, 21), [0, 1], [21, 22]),
    "ji": (range(2, 21), [0, 1], [21, 22]),
    "lin": (range(2, 22), [22], [23]),
}
SCHEMES = (*_SECTIONS, "kim", *(f"kim{k}" for k in range(12)))


def fold_of(doc_id: str, folds: int = FOLDS) -> int:
    return zlib.crc32(doc_id.encode("utf-8", "replace")) % folds


def section_splits(scheme: str) -> dict[int, str]:
    """Each PDTB section's split. `kim0` to `kim11` are Kim et al.'s folds, and `kim` the first."""
    if scheme not in SCHEMES:
        raise CorpusError(f"Unknown section split {scheme!r}. Use one of: {', '.join(SCHEMES)}.")
    k = 2 * int(scheme[3:] or 0) if scheme.startswith("kim") else 0
    parts = _SECTIONS.get(scheme, (range(25), [k, k + 1], [(k + 23) % 25, (k + 24) % 25]))
    return {
        n: split for split, part in zip(("train", "dev", "test"), parts, strict=True) for n in part
    }


def assign_splits(pairs: Iterable[Pair], scheme: str | None = None) -> list[Pair]:
    """Give every pair a split.

    Sections are split by `scheme`, by default the paper's. Otherwise a corpus's own split stands,
    and a corpus with none is split by document: a tenth for dev and a tenth for test.
    """
    sections = section_splits(scheme or "lan2013")

    def split(pair: Pair) -> str:
        if pair.section is not None and (scheme or not pair.split):
            return sections.get(pair.section, "unused")
        return pair.split or {0: "dev", 1: "test"}.get(fold_of(f"split:{pair.doc_id}", 10), "train")

    return [replace(pair, split=split(pair)) for pair in pairs]
