"""What the encoders are tuned to predict from annotated pairs: a sense and a kind."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import torch

from ..corpora.splits import fold_of
from ..linguistics.cleaning import clean
from ..linguistics.layout import without_markers
from ..records import Pair
from ..senses import CORPUS_KINDS, KINDS, LEVEL_1, level, to_pdtb3

MIN_SENSE_COUNT = 5


def tuning_pairs(pairs: Iterable[Pair]) -> list[Pair]:
    """Adjacent training pairs, less fold 0, which is kept for calibration."""
    return [
        p for p in pairs if p.split == "train" and p.adjacent is not False and fold_of(p.doc_id)
    ]


def texts_of(pairs: Iterable[Pair]) -> list[tuple[str, str]]:
    return [(clean(one), clean(two)) for one, two in (without_markers(*p.texts) for p in pairs)]


def _implicit_senses(pair: Pair) -> list[str]:
    implicit = CORPUS_KINDS.get(pair.kind) == "Implicit"
    return [to_pdtb3(sense) for sense in pair.senses] if implicit else []


def common_senses(pairs: Sequence[Pair]) -> list[str]:
    counts = Counter(sense for pair in pairs for sense in _implicit_senses(pair))
    least = MIN_SENSE_COUNT if len(pairs) >= 1000 else 1
    return sorted(sense for sense, count in counts.items() if count >= least)


def gold_targets(pairs: Sequence[Pair], senses: list[str]) -> torch.Tensor:
    """A row for each pair: a distribution over `senses`, then one over kinds. Zeros: not known."""
    targets = np.zeros((len(pairs), len(senses) + len(KINDS)), np.float32)
    # A corpus of implicit relations alone says nothing about how common each kind is.
    with_kinds = {pair.corpus for pair in pairs if pair.kind != "Implicit"}
    for row, pair in zip(targets, pairs, strict=True):
        known = [senses.index(sense) for sense in _implicit_senses(pair) if sense in senses]
        row[known] = 1 / max(len(known), 1)
        row[len(senses) + KINDS.index(CORPUS_KINDS[pair.kind])] = pair.corpus in with_kinds
    return torch.from_numpy(targets)


def relation_loss(logits: torch.Tensor, targets: torch.Tensor, senses: list[str]) -> torch.Tensor:
    """Mean cross-entropy of the full sense, of its level-1 class and of the kind."""
    n = len(senses)
    parents = targets.new_tensor([[level(s, 1) == top for top in LEVEL_1] for s in senses])
    log_sense, log_kind = logits[:, :n].float().log_softmax(1), logits[:, n:].float().log_softmax(1)
    log_label = (log_sense.exp() @ parents + 1e-9).log()
    total = (targets[:, :n] * log_sense).sum() + 0.5 * (targets[:, :n] @ parents * log_label).sum()
    return -(total + 0.5 * (targets[:, n:] * log_kind).sum()) / len(logits)


def probabilities(logits: torch.Tensor, senses: list[str]) -> torch.Tensor:
    n = len(senses)
    return torch.cat([logits[:, :n].softmax(1), logits[:, n:].softmax(1)], dim=1)
