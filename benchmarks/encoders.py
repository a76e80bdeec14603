"""A pretrained encoder's dev scores at the gap: frozen under a linear head, then lightly tuned."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from gold import ALL, DEV, SCORES, cells, decode, scores

from spacy_implicit.cli.options import numbers
from spacy_implicit.corpora.selection import implicit_pairs
from spacy_implicit.distilling.int8 import speed_up
from spacy_implicit.distilling.targets import common_senses, gold_targets, texts_of
from spacy_implicit.distilling.teacher import Recipe, fit_probe, tune
from spacy_implicit.learning.hub_encoder import HubEncoder
from spacy_implicit.reports.markdown import table


def row(name: str, logits: torch.Tensor, senses: list[str]) -> list[object]:
    found = logits[:, : len(senses)].softmax(1).detach().numpy()
    by_class, by_type = (scores(DEV, decode(found, senses, depth)) for depth in (1, 2))
    return [name, *cells([*by_class[:2], by_type[2]])]


def frozen(vectors: np.ndarray, train: list) -> list[object]:
    """`vectors` are the training pairs', then dev's."""
    rows = torch.from_numpy(vectors)
    rows = (
        (rows - rows[: len(train)].mean(0)) / rows[: len(train)].std(0) * 55 / rows.shape[1] ** 0.5
    )
    senses = common_senses(train)
    head = fit_probe(rows[: len(train)], gold_targets(train, senses), senses)
    return row("frozen", head(rows[len(train) :]), senses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--layers", type=numbers, required=True)
    parser.add_argument("--tuned-blocks", type=int, default=8)
    parser.add_argument("--epochs", type=int, default=2)
    args = parser.parse_args()
    train = [pair for pair in implicit_pairs(ALL, altlex=True) if pair.split == "train"]
    encoder, texts = HubEncoder(args.name, args.layers), texts_of(train + DEV)
    speed_up(encoder, texts)
    rows = [frozen(encoder(texts), train)]
    print(table([args.name, *SCORES], rows), flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        tune(
            ALL,
            Recipe(args.name, args.layers, args.tuned_blocks, epochs=args.epochs),
            Path(scratch),
        )
        encoder, head = (
            HubEncoder(args.name, args.layers, Path(scratch, "adapter.npz")),
            dict(np.load(Path(scratch, "readout.npz"))),
        )
    speed_up(encoder, texts_of(DEV))
    rows.append(
        row(
            "tuned",
            torch.from_numpy(encoder(texts_of(DEV)) @ head["weight"].T + head["bias"]),
            head["senses"].tolist(),
        )
    )
    print(table([args.name, *SCORES], rows))


if __name__ == "__main__":
    main()
