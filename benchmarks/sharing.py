"""What ASO's sharing gives a head that is fitted from nothing on few labels."""

import argparse
import random
from dataclasses import replace
from pathlib import Path

from gold import ALL, DEV, SCORES, bare_encoder, cells, scores

from spacy_implicit.cli.options import numbers
from spacy_implicit.corpora.jsonl import read_pairs
from spacy_implicit.corpora.selection import implicit_pairs
from spacy_implicit.corpora.splits import fold_of
from spacy_implicit.files import write_json
from spacy_implicit.learning.metrics import Estimate
from spacy_implicit.records import Pair
from spacy_implicit.reports.evaluation import predict
from spacy_implicit.reports.markdown import table
from spacy_implicit.training.fit import Settings, fit, sample
from spacy_implicit.training.vectors import use_cache

FROZEN = {"type": "hub", "name": "FacebookAI/roberta-base", "layers": [8, 10]}


def encoder_folder(name: str) -> str:
    if name != "frozen":
        return bare_encoder(name)
    write_json(Path("training/bare/frozen/encoder.json"), FROZEN)
    return "training/bare/frozen"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoders", nargs="+", default=["frozen", "fast"])
    parser.add_argument("--sizes", type=numbers, default=(100, 300))
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--mined", type=int, default=4000)
    parser.add_argument("--cache", type=Path, default=Path("training/vectors"))
    args = parser.parse_args()
    mined = sample(read_pairs([Path("corpus/synthetic.jsonl")]), args.mined, 0)
    # No encoder is tuned on fold 0, so these really are all the labels that a head has.
    unseen = [p for p in implicit_pairs(ALL) if p.split == "train" and not fold_of(p.doc_id)]

    def trial(few: list[Pair], settings: Settings) -> list[Estimate]:
        model = fit(few, mined if settings.sharing else [], settings, args.cache)
        use_cache(model, args.cache)
        return scores(DEV, [record["sense"] for record in predict(model, DEV, "Implicit")])

    def mean(draws: list[list[Pair]], settings: Settings) -> list[Estimate]:
        found = [trial(few, settings) for few in draws]
        return [Estimate.mean(column) for column in zip(*found, strict=True)]

    rows = []
    for name in args.encoders:
        settings = Settings(encoder=encoder_folder(name))
        for size in args.sizes:
            draws = [random.Random(seed).sample(unseen, size) for seed in range(args.draws)]
            shared, alone = mean(draws, settings), mean(draws, replace(settings, sharing=0.0))
            gains = [a - b for a, b in zip(shared, alone, strict=True)]
            rows += [(name, size, "alone", *cells(alone)), (name, size, "gain", *cells(gains))]
    print(table(["Encoder", "Pairs", "", *SCORES], rows))


if __name__ == "__main__":
    main()
