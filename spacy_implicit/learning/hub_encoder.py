"""A pretrained masked language model, read at the gap: `Arg1 <mask>, arg2`. Needs torch."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from ..errors import ModelError

MAX_ARG_TOKENS = 96
GPU_BATCH_TOKENS = 8192
_FIRST_WORD = re.compile(r"[^\W\d_]+")

Encoded = tuple[list[int], int]  # token ids, and the position of the mask


def best_device() -> tuple[torch.device, torch.dtype]:
    """A GPU where there is one; else the CPU, in bfloat16 where it has instructions for that."""
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32


def load_pretrained(
    name: str, kind: Any = transformers.AutoModel, **options: Any
) -> tuple[Any, Any]:
    """A model and its tokenizer, by hub name or folder. Only safetensors weights are read."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    safe = {"trust_remote_code": False}
    try:
        model = kind.from_pretrained(name, use_safetensors=True, **safe, **options)
        return model.eval(), transformers.AutoTokenizer.from_pretrained(name, **safe)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Could not load {name!r} from huggingface.co or the local cache "
            f"({str(error).splitlines()[0]}). Connect once to download it, or use the model "
            "'fast', which needs no download."
        ) from error


class HubEncoder:
    """The hidden states at the mask in `layers` (from 1), side by side.

    `adapter` holds low-rank updates: `NAME.up @ NAME.down` is added to layer NAME's weight.
    """

    def __init__(
        self, name: str, layers: Sequence[int], adapter: Mapping[str, NDArray[Any]] | None = None
    ) -> None:
        # For rows this short, fused attention is no faster, and its backward pass is far slower.
        self.model, self.tokenizer = load_pretrained(name, attn_implementation="eager")
        self.model.requires_grad_(False)
        self.layers = list(layers)
        self.size: int = len(layers) * self.model.config.hidden_size
        del self.blocks[max(layers) :]
        arrays = adapter or {}
        for target in {key.rpartition(".")[0] for key in arrays}:
            up, down = (torch.tensor(arrays[f"{target}.{end}"]) for end in ("up", "down"))
            self.model.get_submodule(target).weight.add_(up.float() @ down.float())
        self.device, dtype = best_device()
        self.model.to(self.device, dtype)
        # On a CPU each pair runs alone, so that rounding cannot depend on its neighbours.
        self.batch_tokens = GPU_BATCH_TOKENS if self.device.type == "cuda" else 0

    @property
    def blocks(self) -> torch.nn.ModuleList:
        return next(m for m in self.model.modules() if isinstance(m, torch.nn.ModuleList))

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        encoded = [self.tokenize(*pair) for pair in pairs]
        vectors = np.zeros((len(pairs), self.size), np.float32)
        with torch.inference_mode():
            for batch in by_length([len(ids) for ids, _ in encoded], self.batch_tokens):
                vectors[batch] = self.forward([encoded[i] for i in batch]).cpu().numpy()
        return vectors

    def tokenize(self, arg1: str, arg2: str) -> Encoded:
        special = self.tokenizer
        before = [special.cls_token_id, *self._ids(arg1[-2000:])[-MAX_ARG_TOKENS:]]
        after = self._ids(", " + self._as_mid_sentence(arg2[:2000]))[:MAX_ARG_TOKENS]
        return [*before, special.mask_token_id, *after, special.sep_token_id], len(before)

    def forward(self, batch: Sequence[Encoded]) -> torch.Tensor:
        rows = [torch.tensor(ids) for ids, _ in batch]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        states = self.model(
            input_ids=ids.to(self.device),
            attention_mask=mask.to(self.device),
            output_hidden_states=True,
        ).hidden_states
        where = list(range(len(batch))), [gap for _, gap in batch]
        return torch.cat([states[layer][where] for layer in self.layers], dim=1).float()

    def _ids(self, text: str) -> list[int]:
        # A "<mask>" in a user's text is text.
        return list(
            self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        )

    def _as_mid_sentence(self, text: str) -> str:
        """Spell the first word as it mostly is inside a sentence: "the", but "Paris" and "I".

        Byte-pair vocabularies are ordered by frequency, so that is the spelling with fewer
        pieces or else the lower id.
        """
        match = _FIRST_WORD.search(text, 0, 40)
        if match is None or match[0][1:] != match[0][1:].lower():
            return text
        ranks = {w: self._ids(" " + w) for w in (match[0].lower(), match[0].capitalize())}
        word = min(ranks, key=lambda w: (len(ranks[w]), ranks[w]))
        return text[: match.start()] + word + text[match.end() :]


class HubEncoders:
    """The pretrained models that an encoder's files name, with their vectors side by side."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        arrays = dict(np.load(io.BytesIO(files["adapter.npz"]))) if "adapter.npz" in files else {}
        self.parts = []
        parts = parts_of(json.loads(files["encoder.json"]))
        for part in parts:
            prefix = part["prefix"]
            own = {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
            try:
                self.parts.append(HubEncoder(part["name"], part["layers"], own))
            except ModelError as error:
                names = " and ".join(needed["name"] for needed in parts)
                raise ModelError(f"This model needs {names}. {error}") from error

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        return np.hstack([part(pairs) for part in self.parts])


def parts_of(settings: dict[str, Any]) -> list[dict[str, Any]]:
    """Each model's `name` and `layers`, and the `prefix` of its arrays in the adapter."""
    return list(settings.get("parts", [{**settings, "prefix": ""}]))


def by_length(lengths: Sequence[int], batch_tokens: int) -> Iterator[list[int]]:
    """Batches of indices with like lengths, of at most `batch_tokens` once padded (or one row)."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[i] > batch_tokens:
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch
