"""The small encoder, as it is trained.

It is a pretrained BERT cut in three. The lower blocks read each sentence alone, so a sentence
is encoded once for the two pairs it belongs to. The next read the pair. The last computes only
the gap's row, which is Arg2's opening marker.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..learning.wordpieces import MAX_TOKENS, Ids

Moments = dict[nn.Module, Tensor]


@dataclass(frozen=True)
class Design:
    name: str = "sentence-transformers/all-MiniLM-L6-v2"
    # Which of its blocks (from 0) read a sentence, the pair, and the gap alone.
    sentence: tuple[int, ...] = (0, 1, 2, 3)
    pair: tuple[int, ...] = (4,)
    gap: tuple[int, ...] = (5,)


class Block(nn.Module):
    def __init__(self, source: Any, heads: int) -> None:
        super().__init__()
        source, self.heads = copy.deepcopy(source), heads
        attention = source.attention.self
        self.query, self.key, self.value = attention.query, attention.key, attention.value
        self.mix, self.mix_norm = source.attention.output.dense, source.attention.output.LayerNorm
        self.widen, self.narrow = source.intermediate.dense, source.output.dense
        self.norm = source.output.LayerNorm

    def forward(self, rows: Tensor, context: Tensor, mask: Tensor) -> Tensor:
        """Update `rows` (batch, n, width) from the `context` rows that `mask` lets each see."""
        query, key, value = (
            x.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for x in (self.query(rows), self.key(context), self.value(context))
        )
        # Written out: for rows this short it beats the fused kernel's backward pass on a CPU.
        scores = query @ key.transpose(2, 3) * query.shape[-1] ** -0.5
        weights = scores.float().masked_fill(~mask[:, None], -1e9).softmax(-1).to(value.dtype)
        rows = self.mix_norm(rows + self.mix((weights @ value).transpose(1, 2).flatten(2)))
        return self.norm(rows + self.narrow(F.gelu(self.widen(rows))))  # type: ignore[no-any-return]


class Student(nn.Module):
    def __init__(self, pretrained: Any, design: Design, n_outputs: int, n_inner: int) -> None:
        super().__init__()
        source, config = pretrained.embeddings, pretrained.config
        first = getattr(source, "padding_idx", -1) + 1  # RoBERTa's positions start after padding
        places = source.position_embeddings.weight[first : first + MAX_TOKENS]
        self.words = nn.Parameter(source.word_embeddings.weight.detach().clone())
        self.places = nn.Parameter((places + source.token_type_embeddings.weight[0]).detach())
        self.norm = copy.deepcopy(source.LayerNorm)
        self.sentence, self.pair, self.gap = (
            nn.ModuleList(
                Block(pretrained.encoder.layer[i], config.num_attention_heads) for i in part
            )
            for part in (design.sentence, design.pair, design.gap)
        )
        # Added before the pair's blocks: in Arg1, in Arg2, or the gap.
        self.sides = nn.Parameter(0.1 * torch.randn(3, config.hidden_size))
        self.output = nn.Linear(config.hidden_size, n_outputs)
        self.inner = nn.Linear(config.hidden_size, n_inner)

    def forward(self, pairs: Sequence[tuple[Ids, Ids]]) -> tuple[Tensor, Tensor]:
        """The output for each pair, and a reading of its gap before the last blocks."""
        tensor = self._tensor
        sentences = list(dict.fromkeys(ids for pair in pairs for ids in pair))
        slots, owners = _pack([len(ids) for ids in sentences], MAX_TOKENS)
        ids, places = np.zeros((2, owners.size), np.int64)
        for sentence, slot in zip(sentences, slots, strict=True):
            ids[slot], places[slot] = sentence, range(len(sentence))
        states = F.embedding(tensor(ids), self.words) + F.embedding(tensor(places), self.places)
        states = self._read(self.sentence, self.norm(states), tensor(owners))

        found = dict(zip(sentences, slots, strict=True))
        slots, owners = _pack([len(one) + len(two) for one, two in pairs], 2 * MAX_TOKENS)
        sources, sides = np.zeros((2, owners.size), np.int64)
        gaps = np.array([slot[len(one)] for (one, _), slot in zip(pairs, slots, strict=True)])
        for (one, two), slot in zip(pairs, slots, strict=True):
            sources[slot], sides[slot[len(one) :]] = np.concatenate([found[one], found[two]]), 1
        sides[gaps] = 2
        states = F.embedding(tensor(sources), states) + F.embedding(tensor(sides), self.sides)
        states = self._read(self.pair, states, tensor(owners))

        # The gaps of one packed row are queried together.
        rows = gaps // owners.shape[1]
        ranks = np.array([np.sum(rows[:i] == row) for i, row in enumerate(rows)])
        queries = np.zeros((len(owners), ranks.max() + 1), np.int64)
        queries[rows, ranks] = gaps
        mask = tensor(owners.ravel()[queries][:, :, None] == owners[:, None, :])
        gap = F.embedding(tensor(queries), states)
        for block in self.gap:
            gap = block(gap, states.view(*owners.shape, -1), mask)
        return self.output(gap[tensor(rows), tensor(ranks)]), self.inner(states[tensor(gaps)])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.words.device)

    @staticmethod
    def _read(blocks: nn.ModuleList, states: Tensor, owners: Tensor) -> Tensor:
        states = states.view(*owners.shape, -1)
        mask = owners[:, :, None] == owners[:, None, :]
        for block in blocks:
            states = block(states, states, mask)
        return states.flatten(0, 1)


def input_moments(student: Student, sample: Sequence[tuple[Ids, Ids]]) -> Moments:
    """XᵀX over the inputs X of each linear layer."""
    moments: Moments = {}

    def watch(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = inputs[0].flatten(0, -2)
        moments[linear] = moments.get(linear, 0) + rows.T @ rows

    hooks = [
        m.register_forward_pre_hook(watch) for m in student.modules() if isinstance(m, nn.Linear)
    ]
    with torch.no_grad(), torch.compiler.set_stance("force_eager"):
        for i in range(0, len(sample), 64):
            student(sample[i : i + 64])
    for hook in hooks:
        hook.remove()
    return moments


def _pack(lengths: list[int], width: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Fit sequences into rows of `width`, longest first, so that little is spent on padding.

    Returns each sequence's flat positions, and each position's sequence (-1 for padding).
    """
    used: list[int] = []
    slots = [np.arange(length) for length in lengths]
    for i in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        row = next((r for r, n in enumerate(used) if n + lengths[i] <= width), len(used))
        if row == len(used):
            used.append(0)
        slots[i] += row * width + used[row]
        used[row] += lengths[i]
    owners = np.full(len(used) * width, -1)
    for i, slot in enumerate(slots):
        owners[slot] = i
    return slots, owners.reshape(-1, width)
