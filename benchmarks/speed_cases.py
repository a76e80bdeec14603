"""One case of speed.py. Each function prepares its input, and returns the work to be timed."""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

Work = Callable[[], object]
WARM_UP = "The road was icy. The bus slid into a ditch."
PEER = "FacebookAI/roberta-base"
# The peers' batches are sorted by length, and this size is the quickest for them on a CPU.
BATCH = 8


def pipeline(factory: str = "implicit_relation", **config: object):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe(factory, config=config)
    nlp(WARM_UP)
    return nlp


def pairs_of(documents: list[str]) -> list[tuple[str, str]]:
    from spacy_implicit.linguistics.arguments import adjacent_pairs, find_arguments
    from spacy_implicit.linguistics.layout import find_layout

    pairs = []
    for text in documents:
        found = find_arguments(text, find_layout(text))
        spans = [text[argument.start_char : argument.end_char] for argument in found]
        pairs += [(spans[i - 1], spans[i]) for i in adjacent_pairs(found)]
    return pairs


def ours(case: str, documents: list[str]) -> Work:
    if case == "attributes":
        nlp = pipeline("discourse_attributes")
        return lambda: [
            (s._.polarity_counts, s._.modality, s._.verb_classes)
            for d in nlp.pipe(documents)
            for s in d.sents
        ]
    nlp = pipeline(model="accurate" if case == "accurate" else "fast")
    if case == "call":
        return lambda: [len(nlp(text)._.discourse_relations) for text in documents]
    if case == "predict_pairs":
        pairs = pairs_of(documents)
        return lambda: nlp.get_pipe("implicit_relation").predict_pairs(pairs)
    if case == "render":
        from spacy_implicit import render

        docs = list(nlp.pipe(documents))
        return lambda: render(docs)
    return lambda: [len(doc._.discourse_relations) for doc in nlp.pipe(documents)]


def command(case: str, documents: list[str]) -> Work:
    """The command is run on one sentence first, so that only its work is timed."""
    from spacy_implicit.cli.main import main

    def arguments(name: str, own: list[str]) -> list[str]:
        if case == "train":
            rows = [{"arg1": a, "arg2": b, "sense": "abcd"[len(b) % 4]} for a, b in pairs_of(own)]
            Path(f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            return ["train", f"{name}.jsonl", "--format", "table", "-o", name]
        path = write_input(name, case.partition(":")[2] or "jsonl", own)
        if case == "mine":
            Path("none.jsonl").touch()
            return ["mine", path, "--corpus", "none.jsonl", "-o", f"{name}-out.jsonl"]
        return ["label", path, "-o", f"{name}-out.jsonl"]

    assert main(arguments("warm", documents[:4] if case == "train" else [WARM_UP])) == 0
    timed = arguments("timed", documents)
    return lambda: main(timed) == 0 or sys.exit(1)


def write_input(name: str, suffix: str, documents: list[str]) -> str:
    path, rows = (
        Path(f"{name}.{suffix}"),
        [{"id": str(i), "text": text} for i, text in enumerate(documents)],
    )
    if suffix in ("txt", "docx"):
        import docx

        path.mkdir()
        for row in rows:
            if suffix == "txt":
                (path / f"{row['id']}.txt").write_text(row["text"], "utf-8")
                continue
            word = docx.Document()
            word.add_heading("Notes")
            for paragraph in row["text"].split("\n\n"):
                word.add_paragraph(paragraph)
            word.save(path / f"{row['id']}.docx")
    elif suffix == "spacy":
        import spacy

        spacy.tokens.DocBin(docs=spacy.blank("en").pipe(documents)).to_disk(path)
    elif suffix == "jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    else:
        import pandas as pd

        getattr(pd.DataFrame(rows), {"xlsx": "to_excel"}.get(suffix, f"to_{suffix}"))(
            path, index=False
        )
    return str(path)


def peer(case: str, documents: list[str], exported: Path) -> Work:
    """The peers are handed ready pairs. Their speed does not depend on their training."""
    import torch
    import transformers

    from spacy_implicit.learning.hub_encoder import load_pretrained

    model, tokenizer = load_pretrained(PEER, transformers.AutoModelForSequenceClassification)
    run, tensors = torch.inference_mode()(model), "pt"
    if case == "onnx":
        session = onnx_session(model, tokenizer, exported)
        run, tensors = (lambda **inputs: session.run(None, inputs)), "np"
    pairs = pairs_of(documents)

    def work(pairs: list[tuple[str, str]] = pairs) -> None:
        ids = sorted(
            tokenizer(*map(list, zip(*pairs, strict=True)), truncation=True, max_length=128)[
                "input_ids"
            ],
            key=len,
        )
        for i in range(0, len(ids), BATCH):
            run(**tokenizer.pad({"input_ids": ids[i : i + BATCH]}, return_tensors=tensors))

    work(pairs[:1])
    return work


def onnx_session(model, tokenizer, path: Path):
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic

    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        inputs = dict(tokenizer([WARM_UP, "No."], padding=True, return_tensors="pt"))
        axes = {name: {0: "batch", 1: "tokens"} for name in inputs}
        torch.onnx.export(
            model,
            (),
            "float.onnx",
            kwargs=inputs,
            input_names=list(inputs),
            dynamic_axes=axes,
            dynamo=False,
        )
        quantize_dynamic("float.onnx", path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def main(case: str, folder: str) -> None:
    start, exported = time.perf_counter(), Path("training/peer-8bit.onnx").resolve()
    os.chdir(folder)
    documents = json.loads(Path("texts.json").read_text())
    if case in ("torch", "onnx"):
        work = peer(case, documents, exported)
    else:
        # As for a user who has only the default model: spaCy imports torch wherever it finds it.
        if case != "accurate":
            sys.modules["torch"] = None
            import spacy  # noqa: F401

            del sys.modules["torch"]
        work = (command if case.startswith(("label", "mine", "train")) else ours)(case, documents)
    ready = time.perf_counter()
    work()
    seconds = time.perf_counter() - ready
    # Linux's own figure: getrusage would count the parent's memory from before the fork.
    megabytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024
    print(
        json.dumps(
            {
                "pairs": len(pairs_of(documents)),
                "seconds": seconds,
                "first": ready - start,
                "megabytes": megabytes,
            }
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
