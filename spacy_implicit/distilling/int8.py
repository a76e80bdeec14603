"""Runs a teacher's frozen layers in 8 bits, which is half as fast again on a CPU with VNNI."""

from collections.abc import Sequence

import torch

from ..learning.hub_encoder import HubEncoder

BATCH_TOKENS = 1536


def _quantise(rows: torch.Tensor, shrink: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    rows = rows.float() * shrink
    scale = rows.abs().amax(-1, keepdim=True).clamp_min(1e-6) / 127
    return (rows * scale.reciprocal()).round().to(torch.int8), scale


def _restore(
    sums: torch.Tensor, row_scale: torch.Tensor, scale: torch.Tensor, bias: torch.Tensor
) -> torch.Tensor:
    return (sums * row_scale * scale + bias).bfloat16()


class _Linear(torch.nn.Module):
    """One scale for each token. Outlying input channels are shrunk first, as in SmoothQuant."""

    def __init__(self, linear: torch.nn.Linear, peaks: torch.Tensor) -> None:
        super().__init__()
        weight = linear.weight.float()
        self.shrink = (weight.abs().amax(0) / peaks.clamp_min(1e-2)).sqrt()
        weight = weight / self.shrink
        self.scale = weight.abs().amax(1) / 127
        self.codes = (weight / self.scale[:, None]).round().to(torch.int8).T
        self.offset = torch.zeros(len(weight)) if linear.bias is None else linear.bias.float()

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        with torch.no_grad():
            rows, row_scale = _quantise(states.flatten(0, -2), self.shrink)
            out = _restore(torch._int_mm(rows, self.codes), row_scale, self.scale, self.offset)
        return out.view(*states.shape[:-1], -1)  # type: ignore[no-any-return]


def speed_up(
    encoder: HubEncoder, sample: Sequence[tuple[str, str]], depth: int | None = None
) -> None:
    """Batch the encoder and, on a CPU with bfloat16, put its lowest `depth` blocks in 8 bits."""
    encoder.batch_tokens = max(encoder.batch_tokens, BATCH_TOKENS)
    # A small job would not repay the compiling.
    if encoder.model.dtype != torch.bfloat16 or len(sample) < 1000:
        return
    blocks = encoder.blocks[:depth]
    linears = {n: m for n, m in blocks.named_modules() if isinstance(m, torch.nn.Linear)}
    peaks = {linear: torch.zeros(linear.in_features) for linear in linears.values()}

    def watch(linear: torch.nn.Linear, inputs: tuple[torch.Tensor]) -> None:
        peaks[linear] = peaks[linear].maximum(inputs[0].abs().flatten(0, -2).amax(0))

    for linear in linears.values():
        linear.register_forward_pre_hook(watch)
    encoder(sample[:: len(sample) // 48])
    for name, linear in linears.items():
        blocks.set_submodule(name, _Linear(linear, peaks[linear].clone()))
    for block in blocks:
        block.compile(dynamic=True)
