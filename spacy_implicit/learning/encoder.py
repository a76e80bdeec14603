"""Pairs of cleaned texts to gap vectors: the bundled ONNX encoder, or a model from the hub."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import require

Encoder = Callable[[Sequence[tuple[str, str]]], NDArray[np.float32]]

# `readout.npz` is the linear map to senses, then kinds, that the encoder was trained through.
ENCODER_FILES = (
    "encoder.json",
    "readout.npz",
    "adapter.npz",
    "sentence.onnx",
    "pair.onnx",
    "tokenizer.json",
)


def load_encoder(files: Mapping[str, bytes], threads: int | None = None) -> Encoder:
    settings = json.loads(files["encoder.json"])
    if settings["type"] == "onnx":
        return OnnxEncoder(files, threads or 1)
    purpose = "This model's encoder"
    torch = require("torch", "accurate", purpose)
    require("transformers", "accurate", purpose)
    from .hub_encoder import HubEncoders

    if threads:
        torch.set_num_threads(threads)
    # OpenMP's threads do not survive a fork, and a child that waits for them hangs.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
    return HubEncoders(files)


class OnnxEncoder:
    """Two 8-bit graphs: one reads a sentence, the other reads two sentences' states.

    Each runs on one item at a time. That needs no padding, and since 8-bit scales are picked for
    each call, it keeps a vector from depending on its neighbours. The sessions own no threads,
    so they are safe to inherit through a fork.
    """

    def __init__(self, files: Mapping[str, bytes], threads: int) -> None:
        from .wordpieces import Wordpieces

        self.wordpieces = Wordpieces(files["tokenizer.json"].decode())
        self.sentence, self.pair = (
            _session(files[f"{name}.onnx"]) for name in ("sentence", "pair")
        )
        self.size: int = self.pair.get_outputs()[0].shape[-1]
        self.threads = threads

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        share = max(-(-len(pairs) // self.threads), 8)
        if len(pairs) <= share:
            return self._encode(pairs)
        with ThreadPoolExecutor(self.threads) as pool:
            parts = [pairs[i : i + share] for i in range(0, len(pairs), share)]
            return np.vstack(list(pool.map(self._encode, parts)))

    def _encode(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        vectors = np.empty((len(pairs), self.size), np.float32)
        for start in range(0, len(pairs), 64):
            ids = self.wordpieces(pairs[start : start + 64])
            states = {
                sentence: self.sentence.run(None, {"ids": np.array([sentence], np.int64)})[0]
                for sentence in {sentence for pair in ids for sentence in pair}
            }
            for i, (one, two) in enumerate(ids, start):
                vectors[i] = self.pair.run(None, {"arg1": states[one], "arg2": states[two]})[0]
        return vectors


def _session(graph: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # The graphs are fused already, and the further fusion of Add with LayerNormalization is slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
