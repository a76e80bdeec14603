"""The peer: RoBERTa-base fine-tuned the standard way, on the pairs that our heads are fitted to.

Every weight is trained, with a classifier on <s>, by AdamW with a linear schedule. The best epoch
on dev is kept. Its predictions go to training/peer.json, for compare.py.
"""

import argparse
import random
from pathlib import Path

import numpy as np
import torch
import transformers
from gold import ALL, DEV, TEST, cells, decode, scores

from spacy_implicit.corpora.selection import implicit_pairs
from spacy_implicit.distilling.targets import common_senses, texts_of
from spacy_implicit.files import write_json
from spacy_implicit.learning.hub_encoder import best_device, load_pretrained

BATCH = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--learn-rate", type=float, default=2e-5)
    args = parser.parse_args()
    torch.manual_seed(0)
    shuffler, (device, dtype) = random.Random(0), best_device()
    train = [pair for pair in implicit_pairs(ALL, altlex=True) if pair.split == "train"]
    senses = common_senses(train)
    examples = [
        (t, senses.index(s))
        for p, t in zip(train, texts_of(train), strict=True)
        for s in p.senses
        if s in senses
    ]
    classifier = transformers.AutoModelForSequenceClassification
    model, tokenizer = load_pretrained(
        "FacebookAI/roberta-base", classifier, num_labels=len(senses), attn_implementation="eager"
    )
    model.to(device)
    for block in model.roberta.encoder.layer:
        block.compile(dynamic=True)

    def logits(texts: list[tuple[str, str]]) -> torch.Tensor:
        inputs = tokenizer(
            *map(list, zip(*texts, strict=True)),
            padding=True,
            truncation=True,
            max_length=128,
            return_tensors="pt",
        )
        with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            return model(**inputs.to(device)).logits.float().cpu()

    def batches(texts: list[tuple[str, str]]) -> list[list[int]]:
        """Of like lengths, to spare padding."""
        lengths = [
            len(ids) + shuffler.uniform(0, 3)
            for ids in tokenizer(*map(list, zip(*texts, strict=True)))["input_ids"]
        ]
        order = sorted(range(len(texts)), key=lengths.__getitem__)
        return [order[i : i + BATCH] for i in range(0, len(order), BATCH)]

    def predict(texts: list[tuple[str, str]]) -> list[str]:
        found = np.zeros((len(texts), len(senses)))
        with torch.no_grad(), torch.compiler.set_stance("force_eager"):
            for batch in batches(texts):
                found[batch] = logits([texts[i] for i in batch]).softmax(1)
        return decode(found, senses)

    steps = args.epochs * -(-len(examples) // BATCH)
    optimizer = torch.optim.AdamW(
        model.parameters(), args.learn_rate, weight_decay=0.01, fused=True
    )
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, int(0.06 * steps), steps)
    best = 0.0
    for epoch in range(1, args.epochs + 1):
        model.train()
        own = batches([text for text, _ in examples])
        for batch in shuffler.sample(own, len(own)):
            texts, labels = zip(*(examples[i] for i in batch), strict=True)
            torch.nn.functional.cross_entropy(logits(list(texts)), torch.tensor(labels)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        model.eval()
        dev = predict(texts_of(DEV))
        found = scores(DEV, dev)
        print(f"epoch {epoch}:", cells(found), flush=True)
        if (total := sum(score.value for score in found)) > best:
            best = total
            write_json(
                Path("training/peer.json"),
                {"epoch": epoch, "dev": dev, "test": predict(texts_of(TEST))},
            )


if __name__ == "__main__":
    main()
