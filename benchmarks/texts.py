"""Benchmark inputs, cut from a folder of raw text with a file for each genre."""

import itertools
import json
import random
import re
from pathlib import Path

from spacy_implicit.batch.documents import Columns
from spacy_implicit.batch.sources import find_sources, read_documents

# spaCy imports torch wherever it finds it. The default model's users do not have it.
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; import spacy; del sys.modules['torch']"


def paragraphs(raw: Path, seed: int) -> dict[str, list[str]]:
    """Each genre's paragraphs, a shuffled document after another."""
    genres: dict[str, list[str]] = {}
    for source in find_sources([raw], Columns()):
        if source.is_table:
            texts = [d.text for d in itertools.islice(read_documents(source, Columns()), 300)]
            random.Random(seed).shuffle(texts)
            genres[source.name] = [p for text in texts for p in text.split("\n\n")]
    return genres


def take(source: list[str], words: int) -> list[str]:
    totals = itertools.accumulate(len(text.split()) for text in itertools.cycle(source))
    return list(
        itertools.islice(
            itertools.cycle(source), next(i for i, n in enumerate(totals, 1) if n >= words)
        )
    )


def articles(genres: dict[str, list[str]], words: int) -> list[str]:
    """Documents of four paragraphs, from each genre in turn."""
    own = [
        ["\n\n".join(found[i : i + 4]) for i in range(0, len(found), 4)]
        for found in genres.values()
    ]
    return take([text for texts in zip(*own, strict=False) for text in texts], words)


def tweets(genres: dict[str, list[str]], words: int) -> list[str]:
    """Texts of one or two sentences."""
    cut = (
        " ".join(re.split(r"(?<=[.!?]) ", p)[:2])
        for found in zip(*genres.values(), strict=False)
        for p in found
    )
    return take([text for text in cut if len(text) <= 280], words)


def novel(genres: dict[str, list[str]], words: int) -> str:
    return "\n\n".join(
        take(
            next((v for k, v in genres.items() if "fiction" in k), next(iter(genres.values()))),
            words,
        )
    )


def write_jsonl(path: Path, texts: list[str]) -> Path:
    path.write_text(
        "".join(json.dumps({"id": str(i), "text": text}) + "\n" for i, text in enumerate(texts))
    )
    return path
