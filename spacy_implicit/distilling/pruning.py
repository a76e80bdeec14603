"""Narrows a trained student's feed-forward layers, which take most of its time."""

from collections.abc import Iterable, Sequence
from typing import cast

import torch
from torch import Tensor, nn

from ..learning.wordpieces import Ids
from .student import Block, Student, input_moments


def narrow(student: Student, widths: Sequence[int], sample: Sequence[tuple[Ids, Ids]]) -> None:
    """Cut the sentence blocks to `widths[0]` units and the pair blocks to `widths[1]`.

    The gap's blocks compute one row, so there is little to save in them.
    """
    moments = input_moments(student, sample)
    for blocks, width in zip((student.sentence, student.pair), widths, strict=True):
        for block in cast(Iterable[Block], blocks):
            kept, weight = fewer_inputs(block.narrow.weight.detach(), moments[block.narrow], width)
            block.widen = _linear(block.widen.weight[kept], block.widen.bias[kept])
            block.narrow = _linear(weight, block.narrow.bias)


def fewer_inputs(weight: Tensor, moments: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Which `width` inputs to keep, and the weights on them that best give the old outputs.

    As in Optimal Brain Surgeon: drop the input that the others can best make up for, and repeat.
    """
    rows, size = weight.T.double().contiguous(), len(moments)
    damping = 1e-3 * moments.diagonal().mean() * torch.eye(size)
    inverse = torch.linalg.inv((moments + damping).double()).contiguous()
    kept = torch.ones(size, dtype=torch.bool)
    for _ in range(size - width):
        costs = rows.square().sum(1) / inverse.diagonal()
        i = int(costs.masked_fill(~kept, torch.inf).argmin())
        shares = inverse[i] / inverse[i, i]
        rows.addr_(shares, rows[i].clone(), alpha=-1)
        inverse.addr_(shares, inverse[i].clone(), alpha=-1)
        kept[i] = False
    return kept, rows[kept].T.float()


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], weight.shape[0])
    linear.load_state_dict({"weight": weight, "bias": bias})
    return linear
