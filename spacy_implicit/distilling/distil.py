"""Trains the student on the teacher's cached outputs and on the removed connectives."""

import json
import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file

from ..files import fingerprint, replacing
from ..learning.hub_encoder import best_device, load_pretrained
from ..learning.wordpieces import Ids, Wordpieces
from ..linguistics.connectives import PRIORS
from ..records import Pair
from ..senses import is_under, level
from .lessons import read_lessons
from .student import Design, Student
from .targets import gold_targets, probabilities, relation_loss

logger = logging.getLogger(__name__)

WARM_UP_STEPS = 10
MIN_CONNECTIVE_COUNT = 5
# A prime, to go through the annotated pairs in a scattered order.
_STRIDE = 1_000_003


@dataclass(frozen=True)
class Course:
    design: Design = field(default_factory=Design)
    epochs: float = 0.9
    batch_pairs: int = 160
    learn_rate: float = 1.2e-3
    weight_decay: float = 0.01
    temperature: float = 1.2
    # Weights of the losses beside the one on the teacher's senses and kinds.
    vector_weight: float = 3.0
    inner_weight: float = 0.5
    connective_weight: float = 0.3
    # A mined connective is learned only if the teacher gives its class this probability.
    min_agreement: float = 0.1
    # How often the annotated pairs are seen, in the second half of the run.
    gold_passes: int = 3
    muon: bool = True
    seed: int = 0


class _Example(NamedTuple):
    ids: tuple[Ids, Ids]
    targets: torch.Tensor
    components: torch.Tensor
    inner: torch.Tensor
    connective: torch.Tensor  # the removed one's index, or -1


