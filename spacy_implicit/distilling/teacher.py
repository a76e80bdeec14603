"""Lightly tunes a pretrained encoder at the gap: low-rank adapters on its upper blocks.

The folder it writes is an encoder for `train`, and a teacher for the student.
"""

import io
import json
import logging
import random
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..files import write_json
from ..learning.encoder import ENCODER_FILES
from ..learning.hub_encoder import Encoded, HubEncoder, by_length
from ..pipeline.storage import read_files
from ..records import Pair
from .int8 import speed_up
from .targets import common_senses, gold_targets, relation_loss, texts_of, tuning_pairs

logger = logging.getLogger(__name__)

BATCH_TOKENS = 800
PROBE_PAIRS = 3000


@dataclass(frozen=True)
class Recipe:
    name: str
    layers: tuple[int, ...]
    tuned_blocks: int = 8
    rank: int = 8
    epochs: int = 2
    learn_rate: float = 6e-4
    seed: int = 0


class _Adapted(torch.nn.Module):
    """A frozen linear layer plus a trained update of low rank (LoRA)."""

    def __init__(self, linear: torch.nn.Linear, rank: int) -> None:
        super().__init__()
        self.linear = linear
        down = torch.randn(rank, linear.in_features) * linear.in_features**-0.5
        self.down = torch.nn.Parameter(down.to(linear.weight.device))
        self.up = torch.nn.Parameter(self.down.new_zeros(linear.out_features, rank))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        rows = states.flatten(0, -2)
        low = rows @ self.down.T.to(rows.dtype)
        out = torch.addmm(self.linear(rows), low, self.up.T.to(rows.dtype))
        return out.view(*states.shape[:-1], -1)


def tune(pairs: Sequence[Pair], recipe: Recipe, folder: Path) -> None:
    torch.manual_seed(recipe.seed)
    shuffler = random.Random(recipe.seed)
    pairs = tuning_pairs(pairs)
    shuffler.shuffle(pairs)
    senses, texts = common_senses(pairs), texts_of(pairs)
    encoder = HubEncoder(recipe.name, recipe.layers)
    targets = gold_targets(pairs, senses).to(encoder.device)
    frozen_blocks = max(len(encoder.blocks) - recipe.tuned_blocks, 0)
    speed_up(encoder, texts, frozen_blocks)

    # A head fitted beforehand keeps the first steps from distorting the pretrained features.
    vectors = torch.from_numpy(encoder(texts[:PROBE_PAIRS])).to(encoder.device)
    mean, scale = vectors.mean(0), vectors.std(0) + 1e-6
    head = fit_probe((vectors - mean) / scale, targets[:PROBE_PAIRS], senses)

    upper = set(encoder.blocks[frozen_blocks:].modules())
    adapters = {
        name: _Adapted(module, recipe.rank)
        for name, module in encoder.model.named_modules()
        if module in upper and isinstance(module, torch.nn.Linear)
    }
    for name, adapter in adapters.items():
        encoder.model.set_submodule(name, adapter)
    updates = [p for adapter in adapters.values() for p in (adapter.up, adapter.down)]
    rates = [recipe.learn_rate, recipe.learn_rate / 10]
    groups = [{"params": updates}, {"params": list(head.parameters())}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    encoded = [encoder.tokenize(*text) for text in texts]
    batches = [b for _ in range(recipe.epochs) for b in shuffled_batches(encoded, shuffler)]
    losses = []
    for step, batch in enumerate(batches):
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / 40, 1 - step / len(batches))
        standard = (encoder.forward([encoded[i] for i in batch]) - mean) / scale
        loss = relation_loss(head(torch.dropout(standard, 0.2, True)), targets[batch], senses)
        # Batches hold equal numbers of tokens, but every pair should weigh the same.
        (loss * len(batch) * len(batches) / recipe.epochs / len(pairs)).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(updates, 2.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 100 == 99:
            logger.info("step %d of %d: loss %.3f", step + 1, len(batches), np.mean(losses[-100:]))

    folder.mkdir(parents=True, exist_ok=True)
    arrays = {
        f"{name}.{end}": getattr(adapter, end).detach().half().cpu().numpy()
        for name, adapter in adapters.items()
        for end in ("up", "down")
    }
    np.savez(folder / "adapter.npz", **arrays)
    weight = (head.weight / scale).detach().cpu()
    bias = head.bias.detach().cpu() - weight @ mean.cpu()
    np.savez(folder / "readout.npz", weight=weight, bias=bias, senses=senses)
    settings = {"type": "hub", "name": recipe.name, "layers": recipe.layers}
    write_json(folder / "encoder.json", {**settings, "tuned_on": sorted({p.doc_id for p in pairs})})


def read_teacher(folder: Path) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The files of its encoder, and its readout's `weight`, `bias` and `senses`."""
    files = read_files(folder, ENCODER_FILES)
    try:
        json.loads(files["encoder.json"])
        _, readout = (
            dict(np.load(io.BytesIO(files[f"{name}.npz"]))) for name in ("adapter", "readout")
        )
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{folder} is not a teacher, or is damaged. Make one with 'spacy-implicit build "
            "teacher'."
        ) from error
    return files, readout


def shuffled_batches(encoded: Sequence[Encoded], shuffler: random.Random) -> list[list[int]]:
    """One epoch of batches with little padding, which differ from epoch to epoch."""
    order = shuffler.sample(range(len(encoded)), len(encoded))
    lengths = [len(encoded[i][0]) for i in order]
    batches = [[order[i] for i in batch] for batch in by_length(lengths, BATCH_TOKENS)]
    shuffler.shuffle(batches)
    return batches


def fit_probe(rows: torch.Tensor, targets: torch.Tensor, senses: list[str]) -> torch.nn.Linear:
    head = torch.nn.Linear(rows.shape[1], targets.shape[1], device=rows.device)
    optimizer = torch.optim.LBFGS(head.parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        loss = relation_loss(head(rows), targets, senses) + 0.3 * head.weight.square().sum()
        loss.backward()  # type: ignore[no-untyped-call]
        return loss

    optimizer.step(objective)  # type: ignore[no-untyped-call]
    optimizer.zero_grad()
    return head
