"""What a few labelled pairs from a new field buy. The field is a genre or a corpus.

A base model's heads are fitted without that field, then trained on samples of it.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from gold import ALL, DEV, bare_encoder, scores

from spacy_implicit.corpora.jsonl import read_pairs
from spacy_implicit.corpora.selection import implicit_pairs
from spacy_implicit.learning.metrics import Estimate
from spacy_implicit.pipeline import storage
from spacy_implicit.pipeline.model import Model
from spacy_implicit.reports.evaluation import predict
from spacy_implicit.reports.markdown import table
from spacy_implicit.reports.plots import draw_lines, figure
from spacy_implicit.senses import level
from spacy_implicit.training.fit import Settings, fit
from spacy_implicit.training.vectors import use_cache

SIZES = (50, 150, 500, 2000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("field", help="such as europarl or gdtb")
    parser.add_argument("--cache", type=Path, default=Path("training/vectors"))
    args = parser.parse_args()
    own, dev = (
        [
            p
            for p in implicit_pairs(ALL)
            if args.field in (p.genre, p.corpus) and p.split == "train"
        ],
        [p for p in DEV if args.field in (p.genre, p.corpus)],
    )

    def score(model: Model) -> Estimate:
        use_cache(model, args.cache)
        return scores(dev, [record["sense"] for record in predict(model, dev, "Implicit")])[2]

    others = [pair for pair in ALL if args.field not in (pair.genre, pair.corpus)]
    base = fit(
        others,
        read_pairs([Path("corpus/synthetic.jsonl")]),
        Settings(encoder=bare_encoder("fast")),
        args.cache,
    )
    found: dict[str, dict[int, Estimate]] = {}
    with tempfile.TemporaryDirectory() as folder:
        storage.write_files(Path(folder), storage.to_files(base))
        starts = {
            "from the base model": Settings(base=folder),
            "from the encoder alone": Settings(encoder=bare_encoder("fast"), sharing=0.0),
            "word features, no encoder": Settings(features="words", sharing=0.0),
        }
        for name, settings in starts.items():
            for size in SIZES:
                samples = [
                    random.Random(seed).sample(own, min(size, len(own)))
                    for seed in range(2 if size < 500 else 1)
                ]
                start = time.perf_counter()
                models = [fit(sample, [], settings, args.cache) for sample in samples]
                print(
                    f"{name}, {len(samples[0])} pairs: "
                    f"{(time.perf_counter() - start) / len(samples):.1f} s",
                    flush=True,
                )
                found.setdefault(name, {})[len(samples[0])] = Estimate.mean(
                    [score(model) for model in models]
                )
    commonest = Counter(level(pair.senses[0], 2) for pair in dev).most_common(1)[0][0]
    untrained, majority = score(base), scores(dev, [commonest] * len(dev))[2]
    print(
        f"Level-2 accuracy on {len(dev)} dev pairs. Base model: {untrained.to_dict()}. Majority"
        f": {majority.to_dict()}"
    )
    sizes = next(iter(found.values()))
    print(
        table(
            ["Pairs", *found],
            [(size, *(line[size].to_dict() for line in found.values())) for size in sizes],
        )
    )
    with figure(Path(f"docs/images/learning-curve-{args.field}.png"), (5.5, 3.6)) as (axes,):
        axes.axhline(untrained.value, color="grey", linestyle=":", label="the base model, as it is")
        lines = {
            name: [(size, e.value) for size, e in line.items()] for name, line in found.items()
        }
        draw_lines(
            axes,
            lines,
            xscale="log",
            xlabel=f"Labelled pairs ({args.field})",
            ylabel="Level-2 accuracy",
        )


if __name__ == "__main__":
    main()
