"""From a teacher and raw text to a small encoder's folder. Safe to stop and run again."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch

from ..files import write_json
from ..records import Pair
from .distil import Course, Distillation
from .export import export
from .lessons import choose_runs, read_lessons, teach
from .targets import tuning_pairs

ROUNDING_PAIRS = 768
# The relative lengths, in the vector, of the distilled logits, the connective logits and the
# teacher's components. A head penalises the longer parts less.
PART_LENGTHS = (1.0, 0.3, 0.5)


def prepare(
    pairs: Sequence[Pair], raw: Iterable[Pair], teacher: Path, cache: Path, limit: int, seed: int
) -> tuple[list[Pair], list[Path]]:
    """The annotated pairs to learn from, and the cached files of the teacher's outputs."""
    gold = tuning_pairs(pairs)
    reserved = {pair.doc_id for pair in pairs} - {pair.doc_id for pair in gold}
    runs = choose_runs((pair for pair in raw if pair.doc_id not in reserved), limit, seed)
    return gold, teach(teacher, gold, runs, cache)


def build_student(
    gold: list[Pair],
    shards: Sequence[Path],
    teacher: Path,
    course: Course,
    cache: Path,
    folder: Path,
) -> None:
    senses = np.load(teacher / "readout.npz")["senses"].tolist()
    run = Distillation(course, gold, senses, shards, cache)
    student = run.run()
    sample = run.wordpieces(read_lessons(shards[1]).texts[:ROUNDING_PAIRS])
    with torch.no_grad(), torch.compiler.set_stance("force_eager"):
        parts = student(sample)[0].split(run.sizes, dim=1)
        scales = [
            (length / part.var(0).sum().sqrt()).expand(part.shape[1])
            for length, part in zip(PART_LENGTHS, parts, strict=True)
        ]
        student.output.weight.mul_(torch.cat(scales)[:, None])
        student.output.bias.mul_(torch.cat(scales))
    export(student, sample, folder)
    readout = np.eye(run.sizes[0], sum(run.sizes), dtype=np.float32) / scales[0][0].item()
    np.savez(folder / "readout.npz", weight=readout, senses=senses)
    (folder / "tokenizer.json").write_text(run.wordpieces.tokenizer.to_str(), "utf-8")
    taught_by = json.loads((teacher / "encoder.json").read_text("utf-8"))
    description = {
        "type": "onnx",
        "name": course.design.name,
        "teacher": taught_by["name"],
        "distilled_pairs": sum(len(read_lessons(shard).texts) for shard in shards),
        "tuned_on": sorted({*taught_by["tuned_on"], *(pair.doc_id for pair in gold)}),
    }
    write_json(folder / "encoder.json", description)
