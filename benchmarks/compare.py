"""The bundled models beside their ablations and the peer, on paired resamples of documents."""

import argparse
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from gold import ALL, DEV, SCORES, TEST, cells, scores

from spacy_implicit.corpora.jsonl import read_pairs
from spacy_implicit.pipeline.model import Model
from spacy_implicit.pipeline.storage import load_model
from spacy_implicit.reports.evaluation import predict
from spacy_implicit.reports.markdown import table
from spacy_implicit.training.fit import Settings, fit
from spacy_implicit.training.vectors import use_cache

SPLITS = {"dev": DEV, "test": TEST}
ABLATIONS = {
    "without ASO's sharing": {"sharing": 0.0, "alpha": None},
    "without the paper's features": {"features": "encoder"},
    "without the encoder": {"features": "paper", "alpha": None},
    "without the encoder, with words": {"features": "words", "alpha": None},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["fast", "accurate"])
    parser.add_argument("--cache", type=Path, default=Path("training/vectors"))
    parser.add_argument("--synthetic", type=Path, default=Path("corpus/synthetic.jsonl"))
    args = parser.parse_args()
    synthetic = list(read_pairs([args.synthetic]))

    def answers(model: Model) -> dict[str, list[str]]:
        use_cache(model, args.cache)
        return {
            split: [r["sense"] for r in predict(model, pairs, "Implicit")]
            for split, pairs in SPLITS.items()
        }

    # Each system's answers, and the system that it is compared with.
    systems: dict[str, tuple[dict[str, list[str]], str | None]] = {}
    for name in args.models:
        model = load_model(name)
        systems[name] = answers(model), "peer"
        settings = replace(Settings(**model.card["settings"]), encoder=name)
        for ablation, change in ABLATIONS.items():
            # With no encoder, the two models are the same one.
            if name == "fast" or "encoder" not in ablation:
                systems[f"{name} {ablation}"] = (
                    answers(fit(ALL, synthetic, replace(settings, **change), args.cache)),
                    name,
                )
    if Path("training/peer.json").exists():
        systems["peer"] = json.loads(Path("training/peer.json").read_text()), None
    commonest = Counter(pair.senses[0] for pair in DEV).most_common(1)[0][0]
    systems["majority"] = {split: [commonest] * len(pairs) for split, pairs in SPLITS.items()}, None

    for split, pairs in SPLITS.items():
        found = {name: scores(pairs, given[split]) for name, (given, _) in systems.items()}
        print(
            table([split, *SCORES], [(name, *cells(own)) for name, own in found.items()]),
            end="\n\n",
        )
        gains = [
            (name, other, *cells([a - b for a, b in zip(found[name], found[other], strict=True)]))
            for name, (_, other) in systems.items()
            if other in found
        ]
        print(table([split, "Less", *SCORES], gains), end="\n\n")


if __name__ == "__main__":
    main()
