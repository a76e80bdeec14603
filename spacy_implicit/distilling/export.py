"""Writes a trained student as two ONNX graphs of ONNX Runtime's fused 8-bit operators.

A traced export would carry the packing and masks that only training needs, and would not fuse.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from ..learning.wordpieces import Ids
from .student import Moments, Student, input_moments

# Weights use 7 bits. With 8, the sums saturate on x86 CPUs that lack VNNI, and results differ.
WEIGHT_RANGE = 63
_FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention", "FastGelu"}


def export(student: Student, sample: Sequence[tuple[Ids, Ids]], folder: Path) -> None:
    """`sample` guides the rounding of weights."""
    folder.mkdir(parents=True, exist_ok=True)
    moments = input_moments(student, sample)
    width, output = student.words.shape[1], student.output
    with torch.no_grad():
        graph = _Graph(moments)
        scale = student.words.abs().amax(1, keepdim=True) / 127
        codes = graph.op("Gather", (student.words / scale).round().to(torch.int8), "ids")
        words = graph.op(
            "Mul", graph.op("Cast", codes, to=TensorProto.FLOAT), graph.op("Gather", scale, "ids")
        )
        places = graph.op(
            "Slice", student.places[None], [0], graph.op("Shape", "ids", start=1), [1]
        )
        states = graph.add_and_norm(words, places, student.norm)
        for block in student.sentence:
            states = graph.block(block, states, states)
        graph.save(
            folder / "sentence.onnx",
            {"ids": (TensorProto.INT64, [1, "n"])},
            states,
            [1, "n", width],
        )

        graph = _Graph(moments)
        gap, rest = (
            graph.op("Slice", "arg2", [0], [1], [1]),
            graph.op("Slice", "arg2", [1], [10**6], [1]),
        )
        # Attention ignores order, so the gap can go first, where it is easy to find.
        parts = [
            graph.op("Add", part, student.sides[i])
            for i, part in ((2, gap), (0, "arg1"), (1, rest))
        ]
        states = graph.op("Concat", *parts, axis=1)
        for block in student.pair:
            states = graph.block(block, states, states)
        gap = graph.op("Slice", states, [0], [1], [1])
        for block in student.gap:
            gap = graph.block(block, gap, states)
        vector = graph.op("Gemm", graph.op("Flatten", gap), output.weight, output.bias, transB=1)
        inputs = {arg: (TensorProto.FLOAT, [1, f"{arg}_n", width]) for arg in ("arg1", "arg2")}
        graph.save(folder / "pair.onnx", inputs, vector, [1, output.out_features])


def _round(weight: torch.Tensor, scale: torch.Tensor, moments: torch.Tensor) -> torch.Tensor:
    """Round one input's weights at a time, making up for the error with the rest, as in GPTQ."""
    damped = moments.double() + 0.01 * moments.diagonal().mean() * torch.eye(len(moments))
    spread = torch.linalg.cholesky(torch.linalg.inv(damped), upper=True).float()
    rows = (weight / scale).contiguous()
    for i, row in enumerate(rows):
        rounded = row.round().clamp(-WEIGHT_RANGE, WEIGHT_RANGE)
        rows[i + 1 :].addr_(spread[i, i + 1 :], (rounded - row) / spread[i, i])
        row.copy_(rounded)
    return rows.to(torch.int8)


class _Graph:
    def __init__(self, moments: Moments) -> None:
        self.moments = moments
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node and return its output's name. Inputs are names, or values to store."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                array = (
                    value.detach().numpy()
                    if isinstance(value, torch.Tensor)
                    else np.array(value, np.int64)
                )
                self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        output, domain = f"v{len(self.nodes)}", "com.microsoft" if kind in _FUSED else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def linear(self, states: str, *layers: nn.Linear) -> str:
        weight = torch.cat([layer.weight for layer in layers]).T
        scale = weight.abs().amax(0).clamp_min(1e-8) / WEIGHT_RANGE
        codes = _round(weight, scale, self.moments[layers[0]])
        return self.op(
            "DynamicQuantizeMatMul", states, codes, scale, "", torch.cat([x.bias for x in layers])
        )

    def add_and_norm(self, one: str, two: str, norm: nn.LayerNorm) -> str:
        return self.op(
            "LayerNormalization", self.op("Add", one, two), norm.weight, norm.bias, epsilon=norm.eps
        )

    def block(self, block: Any, rows: str, context: str) -> str:
        query, key, value = (
            self.linear(rows, block.query),
            self.linear(context, block.key),
            self.linear(context, block.value),
        )
        attended = self.op("MultiHeadAttention", query, key, value, num_heads=block.heads)
        rows = self.add_and_norm(self.linear(attended, block.mix), rows, block.mix_norm)
        wide = self.op("FastGelu", self.linear(rows, block.widen))
        return self.add_and_norm(self.linear(wide, block.narrow), rows, block.norm)

    def save(self, path: Path, inputs: dict[str, Any], output: str, shape: list[Any]) -> None:
        graph = helper.make_graph(
            self.nodes,
            path.stem,
            [helper.make_tensor_value_info(name, *kind) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
