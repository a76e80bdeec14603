"""Tuned encoders' dev scores at the gap, each beside its pretrained model under a linear head."""

import argparse
from pathlib import Path

import torch
from gold import ALL, DEV, SCORES, cells, decode, scores

from spacy_implicit.corpora.selection import implicit_pairs
from spacy_implicit.distilling.int8 import speed_up
from spacy_implicit.distilling.targets import common_senses, gold_targets, texts_of
from spacy_implicit.distilling.teacher import fit_probe, read_teacher
from spacy_implicit.learning.hub_encoder import HubEncoders
from spacy_implicit.reports.markdown import table

TRAIN = [pair for pair in implicit_pairs(ALL, altlex=True) if pair.split == "train"]


def vectors(files: dict[str, bytes], texts: list[tuple[str, str]]) -> torch.Tensor:
    encoder = HubEncoders(files)
    for part in encoder.parts:
        speed_up(part, texts)
    return torch.from_numpy(encoder(texts))


def row(name: str, logits: torch.Tensor, senses: list[str]) -> list[object]:
    found = logits[:, : len(senses)].softmax(1).detach().numpy()
    by_class, by_type = (scores(DEV, decode(found, senses, depth)) for depth in (1, 2))
    return [name, *cells([*by_class[:2], by_type[2]])]


def frozen(files: dict[str, bytes]) -> list[object]:
    rows, n = vectors({"encoder.json": files["encoder.json"]}, texts_of(TRAIN + DEV)), len(TRAIN)
    rows = (rows - rows[:n].mean(0)) / rows[:n].std(0) * 55 / rows.shape[1] ** 0.5
    senses = common_senses(TRAIN)
    return row("frozen", fit_probe(rows[:n], gold_targets(TRAIN, senses), senses)(rows[n:]), senses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "teachers", nargs="+", type=Path, help="from 'spacy-implicit build teacher'"
    )
    for teacher in parser.parse_args().teachers:
        files, head = read_teacher(teacher)
        logits = vectors(files, texts_of(DEV)) @ torch.from_numpy(head["weight"].T)
        tuned = row("tuned", logits + torch.from_numpy(head["bias"]), head["senses"].tolist())
        print(table([str(teacher), *SCORES], [frozen(files), tuned]), flush=True)


if __name__ == "__main__":
    main()
