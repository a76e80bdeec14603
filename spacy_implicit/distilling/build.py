"""From a teacher and raw text to a small encoder's folder. Safe to stop and run again."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from ..errors import InputError
from ..files import write_json
from ..learning.hub_encoder import parts_of
from ..learning.wordpieces import Ids
from ..records import Pair
from .distil import Course, Distillation
from .export import export
from .lessons import choose_runs, read_lessons, teach
from .pruning import narrow
from .targets import tuning_pairs
from .teacher import read_teacher

# The pairs whose activations guide pruning and rounding.
SAMPLE_PAIRS = 768
# The relative lengths, in the vector, of the distilled logits, the connective logits and the
# teacher's components. A head penalises the longer parts less.
PART_LENGTHS = (1.0, 0.3, 0.5)


@dataclass(frozen=True)
class Narrowing:
    widths: tuple[int, ...] = (512, 384)  # of the sentence blocks, and of the pair blocks
    epochs: float = 1.4

    def __post_init__(self) -> None:
        if len(self.widths) != 2 or min(self.widths) < 1:
            raise InputError("Give two widths above 0, such as 512,384.")

    def course(self, wide: Course) -> Course:
        """This round repeats pairs, so it is held back more from learning them by heart."""
        return replace(wide, epochs=self.epochs, batch_pairs=256, weight_decay=0.1, gold_passes=2)


def prepare(
    pairs: Sequence[Pair], raw: Iterable[Pair], teacher: Path, cache: Path, limit: int, seed: int
) -> tuple[list[Pair], list[Path]]:
    """The annotated pairs to learn from, and the cached files of the teacher's outputs."""
    gold = tuning_pairs(pairs)
    reserved = {pair.doc_id for pair in pairs} - {pair.doc_id for pair in gold}
    runs = choose_runs((pair for pair in raw if pair.doc_id not in reserved), limit, seed)
    return gold, teach(teacher, gold, runs, cache)


def train_student(
    gold: list[Pair],
    shards: Sequence[Path],
    senses: list[str],
    course: Course,
    narrowing: Narrowing,
    cache: Path,
) -> Distillation:
    """Train at the pretrained model's width, cut the student down, and train it again."""
    wide = Distillation(course, gold, senses, shards, cache)
    narrow(wide.run(), narrowing.widths, _sample(wide))
    start = wide.student, f"{wide.checkpoint.name} {narrowing.widths}"
    run = Distillation(narrowing.course(course), gold, senses, shards, cache, start)
    run.run()
    return run


def _sample(run: Distillation) -> list[tuple[Ids, Ids]]:
    return run.wordpieces(read_lessons(run.shards[0]).texts[:SAMPLE_PAIRS])


def build_student(
    gold: list[Pair],
    shards: Sequence[Path],
    teacher: Path,
    course: Course,
    cache: Path,
    folder: Path,
    narrowing: Narrowing,
) -> None:
    teacher_files, teacher_readout = read_teacher(teacher)
    senses = teacher_readout["senses"].tolist()
    run = train_student(gold, shards, senses, course, narrowing, cache)
    student, sample = run.student, _sample(run)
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
    taught_by = json.loads(teacher_files["encoder.json"])
    description = {
        "type": "onnx",
        "name": course.design.name,
        "teacher": " and ".join(part["name"] for part in parts_of(taught_by)),
        "distilled_pairs": sum(len(read_lessons(shard).texts) for shard in shards),
        "tuned_on": sorted({*taught_by["tuned_on"], *(pair.doc_id for pair in gold)}),
    }
    write_json(folder / "encoder.json", description)
