"""Picks the pairs that the student learns from, and caches what the teacher says of them."""

import json
import logging
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, zip_longest
from pathlib import Path

import numpy as np
import torch

from ..files import fingerprint, replacing
from ..learning.hub_encoder import HubEncoders
from ..records import Pair
from .int8 import speed_up
from .targets import texts_of
from .teacher import read_teacher

logger = logging.getLogger(__name__)

# Neighbouring pairs stay together in runs, because the student encodes a shared sentence once.
RUN_PAIRS = 8
SHARD_RUNS = 1024
COMPONENTS = 192
INNER_COMPONENTS = 64


@dataclass
class Lessons:
    """Pairs with the teacher's logits, and the principal components of its gap vector."""

    texts: list[tuple[str, str]]
    connectives: list[str]  # the one removed, or ""
    run_lengths: list[int]
    logits: torch.Tensor
    components: torch.Tensor
    inner: torch.Tensor  # of the lowest layer that the teacher is read at


def choose_runs(pairs: Iterable[Pair], limit: int, seed: int) -> list[list[Pair]]:
    """About `limit` pairs: mined ones first, up to half; the rest evenly from each genre."""
    shuffler = random.Random(seed)
    genres: defaultdict[str | None, list[list[Pair]]] = defaultdict(list)
    for (_, genre), group in groupby(pairs, lambda pair: (pair.doc_id, pair.genre)):
        document = list(group)
        genres[genre] += [document[i : i + RUN_PAIRS] for i in range(0, len(document), RUN_PAIRS)]
    for runs in genres.values():
        shuffler.shuffle(runs)
    ordered = [run for runs in zip_longest(*genres.values()) for run in runs if run]
    mined = sum(bool(pair.senses) for pair in chain(*ordered))
    unmarked_left, mined_left = limit - min(mined, limit // 2), limit // 2
    chosen, spare = [], []
    for run in ordered:
        marked = [pair for pair in run if pair.senses]
        if unmarked_left > 0:
            chosen.append(run)
            unmarked_left -= len(run) - len(marked)
        elif mined_left > 0:
            spare += marked
        mined_left -= len(marked)
    shuffler.shuffle(spare)
    chosen += [spare[i : i + RUN_PAIRS] for i in range(0, len(spare), RUN_PAIRS)]
    shuffler.shuffle(chosen)
    return chosen


def teach(
    teacher: Path, gold: Sequence[Pair], runs: Sequence[list[Pair]], cache: Path
) -> list[Path]:
    """Label the gold pairs, then `runs` shard by shard. Returns the files, gold first.

    A file is named for the teacher and the texts, so a stopped run goes on where it was and a
    changed one never reads stale labels.
    """
    files, head = read_teacher(teacher)
    shards = [
        [[pair] for pair in gold],
        *(runs[i : i + SHARD_RUNS] for i in range(0, len(runs), SHARD_RUNS)),
    ]
    sample = texts_of(chain(*shards[min(1, len(shards) - 1)]))[:2048]
    key = fingerprint(files["adapter.npz"], json.dumps(sample))
    paths = [
        cache / f"{number:04}-{fingerprint(key, json.dumps([p.texts for p in chain(*shard)]))}.npz"
        for number, shard in enumerate(shards)
    ]
    missing = [
        (path, shard) for path, shard in zip(paths, shards, strict=True) if not path.exists()
    ]
    if missing:
        _label(files, head, sample, missing, cache / f"{key}.axes")
    return paths


def _label(
    files: dict[str, bytes],
    head: dict[str, np.ndarray],
    sample: list[tuple[str, str]],
    shards: list[tuple[Path, Sequence[list[Pair]]]],
    axes_path: Path,
) -> None:
    encoder = HubEncoders(files)
    for part in encoder.parts:
        speed_up(part, sample)
    if not axes_path.exists():
        first = encoder.parts[0]
        _save(axes_path, **_principal_axes(encoder(sample), first.size // len(first.layers)))
    axes = np.load(axes_path)
    for path, shard in shards:
        if path.exists():  # another process shares the cache
            continue
        pairs = list(chain(*shard))
        texts = texts_of(pairs)
        vectors = encoder(texts)
        removed = [pair.connective if pair.kind == "Synthetic" else "" for pair in pairs]
        _save(
            path,
            rows=np.frombuffer(
                json.dumps([texts, removed, list(map(len, shard))]).encode(), np.uint8
            ),
            logits=vectors @ head["weight"].T + head["bias"],
            components=((vectors - axes["mean"]) @ axes["axes"]).astype(np.float16),
            inner=((vectors - axes["mean"]) @ axes["inner_axes"]).astype(np.float16),
        )
        logger.info("labelled %s: %d pairs", path.name, len(pairs))


def _principal_axes(vectors: np.ndarray, layer_size: int) -> dict[str, np.ndarray]:
    """Projections of the standardised vector, and of its first layer, with mean variance 1."""
    scale = vectors.std(0) + 1e-6
    standard = (vectors - vectors.mean(0)) / scale
    found = {"mean": vectors.mean(0)}
    for name, width, n in (
        ("axes", len(scale), COMPONENTS),
        ("inner_axes", layer_size, INNER_COMPONENTS),
    ):
        rows = standard * (np.arange(len(scale)) < width)
        values, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        found[name] = axes[:, ::-1][:, :n] / scale[:, None] / np.sqrt(values[-n:].mean())
    return found


def _save(path: Path, **arrays: np.ndarray) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_lessons(path: Path) -> Lessons:
    with np.load(path) as shard:
        texts, connectives, run_lengths = json.loads(shard["rows"].tobytes())
        tensors = (torch.from_numpy(shard[name]) for name in ("logits", "components", "inner"))
        return Lessons(list(map(tuple, texts)), connectives, run_lengths, *tensors)