class Distillation:
    """`shards[0]` holds the teacher's outputs for `gold`. The others are read one at a time.

    `start` is a student of the same shards to train further, and a name that tells it from others.
    """

    def __init__(
        self,
        course: Course,
        gold: Sequence[Pair],
        senses: list[str],
        shards: Sequence[Path],
        folder: Path,
        start: tuple[Student, str] | None = None,
    ) -> None:
        torch.manual_seed(course.seed)
        self.course, self.senses, self.shards = course, senses, shards[1:]
        self.device, self.dtype = best_device()
        plan = [asdict(course), [shard.name for shard in shards], start and start[1]]
        key = fingerprint(json.dumps(plan))
        self.checkpoint = folder / f"{key}.safetensors"
        pretrained, tokenizer = load_pretrained(course.design.name)
        self.wordpieces = Wordpieces(tokenizer.backend_tokenizer.to_str())
        counts = Counter(
            name for shard in shards[1:4] for name in read_lessons(shard).connectives if name
        )
        self.connectives = sorted(name for name in counts if counts[name] >= MIN_CONNECTIVE_COUNT)
        self.gold = self._examples(shards[0], gold_targets(gold, senses))
        first = self.gold[0][0]
        self.sizes = [len(first.targets), len(self.connectives), len(first.components)]
        self.student = (
            start[0]
            if start
            else Student(pretrained, course.design, sum(self.sizes), len(first.inner))
        )
        self.student.to(self.device).train()

    def _examples(self, shard: Path, known: torch.Tensor | None = None) -> list[list[_Example]]:
        """The shard's runs. Where annotators' answers are `known`, they get half the say."""
        lessons, n = read_lessons(shard), len(self.senses)
        targets = probabilities(lessons.logits.float() / self.course.temperature, self.senses)
        if known is not None:
            for part in (slice(n), slice(n, None)):
                targets[:, part] += (
                    known[:, part] - targets[:, part] * known[:, part].sum(1, keepdim=True)
                ) / 2
        removed = []
        for name, row in zip(lessons.connectives, targets[:, :n].tolist(), strict=True):
            wanted = level(PRIORS.get(name, ""), 1)
            agreement = sum(
                p for sense, p in zip(self.senses, row, strict=True) if is_under(sense, wanted)
            )
            learned = name in self.connectives and agreement >= self.course.min_agreement
            removed.append(self.connectives.index(name) if learned else -1)
        ids = self.wordpieces(lessons.texts)
        examples = map(
            _Example, ids, targets, lessons.components, lessons.inner, torch.tensor(removed)
        )
        return [list(islice(examples, length)) for length in lessons.run_lengths]

    def _batches(self, visit: int, visits: int) -> list[list[_Example]]:
        """One shard in batches, with its share of the annotated pairs in the run's second half."""
        course = self.course
        # An epoch that is only part of one comes first, so that the run ends on unrepeated pairs.
        spare = visits % len(self.shards)
        runs = self._examples(
            self.shards[visit if visit < spare else (visit - spare) % len(self.shards)]
        )
        first, last = (
            max(2 * v / visits - 1, 0) * course.gold_passes * len(self.gold)
            for v in (visit, visit + 1)
        )
        runs += [self.gold[i * _STRIDE % len(self.gold)] for i in range(int(first), int(last))]
        random.Random(f"{course.seed}:{visit}").shuffle(runs)
        examples = list(chain(*runs))
        count = max(round(len(examples) / course.batch_pairs), 1)
        return [
            examples[len(examples) * i // count : len(examples) * (i + 1) // count]
            for i in range(count)
        ]

    def _optimizers(self) -> list[torch.optim.Optimizer]:
        """Muon for the blocks' matrices, AdamW for the rest."""
        student = self.student
        blocks = [
            *student.sentence.parameters(),
            *student.pair.parameters(),
            *student.gap.parameters(),
        ]
        matrices = [p for p in blocks if p.ndim == 2 and self.course.muon]
        rest = [
            p
            for p in student.parameters()
            if not any(p is other for other in (*matrices, student.words))
        ]
        # A rare word's few updates would otherwise move it far.
        groups: list[dict[str, Any]] = [{"params": rest}, {"params": [student.words], "pace": 0.25}]
        adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
        if not matrices:
            return [adam]
        return [
            adam,
            torch.optim.Muon(
                matrices, weight_decay=self.course.weight_decay, adjust_lr_fn="match_rms_adamw"
            ),
        ]

    def _losses(self, batch: list[_Example]) -> torch.Tensor:
        """Of the senses and kinds, the teacher's vector, its inner layer, and the connective."""
        ids, *columns = zip(*batch, strict=True)
        targets, wanted, wanted_inner, removed = (
            torch.stack(column).to(self.device) for column in columns
        )
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            output, inner = self.student(ids)
        logits, connectives, components = output.float().split(self.sizes, dim=1)
        mined = removed >= 0
        losses = [
            relation_loss(logits, targets, self.senses),
            F.mse_loss(components, wanted.float()),
            F.mse_loss(inner.float(), wanted_inner.float()),
            F.cross_entropy(connectives[mined], removed[mined], reduction="sum") / len(batch),
        ]
        return torch.stack(losses)

    def run(self) -> Student:
        """Train to the end, from the last checkpoint of this same course if there is one."""
        course, optimizers = self.course, self._optimizers()
        weights = [1.0, course.vector_weight, course.inner_weight, course.connective_weight]
        visits = max(round(course.epochs * len(self.shards)), 1)
        # A short run would not repay the compiling.
        for block in [*self.student.sentence, *self.student.pair] if visits > 4 else ():
            block.compile(dynamic=True)
        for visit in range(self._restore(optimizers), visits):
            batches, history = self._batches(visit, visits), []
            for step, batch in enumerate(batches):
                steps = visit * len(batches) + step
                schedule = min(
                    (steps + 1) / WARM_UP_STEPS, 1.0, 1.25 * (1 - steps / (visits * len(batches)))
                )
                losses = self._losses(batch)
                (losses @ losses.new_tensor(weights)).backward()
                torch.nn.utils.clip_grad_norm_(self.student.parameters(), 2.0)
                for optimizer in optimizers:
                    for group in optimizer.param_groups:
                        group["lr"] = course.learn_rate * schedule * group.get("pace", 1)
                    optimizer.step()
                    optimizer.zero_grad()
                history.append(losses.tolist())
            self._save(visit + 1, optimizers)
            message = "shard %d of %d: relation %.3f, vector %.3f, inner %.3f, connective %.3f"
            logger.info(message, visit + 1, visits, *np.mean(history, axis=0))
        return self.student.cpu().eval()

    def _save(self, visits: int, optimizers: list[torch.optim.Optimizer]) -> None:
        tensors = {"visits": torch.tensor(visits), **self.student.state_dict()}
        for n, optimizer in enumerate(optimizers):
            for i, state in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer/{n}/{i}/{name}": value for name, value in state.items()}
        with replacing(self.checkpoint) as scratch:
            save_file(tensors, scratch)

    def _restore(self, optimizers: list[torch.optim.Optimizer]) -> int:
        if not self.checkpoint.exists():
            return 0
        tensors = load_file(self.checkpoint)
        self.student.load_state_dict({name: tensors[name] for name in self.student.state_dict()})
        saved = [optimizer.state_dict() for optimizer in optimizers]
        for key in (key for key in tensors if key.startswith("optimizer/")):
            _, n, i, name = key.split("/")
            saved[int(n)]["state"].setdefault(int(i), {})[name] = tensors[key]
        for optimizer, state in zip(optimizers, saved, strict=True):
            optimizer.load_state_dict(state)
        return int(tensors["visits"])
