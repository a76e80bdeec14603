"""The annotated pairs and the three scores that the accuracy benchmarks share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spacy_implicit.corpora.jsonl import read_pairs
from spacy_implicit.corpora.selection import implicit_pairs
from spacy_implicit.learning import metrics
from spacy_implicit.learning.encoder import ENCODER_FILES
from spacy_implicit.learning.metrics import Estimate
from spacy_implicit.pipeline import storage
from spacy_implicit.records import Pair
from spacy_implicit.reports.evaluation import sense_confusion
from spacy_implicit.senses import level

ALL = list(read_pairs([Path("corpus/gdtb.jsonl"), Path("corpus/discogem.jsonl")]))
DEV = [pair for pair in implicit_pairs(ALL) if pair.split == "dev"]
TEST = [pair for pair in implicit_pairs(ALL) if pair.split == "test" and pair.corpus == "gdtb"]
SCORES = ["Level-1 accuracy", "Level-1 macro-F1", "Level-2 accuracy"]


def scores(pairs: Sequence[Pair], senses: Sequence[str]) -> list[Estimate]:
    """Each of SCORES, as the mean over the pairs' corpora."""
    found = []
    for corpus in sorted({str(pair.corpus) for pair in pairs}):
        own = [i for i, pair in enumerate(pairs) if pair.corpus == corpus]
        one, two = (
            sense_confusion([pairs[i] for i in own], [senses[i] for i in own], depth)
            for depth in (1, 2)
        )
        found.append(
            [
                one.estimate(metrics.accuracy),
                one.estimate(metrics.macro_f1),
                two.estimate(metrics.accuracy),
            ]
        )
    return [Estimate.mean(column) for column in zip(*found, strict=True)]


def decode(probabilities: np.ndarray, senses: Sequence[str], depth: int = 1) -> list[str]:
    """The likeliest sense under the likeliest class of that level."""
    siblings = np.array([[level(a, depth) == level(b, depth) for a in senses] for b in senses])
    totals = (probabilities @ siblings).round(6)
    return [senses[i] for i in (probabilities * (totals == totals.max(1, keepdims=True))).argmax(1)]


def cells(estimates: Sequence[Estimate]) -> list[dict[str, float]]:
    return [estimate.to_dict() for estimate in estimates]


def bare_encoder(model: str) -> str:
    """A folder with a model's encoder but not its readout, so that a head must learn from
    labels.
    """
    folder = Path("training/bare") / model
    names = tuple(name for name in ENCODER_FILES if name != "readout.npz")
    storage.write_files(folder, storage.read_files(storage.model_folder(model), names))
    return str(folder)
