"""Short trials of student designs and recipes, on one shard that the `encoder` workflow cached."""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from gold import ALL

from spacy_implicit.distilling.distil import Course, Distillation
from spacy_implicit.distilling.student import Design
from spacy_implicit.distilling.targets import tuning_pairs

BASE = Course(epochs=1, gold_passes=0)
TRIALS = {
    "minilm-l6": BASE,
    "adamw": replace(BASE, muon=False, learn_rate=3e-4),
    "no-inner": replace(BASE, inner_weight=0),
    "no-filter": replace(BASE, min_agreement=0),
    "minilm-l12": replace(
        BASE,
        design=Design("sentence-transformers/all-MiniLM-L12-v2", tuple(range(10)), (10,), (11,)),
    ),
    "distilroberta": replace(
        BASE, design=Design("distilbert/distilroberta-base", (0,), (1,), (2,))
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="+", choices=TRIALS)
    parser.add_argument("--teacher", type=Path, default=Path("training/teacher"))
    parser.add_argument("--cache", type=Path, default=Path("training/distillation"))
    parser.add_argument("--pairs", type=int, default=8000)
    args = parser.parse_args()
    shards, senses = (
        sorted(args.cache.glob("0*.npz")),
        np.load(args.teacher / "readout.npz")["senses"].tolist(),
    )
    for name in args.trials:
        with tempfile.TemporaryDirectory() as scratch:
            run = Distillation(TRIALS[name], tuning_pairs(ALL), senses, shards[:2], Path(scratch))
            batches = run._batches(0, 1)[: args.pairs // BASE.batch_pairs]
            run._batches = lambda *_, batches=batches: batches
            start = time.process_time()
            run.run()
        seconds = time.process_time() - start
        unseen = [example for examples in run._examples(shards[2])[:80] for example in examples]
        with torch.no_grad():
            relation, vector, *_ = run._losses(unseen).tolist()
        print(
            f"{name}: {seconds:.0f} s; on unseen pairs, relation loss {relation:.3f}, vector "
            f"loss {vector:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
